"""Routing is a cascade: the conversation's state and the local classifier come first, then the small model."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

import anyio

from router.classifier import Guess
from router.coordinator.desk import Turn
from router.coordinator.model_router import EarlierRoutes, SecondReader
from router.coordinator.statements import take_note
from router.coordinator.unsure import note_unsure
from router.core.background import running_ahead
from router.core.spans import span
from router.dialogue.catalog import Catalog
from router.dialogue.reducer import apply_acts, understand
from router.dialogue.second_reading import acts_for, after_atypical, after_unsure, doubt_about
from router.dialogue.state import Frame, Memory, Part, Situation
from router.dialogue.steps import (
    Decide,
    HandOff,
    Plan,
    Report,
    Say,
    ShowAgain,
    Step,
    Unsure,
    for_staff,
    label_of,
    routing_of,
)
from router.guards.masking import Masker
from router.lessons.syllabus import Applied
from router.messages import Attribute, Values
from router.records.logs import mask_in_logs

_ROUTINE_WAIT_SECONDS = 2

RoutingStage = Literal["state", "rule", "classifier", "lesson", "model", "unsure"]
_CHEAPEST_FIRST: tuple[RoutingStage, ...] = ("state", "rule", "classifier", "lesson", "model", "unsure")


@dataclass(frozen=True)
class CachingCatalog(Catalog):
    """A catalog that keeps its guesses."""

    guesses: dict[str, Guess] = field(default_factory=dict)

    def guess(self, text: str) -> Guess:
        if text not in self.guesses:
            self.guesses[text] = super().guess(text)
        return self.guesses[text]


async def route(turn: Turn, memory: Memory) -> tuple[Plan, list[Step]]:
    """Return what was understood locally, and the steps that it was settled into."""
    inbound, known = turn.lease.inbound, turn.catalog
    catalog = CachingCatalog(known.versions, known.intents, known.entities, known.classifier)
    with span("route", "route") as routing:
        now = Situation(
            memory, catalog, turn.wording, turn.language, inbound.number, inbound.seen, turn.lease.confirmed
        )
        plan, taught = understand(now, inbound), list[Applied]()
        if turn.desk.syllabus and inbound.kind == "message" and not (inbound.form or inbound.edits):
            plan, taught = turn.desk.syllabus.apply(plan, now, inbound.text)
            routing.input = [each.rule for each in taught] or None
        if plan.keeps_language and inbound.number > 1:
            turn.language = memory.language
        await _learn_what_to_mask(turn, plan)
        read = await take_note(turn, plan)
        settling = [
            partial(_settle, turn, now, step, fresh=not (plan.closes or _lesson_of(step, taught)), alone=len(read) == 1)
            for step in read
        ]
        async with running_ahead(settling[1:] if turn.models else []) as ahead:
            settled = [await settle() for settle in (*settling[:1], *(ahead or settling[1:]))]
        steps = [each.steps[0] if isinstance(each, Plan) else each for each in settled]
        why = reasons(plan, read, steps, catalog.guesses, taught)
        if settled and isinstance(settled[0], Plan):
            plan, steps = settled[0], list(settled[0].steps)
        if turn.level == "human":
            steps = for_staff(steps)
        decision = routing_of(steps)
        routing.output = decision | {"steps": why}
        routing.attributes |= in_brief(why)
    turn.events.add("routing", **decision)
    note_unsure(turn, plan, steps)
    return plan, steps


async def _learn_what_to_mask(turn: Turn, plan: Plan) -> None:
    """No model hears from a customer whose name and addresses could not be looked up.

    A turn that skills can answer soon goes on without them, so that a slow source holds up no other specialist.
    """
    inbound, settings = turn.lease.inbound, turn.desk.settings
    if turn.models and inbound.kind == "message":
        routine = settings.skills_first and settings.local_routing and all(map(_is_routine, plan.steps))
        personal = None
        with anyio.move_on_after(_ROUTINE_WAIT_SECONDS if routine else None):
            personal = await turn.desk.personal(inbound.actor, inbound.trace_id)
        if personal is None:
            turn.level = "rules"
        else:
            turn.masker = Masker((*personal, *turn.masker.known))
            mask_in_logs(turn.masker)


def _is_routine(step: Step) -> bool:
    if isinstance(step, Part):
        return step.intent is not None and step.is_routine(skills_first=True) and not step.then
    return not isinstance(step, Unsure | Say)


async def _settle(turn: Turn, now: Situation, step: Step, *, fresh: bool, alone: bool) -> Step | Plan:
    """With a model, every doubt goes to the second reader. A plan comes back if the message was no request."""
    if turn.models is None:
        return step
    inbound, settings, catalog = turn.lease.inbound, turn.desk.settings, now.catalog
    earlier = EarlierRoutes(turn.desk.routes, inbound.actor.roles, turn.language)
    last = turn.lease.memory.last_exchange
    reader = SecondReader(catalog, turn.models, turn.masker, turn.meter, turn.deadline, last, earlier)
    match step:
        case Part(corrects=None) if fresh and not settings.local_routing:
            unread = Unsure(step.request or step.text, (), step.named)
            chosen = after_unsure(unread, await reader.read(unread), catalog)
            if isinstance(chosen, Part):
                return chosen.model_copy(update={"then": step.then, "covered": step.covered or step.atypical})
            return step if chosen is unread else chosen
        case Part(atypical=True) if settings.skills_first and not (step.asked or step.slots or step.earlier):
            return after_atypical(step, await reader.read(doubt_about(step)), catalog)
        case Say() if step.text is turn.wording.other_language:
            named = {mention.entity: mention.value for mention in catalog.entities.find(inbound.text)}
            foreign = Unsure(inbound.text, (), named)
            chosen = after_unsure(foreign, await reader.read(foreign), catalog)
            if isinstance(chosen, Part) and catalog.writes(label := label_of(chosen)):
                return Unsure(inbound.text, (label,), named, best=label)  # no local reader can see a denial in it
            return chosen if isinstance(chosen, Part | HandOff) else step
        case Say(asks=Frame(part=Part(covered=False) as part)):
            return part  # it asks more than the intent's explanation tells
        case Unsure():
            acts = acts_for(step, now) if alone else {}
            doubt = step if settings.local_routing else replace(step, candidates=())
            reading = await reader.read(doubt, acts)
            if reading and reading.choice in acts:
                return apply_acts(now, [acts[reading.choice]])
            return step if (chosen := after_unsure(doubt, reading, catalog)) is doubt else chosen
    return step


def reasons(
    plan: Plan, read: Sequence[Step], settled: Sequence[Step], guesses: dict[str, Guess], taught: Sequence[Applied]
) -> list[Values]:
    """Give a reason for each step, as it was read locally and as it was settled."""
    given = []
    for before, after in zip(read, settled, strict=True):
        lesson = _lesson_of(after, taught)
        stage = "lesson" if lesson else _stage(plan, before, after, guessed=bool(guesses))
        reason: Values = {"step": type(after).__name__, "stage": stage, **routing_of([after])}
        if lesson:
            reason["lesson"] = lesson
        elif stage not in ("state", "rule") and (guess := _guess_behind(before, guesses)):
            reason |= {"confidence": round(guess.confidence, 3), "ranked": list(guess.ranked[:3])}
        if isinstance(after, Part):
            reason["covered"] = after.covered and after.intent is not None
        given.append(reason)
    return given


def _lesson_of(step: Step, taught: Sequence[Applied]) -> str | None:
    return next((each.rule.lesson for each in taught if each.step is step), None)


def in_brief(given: Sequence[Values]) -> dict[str, Attribute]:
    """Give the last stage that any step needed, and the least confidence."""
    stages = {str(reason["stage"]) for reason in given}
    brief: dict[str, Attribute] = {"stage": next((s for s in reversed(_CHEAPEST_FIRST) if s in stages), "rule")}
    if sure := [value for reason in given if isinstance(value := reason.get("confidence"), float)]:
        brief["confidence"] = min(sure)
    return brief


def _stage(plan: Plan, before: Step, after: Step, *, guessed: bool) -> RoutingStage:
    if isinstance(after, Unsure):
        return "unsure"
    if after is not before:
        left_to_the_loop = isinstance(before, Say) and before.asks and before.asks.part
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
