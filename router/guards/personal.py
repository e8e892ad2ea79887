"""Finding personal data by its shape. Text is folded first, so positions fit the original."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from router.language.text import HAN

Kind = Literal["name", "address", "phone", "email", "card", "id", "secret", "text"]


class Found(NamedTuple):
    start: int
    end: int
    kind: Kind


_EMAIL = re.compile(r"(?<![\w.%+-])[\w.%+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}", re.A)
_LONG_NUMBER = re.compile(r"\d(?:[ ().-]{0,2}\d){6}")
_NUMBER = re.compile(
    r"(?=[\d+(])(?<![a-z0-9])(?<![a-z][-_])(?:"
    r"(?P<id>[1-9]\d{5}[ -]?(?:19|20)\d\d[01]\d[0-3]\d[ -]?\d{3}[\dx]|\d{3}-\d\d-\d{4})"
    r"|(?P<card>\d{4}(?:[ -]\d{4}){3}(?:[ -]\d{3})?|\d{4}[ -]\d{6}[ -]\d{5})"
    r"|(?P<phone>(?:\+?(?:00)?86[ -]?)?1[3-9]\d[ -]?\d{4}[ -]?\d{4}"
    r"|\+\d(?:[ ().-]{0,2}\d){7,14}"
    r"|(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}"
    r"|\(?0\d{2,4}[ )-]{1,2}\d{3,4}[ -]?\d{3,4}|07\d{9})"
    r"|(?P<bare>\d{7,19})"
    r")(?![a-z0-9])",
    re.I,
)
_RECORD_CUE = re.compile(
    r"(?:order|tracking|parcel|waybill|item|product|invoice)(?:[ _](?:number|no|ids?))?(?: is)?\W{0,5}\Z"
    r"|(?:订单|运单|快递|物流|单号|编号)[号是为]{0,2}\W{0,3}\Z",
    re.I,
)
_CUES: dict[Kind, re.Pattern[str]] = {
    "phone": re.compile(
        r"(?:phone|mobile|\btel\b|\bcell\b|\bcall\b|\btext me|whatsapp|my number|电话|手机|联系)\D{0,14}\Z", re.I
    ),
    "card": re.compile(r"(?:card|visa|amex|account|卡号|银行卡|信用卡|账号)\D{0,14}\Z", re.I),
    "id": re.compile(r"(?:\bssn\b|social security|national id|身份证|证件)\D{0,14}\Z", re.I),
}
_LABELLED: dict[Kind, re.Pattern[str]] = {
    "secret": re.compile(
        r"(?<![a-z0-9])(?=[a-z])(?:(sk-[\w-]{16,200}|[sr]k_(?:live|test)_\w{10,200}|gh[pousr]_\w{20,200}|AKIA[0-9a-z]{16}"
        r"|xox[a-z]-[\w-]{10,200}|eyJ[\w-]{8,2000}\.[\w-]{8,4000}\.[\w-]{0,2000})"
        r"|bearer ([\w.~+/=-]{16,4000})"
        r"|(?<=[?&])(?:sig|signature|token|key)=([\w.%~-]{8,2000})"
        r"|(?:password|passcode|passwd|pwd|pin|cvv|cvc|otp|api[ _]?key|secret|(?:security|verification) code)"
        r"(?:\"?\s?[:=]\s?\"?|(?: is| was)? (?=[!-~]{0,200}?[\d!@#$%^&*_]))([!#-+\--\[\]-~]{3,200}))"
        r"|(?:密码|验证码|口令)[是为:\s]{0,3}([!#-+\--\[\]-~]{3,200})",
        re.I | re.A,
    ),
    "id": re.compile(
        r"(?:passport|护照|licen[cs]e)\D{0,14}?(?<![a-z])([a-z]{0,2}\d{6,9})(?!\d)"
        r"|(?-i:\b([A-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D])\b)",
        re.I | re.A,
    ),
    "address": re.compile(
        r"(?<![\w.-])(\d{1,5}[a-z]? (?:(?-i:[A-Z\d])[\w'.]{0,24} ){1,3}"
        r"(?:street|st|road|rd|avenue|ave|lane|ln|drive|dr|boulevard|blvd|way|court|ct|place|terrace))\b"
        rf"|([{HAN}]{{2}}(?:路|街|大道|巷|弄) ?\d{{1,5}} ?号(?:[ \d-]{{1,8}}(?:号楼|栋|幢|单元|室|楼|层)){{0,4}})",
        re.I | re.A,
    ),
}


def by_shape(folded: str) -> Iterator[Found]:
    """What is found may overlap."""
    if "@" in folded:
        yield from (Found(*match.span(), "email") for match in _EMAIL.finditer(folded))
    if _LONG_NUMBER.search(folded):
        for match in _NUMBER.finditer(folded):
            if kind := _kind_of_number(match, folded[max(match.start() - 30, 0) : match.start()]):
                yield Found(*match.span(), kind)
    for kind, pattern in _LABELLED.items():
        yield from (Found(*match.span(match.lastindex or 0), kind) for match in pattern.finditer(folded))


def _kind_of_number(match: re.Match[str], before: str) -> Kind | None:
    """A number that is introduced as an order's or a parcel's is one, whatever it looks like."""
    if _RECORD_CUE.search(before):
        return None
    shaped: tuple[Kind, ...] = ("id", "card", "phone")
    if kind := next((kind for kind in shaped if match[kind]), None):
        return kind
    if len(match[0]) in (15, 16, 19) and match[0][0] in "23456" and _passes_luhn(match[0]):
        return "card"
    return next((kind for kind, cue in _CUES.items() if cue.search(before)), None)


def _passes_luhn(digits: str) -> bool:
    return sum(sum(divmod(int(digit) << (place % 2), 10)) for place, digit in enumerate(reversed(digits))) % 10 == 0
