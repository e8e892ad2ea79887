"""Why a message went where it did, for its trace. It reuses the guesses that routing made. No I/O."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from router.coordinator.catalog import Catalog
from router.coordinator.classifier import Guess
from router.coordinator.steps import Decide, Plan, Report, Say, ShowAgain, Step, Unsure, routing_of
from router.messages import Attribute, Values
from router.store.memory import Part

Stage = Literal["state", "rule", "classifier", "model", "unsure"]
_CHEAPEST_FIRST: tuple[Stage, ...] = ("state", "rule", "classifier", "model", "unsure")


@dataclass(frozen=True)
class Overheard(Catalog):
    """A catalog that keeps its guesses."""

    guesses: dict[str, Guess] = field(default_factory=dict)

    def guess(self, text: str) -> Guess:
        if text not in self.guesses:
            self.guesses[text] = super().guess(text)
        return self.guesses[text]


def reasons(plan: Plan, read: Sequence[Step], settled: Sequence[Step], guesses: dict[str, Guess]) -> list[Values]:
    """One for each step, as it was read locally and as it was settled."""
    given = []
    for before, after in zip(read, settled, strict=True):
        stage = _stage(plan, before, after, guessed=bool(guesses))
        reason: Values = {"step": type(after).__name__, "stage": stage, **routing_of([after])}
        if stage not in ("state", "rule") and (guess := _guess_behind(before, guesses)):
            reason |= {"confidence": round(guess.confidence, 3), "ranked": list(guess.ranked[:3])}
        if isinstance(after, Part):
            reason["covered"] = after.covered and after.intent is not None
        given.append(reason)
    return given


def in_brief(given: Sequence[Values]) -> dict[str, Attribute]:
    """The last stage that any step needed, and the least confidence."""
    stages = {str(reason["stage"]) for reason in given}
    brief: dict[str, Attribute] = {"stage": next((s for s in reversed(_CHEAPEST_FIRST) if s in stages), "rule")}
    if sure := [value for reason in given if isinstance(value := reason.get("confidence"), float)]:
        brief["confidence"] = min(sure)
    return brief


def _stage(plan: Plan, before: Step, after: Step, *, guessed: bool) -> Stage:
    if isinstance(after, Unsure):
        return "unsure"
    if after is not before:
        left_to_the_loop = isinstance(before, Say) or (isinstance(before, Unsure) and before.specialist)
        return "classifier" if left_to_the_loop else "model"
    if plan.closes or isinstance(before, Decide | ShowAgain | Report) or (isinstance(before, Part) and before.corrects):
        return "state"
    return "classifier" if guessed else "rule"


def _guess_behind(step: Step, guesses: dict[str, Guess]) -> Guess | None:
    """Clauses are guessed in pieces and then joined, so it is the one for the same text, else the latest that fits."""
    if guess := guesses.get(getattr(step, "text", "")):
        return guess
    routes, latest_first = routing_of([step])["routes"], list(reversed(guesses.values()))
    assert isinstance(routes, list)
    return next((guess for guess in latest_first if guess.route in routes), None)
