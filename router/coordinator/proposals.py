"""Carrying out a decision on a proposal.

    pending ─ confirm → [awaiting_approval ─ approve →] executing → done | refused | failed | needs_person
       │                       └ denied                     └ unknown ─ the reconciler ─┘
       └ rejected | expired | superseded | refused

Every move is a compare-and-set under the turn's lease. A turn that runs again after a crash finds
the state that its first run left, and goes on from there.
"""

import re
from dataclasses import replace

from router.bus.connection import BUS_ERRORS
from router.coordinator import execution
from router.coordinator.auditing import DESK, expiry_of, step_of, write_of
from router.coordinator.desk import Turn
from router.core.proposal import Confirmed, Proposal, ProposalState, ProposalStatus
from router.dialogue.steps import Decide, Result
from router.language.text import clip
from router.messages import MAX_SUMMARY_CHARS, Text
from router.records.audit import AuditOutcome, AuditRecord

_NAME_CHARS = 200


def naming(turn: Turn, text: str, proposal: Proposal) -> str:
    """The text, and under it which request it is about."""
    return f"{text}\n{turn.say(turn.desk.settings.wording.it_was, request=_name(turn, proposal))}"


def report(turn: Turn, request: Confirmed) -> str:
    wording = turn.desk.settings.wording
    if request.standing.state != "awaiting_approval":
        checking = request.standing.state in ("executing", "unknown")
        told = turn.say(wording.outcome_unknown if request.number else wording.checking_elsewhere)
        return naming(turn, told if checking else request.standing.told, request.proposal)
    waits = turn.say(wording.still_waiting, request=_name(turn, request.proposal))
    return f"{waits}\n{turn.say(wording.how_to_withdraw if request.number else wording.withdraw_elsewhere)}"


def without_repeats(turn: Turn, result: Result) -> Result:
    """A write that is under way is not proposed again, and one that may have been made is, with a warning."""
    texts, proposed, doubted = [result.text], [], result.doubted
    for proposal in result.proposed:
        twins = {each.standing.state: each for each in turn.lease.confirmed if same_write(each.proposal, proposal)}
        if twin := twins.get("awaiting_approval") or twins.get("executing") or twins.get("unknown"):
            texts.append(report(turn, twin))
        elif "needs_person" in twins:
            proposed.append(_with_warning(turn, proposal))
            doubted = True
        else:
            proposed.append(proposal)
    return replace(result, text="\n\n".join(filter(None, texts)), proposed=proposed, doubted=doubted)


def same_write(one: Proposal, other: Proposal) -> bool:
    first, second = one.draft, other.draft
    return (one.specialist, first.tool, first.arguments) == (other.specialist, second.tool, second.arguments)


def _with_warning(turn: Turn, proposal: Proposal) -> Proposal:
    """The warning is part of the proposal's own text, so that every frontend shows it beside the button."""
    warning, draft = _warning(turn, proposal), proposal.draft
    text = clip(warning + draft.text.removeprefix(warning), MAX_SUMMARY_CHARS)
    return proposal.model_copy(update={"draft": draft.model_copy(update={"text": text})})


def _warning(turn: Turn, proposal: Proposal) -> str:
    return f"{turn.desk.settings.wording.may_repeat[proposal.language]}\n"


def _name(turn: Turn, proposal: Proposal) -> str:
    """The question that the proposal opens with, without what it goes on to promise."""
    text = " ".join(proposal.draft.text.removeprefix(_warning(turn, proposal)).split())
    return clip(re.split(r"(?<=\?) |(?<=？)", text, maxsplit=1)[0], _NAME_CHARS)


_DECIDES_IN: dict[str, tuple[ProposalState, ...]] = {
    "confirm": ("pending",),
    "reject": ("pending", "awaiting_approval"),
    "approve": ("awaiting_approval",),
    "deny": ("awaiting_approval",),
}
_ACTIONS = {"confirm": "confirmed", "reject": "rejected", "approve": "approved", "deny": "denied"}


async def decide(turn: Turn, step: Decide) -> Result:
    found = await turn.desk.proposals.get(step.proposal_id)
    if found is None:
        return Result(turn.say(turn.desk.settings.wording.expired), closed=step.proposal_id, succeeded=False)
    return await _Decision(turn, step, *found).carry_out()


class _Decision:
    def __init__(self, turn: Turn, step: Decide, proposal: Proposal, standing: ProposalStatus) -> None:
        self._turn, self._decision, self._proposal, self._standing = turn, step.decision, proposal, standing
        self._desk, self._wording, self._inbound = turn.desk, turn.desk.settings.wording, turn.lease.inbound
        self._actor = self._inbound.actor.customer

    async def carry_out(self) -> Result:
        state, wording = self._standing.state, self._wording
        if state == "executing" and self._decision in ("confirm", "approve"):
            return await self._execute(repeat=True)
        ran_before = self._turn.lease.attempts > 1 and self._decision in ("confirm", "approve")
        if ran_before and state in ("done", "failed", "needs_person"):
            return await self._conclude(self._standing)
        if state not in _DECIDES_IN[self._decision]:
            return self._retell()
        if self._decision == "reject":
            return await self._close("rejected", self._named(wording.declined))
        if self._decision == "deny":
            return await self._close("denied", self._named(wording.denied))
        if state == "pending" and self._inbound.accepted_ms / 1000 > self._proposal.expires_at.timestamp():
            return await self._close("expired", wording.expired)
        if self._decision == "confirm" and self._turn.writes.stopped:
            return await self._close("refused", wording.writes_stopped)
        if self._decision == "confirm" and (repeat := await self._as_repeat()):
            return repeat
        return await self._go_ahead()

    async def _as_repeat(self) -> Result | None:
        """The same write may have been confirmed elsewhere since this one was proposed."""
        turn, proposal = self._turn, self._proposal
        checked = without_repeats(turn, Result(proposed=[proposal]))
        if checked.proposed == [proposal]:
            return None
        result = await self._close("superseded", self._wording.closed)
        again = [each.model_copy(update={"id": turn.new_proposal_id()}) for each in checked.proposed]
        return replace(result, text=checked.text, proposed=again, doubted=True)

    def _named(self, text: Text) -> Text:
        return Text(en=naming(self._turn, text[self._turn.language], self._proposal))

    async def _go_ahead(self) -> Result:
        desk, proposal, wording = self._desk, self._proposal, self._wording
        desk.switches = await desk.controls.switched_off()
        announced = execution.able_versions(proposal, desk.catalog.versions.get(proposal.specialist, []))
        live = desk.live_versions(proposal.specialist)
        if not announced or (live and not execution.able_versions(proposal, live)):
            return await self._close("expired", wording.expired)
        if proposal.draft.tool in desk.switched_off(announced[0]):
            return await self._close("refused", wording.switched_off)
        checked = await execution.recheck(desk, proposal, self._inbound.trace_id, self._turn.deadline)
        if checked is None or checked[1].status not in ("ready", "changed", "refused"):
            return self._leave_open()
        manifest, outcome = checked
        if outcome.status == "changed" and outcome.draft and outcome.draft.tool == proposal.draft.tool:
            result = await self._close("superseded", wording.closed)
            result.text = self._turn.say(wording.changed)
            result.proposed = [self._turn.propose(manifest, outcome.draft, proposal.request, proposal.identity)]
            return without_repeats(self._turn, result)
        if outcome.status != "ready":
            return await self._close("refused", Text(en=outcome.text) if outcome.text else wording.not_done)
        needs_approval = proposal.draft.needs_approval or bool(outcome.draft and outcome.draft.needs_approval)
        waits = needs_approval and self._decision == "confirm"
        start = [] if waits else [write_of(proposal, "executing", self._actor, self._inbound.trace_id)]
        try:
            await desk.auditor.append(self._record("ok"), *start)
        except BUS_ERRORS:  # no write without its record
            return self._leave_open()
        if waits:
            return await self._close("awaiting_approval", wording.awaiting_approval)
        return (
            await self._execute(repeat=False) if await self._move(ProposalStatus(state="executing")) else self._retell()
        )

    async def _execute(self, *, repeat: bool) -> Result:
        desk, proposal, trace_id = self._desk, self._proposal, self._inbound.trace_id
        return await self._conclude(
            await execution.execute(desk, proposal, trace_id, self._turn.deadline, repeat=repeat)
        )

    async def _conclude(self, standing: ProposalStatus) -> Result:
        """An outcome that is not in the audit trail counts as untold, which leaves it to the reconciler."""
        trace_id = self._inbound.trace_id
        recorded = await execution.record_outcome(self._desk, self._proposal, standing, self._actor, trace_id)
        if standing != self._standing:
            await self._move(standing)
        result = self._result(self._standing.told)
        return result if recorded else replace(result, told=None)

    async def _close(self, state: ProposalState, text: Text) -> Result:
        proposal, trace_id = self._proposal, self._inbound.trace_id
        if not await self._move(ProposalStatus(state=state, told=text[self._turn.language])):
            return self._retell()
        if state in ("rejected", "denied"):
            await self._desk.auditor.keep(self._record("ok"))
        elif state != "awaiting_approval":
            await self._desk.auditor.keep(self._record("refused", state=state))
        if state == "expired" and self._inbound.accepted_ms / 1000 > proposal.expires_at.timestamp():
            self._desk.auditor.add(expiry_of(proposal))
        elif state in ("expired", "superseded"):
            self._desk.auditor.add(step_of(proposal, state, DESK, trace_id))
        return self._result(self._standing.told)

    async def _move(self, target: ProposalStatus) -> bool:
        lease, proposals = self._turn.lease, self._desk.proposals
        self._standing, moved = await proposals.move(lease, self._proposal.id, self._standing.state, target)
        return moved

    def _record(self, outcome: AuditOutcome, **details: str) -> AuditRecord:
        record = step_of(self._proposal, _ACTIONS[self._decision], self._actor, self._inbound.trace_id)
        return record.model_copy(update={"outcome": outcome, "details": record.details | details})

    def _retell(self) -> Result:
        """This records nothing, so an outcome that the audit trail still lacks stays with the reconciler."""
        standing, turn = self._standing, self._turn
        text = standing.told or turn.say(
            self._wording.outcome_unknown if standing.state == "executing" else self._wording.closed
        )
        too_late = self._decision in ("reject", "deny") and standing.state in ("executing", "unknown", "done")
        return replace(self._result(turn.say(self._wording.already, text=text) if too_late else text), told=None)

    def _leave_open(self) -> Result:
        proposal = self._proposal
        self._desk.auditor.add(self._record("failed"))
        if self._decision == "approve":
            return Result(self._standing.told, proposal.specialist, succeeded=False, reopened=proposal.id)
        text = self._turn.say(self._wording.try_confirming_later)
        return Result(text, proposal.specialist, succeeded=False, shown_again=[proposal], reopened=proposal.id)

    def _result(self, text: str) -> Result:
        proposal, state = self._proposal, self._standing.state
        return Result(
            text,
            proposal.specialist,
            succeeded=state == "done",
            closed=proposal.id if state != "pending" else None,
            told=proposal.id if state not in ("executing", "unknown") else None,
            facts=proposal.draft.facts,
        )
