"""The desk sends a confirmed proposal to its specialist, and its reconciler settles writes whose outcome is unknown."""

import time
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import anyio
import structlog

from router.bus.dispatch import NoReplica, Unanswered
from router.coordinator.auditing import DESK, DecisionAudit, receipt_in, settlement_of
from router.coordinator.desk import Desk, Ports, Turn
from router.coordinator.memory import unlearn
from router.coordinator.proposals import Confirmation, status_after
from router.coordinator.replies import offer_of_person
from router.coordinator.tracing import ParentTurn
from router.core.background import contained
from router.core.photos import asks_for_photos
from router.core.proposal import Decision, Proposal, ProposalState, ProposalStatus, allows
from router.core.spans import current_recording
from router.core.tickets import Handoff, Reason, is_ticket
from router.dialogue.steps import Decide, Result
from router.messages import Execute, Manifest, Outcome, Recheck, Text, same_major
from router.records.traces import RECONCILE, UNMET
from router.store import keys

log = structlog.get_logger()


_GIVE_UP_SECONDS = 6 * 3600  # well inside the day for which backends commonly keep an idempotency key
_LONGEST_PAUSE_SECONDS = 1800
WITHHELD = "withheld"
"""This name holds a proposal's one attempt when the coordinator took it back unused."""


async def decide(turn: Turn, step: Decide) -> Result:
    desk, lease, inbound = turn.desk, turn.lease, turn.lease.inbound
    if (found := await desk.proposals.get(step.proposal_id)) is None:
        return Result(turn.say(turn.wording.expired), closed=step.proposal_id, succeeded=False)
    proposal, status = found
    actor, late = inbound.actor.customer, inbound.accepted_ms / 1000 > proposal.expires_at.timestamp()
    writer, audit = DispatchingWriter(desk, inbound.trace_id, turn.deadline), None
    if desk.auditor:
        audit = DecisionAudit(desk.auditor, proposal, step.decision, actor, inbound.trace_id, late, writer.receipt)
    confirmation = Confirmation(
        proposal=proposal,
        status=status,
        decision=step.decision,
        approved=step.decision == "approve",
        late=late,
        conversation=turn,
        writer=writer,
        move=partial(desk.proposals.move, lease),
        audit=audit,
        writes_stopped=turn.writes.stopped,
        resumes=("done", "failed", "needs_person") if lease.attempts > 1 else (),
    )
    result = await confirmation.carry_out()
    turn.decided[proposal.id] = confirmation.status.state
    turn.passed_to_staff |= is_ticket(proposal.draft) and confirmation.status.state == "done"
    if confirmation.status.state == "rejected" and (status.state != "rejected" or lease.attempts > 1):
        await unlearn(turn, proposal)
    return _with_ruling(turn, result, step.decision, confirmation.status.state)


def _with_ruling(turn: Turn, result: Result, decision: Decision, state: ProposalState) -> Result:
    """The customer did not see staff decide, so an approval is named, and a denial offers someone to ask."""
    if decision == "approve" and state not in ("pending", "awaiting_approval", "rejected", "denied"):
        return replace(result, text=f"{turn.say(turn.wording.approved)}\n{result.text}".strip())
    if decision == "deny" and state == "denied":
        offer = turn.say(turn.wording.why_denied)
        return replace(result, text=f"{result.text}\n{offer}", question=offer_of_person(turn, offer))
    return result


@dataclass(frozen=True)
class DispatchingWriter:
    """It reaches any live version of the specialist that can make the write."""

    desk: Ports
    trace_id: str
    deadline: float
    receipt: dict[str, str] = field(default_factory=dict)
    """What the backend answered its write with, once that is done."""

    async def obstacle(self, proposal: Proposal) -> tuple[ProposalState, Text] | None:
        desk = self.desk
        desk.switches = await desk.controls.switched_off()
        announced = able_versions(proposal, desk.catalog.versions.get(proposal.specialist, []))
        live = desk.live_versions(proposal.specialist)
        if not announced or (live and not able_versions(proposal, live)):
            return "expired", desk.settings.wording.expired
        if proposal.draft.tool in desk.switched_off(announced[0]):
            return "refused", desk.settings.wording.switched_off
        return None

    async def recheck(self, proposal: Proposal) -> tuple[Manifest, Outcome] | None:
        while manifest := await self._version(proposal):
            try:
                return manifest, await self.desk.dispatcher.outcome(Recheck(**self._address(proposal, manifest)))
            except NoReplica:
                continue
            except Unanswered:
                break
        return None

    async def execute(self, proposal: Proposal, *, repeat: bool) -> ProposalStatus:
        received = trace.received if (trace := current_recording()) else []
        earlier = len(received)
        status = await self._write(proposal, repeat=repeat)
        if status.state == "done":
            self.receipt.update(receipt_in(received[earlier:]))
        if status.state == "done" and asks_for_photos(proposal.draft):
            await self.desk.tickets.await_photos(_handoff(proposal, "photos"))
        return status

    async def _write(self, proposal: Proposal, *, repeat: bool) -> ProposalStatus:
        """A write to a backend that cannot repeat it is never left `unknown`."""
        desk, outcome = self.desk, Outcome(status="unknown")
        if is_ticket(proposal.draft):
            return await pass_to_staff(desk, proposal)
        if proposal.draft.idempotent or not repeat:
            outcome = await self._attempt(proposal, repeat=repeat) or outcome
        status = status_after(outcome, proposal, desk.settings.wording)
        if status.state != "unknown" or proposal.draft.idempotent:
            return status
        if await desk.controls.take_once(proposal.id, WITHHELD) == WITHHELD:
            return ProposalStatus(state="failed", told=desk.settings.wording.not_done[proposal.language])
        return await ask_a_person(desk, proposal)

    async def _attempt(self, proposal: Proposal, *, repeat: bool) -> Outcome | None:
        while manifest := await self._version(proposal):
            request = Execute(**self._address(proposal, manifest), proposal_id=proposal.id, repeat=repeat)
            try:
                return await self.desk.dispatcher.outcome(request)
            except NoReplica as error:
                log.warning("a write's version left without answering", proposal_id=proposal.id, cause=str(error))
                repeat = True
            except Unanswered as error:
                log.error("a write's outcome is unknown", proposal_id=proposal.id, cause=str(error))
                break
        return None

    async def _version(self, proposal: Proposal) -> Manifest | None:
        ready = await self.desk.ready_versions(proposal.specialist, self.deadline)
        return next(iter(able_versions(proposal, ready)), None)

    def _address(self, proposal: Proposal, manifest: Manifest) -> dict[str, Any]:
        return {
            "id": self.desk.dispatcher.new_id(),
            "coordinator": self.desk.dispatcher.id,
            "trace_id": self.trace_id,
            "specialist": manifest.name,
            "version": manifest.version,
            "identity": proposal.identity,
            "language": proposal.language,
            "deadline": self.deadline,
            "draft": proposal.draft,
        }


def able_versions(proposal: Proposal, among: list[Manifest]) -> list[Manifest]:
    """Return those whose tool has the major version that was proposed, with the proposing version first."""
    draft = proposal.draft
    able = [m for m in among if draft.tool in m.tools and same_major(m.tools[draft.tool].version, draft.tool_version)]
    return sorted(able, key=lambda manifest: manifest.version != proposal.version)


async def pass_to_staff(desk: Ports, proposal: Proposal) -> ProposalStatus:
    """A ticket holds a proposal's id only once, so this may be repeated."""
    wording, language = desk.settings.wording, proposal.language
    if not await desk.tickets.open(_handoff(proposal, "request")):
        return ProposalStatus(state="failed", told=wording.not_done[language])
    told = (
        [wording.passed_to_staff] if await desk.tickets.on_duty() else [wording.passed_to_staff, wording.nobody_on_duty]
    )
    return ProposalStatus(state="done", told="\n".join(text[language] for text in told))


async def ask_a_person(desk: Ports, proposal: Proposal) -> ProposalStatus:
    await desk.tickets.open(_handoff(proposal, "outcome_unknown"))
    log.error("a person must check a write", proposal_id=proposal.id)
    return ProposalStatus(state="needs_person", told=desk.settings.wording.needs_person[proposal.language])


def _handoff(proposal: Proposal, reason: Reason) -> Handoff:
    return Handoff(
        conversation_id=keys.conversation_of_proposal(proposal.id),
        customer=proposal.identity.customer,
        reason=reason,
        proposal_id=proposal.id,
    )


def pause_after(seconds_under_way: float) -> float:
    """Each pause is as long as the write has been under way, so the pauses double."""
    return min(max(seconds_under_way, 2), _LONGEST_PAUSE_SECONDS)


async def reconcile(desk: Desk) -> None:
    due = await desk.proposals.take_unsettled(50)
    async with anyio.create_task_group() as group:
        for proposal_id in due:
            group.start_soon(contained, _settle(desk, proposal_id), "a write could not be settled")


async def _settle(desk: Desk, proposal_id: str) -> None:
    found = await desk.proposals.get(proposal_id)
    if found is None:
        await desk.proposals.drop(proposal_id)
        return
    proposal, before = found
    structlog.contextvars.bind_contextvars(trace_id=proposal.trace_id)
    conversation_id = keys.conversation_of_proposal(proposal_id)
    cause = ParentTurn(proposal.trace_id, conversation_id, proposal.identity, proposal.language, known=None)
    with desk.tracer.aside(RECONCILE, cause) as (trace_id, whole):
        whole.attributes[UNMET] = True
        writer = DispatchingWriter(desk, trace_id, time.time() + desk.settings.turn_seconds)
        # An outcome that was stored but never told only needs telling.
        after = await _try_again(desk, proposal, writer) if allows(before.state, "settle") else before
        records = settlement_of(proposal, after.state, writer.receipt, DESK, proposal.trace_id) if after else []
        if after is None or not await desk.auditor.keep(*records):
            return  # it stays with the reconciler until it has an outcome, and the audit trail has that
        _, moved = await desk.proposals.move(None, proposal_id, before.state, after)
        if moved:
            log.info("settled a write", proposal_id=proposal_id, state=after.state)
            whole.attributes[UNMET] = after.state != "done" or await desk.proposals.any_open(conversation_id)


async def _try_again(desk: Desk, proposal: Proposal, writer: DispatchingWriter) -> ProposalStatus | None:
    """The result is None if the outcome is still unknown, and another attempt has been set."""
    age = await desk.proposals.seconds_under_way(proposal.id)
    if (status := await writer.execute(proposal, repeat=True)).state != "unknown":
        return status
    if age >= _GIVE_UP_SECONDS:
        return await ask_a_person(desk, proposal)
    await desk.proposals.look_again(proposal.id, pause_after(age))
    return None
