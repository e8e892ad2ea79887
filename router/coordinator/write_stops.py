"""Stopping a conversation's writes after a burst of attempts.

The attempts ride in the conversation's memory, so counting costs no round trip. The stop is also kept
beside the memory, where an operator can lift it without the lease.
"""

from datetime import UTC, datetime

import structlog

from router.coordinator.classifier import HUMAN
from router.coordinator.desk import Turn
from router.coordinator.steps import Result
from router.guards.bursts import Attempts
from router.messages import Summary
from router.store.records import Handoff

log = structlog.get_logger()


async def standing_attempts(turn: Turn) -> Attempts:
    attempts = turn.lease.memory.writes
    lifted = attempts.stopped and not await turn.desk.controls.writes_stopped(turn.lease.conversation_id)
    return Attempts() if lifted else attempts


async def stop_if_burst(turn: Turn, summary: Summary) -> Result | None:
    """What to say in the summary's place, if it tried to write and this conversation may no longer."""
    if not (count := max(summary.write_attempts, len(summary.drafts))):
        return None
    desk, lease, was_stopped = turn.desk, turn.lease, turn.writes.stopped
    now = lease.inbound.accepted_ms / 1000
    turn.writes = turn.writes.after(count, now, desk.settings.write_burst)
    if not turn.writes.stopped:
        return None
    if not was_stopped:
        at = datetime.fromtimestamp(now, UTC)
        await desk.controls.stop_writes(lease.conversation_id)
        await desk.tickets.open(
            Handoff(conversation_id=lease.conversation_id, customer=lease.customer, reason="write_burst", at=at)
        )
        log.warning("a conversation's writes were stopped", conversation_id=lease.conversation_id)
    return Result(turn.say(desk.settings.wording.writes_stopped), HUMAN, succeeded=False, usage=summary.usage)
