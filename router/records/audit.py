"""The audit trail of writes: an append-only JetStream file stream."""

import hashlib
import json
from datetime import UTC, datetime
from typing import Literal

from pydantic import Field

from router.infra import subjects
from router.infra.bus import Bus
from router.messages import Facts, Strict, Values


class AuditRecord(Strict):
    """Arguments are kept as a digest, since an address or a title must not outlive its conversation."""

    format: Literal[1] = 1
    at: datetime = Field(default_factory=lambda: datetime.now(UTC))
    action: str
    actor: str
    customer: str
    proposal_id: str
    specialist: str
    tool: str
    tool_version: str
    facts: Facts
    arguments_sha256: str
    trace_id: str


def digest(values: Values) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


async def append(bus: Bus, record: AuditRecord) -> None:
    """Returns once the stream has the record. A retry within two minutes is not stored twice."""
    once = {"Nats-Msg-Id": f"{record.proposal_id}.{record.action}"}
    await bus.jetstream.publish(subjects.AUDIT, record.model_dump_json().encode(), headers=once)
