"""A customer who states a fact ("my invoice title is …") asks for nothing, so no intent would hear it."""

import re
from collections.abc import Collection, Mapping

from router.coordinator.desk import Turn
from router.coordinator.remembering import learn
from router.coordinator.steps import OutOfScope, Plan, Say, Step, Unsure, label_of
from router.language import cues
from router.language.text import fold, join
from router.memory.facts import may_keep
from router.messages import FactCard, Personal
from router.store.memory import Part

_READ_CHARS = 1_000


async def take_note(turn: Turn, plan: Plan) -> tuple[Step, ...]:
    """The plan's steps, with an acknowledgement in place of those that only stated a fact."""
    steps, settings = plan.steps, turn.desk.settings
    if plan.closes or not settings.memory.facts:
        return steps
    for name, (manifest, *_) in turn.catalog.versions.items():
        if not (values := stated_in(turn.lease.inbound.text, manifest.remember)):
            continue
        own = [step for step in steps if isinstance(step, Part) and step.specialist == name]
        if any(part.corrects or turn.catalog.writes(label_of(part)) for part in own):
            continue  # the request's own slots take it
        turn.masker.add(Personal(kind="name", value=value) for value in values.values())
        if await learn(turn, values, manifest.remember):
            noted = Say(settings.wording.noted, join(list(values.values()), turn.language))
            steps = (*(step for step in steps if not _only_states(step, name, values.values())), noted)
    return steps


def stated_in(text: str, cards: Mapping[str, FactCard]) -> dict[str, str]:
    values = {}
    for name, card in cards.items():
        for pattern in card.stated:
            if found := re.search(pattern, fold(text[:_READ_CHARS]), re.I):
                value = text[slice(*found.span(found.lastindex or 0))].strip()
                rest_of_sentence = re.split(r"(?<=[.?!。,;])", fold(text[found.end() :]), maxsplit=1)[0]
                if may_keep(value) and not cues.is_question(found[0] + rest_of_sentence):
                    values[name] = value
                    break
    return values


def _only_states(step: Step, specialist: str, values: Collection[str]) -> bool:
    if isinstance(step, Part | Unsure) and step.named:
        return False
    if isinstance(step, Unsure | OutOfScope) or (isinstance(step, Part) and step.specialist == specialist):
        return any(value in step.text for value in values)
    return False
