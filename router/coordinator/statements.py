"""A message may state a fact about the customer, which the desk keeps and acknowledges."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from router.coordinator.desk import Turn
from router.coordinator.memory import learn
from router.dialogue import cues
from router.dialogue.reducer import steps_for
from router.dialogue.state import Part
from router.dialogue.steps import Plan, Say, Step, label_of
from router.language.entities import blank
from router.language.lexicon import pattern
from router.language.patterns import contract_pattern
from router.language.text import fold, join
from router.memory.facts import may_keep
from router.messages import FactCard, Personal

_READ_CHARS = 1_000
_CLAUSE_END = re.compile(r"(?:(?! and )[^.?!。,;\n])*[.?!。,;\n]?")
_LEAD_IN = pattern("memory.lead_in")


class Statement(NamedTuple):
    value: str
    span: tuple[int, int]
    """It runs to the end of its clause."""


async def take_note(turn: Turn, plan: Plan) -> tuple[Step, ...]:
    """Keep a fact that the message states ("my invoice title is …"), which asks for nothing and so has no intent.

    Return the plan's steps or, if a fact was kept, an acknowledgement and the steps for the rest of the message.
    """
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
    more = steps_for(rest, turn.catalog, settings.wording)
    return (noted, *(step for step in more if not (isinstance(step, Say) and step.asks is None)))


def statements(text: str, cards: Mapping[str, FactCard]) -> dict[str, Statement]:
    stated, folded = {}, fold(text[:_READ_CHARS])
    for name, card in cards.items():
        if matches := next(
            filter(None, (contract_pattern(pattern, any_case=True).matches(folded) for pattern in card.stated)), None
        ):
            found = matches[0]
            value = text[slice(*found.span(found.lastindex or 0))].strip()
            end = tail.end() if (tail := _CLAUSE_END.match(folded, found.end())) else found.end()
            if may_keep(value) and not (
                cues.FAULT.fullmatch(fold(value).strip(" .!。")) or cues.QUESTION.search(folded[found.start() : end])
            ):
                stated[name] = Statement(value, (found.start(), end))
    return stated


def _besides(text: str, stated: Iterable[Statement]) -> str:
    rest = blank(text, [statement.span for statement in stated])
    left = cues.residue(_LEAD_IN.sub(" ", fold(rest)))
    return " ".join(rest.split()) if left else ""
