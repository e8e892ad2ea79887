"""A block of details, such as a company pastes for an invoice, read by its labels."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Literal, cast, get_args

from router.language.lexicon import expression
from router.language.text import HAN

Kind = Literal["other", "holder", "bank", "tax_id", "title", "phone", "name"]

_BETWEEN_CHARACTERS = re.compile(f"(?<=[{HAN}])(?=[{HAN}])(?!.-)")


@dataclass(frozen=True, slots=True)
class Entry:
    """A label, and the span of its value, which ends with the line or at the next label."""

    kind: Kind
    label: int
    start: int
    end: int


def labelled(folded: str) -> list[Entry]:
    labels = list(_label().finditer(folded))
    entries = []
    for label, following in zip(labels, [*labels[1:], None], strict=False):
        limit = following.start() if following else len(folded)
        line_end = folded.find("\n", label.end(), limit)
        entries.append(Entry(cast(Kind, label.lastgroup), label.start(), label.end(), max(line_end, 0) or limit))
    return entries


def kind_at(entries: list[Entry], position: int) -> Kind | None:
    return next((entry.kind for entry in entries if entry.start <= position < entry.end), None)


@cache
def _label() -> re.Pattern[str]:
    """A title or a tax id is named anywhere. The other labels are everyday words, so a value must visibly follow."""
    link = rf" *(?:(?:{expression('slots.link')})(?![a-z](?<=[a-z]{{2}})) *:?|[:=】\]]+)"
    forms = []
    for kind in get_args(Kind):
        words = _BETWEEN_CHARACTERS.sub(" *", expression(f"slots.label_{kind}"))
        follows = "" if kind in ("title", "tax_id") else rf"(?= *[+(]?\d[\d ()-]{{4}})|(?<=[{HAN}])(?=\s)"
        forms.append(rf"(?P<{kind}>(?:{words})(?!(?<=[a-z])[a-z])(?:{link}|{follows})\s*)")
    return re.compile(rf"(?!(?<=[a-z])[a-z])(?:{'|'.join(forms)})", re.I)
