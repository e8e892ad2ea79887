"""Finding identifiers in a message, however they were typed."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from router.language.text import fold
from router.messages import Entity


@dataclass(frozen=True, slots=True)
class Mention:
    entity: str
    value: str
    start: int
    end: int


def whole_token(pattern: str) -> re.Pattern[str]:
    """Match only where no ASCII letter or digit touches: `\\b` fails next to Chinese."""
    return re.compile(rf"(?<![A-Za-z0-9])(?:{pattern})(?![A-Za-z0-9])", re.I | re.A)


class Entities:
    """Raises `re.error` when a pattern does not compile."""

    def __init__(self, entities: Mapping[str, Entity]) -> None:
        self.remembered = frozenset(name for name, entity in entities.items() if entity.remember)
        self.nouns = {name.removesuffix("_id"): name for name in entities if re.fullmatch("[a-z]{3,}_id", name)}
        """What customers call each entity in English: "booking" for `booking_id`."""
        self._proper = {name: re.compile(entity.pattern) for name, entity in entities.items()}
        self._forms: list[tuple[str, re.Pattern[str], str | None]] = [
            (name, whole_token(entity.pattern), None) for name, entity in entities.items()
        ]
        for name, entity in entities.items():
            for pattern, template in entity.spellings.items():
                form = whole_token(pattern)
                form.sub(template, "")  # rejects a template that names a missing group
                self._forms.append((name, form, template))

    def find(self, text: str) -> list[Mention]:
        """Every mention, in the order written. A proper spelling wins over a loose one that overlaps it."""
        folded, found = fold(text), []
        for name, form, template in self._forms:
            for match in list(form.finditer(folded)):
                start, end = match.span()
                value = self._cased(name, match.expand(template) if template else match[0])
                if 0 < len(value) <= 200:
                    found.append(Mention(name, value, start, end))
                    folded = folded[:start] + "\0" * (end - start) + folded[end:]
        return sorted(found, key=lambda mention: mention.start)

    def proper(self, entity: str, value: str) -> str:
        """`value` in its proper spelling, or unchanged when it is not one whole mention."""
        return next((m.value for m in self.find(value) if m.entity == entity and m.end == len(value)), value)

    def for_routing(self, text: str) -> str:
        """The text with each identifier replaced by its entity's name."""
        folded = fold(text)
        for mention in reversed(self.find(text)):
            folded = f"{folded[: mention.start]} {mention.entity} {folded[mention.end :]}"
        return folded

    def _cased(self, name: str, value: str) -> str:
        return next((v for v in (value, value.upper(), value.lower()) if self._proper[name].fullmatch(v)), value)


def blank(text: str, spans: list[tuple[int, int]]) -> str:
    """The text with those spans turned into spaces."""
    for start, end in spans:
        text = text[:start] + " " * (end - start) + text[end:]
    return text


def without(text: str, mentions: list[Mention]) -> str:
    return blank(text, [(mention.start, mention.end) for mention in mentions])
