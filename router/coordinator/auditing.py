"""A coordinator puts tool calls, and each step in the life of a proposal, in the audit trail."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from router.bus.connection import BUS_ERRORS, Bus
from router.core.proposal import Decision, Proposal, ProposalState, ProposalStatus
from router.core.tickets import is_ticket
from router.guards.masking import Masker
from router.language.lexicon import shop_words
from router.messages import Span
from router.records.audit import AuditOutcome, AuditRecord, Trail, digest
from router.records.replays import parsed
from router.records.traces import COORDINATOR, Trace, task_of
from router.store import keys
from router.store.database import Database
from router.store.leases import Ending, Lease

DESK = "desk"
"""The actor of what nobody asked for."""

_EXPIRIES = "sd:audit:expiries"
_MAX_EXPIRIES = 100_000
_ACTIONS = {"confirm": "confirmed", "reject": "rejected", "approve": "approved", "deny": "denied"}
_OUTCOMES: dict[str, AuditOutcome] = {
    "executing": "started",
    "done": "ok",
    "ok": "ok",
    "refused": "refused",
    "failed": "failed",
    "error": "failed",
    "unknown": "unknown",
    "needs_person": "needs_person",
}


def step_of(proposal: Proposal, action: str, actor: str, trace_id: str) -> AuditRecord:
    draft, masker = proposal.draft, Masker()
    details = {name: masker.redact(value) for name, value in draft.facts.items()}
    return AuditRecord(
        id=f"{proposal.id}.{action}",
        at=datetime.now(UTC),
        actor=actor,
        kind="proposal",
        action=action,
        outcome="ok",
        customer=proposal.identity.customer,
        specialist=proposal.specialist,
        tool=draft.tool,
        tool_version=draft.tool_version,
        details=details | {"ticket": "true"} if is_ticket(draft) else details,
        conversation_id=keys.conversation_of_proposal(proposal.id),
        proposal_id=proposal.id,
        trace_id=trace_id,
        arguments_sha256=digest(draft.arguments),
    )


def write_of(proposal: Proposal, state: ProposalState, actor: str, trace_id: str) -> AuditRecord:
    record = step_of(proposal, "write", actor, trace_id)
    return record.model_copy(update={"kind": "tool", "outcome": _OUTCOMES[state]})


def settlement_of(
    proposal: Proposal, state: ProposalState, receipt: Mapping[str, str], actor: str, trace_id: str
) -> list[AuditRecord]:
    """A write's outcome and its receipt. They are two records, since a rerun repeats the outcome without a receipt."""
    write = write_of(proposal, state, actor, trace_id)
    own = {"id": f"{proposal.id}.receipt", "action": "receipt", "details": write.details | dict(receipt)}
    return [write, write.model_copy(update=own)] if receipt else [write]


def expiry_of(proposal: Proposal) -> AuditRecord:
    return step_of(proposal, "expired", DESK, proposal.trace_id).model_copy(update={"at": proposal.expires_at})


def calls_in(trace: Trace) -> Iterator[AuditRecord]:
    """Yield its reads and previews. A write's records do not wait for a trace."""
    head, by_id = trace.head, {span.id: span for span in trace.spans}
    for span in trace.spans:
        action, status = span.attributes.get("action", "read"), span.attributes.get("http_status")
        if span.kind == "tool" and action != "write":
            task = task_of(span, by_id)
            yield AuditRecord(
                id=f"{head.trace_id}.{span.id}",
                at=datetime.fromtimestamp(span.start, UTC),
                actor=head.customer if head.number and head.kind != "approve" else DESK,
                kind="tool",
                action=str(action),
                outcome=_OUTCOMES[span.status],
                customer=head.customer,
                specialist=task.name if task else COORDINATOR,
                tool=span.name,
                tool_version=str(span.attributes.get("version", "")),
                details={"http_status": str(status)} if status else {},
                conversation_id=head.conversation_id,
                trace_id=head.trace_id,
            )


def receipt_in(spans: Sequence[Span]) -> dict[str, str]:
    """The numbers and amounts that the backend answered a write with.

    They are read from the spans that a specialist sends just before its answer, since neither side of the wire
    accepts a field that it does not know.
    """
    for span in spans:
        if (span.attributes.get("action"), span.status) == ("write", "ok"):
            result = found if isinstance(found := parsed(span.output), dict) else {}
            values = {name: result.get(name) for name in shop_words("receipt_fields")}
            return {k: str(v)[:200] for k, v in values.items() if isinstance(v, str | int | float) and v != ""}
    return {}


class Auditor(Trail):
    def __init__(self, bus: Bus, database: Database) -> None:
        super().__init__(bus)
        self._database, self._redis = database, database.redis
        self._expiries = deque[AuditRecord](maxlen=_MAX_EXPIRIES)

    def hear(self, traces: Sequence[Trace]) -> None:
        for trace in traces:
            for record in calls_in(trace):
                self.add(record)

    def note(self, lease: Lease, ending: Ending) -> None:
        """Record the proposals that a finished turn made or replaced."""
        actor, trace_id = lease.inbound.actor.customer, lease.inbound.trace_id
        for proposal in ending.proposed:
            self.add(step_of(proposal, "proposed", actor, trace_id))
            self._expiries.append(expiry_of(proposal))
        if ending.superseded:
            for proposal in (*(entry.proposal for entry in lease.memory.open), *ending.proposed):
                if proposal.id in ending.superseded:
                    self.add(step_of(proposal, "superseded", actor, trace_id))

    async def watch_expiries(self) -> None:
        """Nothing happens when a proposal runs out, so its record waits in Redis, where any replica finds it."""
        if fresh := list(self._expiries):
            async with self._redis.pipeline() as batch:
                batch.zadd(_EXPIRIES, {record.model_dump_json(): record.at.timestamp() for record in fresh})
                batch.zremrangebyrank(_EXPIRIES, 0, -_MAX_EXPIRIES - 1).expire(_EXPIRIES, self._database.keep_seconds)
                await batch.execute()
            for _ in fresh:
                self._expiries.popleft()
        now = await self._database.now_ms() / 1000
        due = await self._redis.zrangebyscore(_EXPIRIES, "-inf", now, start=0, num=200)
        records = [AuditRecord.model_validate_json(each) for each in due]
        async with self._redis.pipeline() as batch:
            for record in records:
                batch.hget(keys.conversation(record.conversation_id), f"state:{record.proposal_id}")
                batch.zscore(keys.DUE, record.conversation_id)
            found = await batch.execute()
        expired, over = [], []
        for stored, record, state, busy in zip(due, records, found[::2], found[1::2], strict=True):
            if state != "pending" or busy is None:  # a yes that came in time may still wait in the inbox
                over.append(stored)
                expired += [record] if state == "pending" else []
        if expired:
            await self.append(*expired)
        if over:
            await self._redis.zrem(_EXPIRIES, *over)


@dataclass(frozen=True)
class DecisionAudit:
    """It writes the records of one decision on one proposal."""

    trail: Trail
    proposal: Proposal
    decision: Decision
    actor: str
    trace_id: str
    late: bool
    receipt: Mapping[str, str]
    """The writer fills it in."""

    async def accepted(self, *, writing: bool) -> bool:
        start = [write_of(self.proposal, "executing", self.actor, self.trace_id)] if writing else []
        try:
            await self.trail.append(self._record("ok"), *start)
        except BUS_ERRORS:
            return False
        return True

    async def settled(self, status: ProposalStatus) -> bool:
        records = settlement_of(self.proposal, status.state, self.receipt, self.actor, self.trace_id)
        return await self.trail.keep(*records)

    async def closed(self, state: ProposalState) -> None:
        if state in ("rejected", "denied"):
            await self.trail.keep(self._record("ok"))
        elif state != "awaiting_approval":
            await self.trail.keep(self._record("refused", state=state))
        if state == "expired" and self.late:
            self.trail.add(expiry_of(self.proposal))
        elif state in ("expired", "superseded"):
            self.trail.add(step_of(self.proposal, state, DESK, self.trace_id))

    def left_open(self) -> None:
        self.trail.add(self._record("failed"))

    def _record(self, outcome: AuditOutcome, **details: str) -> AuditRecord:
        record = step_of(self.proposal, _ACTIONS[self.decision], self.actor, self.trace_id)
        return record.model_copy(update={"outcome": outcome, "details": record.details | details})
