"""Keeping what the classifier was unsure of, with where it ended."""

from collections.abc import Sequence
from datetime import UTC, datetime

from router.contract.examples import MAX_EXAMPLE_CHARS
from router.coordinator.classifier import HUMAN
from router.coordinator.desk import Turn
from router.coordinator.steps import Plan, Say, Step, Unsure, routing_of
from router.guards.masking import Masker
from router.language.text import clip
from router.messages import Language
from router.store.doubts import Doubt


def note_doubts(turn: Turn, plan: Plan, settled: Sequence[Step]) -> None:
    if any(isinstance(step, Say) and step.text == turn.desk.settings.wording.noted for step in settled):
        return  # a statement that was noted was understood
    if turn.desk.settings.keep_unsure and (doubts := doubts_in(plan, settled, turn.language)):
        turn.desk.afterwards.do(_keep(turn, doubts))


def doubts_in(plan: Plan, settled: Sequence[Step], language: Language) -> list[Doubt]:
    """Not yet masked. `settled` has a step for each of the plan's."""

    def doubt(text: str, ending: Step, by: str, guess: str = "") -> Doubt:
        fields = {"text": text, "guess": guess, "language": language, "at": datetime.now(UTC)}
        match routing_of([] if isinstance(ending, Unsure) else [ending]):
            case {"routes": [route, *_], "intents": [*intents]}:
                fields |= {"route": route, "intent": intents[0] if intents else "", "settled_by": by}
        return Doubt.model_validate(fields)

    asked = plan.closes
    if asked and asked.kind == "intent" and asked.part and any(choice.value == HUMAN for choice in asked.choices):
        return [doubt(asked.part.text, ending, "customer") for ending in settled[:1]]
    return [
        doubt(step.text, ending, "classifier" if step.specialist else "model", step.best)
        for step, ending in zip(plan.steps, settled, strict=False)
        if isinstance(step, Unsure)
    ]


async def _keep(turn: Turn, doubts: list[Doubt]) -> None:
    """Nothing is kept of a customer whose name and addresses cannot be looked up, and so cannot be masked."""
    inbound = turn.lease.inbound
    if (personal := await turn.desk.personal(inbound.actor, inbound.trace_id)) is not None:
        known = (*personal, *turn.masker.known)
        masked = [clip(" ".join(Masker(known).mask(doubt.text).split()), MAX_EXAMPLE_CHARS) for doubt in doubts]
        kept = [doubt.model_copy(update={"text": text}) for doubt, text in zip(doubts, masked, strict=True)]
        await turn.desk.doubts.add(turn.lease.conversation_id, kept)
