"""A whole number above zero, in digits or in words.

>>> [TYPE.parse(text, asked=True).value for text in ("1,000", "two hundred and five", "3k")]
['1000', '205', '3000']
"""

import re
from collections.abc import Mapping
from decimal import Decimal

from pydantic import JsonValue

from router.language.lexicon import entries, expression, sentence, word_set
from router.language.text import fold
from router.slots.base import Flaw, Parsed, SlotType
from router.slots.reading import Candidate, after, before, choose, pattern

_SCALES: dict[str, int] = {word: value for table in entries("slots.scales") for word, value in table.items()}
_WORDS: dict[str, int] = {
    word: value
    for table in entries("numerals")
    for word, value in table.items()
    if word.isascii() and not re.search(r"(?:st|nd|rd|th)\Z", word) and word not in _SCALES
}
_NUMERAL = expression("slots.numeral")
_SCALE = "|".join(word for word in _SCALES if word.isascii() and len(word) > 1)
_WORD = rf"(?:{'|'.join(_WORDS)}|{_SCALE})\b"
_DIGITS = r"\d+(?:[,.]\d+| \d{3}(?!\d))*"
_NUMBER = re.compile(
    rf"(?<![a-z0-9.])(?:{_DIGITS}(?: ?(?:{_SCALE}|[kw])(?![a-z])|(?: ?{_NUMERAL}\d*)*)"
    rf"|{_WORD}(?:(?:[ -]|(?<=[dn]) and ){_WORD})*)|{_NUMERAL}(?:{_NUMERAL}|\d)*",
    re.I,
)
_WHOLE = re.compile(r"[1-9][0-9]{0,8}")
_SIGN_BEFORE = re.compile(r"(?:(?<!\d)-|[$¥￥€£#/:@_])\Z")
_SIGN_AFTER = re.compile(r"[%/@_]|:\d|(?!x\b|pcs|pts|points)[a-z]", re.I)


class Quantity(SlotType):
    label = sentence("slots.quantity_label")
    names = word_set("slots.quantity_names")

    def parse(self, text: str, *, asked: bool) -> Parsed | None:
        folded = fold(text)
        rough = pattern("roughly").search(folded)
        found = []
        for typed in _NUMBER.finditer(folded):
            if _counts(folded, typed) and (value := _value(typed[0].lower())):
                article = value == "1" and not typed[0].isdigit() and not asked
                vague = typed[0].startswith("0") or pattern("range").search(typed[0])
                found.append(Candidate(value, *typed.span(), not (rough or article or vague)))
        return choose(found, folded)

    def merge(self, current: JsonValue, text: str, *, field: str | None = None) -> Parsed | None:
        """A number in a later message may count something else, so a bare "one" changes nothing unless asked for."""
        found = self.parse(text, asked=field is not None)
        return None if field is None and found == Parsed("1", sure=False) else found

    def check(self, value: JsonValue) -> list[Flaw]:
        return [] if _WHOLE.fullmatch(str(value)) else [Flaw(sentence("slots.bad_quantity"))]

    def from_fields(self, values: Mapping[str, str]) -> JsonValue:
        typed = fold(values.get("", "")).strip()
        return (_NUMBER.fullmatch(typed) and _value(typed.lower())) or typed or None


def _counts(folded: str, typed: re.Match[str]) -> bool:
    """Tell a count from a price, a time, an ordinal, a negative number or a part of a word."""
    start, end = typed.span()
    if _SIGN_BEFORE.search(folded, max(start - 1, 0), start) and not re.search(r"\D:\Z", folded[:start]):
        return False
    if _SIGN_AFTER.match(folded, end) or after("not_a_count_after", folded, end):
        return False
    if typed[0].lower() == "one" and before("pronoun_before", folded, start):
        return False
    return not before("not_a_count_before", folded, start)


def _value(typed: str) -> str | None:
    number = _number(typed) if len(typed) <= 80 else None
    return str(int(number)) if number and number == int(number) and _WHOLE.fullmatch(str(int(number))) else None


def _number(typed: str) -> Decimal | None:
    plain = re.fullmatch(r"(\d{1,3}(?:[, ]\d{3})+|\d+(?:\.\d{1,2})?) ?(\D*)", typed)
    if plain and (not plain[2] or plain[2] in _SCALES):
        return Decimal(re.sub("[, ]", "", plain[1])) * _SCALES.get(plain[2], 1)
    if typed.isascii():
        return None if typed[0].isdigit() else _spelled(typed)
    import cn2an

    # The library reads a closing digit as units, where it stands for the next place down, as a numeral would.
    spelled = re.sub(r"\d+", lambda digits: cn2an.an2cn(digits[0][:12]), typed.replace(" ", ""))
    try:
        return Decimal(str(cn2an.cn2an(spelled, "smart")))
    except (ValueError, KeyError):
        return None


def _spelled(typed: str) -> Decimal | None:
    total = group = 0
    for word in re.findall(r"[a-z]+", typed.replace(" and ", " ")):
        if word in _WORDS:
            if group % 10 or (group % 100 and _WORDS[word] >= 10):
                return None  # "two fifty" and "two three" are not sums
            group += _WORDS[word]
        elif _SCALES[word] < 1000:
            group = (group or 1) * _SCALES[word]
        else:
            total, group = total + (group or 1) * _SCALES[word], 0
    return Decimal(total + group)


TYPE = Quantity()
