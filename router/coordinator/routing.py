"""The routing cascade: the conversation's state and the local classifier, then the small model."""

import asyncio
from contextlib import suppress

from router.coordinator.desk import Turn
from router.coordinator.doubts import note_doubts
from router.coordinator.governor import for_staff
from router.coordinator.model_router import EarlierRoutes, ask_model
from router.coordinator.noting import take_note
from router.coordinator.reasons import Overheard, in_brief, reasons
from router.coordinator.situation import Situation
from router.coordinator.steps import Plan, Say, Step, Unsure, routing_of
from router.coordinator.understanding import understand
from router.guards.masking import Masker
from router.records.logs import mask_in_logs
from router.records.spans import span
from router.store.memory import Memory, Part

_ROUTINE_WAIT_SECONDS = 2


async def route(turn: Turn, memory: Memory) -> tuple[Plan, list[Step]]:
    """What was understood locally, and the steps that it was settled into."""
    inbound, known = turn.lease.inbound, turn.catalog
    catalog = Overheard(known.versions, known.intents, known.entities, known.classifier)
    with span("route", "route") as routing:
        plan = understand(
            Situation(inbound, memory, catalog, turn.desk.settings.wording, turn.language, turn.lease.confirmed)
        )
        if plan.keeps_language and inbound.number > 1:
            turn.language = memory.language
        await _learn_what_to_mask(turn, plan)
        read = await take_note(turn, plan)
        settling = [_settle(turn, step, fresh=plan.closes is None) for step in read]
        steps = [await settling[0]] if len(settling) == 1 else await asyncio.gather(*settling)
        why = reasons(plan, read, steps, catalog.guesses)
        if turn.level == "human":
            steps = for_staff(steps)
        decision = routing_of(steps)
        routing.output = decision | {"steps": why}
        routing.attributes |= in_brief(why)
    turn.events.add("routing", **decision)
    note_doubts(turn, plan, steps)
    return plan, steps


async def _learn_what_to_mask(turn: Turn, plan: Plan) -> None:
    """No model hears from a customer whose name and addresses could not be looked up.

    A turn that skills can answer soon goes on without them, so that a slow source holds up no other specialist.
    """
    inbound, settings = turn.lease.inbound, turn.desk.settings
    if turn.models and inbound.kind == "message":
        routine = settings.skills_first and settings.local_routing and all(map(_is_routine, plan.steps))
        personal = None
        with suppress(TimeoutError):
            async with asyncio.timeout(_ROUTINE_WAIT_SECONDS if routine else None):
                personal = await turn.desk.personal(inbound.actor, inbound.trace_id)
        if personal is None:
            turn.level = "rules"
        else:
            turn.masker = Masker((*personal, *turn.masker.known))
            mask_in_logs(turn.masker)


def _is_routine(step: Step) -> bool:
    if isinstance(step, Part):
        return step.intent is not None and step.covered and not step.then and not step.earlier
    return not isinstance(step, Unsure | Say)


async def _settle(turn: Turn, step: Step, *, fresh: bool) -> Step:
    """With a model, doubt about the route goes to the small model, and doubt about the intent to the agent loop."""
    if turn.models is None:
        return step
    if isinstance(step, Part) and fresh and not step.corrects and not turn.desk.settings.local_routing:
        unsure = Unsure(step.text, (), step.named)
        if (chosen := await _by_model(turn, unsure)) is unsure:
            return step
        return chosen.model_copy(update={"then": step.then}) if isinstance(chosen, Part) else chosen
    if isinstance(step, Say) and step.asks and step.asks.part and not step.asks.part.covered:
        return step.asks.part  # it asks more than the intent's explanation tells
    if not isinstance(step, Unsure):
        return step
    if step.specialist:
        return Part(text=step.text, specialist=step.specialist, candidates=step.candidates, named=step.named)
    return await _by_model(turn, step)


async def _by_model(turn: Turn, step: Unsure) -> Step:
    assert turn.models is not None
    last = turn.lease.memory.last_exchange
    earlier = EarlierRoutes(turn.desk.routes, turn.lease.inbound.actor.roles, turn.language)
    return await ask_model(step, last, turn.catalog, turn.models, turn.masker, turn.meter, turn.deadline, earlier)
