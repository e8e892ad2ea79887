"""A tax id: China's credit code and the ids before it, an EU VAT number, or a US EIN.

>>> TYPE.parse("tax id de 136 695 976", asked=False).value
'DE136695976'
"""

import re
from collections.abc import Iterator, Mapping

from pydantic import JsonValue

from router.language.lexicon import sentence, word_set
from router.language.text import fold
from router.slots.base import Flaw, Parsed, SlotType
from router.slots.labels import kind_at, labelled
from router.slots.reading import Candidate, choose

_CREDIT_CODE = re.compile(r"[1-9ANY][1-9]\d{6}[0-9A-Z]{10}")
_OLDER = re.compile(r"[1-9]\d{5}(?:[0-9A-Z]{9}|[0-9A-Z]{11}|\d{11}[\dX](?:[0-9A-Z]{2})?)")
_VAT = re.compile(
    r"(?:AT|BE|BG|CY|CZ|DE|DK|EE|EL|ES|FI|FR|GB|HR|HU|IE|IT|LT|LU|LV|MT|NL|PL|PT|RO|SE|SI|SK|XI)(?=.*\d{5})[0-9A-Z]{7,12}"
)
_EIN = re.compile(r"\d{2}-?\d{7}")
_MISTYPED = re.compile(r"(?=(?:\D*\d){8})[0-9A-Z]{16,19}")
_GROUP = re.compile(r"(?<![A-Za-z0-9@_+])[A-Za-z0-9]+(?![A-Za-z0-9@_])")
_MOST_GROUPS = 9


class TaxId(SlotType):
    label = sentence("slots.tax_id_label")
    names = word_set("slots.tax_id_names")

    def parse(self, text: str, *, asked: bool) -> Parsed | None:
        folded = fold(text)
        entries = labelled(folded)
        named: list[Candidate] = []
        others: list[Candidate] = []
        for code, start, end in _codes(folded):
            kind = kind_at(entries, start)
            distinctive = bool(_CREDIT_CODE.fullmatch(code) and not code.isdigit()) or (
                bool(_CREDIT_CODE.fullmatch(code) or _VAT.fullmatch(code)) and _passes(code)
            )
            if kind == "tax_id":
                named.append(Candidate(code, start, end, _well_formed(code)))
            elif kind in ("bank", "phone", "other") and (code.isdigit() or not distinctive):
                continue
            elif asked:
                bare_digits = code.isdigit() and len(code) not in (15, 18, 20)
                others.append(Candidate(code, start, end, _well_formed(code) and not bare_digits))
            elif distinctive:
                others.append(Candidate(code, start, end, not code.isdigit()))
        return choose(named, folded) or choose(others, folded)

    def check(self, value: JsonValue) -> list[Flaw]:
        if not isinstance(value, str) or not _well_formed(value):
            return [Flaw(sentence("slots.bad_tax_id"))]
        return [] if _passes(value) else [Flaw(sentence("slots.doubtful_tax_id"), blocking=False)]

    def from_fields(self, values: Mapping[str, str]) -> JsonValue:
        return _compact(fold(values.get("", ""))) or None


def _compact(typed: str) -> str:
    code = re.sub(r"[\s.]", "", typed).upper()
    return code if _EIN.fullmatch(code) else code.replace("-", "")


def _codes(folded: str) -> Iterator[tuple[str, int, int]]:
    """Join neighbouring groups of characters in the way that best makes an id."""
    groups = list(_GROUP.finditer(folded))
    done = 0
    for index, first in enumerate(groups):
        if first.start() < done:
            continue
        readings = []
        end = first.start()
        for group in groups[index : index + _MOST_GROUPS]:
            if group is not first and (
                folded[end : group.start()] not in (" ", "  ", "-", ".") or re.fullmatch("[A-Z]?[a-z]{2,}", group[0])
            ):
                break
            end = group.end()
            code = _compact(folded[first.start() : end])
            if _well_formed(code) or (_MISTYPED.fullmatch(code) and code[0].isdigit()):
                rank = (_well_formed(code), bool(_CREDIT_CODE.fullmatch(code)), _well_formed(code) and _passes(code))
                readings.append((rank[0] and len(code) > 10, rank[1:], end, code))
        if readings:
            *_, done, code = max(readings)
            yield code, first.start(), done
        elif first[0].isdigit():
            done = end if end - first.start() < 15 else first.end()  # no id hides in the tail of a phone number


def _well_formed(code: str) -> bool:
    return any(shape.fullmatch(code) for shape in (_CREDIT_CODE, _OLDER, _VAT, _EIN))


def _passes(code: str) -> bool:
    """China's older ids have no check digit of their own, unless they are a resident's identity number."""
    from stdnum import vatin
    from stdnum.cn import ric, uscc
    from stdnum.us import ein

    if _VAT.fullmatch(code):
        return vatin.is_valid(code)
    if _EIN.fullmatch(code):
        return ein.is_valid(code)
    return len(code) != 18 or uscc.is_valid(code) or ric.is_valid(code)


TYPE = TaxId()
