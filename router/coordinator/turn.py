"""A whole turn, top to bottom."""

import asyncio
import time
from dataclasses import replace
from typing import assert_never

import structlog

from router.coordinator import proposals, replies
from router.coordinator.convergence import Convergence, still_current
from router.coordinator.desk import Desk, Turn, TurnEvents
from router.coordinator.memory import follow_up, opening_language
from router.coordinator.planning import answer_chain, shares_of
from router.coordinator.proposals import decide
from router.coordinator.routing import route
from router.coordinator.tasks import standing_attempts
from router.coordinator.tracing import given
from router.core.conversation import Answer
from router.core.spans import recording, span
from router.dialogue.state import Part
from router.dialogue.steps import Decide, HandOff, OutOfScope, Report, Result, Say, ShowAgain, Step, Unsure
from router.guards.masking import Masker
from router.language.text import clip, detect_language
from router.levels.budget import Meter
from router.messages import Budget
from router.records.logs import mask_in_logs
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
    language = detect_language(lease.inbound.text, lease.memory.language)
    deadline = time.time() + desk.settings.turn_seconds
    level, budget = desk.governor.admit(lease)
    meter, masker = Meter(budget), Masker(lease.memory.personal)
    turn = Turn(desk, desk.catalog, lease, events, meter, language, deadline, level, masker)
    try:
        with (
            recording(lease.inbound.trace_id) as trace,
            span("turn", lease.inbound.kind, given(lease, level), attempt=lease.attempts) as whole,
        ):
            if lease.attempts > _MAX_ATTEMPTS:
                raise RuntimeError("every coordinator that took this turn died")
            ending = await _answer(turn)
    except (LeaseLost, *STORE_ERRORS):
        raise
    except Exception:
        log.exception("a turn failed")
        sorry = turn.say(desk.settings.wording.failed)
        ending = Ending(Answer(reply=sorry, language=language, level=turn.level, usage=meter.usage), lease.memory)
    finally:
        unsent = await events.close()
    for proposal in ending.answer.proposals:
        events.add("proposal", proposal=proposal.model_dump(mode="json"))
    more = await desk.leases.finish(lease, ending, unsent)
    whole.output = ending.answer
    desk.tracer.keep(lease, ending.answer, trace, turn.masker)
    desk.auditor.note(lease, ending)
    desk.governor.observe(lease, meter.health)
    follow_up(turn, ending)
    log.info("finished", routes=ending.answer.routes, model_calls=ending.answer.usage.model_calls)
    return more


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
    convergence = Convergence(turn, memory, plan)
    # Parts run at once. Decisions wait their turn, since one write can change the next one's preview.
    ahead = {
        i: asyncio.create_task(answer_chain(turn, s, budget)) for i, s in enumerate(steps) if i and isinstance(s, Part)
    }
    try:
        for index, step in enumerate(steps):
            for result in await (ahead.get(index) or _carry_out(turn, step, budget, alone=len(steps) == 1)):
                for position, text in convergence.add(result):
                    turn.events.add("text", index=position, text=text)
    finally:
        for task in ahead.values():
            task.cancel()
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
        case Unsure():
            result = replies.clarify(turn, step)
            about = turn.say(
                turn.desk.settings.wording.about, request=clip(step.text, replies.QUOTE_CHARS), text=result.text
            )
            return [result if alone else replace(result, text=about)]
        case OutOfScope():
            return [replies.decline(turn, step, alone=alone)]
        case ShowAgain():
            text = turn.say(turn.desk.settings.wording.not_yet_confirmed)
            return [Result(text, shown_again=list(step.proposals), doubted=step.doubted)]
        case Report():
            return [Result(proposals.report(turn, each)) for each in step.requests]
        case _:
            assert_never(step)
