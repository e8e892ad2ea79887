"""This module runs a whole turn, and reads from top to bottom."""

import time
from dataclasses import replace
from functools import partial
from typing import assert_never

import structlog

from router.coordinator import replies
from router.coordinator.convergence import Convergence, still_current
from router.coordinator.desk import Desk, Events, Ports, Turn
from router.coordinator.events import TurnEvents
from router.coordinator.execution import decide
from router.coordinator.memory import follow_up, opening_language
from router.coordinator.planning import answer_chain, shares_of
from router.coordinator.routing import route
from router.coordinator.tasks import standing_attempts
from router.coordinator.tracing import given
from router.core.background import running_ahead
from router.core.conversation import Answer
from router.core.proposal import MOVES
from router.core.spans import Recording, recording, span
from router.dialogue.state import Part
from router.dialogue.steps import (
    Decide,
    HandOff,
    OutOfScope,
    Report,
    Result,
    Say,
    ShowAgain,
    Step,
    TaughtAnswer,
    Unsure,
)
from router.guards.masking import Masker, typed_into
from router.language.text import clip, detect_language
from router.levels.budget import Meter
from router.messages import Attribute, Budget, Level
from router.records.logs import mask_in_logs
from router.records.traces import PASSED_TO_STAFF, UNMET
from router.store.database import STORE_ERRORS
from router.store.leases import Ending, Lease, LeaseLost

log = structlog.get_logger()


_MAX_ATTEMPTS = 5


async def take_turn(desk: Desk, lease: Lease) -> bool:
    """Answer the leased turn and store the answer. Returns whether more turns wait in this conversation.

    If Redis fails or the lease is lost, nothing is stored and the turn runs again, here or elsewhere.
    """
    structlog.contextvars.bind_contextvars(trace_id=lease.inbound.trace_id)
    events = TurnEvents(desk.leases, lease)
    turn = begin_turn(desk, lease, events, *desk.governor.admit(lease))
    try:
        ending, trace = await answer_turn(turn)
    finally:
        unsent = await events.close()
    for proposal in ending.answer.proposals:
        events.add("proposal", proposal=proposal.model_dump(mode="json"))
    more = await desk.leases.finish(lease, ending, unsent)
    desk.tracer.keep(lease, ending.answer, trace, turn.masker)
    desk.auditor.note(lease, ending)
    desk.governor.observe(lease, turn.meter.health)
    follow_up(desk, turn, ending)
    log.info("finished", routes=ending.answer.routes, model_calls=ending.answer.usage.model_calls)
    return more


def begin_turn(ports: Ports, lease: Lease, events: Events, level: Level, budget: Budget) -> Turn:
    language = detect_language(lease.inbound.text, lease.memory.language)
    deadline, masker = time.time() + ports.settings.turn_seconds, Masker(lease.memory.personal)
    if filled := lease.inbound.form:  # no specialist may get to say what is personal in it
        forms = (frame.form for frame in lease.memory.questions if frame.form and frame.form.id == filled.id)
        masker.add(typed_into(next(forms, None), filled.values))
    return Turn(ports, ports.catalog, lease, events, Meter(budget), language, deadline, level, masker)


async def answer_turn(turn: Turn) -> tuple[Ending, Recording]:
    """Work out the answer and its trace. The caller stores them, unless it is a replay."""
    lease, language = turn.lease, turn.language
    try:
        with (
            recording(lease.inbound.trace_id) as trace,
            span("turn", lease.inbound.kind, given(lease, turn.level), attempt=lease.attempts) as whole,
        ):
            if lease.attempts > _MAX_ATTEMPTS:
                raise RuntimeError("every coordinator that took this turn died")
            ending = await _answer(turn)
    except (LeaseLost, *STORE_ERRORS):
        raise
    except Exception:
        log.exception("a turn failed")
        sorry = Answer(reply=turn.say(turn.wording.failed), language=language, level=turn.level, usage=turn.meter.usage)
        ending = Ending(sorry, lease.memory)
    whole.output = ending.answer
    if _leaves_unmet(turn, ending):
        whole.attributes[UNMET] = True
    if turn.passed_to_staff:
        whole.attributes[PASSED_TO_STAFF] = True
    whole.attributes |= _restraints(turn)
    return ending, trace


def _restraints(turn: Turn) -> dict[str, Attribute]:
    """What kept the desk from answering as it otherwise would, for the trace."""
    admission, settings = turn.lease.admission, turn.desk.settings
    if turn.lease.inbound.for_staff:
        return {"taken_over": True}
    descended = not admission.pinned and settings.levels.automatic and admission.automatic != "agent"
    found: dict[str, Attribute | None] = {
        "pinned": admission.pinned,
        "descended": descended and admission.automatic,
        "budget_spent": admission.grant.spent,
        "read_only": settings.read_only,
        "switched_off": clip(", ".join(sorted(turn.desk.switches)), 200),
    }
    return {name: value for name, value in found.items() if value}


def _leaves_unmet(turn: Turn, ending: Ending) -> bool:
    """Whether a write of this conversation is still open or under way, or has just been denied or has failed."""
    earlier = {each.proposal.id: each.standing.state for each in turn.confirmed if each.number}
    states = {key: state for key, state in earlier.items() if state in MOVES} | turn.decided
    return bool(ending.memory.open) or any(state not in ("done", "rejected") for state in states.values())


async def _answer(turn: Turn) -> Ending:
    if turn.lease.inbound.for_staff:
        return replies.keep_silent(turn)
    mask_in_logs(turn.masker)
    turn.writes = await standing_attempts(turn)
    turn.language = await opening_language(turn)
    memory = still_current(turn.lease.memory, turn.lease.inbound)
    plan, steps = await route(turn, memory)

    parts = sum(shares_of(turn, step) for step in steps if isinstance(step, Part))
    budget = turn.meter.share(max(parts, 1))
    convergence = Convergence(turn, plan)
    # Parts run at once. Decisions wait their turn, since one write can change the next one's preview.
    later = {i: partial(answer_chain, turn, s, budget) for i, s in enumerate(steps) if i and isinstance(s, Part)}
    async with running_ahead(list(later.values())) as waits:
        ahead = dict(zip(later, waits, strict=True))
        for index, step in enumerate(steps):
            results = ahead[index]() if index in ahead else _carry_out(turn, step, budget, alone=len(steps) == 1)
            for result in await results:
                for position, text in convergence.add(result):
                    turn.events.add("text", index=position, text=text)
    for position, text in convergence.wrap_up():
        turn.events.add("text", index=position, text=text)
    return convergence.ending()


async def _carry_out(turn: Turn, step: Step, budget: Budget, *, alone: bool) -> list[Result]:
    match step:
        case Part():
            return await answer_chain(turn, step, budget)
        case Decide():
            return [await decide(turn, step)]
        case HandOff():
            return [await replies.hand_off(turn, "level" if turn.level == "human" else "asked")]
        case Say():
            return [replies.say(turn, step)]
        case TaughtAnswer():
            return [replies.recite(turn, step)]
        case Unsure():
            result = replies.clarify(turn, step)
            about = turn.say(turn.wording.about, request=clip(step.text, replies.QUOTE_CHARS), text=result.text)
            return [result if alone else replace(result, text=about)]
        case OutOfScope():
            return [replies.decline(turn, step, alone=alone)]
        case ShowAgain():
            text = turn.say(turn.wording.not_yet_confirmed)
            return [Result(text, shown_again=list(step.proposals), doubted=step.doubted)]
        case Report():
            return [Result(turn.report(each)) for each in step.requests]
        case _:
            assert_never(step)
