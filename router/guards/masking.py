"""Personal data as placeholders, and back again.

What has a shape (a phone, a card) is found anywhere. A name has none: it must be known or introduced.
"""

import re
import string
from collections.abc import Callable, Iterable, Iterator, Mapping

from pydantic import JsonValue
from pydantic_core import to_json

from router.core.form import Form, FormValue
from router.guards.personal import ANY_KIND, Occurrence, PlaceholderKind, by_shape
from router.language.text import HAN, fold, lower_ascii
from router.messages import MAX_PERSONAL, MAX_PERSONAL_CHARS, Personal, PersonalKind

_PLACEHOLDER = re.compile(rf"\[(?:{ANY_KIND})_\d{{1,6}}\]")
_WORD = frozenset(string.ascii_lowercase + string.digits)
_SHORTEST = {"name": 2, "address": 5}
_NUMBERED = re.compile(rf"\d[{HAN}]")
_AUTOFILL: dict[str, PersonalKind] = {
    "name": "name",
    "organization": "name",
    "street-address": "address",
    "address-line1": "address",
    "address-line2": "address",
    "address-level2": "address",
    "postal-code": "address",
}
_ESCAPES = ("\\n", "\\r", "\\t")


class Masker:
    """One customer's placeholders. The same text always gets the same one, and `restore` undoes `mask` exactly."""

    def __init__(self, known: Iterable[Personal] = (), fields: Mapping[str, PersonalKind] | None = None) -> None:
        """`fields` names those fields of arguments and results whose values are personal."""
        self._fields = fields or {}
        self._known: dict[tuple[PersonalKind, str], Personal] = {}
        self._spellings: dict[str, tuple[PlaceholderKind, bool]] = {}
        self._unspelt: list[Personal] = []
        """Most turns only carry what is known, and mask nothing with it."""
        self._placeholders: dict[str, str] = {}
        self._originals: dict[str, str] = {}
        self._masked: dict[str, str] = {}
        self.add(known)

    @property
    def known(self) -> tuple[Personal, ...]:
        """As many as a message can carry: the first, which came from the backends, and the latest."""
        known, half = tuple(self._known.values()), MAX_PERSONAL // 2
        return known if len(known) <= MAX_PERSONAL else known[:half] + known[-half:]

    def add(self, known: Iterable[Personal]) -> None:
        for personal in known:
            if (key := (personal.kind, personal.value)) not in self._known:
                self._known[key] = personal
                self._unspelt.append(personal)
                self._masked.clear()

    def learn(self, value: JsonValue) -> None:
        """Take note of what a tool's arguments or result hold in personal fields."""
        if self._fields:
            self.add(self._personal_in(value, None))

    def mask(self, text: str) -> str:
        if text not in self._masked:
            self._masked[text] = self._replaced(text, self._placeholder)
        return self._masked[text]

    def redact(self, text: str) -> str:
        """For text that never comes back, such as a log's: `[PHONE]`, with no number."""
        return self._replaced(text, lambda _, kind: f"[{kind.upper()}]")

    def clip(self, text: str, limit: int) -> str:
        """Cut before a personal value and never through it, since the half that is left would not be recognised."""
        if len(text) <= limit:
            return text
        cut = max(limit - 1, 0)
        found = _joined(self._find(text[: limit + MAX_PERSONAL_CHARS]))
        return text[: next((each.start for each in found if each.start < cut < each.end), cut)] + "…"

    def restore(self, text: str) -> str:
        """A placeholder that was never handed out stays as it is: see `has_placeholder`."""
        return _PLACEHOLDER.sub(lambda found: self._originals.get(found[0], found[0]), text)

    def restore_in(self, value: JsonValue) -> JsonValue:
        if isinstance(value, dict):
            return {key: self.restore_in(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.restore_in(item) for item in value]
        return self.restore(value) if isinstance(value, str) else value

    def _replaced(self, text: str, stand_in: Callable[[str, PlaceholderKind], str]) -> str:
        pieces, done = [], 0
        for start, end, kind in _joined(self._find(text)):
            pieces += [text[done:start], stand_in(text[start:end], kind)]
            done = end
        return "".join(pieces) + text[done:]

    def _find(self, text: str) -> Iterator[Occurrence]:
        folded = fold(text)
        yield from by_shape(folded)
        if "[" in text:  # so that a look-alike is not restored to something else
            yield from (Occurrence(*match.span(), "text") for match in _PLACEHOLDER.finditer(text))
        lowered = lower_ascii(folded)
        while self._unspelt:
            self._spellings |= _spellings(self._unspelt.pop(0))
        for spelling, (kind, whole) in self._spellings.items():
            end = 0
            while (start := lowered.find(spelling, end)) >= 0:
                end = start + len(spelling)
                edges = (end,) if lowered.endswith(_ESCAPES, 0, start) else (start, end)
                inside_a_word = any(_WORD.issuperset(lowered[i - 1 : i + 1]) for i in edges if 0 < i < len(text))
                if not inside_a_word and (whole or folded[start].isupper()):
                    yield Occurrence(start, end, kind)

    def _placeholder(self, original: str, kind: PlaceholderKind) -> str:
        if original not in self._placeholders:
            self._placeholders[original] = placeholder = f"[{kind.upper()}_{len(self._placeholders) + 1}]"
            self._originals[placeholder] = original
        return self._placeholders[original]

    def _personal_in(self, value: JsonValue, kind: PersonalKind | None) -> Iterator[Personal]:
        if isinstance(value, dict):
            for key, item in value.items():
                # A form's field is `{name, value}`, and is named `slot` or `slot.part`.
                slot, _, part = str(value.get("name", key) if key == "value" else key).partition(".")
                yield from self._personal_in(item, self._fields.get(key) or self._fields.get(part or slot))
        elif isinstance(value, list):
            for item in value:
                yield from self._personal_in(item, kind)
        elif kind:
            yield from _worth_masking(kind, value)


def typed_into(form: Form | None, values: Mapping[str, FormValue]) -> Iterator[Personal]:
    """The names and addresses in a submitted form, by its autofill tokens. If the form is gone, any text may be one."""
    kinds = {field.name: _AUTOFILL.get(field.autocomplete) for field in form.fields} if form else {}
    for name, value in values.items():
        if kind := kinds.get(name, "name"):
            yield from _worth_masking(kind, value)


def _worth_masking(kind: PersonalKind, value: object) -> Iterator[Personal]:
    """A very short value would be found in other text. A number with a Chinese unit, as a room has, would not."""
    text = value.strip() if isinstance(value, str) else ""
    if len(text) <= MAX_PERSONAL_CHARS and (len(text) >= _SHORTEST[kind] or (len(text) > 2 and _NUMBERED.search(text))):
        yield Personal(kind=kind, value=text)


def has_placeholder(text: str) -> bool:
    return _PLACEHOLDER.search(text) is not None


def _spellings(personal: Personal) -> dict[str, tuple[PlaceholderKind, bool]]:
    """Each with whether it is the whole value. A part of a name counts only with a capital: "May", not "may"."""
    value = lower_ascii(fold(personal.value))
    words = value.split()
    whole = {
        value,
        "".join(words),
        " ".join(value.replace(",", " ").split()),
        to_json(value).decode()[1:-1],
    }
    parts: list[str] = []
    if personal.kind == "name" and len(words) in (2, 3):
        whole.add(" ".join(reversed(words)))
        parts = [word for word in words if len(word) > 1 and word.isalpha()]
    return dict.fromkeys(parts, (personal.kind, False)) | dict.fromkeys(filter(None, whole), (personal.kind, True))


def _joined(found: Iterable[Occurrence]) -> list[Occurrence]:
    """In order, with those that overlap made one."""
    joined: list[Occurrence] = []
    for each in sorted(found, key=lambda each: (each.start, -each.end)):
        if joined and each.start < joined[-1].end:
            joined[-1] = joined[-1]._replace(end=max(each.end, joined[-1].end))
        else:
            joined.append(each)
    return joined
