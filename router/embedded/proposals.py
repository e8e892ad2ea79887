"""An embedded specialist keeps its proposals in memory, and confirms them with the desk's own routine."""

import secrets
import time
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, Generic, Literal, TypeVar

import anyio

from router.contract.templates import render
from router.coordinator.proposals import Confirmation, naming, status_after, without_repeats
from router.core import proposal as stored
from router.core.proposal import MOVES, Confirmed, ProposalState, ProposalStatus, check_move
from router.core.tickets import is_ticket
from router.dialogue.state import Frame
from router.dialogue.steps import Result
from router.messages import (
    Draft,
    Execute,
    Identity,
    Language,
    Manifest,
    Outcome,
    Recheck,
    Text,
    Usage,
    Values,
)
from router.settings import Settings
from router.specialist.specialist import Specialist

Output = TypeVar("Output", covariant=True)
Status = Literal[
    "done", "needs_input", "proposed", "refused", "failed", "handoff", "unclear", "needs_approval", "unknown"
]

_MAX_KEPT = 10_000
_STATUSES: dict[ProposalState, Status] = {
    "awaiting_approval": "needs_approval",
    "executing": "unknown",
    "unknown": "unknown",
    "needs_person": "unknown",
    "done": "done",
    "failed": "failed",
}
"""In any other state the write was refused."""


@dataclass(frozen=True, slots=True)
class Proposal:
    """A write that has not been made. Editing `arguments` changes nothing: the specialist keeps its own copy."""

    id: str
    tool: str
    arguments: Values
    text: str
    expires_at: datetime
    needs_approval: bool


@dataclass(frozen=True, slots=True)
class Carried:
    """What the next message needs of this one."""

    customer: str
    language: Language
    facts: dict[str, str] = field(default_factory=dict)
    frame: Frame | None = None


@dataclass(frozen=True, slots=True)
class Answer(Generic[Output]):
    status: Status
    text: str
    """For the customer, in their language. It includes the text of each proposal."""
    _carried: Carried = field(repr=False)
    choices: tuple[str, ...] = ()
    proposals: tuple[Proposal, ...] = ()
    output: Output | None = None
    usage: Usage = field(default_factory=Usage)


@dataclass
class _Kept:
    proposal: stored.Proposal
    shown: Proposal
    carried: Carried
    status: ProposalStatus = field(default_factory=lambda: ProposalStatus(state="pending"))
    answer: Answer[None] | None = None
    """Once its state is final, every later confirmation gets this."""
    lock: anyio.Lock = field(default_factory=anyio.Lock)


def address(specialist: Specialist, identity: Identity, language: Language, seconds: float) -> dict[str, Any]:
    token = secrets.token_hex(8)
    return {
        "id": token,
        "coordinator": "embedded",
        "trace_id": token,
        "specialist": specialist.contract.name,
        "version": specialist.contract.version,
        "identity": identity,
        "language": language,
        "deadline": time.time() + seconds,
    }


class _Conversation:
    """It stands for the customer's conversation during one call."""

    def __init__(self, kept: dict[str, _Kept], settings: Settings, carried: Carried) -> None:
        self._kept, self._seconds, self._customer = kept, settings.proposal_seconds, carried.customer
        self.wording, self.language = settings.wording, carried.language
        self.reported: list[_Kept] = []

    @property
    def confirmed(self) -> list[Confirmed]:
        own = (each for each in self._kept.values() if each.carried.customer == self._customer)
        return [Confirmed(proposal=each.proposal, standing=each.status) for each in own]

    def say(self, text: Text, /, **values: str) -> str:
        return render(text[self.language], {"topics": "", **values}, self.language)

    def report(self, request: Confirmed) -> str:
        self.reported.append(self._kept[request.proposal.id])
        waits = request.standing.state == "awaiting_approval"
        told = self.wording.awaiting_approval if waits else self.wording.outcome_unknown
        return naming(self, self.say(told), request.proposal)

    def new_proposal_id(self) -> str:
        return secrets.token_hex(16)

    def propose(self, manifest: Manifest, draft: Draft, request: str, identity: Identity) -> stored.Proposal:
        return stored.Proposal(
            id=self.new_proposal_id(),
            specialist=manifest.name,
            version=manifest.version,
            identity=identity,
            language=self.language,
            draft=draft,
            request=request,
            expires_at=datetime.now(UTC) + timedelta(seconds=self._seconds),
            trace_id="",
        )


@dataclass(frozen=True)
class _LocalWriter:
    specialist: Specialist
    settings: Settings

    async def obstacle(self, proposal: stored.Proposal) -> None:
        """Neither the contract nor the settings can change while the specialist is open."""

    async def recheck(self, proposal: stored.Proposal) -> tuple[Manifest, Outcome]:
        return self.specialist.manifest, await self.specialist.settle(Recheck(**self._address(proposal)))

    async def execute(self, proposal: stored.Proposal, *, repeat: bool) -> ProposalStatus:
        if is_ticket(proposal.draft):  # there is no inbox, so the answer's status leaves it to the caller
            return ProposalStatus(state="done", told=self.settings.wording.passed_to_staff[proposal.language])
        outcome = Outcome(status="unknown")
        if proposal.draft.idempotent or not repeat:
            request = Execute(**self._address(proposal), proposal_id=proposal.id, repeat=repeat)
            outcome = await self.specialist.settle(request)
        status = status_after(outcome, proposal, self.settings.wording)
        if status.state == "unknown" and not proposal.draft.idempotent:
            return ProposalStatus(state="needs_person", told=status.told)
        return status

    def _address(self, proposal: stored.Proposal) -> dict[str, Any]:
        seconds = self.settings.turn_seconds
        return address(self.specialist, proposal.identity, proposal.language, seconds) | {"draft": proposal.draft}


class LocalProposals:
    def __init__(self, specialist: Specialist, settings: Settings) -> None:
        self._specialist, self._settings = specialist, settings
        self._kept: dict[str, _Kept] = {}

    def offer(self, text: str, drafts: Sequence[Draft], identity: Identity, carried: Carried) -> Answer[None]:
        """Propose the drafts. One whose write is under way gets a report and the earlier proposal instead."""
        conversation = _Conversation(self._kept, self._settings, carried)
        proposed = [conversation.propose(self._specialist.manifest, draft, "", identity) for draft in drafts]
        return self._offered(without_repeats(conversation, Result(text, proposed=proposed)), conversation, carried)

    async def confirm(self, proposal_id: str, customer: str, *, approved: bool) -> Answer[None]:
        kept = self._kept.get(proposal_id)
        if kept is None or kept.carried.customer != customer:
            raise LookupError("this customer has no proposal with that id")
        async with kept.lock:
            answer = kept.answer or await self._confirm(kept, approved=approved)
            if kept.status.state not in MOVES:
                kept.answer = answer
            return answer

    async def _confirm(self, kept: _Kept, *, approved: bool) -> Answer[None]:
        async def move(_: str, expected: ProposalState, target: ProposalStatus) -> tuple[ProposalStatus, bool]:
            check_move(expected, target.state)
            kept.status = target  # its lock is held, so it cannot have moved meanwhile
            return target, True

        conversation = _Conversation(self._kept, self._settings, kept.carried)
        result = await Confirmation(
            proposal=kept.proposal,
            status=kept.status,
            decision="approve" if kept.status.state == "awaiting_approval" else "confirm",
            approved=approved,
            late=datetime.now(UTC) >= kept.proposal.expires_at,
            conversation=conversation,
            writer=_LocalWriter(self._specialist, self._settings),
            move=move,
            resumes=("unknown",),  # there is no reconciler, so the caller tries again
        ).carry_out()
        if result.reopened:
            text = f"{conversation.say(conversation.wording.try_confirming_later)}\n{kept.shown.text}"
            return Answer("proposed", text, kept.carried, proposals=(kept.shown,))
        if result.proposed or conversation.reported:
            return self._offered(result, conversation, kept.carried)
        status = _STATUSES.get(kept.status.state, "refused")
        if status == "done" and is_ticket(kept.proposal.draft):
            return Answer("handoff", result.text, kept.carried, proposals=(kept.shown,))
        return Answer(status, result.text, kept.carried, proposals=(kept.shown,) if status == "needs_approval" else ())

    def _offered(self, result: Result, conversation: _Conversation, carried: Carried) -> Answer[None]:
        new, earlier = [self._keep(proposal, carried) for proposal in result.proposed], conversation.reported
        status = "proposed" if new else _STATUSES[earlier[0].status.state]
        text = "\n".join(filter(None, (result.text, *(each.text for each in new))))
        return Answer(status, text, carried, proposals=(*new, *(each.shown for each in earlier)))

    def _keep(self, proposal: stored.Proposal, carried: Carried) -> Proposal:
        draft = proposal.draft
        shown = Proposal(
            proposal.id, draft.tool, deepcopy(draft.arguments), draft.text, proposal.expires_at, draft.needs_approval
        )
        self._kept[proposal.id] = _Kept(proposal, shown, carried)
        if len(self._kept) > _MAX_KEPT:
            del self._kept[next(iter(self._kept))]
        return shown
