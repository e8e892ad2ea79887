"""Sending a confirmed proposal to its specialist, and the reconciler that settles writes whose outcome is unknown."""

import asyncio
import time
from datetime import UTC, datetime
from typing import Any

import structlog

from router.bus.dispatch import NoReplica, Unanswered
from router.coordinator.auditing import write_of
from router.coordinator.desk import Desk, ready_versions
from router.coordinator.tracing import ParentTurn
from router.core.proposal import Proposal, ProposalStatus
from router.core.tickets import Handoff
from router.messages import Execute, Manifest, Outcome, Recheck, same_major
from router.store import keys

log = structlog.get_logger()


WITHHELD = "withheld"
"""Who holds a proposal's one attempt when the coordinator took it back unused."""


def able_versions(proposal: Proposal, among: list[Manifest]) -> list[Manifest]:
    """Those whose tool has the major version that was proposed, with the proposing version first."""
    draft = proposal.draft
    able = [m for m in among if draft.tool in m.tools and same_major(m.tools[draft.tool].version, draft.tool_version)]
    return sorted(able, key=lambda manifest: manifest.version != proposal.version)


async def recheck(desk: Desk, proposal: Proposal, trace_id: str, deadline: float) -> tuple[Manifest, Outcome] | None:
    """None when no replica could say."""
    while manifest := await _able_version(desk, proposal, deadline):
        try:
            return manifest, await desk.dispatcher.outcome(
                Recheck(**_address(desk, proposal, manifest, trace_id, deadline))
            )
        except NoReplica:
            continue
        except Unanswered:
            break
    return None


async def execute(desk: Desk, proposal: Proposal, trace_id: str, deadline: float, *, repeat: bool) -> ProposalStatus:
    """One attempt. `unknown` means that another may be made; a backend that cannot repeat never gets that."""
    outcome = Outcome(status="unknown")
    if proposal.draft.idempotent or not repeat:
        while manifest := await _able_version(desk, proposal, deadline):
            address = _address(desk, proposal, manifest, trace_id, deadline)
            try:
                outcome = await desk.dispatcher.outcome(Execute(**address, proposal_id=proposal.id, repeat=repeat))
                break
            except Unanswered as error:
                if not isinstance(error, NoReplica):
                    log.error("a write's outcome is unknown", proposal_id=proposal.id, cause=str(error))
                    break
                log.warning("a write's version left without answering", proposal_id=proposal.id, cause=str(error))
                repeat = True
    wording, language = desk.settings.wording, proposal.language
    match outcome.status:
        case "done":
            return ProposalStatus(state="done", told=outcome.text or wording.done[language])
        case "refused" | "failed":
            return ProposalStatus(state=outcome.status, told=outcome.text or wording.not_done[language])
    if proposal.draft.idempotent:
        return ProposalStatus(state="unknown", told=wording.outcome_unknown[language])
    if await desk.controls.take_once(proposal.id, WITHHELD) == WITHHELD:
        return ProposalStatus(state="failed", told=wording.not_done[language])
    return await ask_a_person(desk, proposal)


async def ask_a_person(desk: Desk, proposal: Proposal) -> ProposalStatus:
    handoff = Handoff(
        conversation_id=keys.conversation_of_proposal(proposal.id),
        customer=proposal.identity.customer,
        reason="outcome_unknown",
        proposal_id=proposal.id,
        at=datetime.now(UTC),
    )
    await desk.tickets.open(handoff)
    log.error("a person must check a write", proposal_id=proposal.id)
    return ProposalStatus(state="needs_person", told=desk.settings.wording.needs_person[proposal.language])


async def record_outcome(desk: Desk, proposal: Proposal, standing: ProposalStatus, actor: str, trace_id: str) -> bool:
    """Whether the audit trail has it. Until it does, the proposal must stay with the reconciler."""
    return await desk.auditor.keep(write_of(proposal, standing.state, actor, trace_id))


async def _able_version(desk: Desk, proposal: Proposal, deadline: float) -> Manifest | None:
    return next(iter(able_versions(proposal, await ready_versions(desk, proposal.specialist, deadline))), None)


def _address(desk: Desk, proposal: Proposal, manifest: Manifest, trace_id: str, deadline: float) -> dict[str, Any]:
    return {
        "id": desk.dispatcher.new_id(),
        "coordinator": desk.dispatcher.id,
        "trace_id": trace_id,
        "specialist": manifest.name,
        "version": manifest.version,
        "identity": proposal.identity,
        "language": proposal.language,
        "deadline": deadline,
        "draft": proposal.draft,
    }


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
        cause = ParentTurn(proposal.trace_id, conversation_id, proposal.identity, proposal.language, known=None)
        with desk.tracer.aside("reconcile", cause) as trace_id:
            after = await execute(desk, proposal, trace_id, deadline, repeat=True)
        if after.state == "unknown" and age < _GIVE_UP_SECONDS:
            await desk.proposals.look_again(proposal_id, pause_after(age))
            return
        if after.state == "unknown":
            after = await ask_a_person(desk, proposal)
    if not await record_outcome(desk, proposal, after, "desk", proposal.trace_id):
        return
    _, moved = await desk.proposals.move(None, proposal_id, before.state, after)
    if moved:
        log.info("settled a write", proposal_id=proposal_id, state=after.state)
