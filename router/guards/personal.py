"""Finding personal data by its shape. Text is folded first, so positions fit the original."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from router.guards.numbers import personal_numbers
from router.language.text import HAN, lower_ascii

PersonalType = Literal["name", "address", "phone", "email", "card", "id", "secret", "text"]


class Occurrence(NamedTuple):
    start: int
    end: int
    kind: PersonalType


_EMAIL = re.compile(
    r"(?:(?<![\w.%+\\-])|(?<=\\[nrt]))[\w.%+-]{1,64}"
    r"(?:(?:@|%40)[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}"
    r"|(?: ?@ ?| ?[(\[]at[)\]] ?| at (?=[\w-]{1,63} dot )|艾特)[\w-]{1,63}"
    r"(?:(?: dot | ?[(\[]dot[)\]] ?|[.。点])(?:com|net|org|edu|cn|co|uk|io)\b){1,2})",
    re.A | re.I,
)
_EMAIL_SIGNS = ("@", "%40", "at)", "at]", " dot ", "艾特")
_SURNAMES = "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗高郑梁谢宋唐许韩邓冯曹彭曾肖田董潘袁蔡蒋余杜叶程魏苏吕丁沈姚卢"
_NAME_WORD = (
    r"(?!(?i:and|but|i|im|my|not|wrong|incorrect|missing|miss?pel\w+|spel\w+|on|in|is|the|so|please|can|where|order)\b)"
    r"[A-Za-z][A-Za-z'-]{1,20}\b(?!-?\d)"
)
_STREET = "street|st|road|rd|avenue|ave|lane|ln|drive|dr|boulevard|blvd|way|court|ct|place|terrace"
# What follows a street: the flat, and the town if a flat or a postcode shows that it is one.
_TOWN = r"(?!(?:and|but|i|im|my|please|thanks|for|instead|not|now|can|where|order|is|so|to)\b)[a-z]{2,20}\b(?!-)"
_REST_OF_ADDRESS = re.compile(
    r"(?P<flat>\.?,? (?:(?:apt|apartment|flat|unit|suite|floor|room)\.? ?#?|#)[a-z]?\d{1,4}[a-z]?\b)?"
    rf"(?:(?:,? {_TOWN}){{0,3}},? (?:[a-z]{{1,2}}\d[a-z\d]? ?\d[a-z]{{2}}|\d{{5}}(?:-\d{{4}})?)\b"
    rf"|(?(flat),? {_TOWN}|(?!)))?"
    r"(?: ?\d{1,4} ?(?:号楼|栋|幢|单元|室|楼|层)){0,4}(?:(?<=[元栋幢楼层座])\d{3,4}(?!\d))?",
    re.I | re.A,
)
_LABELLED: dict[PersonalType, re.Pattern[str]] = {
    "secret": re.compile(
        r"(?<![a-z0-9])(?=[a-z])(?:(sk-[\w-]{16,200}|[sr]k_(?:live|test)_\w{10,200}|gh[pousr]_\w{20,200}|AKIA[0-9a-z]{16}"
        r"|xox[a-z]-[\w-]{10,200}|eyJ[\w-]{8,2000}\.[\w-]{8,4000}\.[\w-]{0,2000})"
        r"|bearer ([\w.~+/=-]{16,4000})"
        r"|[a-z]{2,12}://[\w.%-]{0,64}:([^\s/@]{1,200})@"
        r"|my password is (?!not|wrong|incorrect|invalid|expired|lost|being|still|too)([a-z]{4,200})(?![!-+/-~])"
        r"|(?<=[?&])(?:sig|signature|token|key)=([\w.%~-]{8,2000})"
        r"|(?:password|passcode|passwd|pwd|pin|cvv|cvc|otp|api[ _]?key|secret|(?:security|verification) code)"
        r"(?:\"?\s?[:=]\s?\"?|(?: is| was)? (?![a-z]{1,4}-\d)(?=[!-~]{0,200}?[\d!@#$%^&*_]))([!#-+\--\[\]-~]{3,200}))"
        r"|(?:密码|密碼|验证码|安全码|口令)[是为:\s]{0,3}(?![a-z]{1,4}-\d)([!#-+\--\[\]-~]{3,200})",
        re.I | re.A,
    ),
    "id": re.compile(
        r"(?:passport|护照|通行证|身份证|身份證|licen[cs]e)\D{0,14}?(?<![a-z])([a-z]{0,2}\d{6,9})(?!\d)"
        r"|\b([a-z]{1,2}\d{6} ?\([\da]\))"
        r"|(?-i:\b([A-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D])\b)",
        re.I | re.A,
    ),
    "card": re.compile(r"\biban\W{1,3}(?:is )?([a-z]{2}\d\d(?: ?(?-i:[A-Z\d])){11,30})", re.I | re.A),
    "name": re.compile(
        rf"(?i:\bmy name(?: is|'s) )({_NAME_WORD}(?: {_NAME_WORD}){{0,2}})"
        rf"|我是([{_SURNAMES}][{HAN}]{{1,2}})(?<![级端铁员户上要是的了])(?![{HAN}])"
        rf"|(?:我叫|我的?名字[是叫]|(?:收件人|收货人|联系人|姓名)[是为叫: ]{{0,2}})([{_SURNAMES}][{HAN}]{{1,2}})"
    ),
    "phone": re.compile(
        r"(?:(?:微信|QQ)号?[是为: ]{0,2}|\b(?:wechat|weixin|vx)(?: id)?(?: is |: ?| ))"
        r"(?![a-z]{1,4}-\d)((?=[a-z-]{0,19}[\d_])[a-z][\w-]{5,19})",
        re.I | re.A,
    ),
    "address": re.compile(
        rf"(?=[\d{HAN}])(?:"  # which spares trying each form at every other position
        r"(?:(?<![\w.-])|(?<=\\n))(\d{1,5}[a-z]? (?:(?-i:[A-Z\d])[\w'.]{0,24} ){1,3}"
        rf"(?:{_STREET}))\b"
        r"|(?<![\w.-])(\d{1,5}[a-z]? (?:(?!(?:the|an?|on|in|of|to|for|down|up|my)\b)[a-z]{2,24} ){1,2}"
        r"(?:street|road|avenue|(?<!\d )(?:st|rd|ave|blvd|ln)))\b"
        rf"|([{HAN}]{{2}}(?:小区|花园|公寓|大厦|新村|家园|[苑村]) ?\d{{1,4}} ?(?:号楼|栋|幢|座|单元|号|室))"
        rf"|([{HAN}]{{2}}(?:路|街|大道|巷|弄) ?\d{{1,5}} ?号(?:[ \d-]{{1,8}}(?:号楼|栋|幢|单元|室|楼|层)){{0,4}}))",
        re.I | re.A,
    ),
}

# Such a pattern cannot match unless this does in the lower-case text, and looking for this is far quicker.
_SIGNS: dict[PersonalType, re.Pattern[str]] = {
    "secret": re.compile(
        r"sk-|k_live_|k_test_|gh[pousr]_|akia|xox|eyj|bearer |://|sig=|signature=|token=|key="
        r"|pass|pwd|pin(?![a-z])|cv[vc]|otp|api|secret| code|密|验证码|安全码|口令"
    ),
    "id": re.compile(r"passport|licen|护照|通行证|身份|\d\d ?(?:\([\da]\)|[a-d]\b)", re.A),
    "card": re.compile("iban"),
    "name": re.compile("my name|我[是叫]|名字|收件人|收货人|联系人|姓名"),
    "phone": re.compile("微信|qq|wechat|weixin|vx"),
    "address": re.compile(rf" (?:{_STREET})\b|\d ?[号栋幢座单室]", re.A),
}
_REACH = 100
"""No match starts further than this before its sign."""


def by_shape(folded: str) -> Iterator[Occurrence]:
    """What is found may overlap."""
    if any(sign in folded for sign in _EMAIL_SIGNS):
        yield from (Occurrence(*match.span(), "email") for match in _EMAIL.finditer(folded))
    yield from (Occurrence(*span) for span in personal_numbers(folded))
    lowered = lower_ascii(folded)
    for kind, pattern in _LABELLED.items():
        if not (sign := _SIGNS[kind].search(lowered)):
            continue
        for match in pattern.finditer(folded, max(sign.start() - _REACH, 0)):
            start, end = match.span(match.lastindex or 0)
            rest = _REST_OF_ADDRESS.match(folded, end) if kind == "address" else None
            yield Occurrence(start, rest.end() if rest else end, kind)
