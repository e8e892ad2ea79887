"""Deciding on a proposal works the same way at the desk, in a replay and in the embedded API.

Every move is a compare-and-set. A decision that runs again after a crash finds the state that its first run left,
and goes on from there. All I/O is behind the ports below.
"""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from router.core.proposal import Confirmed, Decision, Proposal, ProposalState, ProposalStatus, allows
from router.dialogue.steps import Result
from router.language.text import clip
from router.messages import MAX_SUMMARY_CHARS, Draft, Identity, Language, Manifest, Outcome, Text
from router.settings.wording import Wording

_NAME_CHARS = 200

MoveProposal = Callable[[str, ProposalState, ProposalStatus], Awaitable[tuple[ProposalStatus, bool]]]
"""It moves a proposal that is in the given state, and returns the status that results and whether it moved."""


class Conversation(Protocol):
    """This is the customer's side of a decision."""

    language: Language

    @property
    def wording(self) -> Wording: ...
    @property
    def confirmed(self) -> Sequence[Confirmed]: ...
    def say(self, text: Text, /, **values: str) -> str: ...
    def report(self, request: Confirmed) -> str: ...
    def new_proposal_id(self) -> str: ...
    def propose(self, manifest: Manifest, draft: Draft, request: str, identity: Identity) -> Proposal: ...


class Writer(Protocol):
    """This is the specialist's side of a decision."""

    async def obstacle(self, proposal: Proposal) -> tuple[ProposalState, Text] | None:
        """If the write can no longer be made, give the state that it ends in and the reason."""

    async def recheck(self, proposal: Proposal) -> tuple[Manifest, Outcome] | None:
        """Preview the write again. The result is None if nobody could."""

    async def execute(self, proposal: Proposal, *, repeat: bool) -> ProposalStatus:
        """Make one attempt. `unknown` means that another may be made."""


class Audit(Protocol):
    """This records one decision. A result of False means that the record may not have been stored."""

    async def accepted(self, *, writing: bool) -> bool: ...
    async def settled(self, status: ProposalStatus) -> bool: ...
    async def closed(self, state: ProposalState) -> None: ...
    def left_open(self) -> None: ...


@dataclass(kw_only=True)
class Confirmation:
    """It carries out one decision on one proposal, and keeps `status` current as it goes."""

    proposal: Proposal
    status: ProposalStatus
    decision: Decision
    approved: bool
    late: bool
    """The decision came after the proposal's expiry."""
    conversation: Conversation
    writer: Writer
    move: MoveProposal
    audit: Audit | None = None
    writes_stopped: bool = False
    resumes: tuple[ProposalState, ...] = ()
    """A yes takes up the work again in these states, as it always does in `executing`."""

    async def carry_out(self) -> Result:
        state, wording = self.status.state, self.conversation.wording
        if self.decision in ("confirm", "approve") and state in ("executing", *self.resumes):
            return await (self._execute(repeat=True) if allows(state, "settle") else self._conclude(self.status))
        if not allows(state, self.decision):
            return self._retell()
        if self.decision == "reject":
            return await self._close("rejected", self._named(wording.declined))
        if self.decision == "deny":
            return await self._close("denied", self._named(wording.denied))
        if state == "pending" and self.late:
            return await self._close("expired", wording.expired)
        if self.decision == "confirm" and self.writes_stopped:
            return await self._close("refused", wording.writes_stopped)
        if self.decision == "confirm" and (repeat := await self._as_repeat()):
            return repeat
        if obstacle := await self.writer.obstacle(self.proposal):
            return await self._close(*obstacle)
        return await self._go_ahead()

    async def _as_repeat(self) -> Result | None:
        """The same write may have been confirmed elsewhere since this one was proposed."""
        checked = without_repeats(self.conversation, Result(proposed=[self.proposal]))
        if checked.proposed == [self.proposal]:
            return None
        result = await self._close("superseded", self.conversation.wording.closed)
        again = [each.model_copy(update={"id": self.conversation.new_proposal_id()}) for each in checked.proposed]
        return replace(result, text=checked.text, proposed=again, doubted=True)

    async def _go_ahead(self) -> Result:
        conversation, proposal, wording = self.conversation, self.proposal, self.conversation.wording
        checked = await self.writer.recheck(proposal)
        if checked is None or checked[1].status not in ("ready", "changed", "refused"):
            return self._leave_open()
        manifest, outcome = checked
        if outcome.status == "changed" and outcome.draft and outcome.draft.tool == proposal.draft.tool:
            result = await self._close("superseded", wording.closed)
            result.text = conversation.say(wording.changed)
            result.proposed = [conversation.propose(manifest, outcome.draft, proposal.request, proposal.identity)]
            return without_repeats(conversation, result)
        if outcome.status != "ready":
            return await self._close("refused", Text(en=outcome.text) if outcome.text else wording.not_done)
        needs_approval = proposal.draft.needs_approval or bool(outcome.draft and outcome.draft.needs_approval)
        waits = needs_approval and not self.approved
        if self.audit and not await self.audit.accepted(writing=not waits):  # no write without its record
            return self._leave_open()
        if waits:
            return await self._close("awaiting_approval", wording.awaiting_approval)
        if not await self._move(ProposalStatus(state="executing")):
            return self._retell()
        return await self._execute(repeat=False)

    async def _execute(self, *, repeat: bool) -> Result:
        return await self._conclude(await self.writer.execute(self.proposal, repeat=repeat))

    async def _conclude(self, status: ProposalStatus) -> Result:
        """An outcome that is not in the audit trail counts as untold, which leaves it to the reconciler."""
        recorded = self.audit is None or await self.audit.settled(status)
        if status != self.status:
            await self._move(status)
        result = self._result(self.status.told)
        return result if recorded else replace(result, told=None)

    async def _close(self, state: ProposalState, text: Text) -> Result:
        if not await self._move(ProposalStatus(state=state, told=text[self.conversation.language])):
            return self._retell()
        if self.audit:
            await self.audit.closed(state)
        return self._result(self.status.told)

    async def _move(self, target: ProposalStatus) -> bool:
        self.status, moved = await self.move(self.proposal.id, self.status.state, target)
        return moved

    def _named(self, text: Text) -> Text:
        return Text(en=naming(self.conversation, text[self.conversation.language], self.proposal))

    def _retell(self) -> Result:
        """This records nothing, so an outcome that the audit trail still lacks stays with the reconciler."""
        state, say, wording = self.status.state, self.conversation.say, self.conversation.wording
        text = self.status.told or say(wording.outcome_unknown if state == "executing" else wording.closed)
        too_late = self.decision in ("reject", "deny") and state in ("executing", "unknown", "done")
        return replace(self._result(say(wording.already, text=text) if too_late else text), told=None)

    def _leave_open(self) -> Result:
        proposal = self.proposal
        if self.audit:
            self.audit.left_open()
        if self.decision == "approve":
            return Result(self.status.told, proposal.specialist, succeeded=False, reopened=proposal.id)
        text = self.conversation.say(self.conversation.wording.try_confirming_later)
        return Result(text, proposal.specialist, succeeded=False, shown_again=[proposal], reopened=proposal.id)

    def _result(self, text: str) -> Result:
        proposal, state = self.proposal, self.status.state
        return Result(
            text,
            proposal.specialist,
            succeeded=state == "done",
            closed=proposal.id if state != "pending" else None,
            told=None if allows(state, "settle") else proposal.id,
            facts=proposal.draft.facts,
        )


def status_after(outcome: Outcome, proposal: Proposal, wording: Wording) -> ProposalStatus:
    """Read a specialist's answer to an attempt. An answer that does not settle the write leaves it unknown."""
    match outcome.status:
        case "done":
            return ProposalStatus(state="done", told=outcome.text or wording.done[proposal.language])
        case "refused" | "failed":
            return ProposalStatus(state=outcome.status, told=outcome.text or wording.not_done[proposal.language])
    return ProposalStatus(state="unknown", told=wording.outcome_unknown[proposal.language])


def naming(conversation: Conversation, text: str, proposal: Proposal) -> str:
    """Return the text, and say under it which request it is about."""
    return f"{text}\n{conversation.say(conversation.wording.it_was, request=name_of(conversation, proposal))}"


def without_repeats(conversation: Conversation, result: Result) -> Result:
    """A write that is under way is not proposed again, and one that may have been made is, with a warning."""
    texts, proposed, doubted = [result.text], [], result.doubted
    for proposal in result.proposed:
        twins = {each.standing.state: each for each in conversation.confirmed if same_write(each.proposal, proposal)}
        if twin := twins.get("awaiting_approval") or twins.get("executing") or twins.get("unknown"):
            texts.append(conversation.report(twin))
        elif "needs_person" in twins:
            proposed.append(_with_warning(conversation, proposal))
            doubted = True
        else:
            proposed.append(proposal)
    return replace(result, text="\n\n".join(filter(None, texts)), proposed=proposed, doubted=doubted)


def same_write(one: Proposal, other: Proposal) -> bool:
    first, second = one.draft, other.draft
    return (one.specialist, first.tool, first.arguments) == (other.specialist, second.tool, second.arguments)


def _with_warning(conversation: Conversation, proposal: Proposal) -> Proposal:
    """The warning is part of the proposal's own text, so that every frontend shows it beside the button."""
    warning, draft = _warning(conversation, proposal), proposal.draft
    text = clip(warning + draft.text.removeprefix(warning), MAX_SUMMARY_CHARS)
    return proposal.model_copy(update={"draft": draft.model_copy(update={"text": text})})


def _warning(conversation: Conversation, proposal: Proposal) -> str:
    return f"{conversation.wording.may_repeat[proposal.language]}\n"


def name_of(conversation: Conversation, proposal: Proposal) -> str:
    """Return the question that the proposal opens with, without what it goes on to promise."""
    text = " ".join(proposal.draft.text.removeprefix(_warning(conversation, proposal)).split())
    return clip(re.split(r"(?<=\?) |(?<=？)", text, maxsplit=1)[0], _NAME_CHARS)
