"""A replay's ports have no servers behind them: specialists answer in this process, and the stores keep nothing."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from pydantic import JsonValue

from router.coordinator.tracing import Given
from router.core.proposal import Proposal, ProposalState, ProposalStatus, check_move
from router.core.spans import span
from router.core.tickets import Handoff
from router.memory.facts import LANGUAGE, Fact
from router.messages import (
    FactCard,
    Heartbeat,
    Identity,
    Known,
    Language,
    Manifest,
    Outcome,
    Personal,
    Progress,
    Recheck,
    Request,
    Summary,
    Task,
    Text,
)
from router.records.audit import digest
from router.records.replays import parsed
from router.replay.tape import Tape
from router.specialist.specialist import Specialist
from router.store.leases import Lease


class NoEvents:
    def add(self, kind: str, **fields: JsonValue) -> None:
        pass


@dataclass(frozen=True)
class RecordedCustomer:
    """It recalls only the language, since a task is given what the trace says that it recalled."""

    language: Language
    personal: tuple[Personal, ...]

    async def facts(self, customer: str, claimed: Sequence[str] | None = None) -> list[Fact]:
        now = datetime.now(UTC)
        return [Fact(name=LANGUAGE, label=Text(en="Language"), value=self.language, at=now, expires_at=now)]

    async def learn(self, customer: str, values: Mapping[str, str], cards: Mapping[str, FactCard], at_ms: int) -> None:
        pass

    async def forget(self, customer: str, names: Sequence[str]) -> None:
        pass

    async def of(self, identity: Identity, sources: list[Manifest], trace_id: str) -> tuple[Personal, ...]:
        return self.personal


@dataclass(frozen=True)
class RecordedStaff:
    """Whether anyone was on duty, or had lifted a stop on writes, shows only in what the customer was told."""

    present: bool
    stopped: bool

    async def on_duty(self) -> bool:
        return self.present

    async def writes_stopped(self, conversation_id: str) -> bool:
        return self.stopped

    async def switched_off(self) -> frozenset[str]:
        return frozenset()

    async def take_once(self, proposal_id: str, taker: str) -> str:
        return "specialist"

    async def open(self, handoff: Handoff) -> bool:
        return True

    async def await_photos(self, handoff: Handoff) -> None:
        pass

    async def stop_writes(self, conversation_id: str) -> None:
        pass


class RecordedProposals:
    """It holds the proposals that were open or under way when the turn began."""

    def __init__(self, given: Given) -> None:
        self._open = {
            entry.proposal.id: (entry.proposal, ProposalStatus(state="pending")) for entry in given.memory.open
        }
        self._open |= {each.proposal.id: (each.proposal, each.standing) for each in given.confirmed}

    async def get(self, proposal_id: str) -> tuple[Proposal, ProposalStatus] | None:
        return self._open.get(proposal_id)

    async def move(
        self, lease: Lease | None, proposal_id: str, expected: ProposalState, target: ProposalStatus
    ) -> tuple[ProposalStatus, bool]:
        check_move(expected, target.state)
        return target, True


class InProcess:
    """It stands for the dispatcher, and for one replica of each specialist."""

    id = "replay"

    def __init__(self, specialists: dict[str, Specialist], tape: Tape) -> None:
        self._specialists, self._spans = specialists, tape.spans

    def live(self, name: str) -> list[Heartbeat]:
        if name not in self._specialists:
            return []
        return [
            Heartbeat(name=name, version=self._specialists[name].contract.version, replica=self.id, slots=1, busy=0)
        ]

    def new_id(self) -> str:
        return "r"

    async def summary(self, task: Task, on_progress: Callable[[Progress], None]) -> Summary:
        sent = [parsed(s.input) or {} for s in self._spans if (s.kind, s.name) == ("request", task.specialist)]
        recalled = {name: value for each in sent for name, value in each.get("recalled", {}).items()}
        answer = await self._ask(task.model_copy(update={"recalled": recalled}))
        assert isinstance(answer, Summary)
        return answer

    async def outcome(self, request: Request) -> Outcome:
        if isinstance(request, Recheck):
            request = self._as_masked(request)
        answer = await self._ask(request)
        assert isinstance(answer, Outcome)
        return answer

    async def _ask(self, request: Request) -> Summary | Known | Outcome:
        with span("task", request.specialist, type=request.type):
            return await self._specialists[request.specialist].answer(request, _unheard)

    def _as_masked(self, request: Recheck) -> Recheck:
        """The digest was of the preview in the clear. If that had not changed, nor has the one with stand-ins."""
        draft = request.draft
        if any(each.attributes.get("answer") == "changed" for each in self._spans):
            return request
        for each in self._spans:
            if (each.name, each.attributes.get("action"), each.status) == (draft.tool, "preview", "ok"):
                played: dict[str, Any] = parsed(each.output) or {}
                draft = draft.model_copy(update={"preview_digest": digest(played)})
        return request.model_copy(update={"draft": draft})


async def _unheard(progress: Progress) -> None:
    pass
