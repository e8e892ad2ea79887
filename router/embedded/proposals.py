"""What an embedded specialist gives its caller, and what confirming one of its proposals does."""

import asyncio
import secrets
import time
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, Generic, Literal, TypeVar

from router.dialogue.state import Part
from router.messages import Draft, Execute, Identity, Language, Question, Recheck, Usage, Values
from router.settings import Settings
from router.specialist.specialist import Specialist

Output = TypeVar("Output", covariant=True)
Status = Literal[
    "done", "needs_input", "proposed", "refused", "failed", "handoff", "unclear", "needs_approval", "unknown"
]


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
    question: Question | None = None
    waiting: Part | None = None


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


_MAX_KEPT = 10_000


@dataclass
class _Kept:
    proposal: Proposal
    draft: Draft
    identity: Identity
    carried: Carried
    answer: Answer[None] | None = None
    """None while it is still open."""
    awaits_approval: bool = False
    """The customer confirmed in time, so it no longer expires."""
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    def told(self, status: Status, text: str, *proposals: Proposal) -> Answer[None]:
        return Answer(status, text, self.carried, proposals=proposals)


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


class LocalProposals:
    def __init__(self, specialist: Specialist, settings: Settings) -> None:
        self._specialist, self._settings, self._wording = specialist, settings, settings.wording
        self._kept: dict[str, _Kept] = {}

    def add(self, draft: Draft, identity: Identity, carried: Carried) -> Proposal:
        expires_at = datetime.now(UTC) + timedelta(seconds=self._settings.proposal_seconds)
        proposal = Proposal(
            secrets.token_hex(16), draft.tool, deepcopy(draft.arguments), draft.text, expires_at, draft.needs_approval
        )
        self._kept[proposal.id] = _Kept(proposal, draft, identity, carried)
        if len(self._kept) > _MAX_KEPT:
            del self._kept[next(iter(self._kept))]
        return proposal

    async def confirm(self, proposal_id: str, customer: str, *, approved: bool) -> Answer[None]:
        kept = self._kept.get(proposal_id)
        if kept is None or kept.identity.customer != customer:
            raise LookupError("this customer has no proposal with that id")
        async with kept.lock:
            if kept.answer is None:
                return await self._recheck_and_write(kept, approved=approved)
            if kept.answer.status == "unknown" and kept.draft.idempotent:
                return await self._write(kept, repeat=True)
            return kept.answer

    async def _recheck_and_write(self, kept: _Kept, *, approved: bool) -> Answer[None]:
        wording, language = self._wording, kept.carried.language
        if not kept.awaits_approval and datetime.now(UTC) >= kept.proposal.expires_at:
            return kept.told("refused", wording.expired[language])
        outcome = await self._specialist.settle(Recheck(**self._address(kept)))
        if outcome.status == "failed":
            return kept.told("proposed", f"{wording.try_confirming_later[language]}\n{kept.draft.text}", kept.proposal)
        if outcome.draft is None:
            kept.answer = kept.told("refused", outcome.text or wording.not_done[language])
        elif outcome.status == "changed":
            new = self.add(outcome.draft, kept.identity, kept.carried)
            kept.answer = kept.told("proposed", f"{wording.changed[language]}\n{new.text}", new)
        elif (kept.draft.needs_approval or outcome.draft.needs_approval) and not approved:
            kept.awaits_approval = True
            return kept.told("needs_approval", wording.awaiting_approval[language], kept.proposal)
        else:
            return await self._write(kept, repeat=False)
        return kept.answer

    async def _write(self, kept: _Kept, *, repeat: bool) -> Answer[None]:
        wording, language = self._wording, kept.carried.language
        # Set first, so that a call that is cancelled half way cannot lead to a second write.
        kept.answer = kept.told("unknown", wording.outcome_unknown[language])
        outcome = await self._specialist.settle(
            Execute(**self._address(kept), proposal_id=kept.proposal.id, repeat=repeat)
        )
        match outcome.status:
            case "done":
                kept.answer = kept.told("done", outcome.text or wording.done[language])
            case "refused" | "failed":
                kept.answer = kept.told(outcome.status, outcome.text or wording.not_done[language])
        return kept.answer

    def _address(self, kept: _Kept) -> dict[str, Any]:
        seconds = self._settings.turn_seconds
        return address(self._specialist, kept.identity, kept.carried.language, seconds) | {"draft": kept.draft}
