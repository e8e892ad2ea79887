"""A customer who states a fact ("my invoice title is …") asks for nothing, so no intent would hear it."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from router.coordinator.desk import Turn
from router.coordinator.remembering import learn
from router.coordinator.requests import read_requests
from router.coordinator.steps import Plan, Say, Step, label_of
from router.language import asides, cues
from router.language.entities import blank
from router.language.text import fold, join
from router.memory.facts import may_keep
from router.messages import FactCard, Personal
from router.store.memory import Part

_READ_CHARS = 1_000
_CLAUSE_END = re.compile(r"(?:(?! and )[^.?!。,;\n])*[.?!。,;\n]?")
_LEAD_IN = re.compile(
    r"\b(?:remember|note|save|by the way|btw|fyi|hi|hello|our)\b|我们|记住|记一下|顺便说?|[你您]好", re.I
)


class Statement(NamedTuple):
    value: str
    span: tuple[int, int]
    """Up to the end of its clause."""


async def take_note(turn: Turn, plan: Plan) -> tuple[Step, ...]:
    """The plan's steps or, if the message stated a fact, those for the rest of it and an acknowledgement."""
    text, settings = turn.lease.inbound.text, turn.desk.settings
    cards = {name: card for own in turn.catalog.versions.values() for name, card in own[0].remember.items()}
    if not (stated := statements(text, cards)):
        return plan.steps
    values = {name: statement.value for name, statement in stated.items()}
    turn.masker.add(Personal(kind="name", value=value) for value in values.values())
    parts = [step for step in plan.steps if isinstance(step, Part)]
    if plan.closes or any(part.corrects for part in parts) or not await learn(turn, values, cards):
        return plan.steps
    noted = Say(settings.wording.noted, join(list(values.values()), turn.language))
    if not (rest := _besides(text, stated.values())):
        return (noted,)
    intents = [turn.catalog.intents.get(label_of(part)) for part in parts]
    if any(card and values.keys() & card.recalls for card in intents):
        return plan.steps  # the request's own slots take it
    return (noted, *read_requests(rest, turn.lease.memory, turn.catalog, settings.wording, turn.language))


def statements(text: str, cards: Mapping[str, FactCard]) -> dict[str, Statement]:
    stated, folded = {}, fold(text[:_READ_CHARS])
    for name, card in cards.items():
        if found := next(filter(None, (re.search(pattern, folded, re.I) for pattern in card.stated)), None):
            value = text[slice(*found.span(found.lastindex or 0))].strip()
            end = tail.end() if (tail := _CLAUSE_END.match(folded, found.end())) else found.end()
            if may_keep(value) and not (
                asides.finds_fault(fold(value)) or cues.is_question(folded[found.start() : end])
            ):
                stated[name] = Statement(value, (found.start(), end))
    return stated


def _besides(text: str, stated: Iterable[Statement]) -> str:
    rest = blank(text, [statement.span for statement in stated])
    left = cues.residue(_LEAD_IN.sub(" ", fold(rest)))
    return " ".join(rest.split()) if left and not cues.small_talk(left) else ""
