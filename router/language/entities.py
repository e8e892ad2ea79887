"""Finding identifiers in a message."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from router.language.patterns import ContractPattern, contract_pattern, whole_token
from router.language.text import fold
from router.messages import MAX_FACT_CHARS, Entity


@dataclass(frozen=True, slots=True)
class Mention:
    entity: str
    value: str
    start: int
    end: int


class Entities:
    """The entities of one contract or of several, which share one by giving it the same name.

    Each expression is compiled by itself, so one contract's groups and flags cannot disturb another's.
    Raises one of `BAD_PATTERN` when an expression does not compile.
    """

    def __init__(self, entities: Mapping[str, Entity], *others: Mapping[str, Entity]) -> None:
        declared = [pair for contract in (entities, *others) for pair in contract.items()]
        patterns: dict[str, dict[str, None]] = {}
        spellings: dict[str, dict[str, str]] = {}
        for name, entity in declared:
            patterns.setdefault(name, {})[entity.pattern] = None
            spellings[name] = entity.spellings | spellings.get(name, {})
        self.remembered = frozenset(name for name, entity in declared if entity.remember)
        self.nouns = {name.removesuffix("_id"): name for name in patterns if re.fullmatch("[a-z]{3,}_id", name)}
        """What customers call each entity in English: "booking" for `booking_id`."""
        self._proper = {name: [contract_pattern(pattern) for pattern in own] for name, own in patterns.items()}
        self._forms: list[tuple[str, list[ContractPattern], str | None]] = [
            (name, [whole_token(pattern) for pattern in own], None) for name, own in patterns.items()
        ]
        for name, loose in spellings.items():
            for pattern, template in loose.items():
                self._forms.append((name, [whole_token(pattern)], template))
                re.sub(pattern, template, "")  # rejects a template that names a missing group

    def find(self, text: str) -> list[Mention]:
        """Every mention, in the order written. A proper spelling wins over a loose one that overlaps it.

        Of an entity's proper spellings that overlap, the one that starts first wins, and then the longest.
        """
        folded, found = fold(text), []
        for name, forms, template in self._forms:
            matches, taken = [match for form in forms for match in form.matches(folded)], 0
            for match in sorted(matches, key=lambda match: (match.start(), -match.end())):
                start, end = match.span()
                value = self._cased(name, match.expand(template) if template else match[0])
                if start >= taken and 0 < len(value) <= MAX_FACT_CHARS:
                    found.append(Mention(name, value, start, end))
                    folded, taken = folded[:start] + "\0" * (end - start) + folded[end:], end
        return sorted(found, key=lambda mention: mention.start)

    def proper(self, entity: str, value: str) -> str:
        """`value` in its proper spelling, or unchanged unless it ends with its only mention, as "order 12" does."""
        found = self.find(value)
        return found[0].value if [(m.entity, m.end) for m in found] == [(entity, len(value))] else value

    def for_routing(self, text: str) -> str:
        """The text with each identifier replaced by its entity's name."""
        folded = fold(text)
        for mention in reversed(self.find(text)):
            folded = f"{folded[: mention.start]} {mention.entity} {folded[mention.end :]}"
        return folded

    def _cased(self, name: str, value: str) -> str:
        cases = (value, value.upper(), value.lower())
        return next((case for case in cases if any(proper.is_all_of(case) for proper in self._proper[name])), value)


def blank(text: str, spans: list[tuple[int, int]]) -> str:
    """The text with those spans turned into spaces."""
    for start, end in spans:
        text = text[:start] + " " * (end - start) + text[end:]
    return text


def without(text: str, mentions: list[Mention]) -> str:
    return blank(text, [(mention.start, mention.end) for mention in mentions])
