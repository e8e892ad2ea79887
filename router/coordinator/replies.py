"""The steps that the coordinator answers without a specialist."""

from typing import Literal

import structlog

from router.classifier import HUMAN, OUT_OF_SCOPE
from router.coordinator.desk import Turn
from router.core.conversation import Answer
from router.core.tickets import Handoff
from router.dialogue.state import Frame, Part
from router.dialogue.steps import OutOfScope, Result, Say, TaughtAnswer, Unsure
from router.language.text import clip
from router.messages import MAX_LABEL_CHARS, Choice
from router.store.leases import Ending

log = structlog.get_logger()


QUOTE_CHARS = 80


def say(turn: Turn, step: Say) -> Result:
    if step.asks and step.asks.text:
        return Result(f"{turn.say(step.text)} {step.asks.text}", question=step.asks)
    text = turn.say(step.text, request=clip(step.request, QUOTE_CHARS))
    question = step.asks.model_copy(update={"text": text}) if step.asks else None
    return Result(text, question=question, missed=step.text is turn.wording.anger)


def recite(turn: Turn, step: TaughtAnswer) -> Result:
    if step.asks is None:
        return Result(step.answer)
    return Result(f"{step.answer}\n\n{turn.say(turn.wording.back_to, question=step.asks.text)}", question=step.asks)


def clarify(turn: Turn, step: Unsure) -> Result:
    """Offer the best readings. After a miss a person is offered with them, and after two in their place."""
    misses = turn.lease.memory.misses
    labels = [label for label in step.candidates if label in turn.catalog.intents and misses < 2]
    choices = [
        Choice(value=label, label=clip(turn.catalog.title(label, turn.language), MAX_LABEL_CHARS)) for label in labels
    ]
    wording = turn.wording
    text = turn.say(wording.clarify if step.specialist else wording.clarify_widely)
    if misses:
        text = " ".join([turn.say(wording.keeps_missing), *([turn.say(wording.or_one_of_these)] if labels else [])])
    unclear = Part(text=step.text, specialist=step.specialist or "", named=step.named)
    question = Frame(kind="intent", text=text, choices=(*choices, _person(turn)), part=unclear)
    return Result(text, step.specialist, succeeded=False, missed=True, question=question)


def decline(turn: Turn, step: OutOfScope, *, alone: bool) -> Result:
    wording = turn.wording
    text = turn.say(wording.out_of_scope)
    if not alone:
        text = turn.say(wording.about, request=clip(step.text, QUOTE_CHARS), text=text)
    return Result(text, OUT_OF_SCOPE, succeeded=False, missed=True, question=offer_of_person(turn, text))


def offer_of_person(turn: Turn, text: str) -> Frame:
    return Frame(kind="intent", text=text, choices=(_person(turn),))


async def hand_off(turn: Turn, reason: Literal["asked", "level", "specialist"]) -> Result:
    lease = turn.lease
    handoff = Handoff(conversation_id=lease.conversation_id, customer=lease.customer, reason=reason)
    await turn.desk.tickets.open(handoff)
    log.warning("a person is wanted", conversation_id=lease.conversation_id, reason=reason)
    settings, wording = turn.desk.settings, turn.wording
    said = [turn.say(wording.staff_only if reason == "level" else wording.handoff)]
    if not await turn.desk.tickets.on_duty():
        said.append(turn.say(wording.nobody_on_duty))
        if hours := settings.shop.opening_hours(turn.language):
            said.append(turn.say(wording.opening_hours, hours=hours))
    return Result(("" if turn.language == "zh" else " ").join(said), HUMAN)


def keep_silent(turn: Turn) -> Ending:
    """The message is an operator's to answer. Nothing reads it, so it can confirm nothing and reaches no model."""
    turn.level = "human"
    answer = Answer(language=turn.language, routes=(HUMAN,), level=turn.level, silent=True)
    return Ending(answer, turn.lease.memory.model_copy(update={"language": turn.language}))


def _person(turn: Turn) -> Choice:
    return Choice(value=HUMAN, label=turn.say(turn.wording.person))
