"""Messages that routing was unsure of are masked and kept, with where they ended, for the shop to review."""

from collections.abc import Sequence
from datetime import UTC, datetime

from router.classifier import HUMAN
from router.contract.examples import MAX_EXAMPLE_CHARS
from router.coordinator.desk import Turn
from router.dialogue.steps import (
    Plan,
    Say,
    Step,
    Unsure,
    routing_of,
)
from router.guards.masking import Masker
from router.language.text import clip
from router.messages import Language
from router.store.feedback import UnsureLog, UnsureMessage


def note_unsure(turn: Turn, plan: Plan, settled: Sequence[Step]) -> None:
    if any(isinstance(step, Say) and step.text == turn.wording.noted for step in settled):
        return  # a statement that was noted was understood
    if (
        turn.desk.unsure
        and turn.desk.settings.keep_unsure
        and (messages := unsure_messages(plan, settled, turn.language))
    ):
        turn.desk.background.do(_keep(turn, turn.desk.unsure, messages))


def unsure_messages(plan: Plan, settled: Sequence[Step], language: Language) -> list[UnsureMessage]:
    """They are not yet masked. `settled` has a step for each of the plan's."""

    def message(text: str, ending: Step, by: str, guess: str = "") -> UnsureMessage:
        fields = {"text": text, "guess": guess, "language": language, "at": datetime.now(UTC)}
        match routing_of([] if isinstance(ending, Unsure) else [ending]):
            case {"routes": [route, *_], "intents": [*intents]}:
                fields |= {"route": route, "intent": intents[0] if intents else "", "settled_by": by}
        return UnsureMessage.model_validate(fields)

    asked = plan.closes
    if asked and asked.kind == "intent" and asked.part and any(choice.value == HUMAN for choice in asked.choices):
        return [message(asked.part.text, ending, "customer") for ending in settled[:1]]
    return [
        message(step.text, ending, "model", step.best)
        for step, ending in zip(plan.steps, settled, strict=False)
        if isinstance(step, Unsure)
    ]


async def _keep(turn: Turn, unsure: UnsureLog, messages: list[UnsureMessage]) -> None:
    """Nothing is kept of a customer whose name and addresses cannot be looked up, and so cannot be masked."""
    inbound = turn.lease.inbound
    if (personal := await turn.desk.personal(inbound.actor, inbound.trace_id)) is not None:
        known = (*personal, *turn.masker.known)
        masked = [clip(" ".join(Masker(known).mask(each.text).split()), MAX_EXAMPLE_CHARS) for each in messages]
        kept = [each.model_copy(update={"text": text}) for each, text in zip(messages, masked, strict=True)]
        await unsure.add(turn.lease.conversation_id, kept, inbound.trace_id)
