"""Phone, card and id numbers as people type them, told apart from the numbers of orders and parcels."""

import re
from collections.abc import Iterator
from typing import Literal

from router.language.lexicon import entries, expression, shop_pattern

NumberKind = Literal["phone", "card", "id"]

_DIGITS = {ord(word): digit for table in entries("numbers.spoken_digits") for word, digit in table.items()}
_SPOKEN = re.compile("[{0}](?:[ -]?[{0}]){{6,}}".format("".join(map(chr, _DIGITS))))
# Every number below lies in such a run, less a lead such as "(+". The group holds all that `_END` looks at.
_RUN = re.compile(r"\d(?:[ ().·-]{0,3}\d){6,}(?=([ -]?[a-z]*.?))", re.I | re.S)
# Letters before digits make an id, as in SF1029384756, unless they are a label or JSON's escape for a line break.
_LABELS = (r"\\[nrt]", "tel", "tel-", "phone", "phone-", "mobile", "cell", "card", "ssn", "vx", "wx", "qq")
_START = r"(?=[\d+(])(?<![0-9])(?:(?<![a-z0-9])(?<![a-z][-_])|" + "|".join(f"(?<={label})" for label in _LABELS) + ")"
_END = r"(?!\d)(?![a-z]{1,2}(?![a-z]))(?![a-z]+\d)"
_SHAPED = re.compile(
    rf"{_START}(?:"
    r"(?P<id>[1-9]\d{5}[ -]?(?:19|20)\d\d[ -]?[01]\d[ -]?[0-3]\d[ -]?\d{3}[ -]?[\dx]|\d{3}-\d\d-\d{4})"
    r"|(?P<card>(?<!\b\d{4} )(?:\d{4}(?:[ -]\d{4}){3}(?:[ -]\d{3})?|\d{4}[ -]\d{6}[ -]\d{5})(?![ -]\d{4} \d))"
    r"|(?P<phone>(?:\(?\+?(?:00)?86\)?[ -]?)?1[3-9]\d[ -]?\d{4}[ -]?\d{4}"
    r"|\+ ?\d(?:[ ().-]{0,2}\d){7,14}"
    r"|(?:1[ .-])?(?:\(\d{3}\) ?\d{3}[ .-]?|\d{3}[ .-]\d{3}[ .-])\d{4}"
    r"|(?<!\b\d{4} )\(?0\d{2,4}[ )-]{1,2}\d{3,4}[ -]?\d{3,4}|07\d{9}|0(?:10|2\d)[2-8]\d{7})"
    r"|\d{7,19}"
    rf"){_END}",
    re.I,
)
_GROUPED_ANYHOW = re.compile(rf"{_START}\(?\d(?:[ ().·-]{{0,3}}\d){{6,39}}x?{_END}", re.I)
# Most runs are the digits of an id or a date alone, in which neither expression can find anything.
_HARMLESS = re.compile(rf"(?!{_START})[0-9]+|(?<!\+)(?<!\+ )(?:19|20)[0-9][0-9]-[0-9][0-9]-[0-9][0-9]", re.I)
_DATE_OR_AMOUNT = re.compile(r"(?<!\d)(?:19|20)\d\d[.-]\d\d?[.-]\d\d?(?!\d)|(?<![\d.])\d+\.\d\d?(?![\d.])")
_BY_DIGITS: dict[NumberKind, re.Pattern[str]] = {
    "phone": re.compile(r"(?:(?:00)?86)?1[3-9]\d{9}"),
    "id": re.compile(r"[1-9]\d{5}(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d{4}[\dx]", re.I),
}
_ISSUED_CARD = re.compile(r"[2-6]\d{15}|3[47]\d{13}|6\d{16,18}")
_ANOTHER_PHONE = re.compile(rf",? ?(?:{expression('numbers.another')}) ?\d{{7,11}}", re.I)
_CUES: dict[NumberKind, tuple[str, range]] = {
    "phone": (expression("numbers.phone"), range(7, 16)),
    "card": (expression("numbers.card"), range(8, 20)),
    "id": (expression("numbers.id"), range(8, 19)),
}
_CUED = [
    (
        kind,
        re.compile(rf"(?:{cue})\D{{0,16}}\Z", re.I),
        re.compile(rf" ?(?:{expression('numbers.is_my')}) ?(?:{cue}|number)", re.I),
        sizes,
    )
    for kind, (cue, sizes) in _CUES.items()
]


def personal_numbers(folded: str) -> Iterator[tuple[int, int, NumberKind]]:
    """Spans, which may overlap."""
    text = folded if folded.isascii() else _SPOKEN.sub(lambda spoken: spoken[0].translate(_DIGITS), folded)
    doubtful = (run for run in _RUN.finditer(text) if not _HARMLESS.fullmatch(text, *run.span()))
    if not (runs := [(max(run.start() - 2, 0), run.end(1)) for run in doubtful]):
        return
    for pattern in (_SHAPED, _GROUPED_ANYHOW):
        phone_end = None
        for match in (match for run in runs for match in pattern.finditer(text, *run)):
            start, end = match.span()
            kind = _kind(match, text[max(start - 40, 0) : start], text[end : end + 24])
            if not kind and phone_end and _ANOTHER_PHONE.fullmatch(text, phone_end, end):
                kind = "phone"
            phone_end = end if kind == "phone" else None
            if kind:
                yield start, end, kind


def _kind(match: re.Match[str], before: str, after: str) -> NumberKind | None:
    """What is called an order's number is one, whatever it looks like. After a bare "order", its looks decide."""
    if (not match.lastgroup and _DATE_OR_AMOUNT.search(match[0])) or shop_pattern("numbers.record_number").search(
        before
    ):
        return None
    digits = re.sub(r"[^\dxX]", "", match[0])
    if kind := next((kind for kind, shape in _BY_DIGITS.items() if shape.fullmatch(digits)), None):
        return kind
    if _ISSUED_CARD.fullmatch(digits) and _passes_luhn(digits):
        return "card"
    if shop_pattern("numbers.record_word").search(before):
        return None
    if kind := next((kind for kind in _CUES if kind == match.lastgroup), None):
        return kind
    cued = (
        kind for kind, lead, tail, sizes in _CUED if len(digits) in sizes and (lead.search(before) or tail.match(after))
    )
    return next(cued, None)


def _passes_luhn(digits: str) -> bool:
    from stdnum import luhn

    return luhn.is_valid(digits)
