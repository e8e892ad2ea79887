"""Sending a confirmed proposal to its specialist. A turn and the reconciler both come through here."""

from datetime import UTC, datetime
from typing import Any

import structlog

from router.coordinator.auditing import write_of
from router.coordinator.desk import Desk
from router.coordinator.dispatch import NoReplica, Unanswered
from router.coordinator.succession import ready_versions
from router.messages import Execute, Manifest, Outcome, Recheck, same_major
from router.store import keys
from router.store.records import Handoff, Proposal, Standing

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


async def execute(desk: Desk, proposal: Proposal, trace_id: str, deadline: float, *, repeat: bool) -> Standing:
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
            return Standing(state="done", told=outcome.text or wording.done[language])
        case "refused" | "failed":
            return Standing(state=outcome.status, told=outcome.text or wording.not_done[language])
    if proposal.draft.idempotent:
        return Standing(state="unknown", told=wording.outcome_unknown[language])
    if await desk.controls.take_once(proposal.id, WITHHELD) == WITHHELD:
        return Standing(state="failed", told=wording.not_done[language])
    return await ask_a_person(desk, proposal)


async def ask_a_person(desk: Desk, proposal: Proposal) -> Standing:
    handoff = Handoff(
        conversation_id=keys.conversation_of_proposal(proposal.id),
        customer=proposal.identity.customer,
        reason="outcome_unknown",
        proposal_id=proposal.id,
        at=datetime.now(UTC),
    )
    await desk.tickets.open(handoff)
    log.error("a person must check a write", proposal_id=proposal.id)
    return Standing(state="needs_person", told=desk.settings.wording.needs_person[proposal.language])


async def record_outcome(desk: Desk, proposal: Proposal, standing: Standing, actor: str, trace_id: str) -> bool:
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
