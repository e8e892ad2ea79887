"""The audit trail: an append-only JetStream file stream, each of whose messages is one or more lines of JSON."""

import hashlib
import json
from collections import deque
from datetime import UTC, datetime
from typing import Literal

import structlog
from pydantic import AwareDatetime, Field

from router.bus import subjects
from router.bus.connection import BUS_ERRORS, Bus
from router.messages import Strict, Values

log = structlog.get_logger()

AuditKind = Literal["tool", "proposal", "operator"]
AuditOutcome = Literal["started", "ok", "refused", "failed", "unknown", "needs_person"]

_MAX_WAITING = 50_000
_BATCH_BYTES = 256 * 1024


class AuditRecord(Strict):
    """It holds ids and no one's words, since an address or a title must not outlive its conversation."""

    format: Literal[1] = 1
    at: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))
    actor: str
    kind: AuditKind
    action: str
    outcome: AuditOutcome
    customer: str = ""
    specialist: str = ""
    tool: str = ""
    tool_version: str = ""
    details: dict[str, str] = {}
    conversation_id: str = ""
    proposal_id: str = ""
    trace_id: str = ""
    arguments_sha256: str = ""
    id: str = Field(description="An action's `started` record and its outcome share one.")


def digest(values: Values) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


class Trail:
    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self._waiting = deque[bytes]()
        self._dropped = 0

    async def append(self, *records: AuditRecord) -> None:
        """Returns once the stream has them all. Raises `BUS_ERRORS` if it may not."""
        await self._publish(b"".join(map(_line, records)))

    async def keep(self, *records: AuditRecord) -> bool:
        """For what has already happened. Whether the stream has them; if not, they are logged and wait for `flush`."""
        try:
            await self.append(*records)
        except BUS_ERRORS as error:
            for record in records:
                log.error("an audit record is delayed", cause=repr(error), record=record.model_dump_json())
                self.add(record)
            return False
        return True

    def add(self, record: AuditRecord) -> None:
        """It waits in memory for `flush`, so a crash loses it."""
        if len(self._waiting) < _MAX_WAITING:
            self._waiting.append(_line(record))
        else:
            self._dropped += 1

    async def flush(self) -> None:
        while self._waiting:
            lines, size = [], 0
            while self._waiting and size < _BATCH_BYTES:
                lines.append(self._waiting.popleft())
                size += len(lines[-1])
            try:
                await self._publish(b"".join(lines))
            except BaseException:
                self._waiting.extendleft(reversed(lines))
                raise
        if dropped := self._dropped:
            self._dropped = 0
            log.error("audit records were dropped", count=dropped)
            details = {"records": str(dropped)}
            at = datetime.now(UTC)
            gap = AuditRecord(actor="desk", kind="tool", action="gap", outcome="failed", details=details, id=str(at))
            await self.keep(gap)

    async def _publish(self, message: bytes) -> None:
        once = {"Nats-Msg-Id": hashlib.sha256(message).hexdigest()}
        await self._bus.jetstream.publish(subjects.AUDIT, message, headers=once)


def _line(record: AuditRecord) -> bytes:
    return b'{"format":1,%b\n' % record.model_dump_json(exclude_defaults=True, exclude={"format"}).encode()[1:]
