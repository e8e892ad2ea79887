"""Facts about a customer that outlast a conversation: what one is, where they are kept, and which to recall."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Literal, Protocol

from pydantic import AwareDatetime, Field, JsonValue

from router.guards.personal import by_shape
from router.language.lexicon import word_set
from router.language.text import fold, terms
from router.messages import MAX_FACT_CHARS, Draft, FactCard, FieldName, Strict, Text, Values

LANGUAGE = "language"
PREFERENCE = "prefers_"
RECALLED = "_recalled"
"""Among a skill's slots: the names of those that were filled from what is remembered of the customer."""
_PREFERENCES_RECALLED = 3
_HALF_LIFE_DAYS = 30
_COMMON = terms(" ".join(word_set("memory.common")), characters=False)


class Fact(Strict):
    """A customer has at most one of each name."""

    format: Literal[1] = 1
    name: FieldName
    label: Text = Field(description="What the customer sees it called.")
    value: str = Field(min_length=1, max_length=MAX_FACT_CHARS)
    at: AwareDatetime = Field(description="When the customer gave it.")
    expires_at: AwareDatetime


class FactStore(Protocol):
    """Where facts are kept. The desk does the filtering, and never uses or shows an expired fact."""

    async def facts(self, customer: str) -> Sequence[Fact]: ...

    async def put(self, customer: str, fact: Fact) -> None:
        """Replace the fact of that name, unless the stored one has a later `at`."""

    async def erase(self, customer: str, names: Sequence[str]) -> None:
        """A name that is not there is no error."""


def may_keep(value: str) -> bool:
    """Card numbers, national ids and secrets are never kept, whatever a contract asks."""
    forbidden = any(found.kind in ("card", "id", "secret") for found in by_shape(fold(value)))
    return 0 < len(value.strip()) <= len(value) <= MAX_FACT_CHARS and not forbidden


def recalled_slots(filled: Values) -> list[JsonValue]:
    return list(names) if isinstance(names := filled.get(RECALLED), list) else []


def taught_by(draft: Draft, request: str, facts: Iterable[Fact], cards: Mapping[str, FactCard]) -> list[str]:
    """Name the facts that the customer gave for this draft, as against those that were recalled for it.

    A model's draft does not say which values were recalled, so there a value must be in the words of the request.
    """
    kept = {fact.name: fact.value for fact in facts if fact.name in cards}
    recalled = [draft.slots.get(str(slot)) for slot in recalled_slots(draft.slots)]
    typed = [value for value in draft.arguments.values() if fold(str(value)) in fold(request)]
    by_a_skill = any(not name.startswith("_") for name in draft.slots)  # a model's draft has only the desk's marks
    given = list(draft.slots.values()) if by_a_skill else typed
    older = {each for name, value in kept.items() if value in recalled for each in (name, cards[name].of)}
    taught = {name for name, value in kept.items() if value in given} - older
    return [name for name in kept if name in taught or cards[name].of in taught]


def recall(facts: Iterable[Fact], wanted: Collection[str], text: str | None, now: datetime) -> dict[str, str]:
    """The facts that a contract names and, given a request, the preferences that bear on it most."""
    facts = list(facts)
    named = [fact for fact in facts if fact.name in wanted]
    heard = terms(text or "", characters=False) - _COMMON

    def weight(fact: Fact) -> float:
        shared = heard & terms(f"{fact.value} {fact.label.en} {fact.label.zh}", characters=False)
        return len(shared) + float(0.5 ** (max((now - fact.at).total_seconds(), 0) / 86_400 / _HALF_LIFE_DAYS))

    preferences = [fact for fact in facts if fact.name.startswith(PREFERENCE) and text is not None]
    best = sorted(preferences, key=weight, reverse=True)[:_PREFERENCES_RECALLED]
    return {fact.name: fact.value for fact in (*named, *best)}
