"""Settling writes whose outcome no turn could tell, and telling the customer."""

import asyncio
import time

import structlog

from router.coordinator import execution
from router.coordinator.desk import Desk
from router.coordinator.tracing import Cause
from router.store import keys

log = structlog.get_logger()

_GIVE_UP_SECONDS = 6 * 3600  # well inside the day for which backends commonly keep an idempotency key
_LONGEST_PAUSE_SECONDS = 1800


def pause_after(seconds_under_way: float) -> float:
    """Each pause is as long as the write has been under way, so the pauses double."""
    return min(max(seconds_under_way, 2), _LONGEST_PAUSE_SECONDS)


async def reconcile(desk: Desk) -> None:
    await asyncio.gather(*(_settle(desk, proposal_id) for proposal_id in await desk.proposals.take_unsettled(50)))


async def _settle(desk: Desk, proposal_id: str) -> None:
    found = await desk.proposals.get(proposal_id)
    if found is None:
        await desk.proposals.drop(proposal_id)
        return
    proposal, before = found
    structlog.contextvars.bind_contextvars(trace_id=proposal.trace_id)
    after = before  # an outcome that was stored but never told only needs telling
    if before.state in ("executing", "unknown"):
        age = await desk.proposals.seconds_under_way(proposal_id)
        deadline = time.time() + desk.settings.turn_seconds
        conversation_id = keys.conversation_of_proposal(proposal_id)
        cause = Cause(proposal.trace_id, conversation_id, proposal.identity, proposal.language, known=None)
        with desk.tracer.aside("reconcile", cause) as trace_id:
            after = await execution.execute(desk, proposal, trace_id, deadline, repeat=True)
        if after.state == "unknown" and age < _GIVE_UP_SECONDS:
            await desk.proposals.look_again(proposal_id, pause_after(age))
            return
        if after.state == "unknown":
            after = await execution.ask_a_person(desk, proposal)
    if not await execution.record_outcome(desk, proposal, after, "desk", proposal.trace_id):
        return
    _, moved = await desk.proposals.move(None, proposal_id, before.state, after)
    if moved:
        log.info("settled a write", proposal_id=proposal_id, state=after.state)
