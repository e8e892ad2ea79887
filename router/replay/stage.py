"""A desk with no servers behind it: specialists answer in this process, and the stores keep nothing."""

from collections.abc import Callable, Coroutine, Generator
from dataclasses import fields
from datetime import UTC, datetime
from typing import Any, Self

from router.coordinator.desk import Desk
from router.coordinator.tracing import Given
from router.core.conversation import Answer
from router.core.proposal import Proposal, ProposalState, ProposalStatus
from router.core.spans import Recording, span
from router.memory.facts import LANGUAGE, Fact
from router.messages import (
    Budget,
    Identity,
    Known,
    Language,
    Level,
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


class Inert:
    """Stands where a store or a queue would. Any call of it, awaited or not, does nothing and finds nothing."""

    def __getattr__(self, name: str) -> "Inert":
        return Inert()

    def __call__(self, *arguments: object, **named: object) -> Self:
        for each in arguments:
            if isinstance(each, Coroutine):  # work that would follow the turn
                each.close()
        return self

    def __await__(self) -> Generator[None, None, tuple[()]]:
        yield from ()
        return ()


class Stage(Desk):
    """`parts` are those that do something. Every other is inert, so none that a desk gains can reach a server."""

    def __init__(self, known: tuple[Personal, ...], **parts: object) -> None:
        vars(self).update({field.name: Inert() for field in fields(Desk)}, switches=frozenset(), **parts)
        self._personal = known

    def live_versions(self, specialist: str) -> list[Manifest]:
        return self.catalog.versions.get(specialist, [])

    async def personal(self, identity: Identity, trace_id: str) -> tuple[Personal, ...]:
        return self._personal


class Admitting(Inert):
    def __init__(self, level: Level, budget: Budget) -> None:
        self._admitted = level, budget

    def admit(self, lease: Lease) -> tuple[Level, Budget]:
        return self._admitted


class Keeping(Inert):
    def __init__(self) -> None:
        self.kept: list[Recording] = []

    def keep(self, lease: Lease, answer: Answer, recording: Recording, masker: object) -> None:
        self.kept.append(recording)


class Recalling(Inert):
    """Only the language: a task is given what the trace says that it recalled."""

    def __init__(self, language: Language) -> None:
        self._language = language

    async def facts(self, *_: object) -> list[Fact]:
        now = datetime.now(UTC)
        return [Fact(name=LANGUAGE, label=Text(en="Language"), value=self._language, at=now, expires_at=now)]


class Staffed(Inert):
    def __init__(self, *, on_duty: bool) -> None:
        self.presence, self._on_duty = self, on_duty

    async def on_duty(self) -> bool:
        return self._on_duty


class Stopping(Inert):
    """Whether an operator had lifted a stop on the conversation's writes shows only in what the customer was told."""

    def __init__(self, *, stopped: bool) -> None:
        self._stopped = stopped

    async def writes_stopped(self, conversation_id: str) -> bool:
        return self._stopped


class Pending(Inert):
    """The proposals that were open or under way when the turn began."""

    def __init__(self, given: Given) -> None:
        self._open = {
            entry.proposal.id: (entry.proposal, ProposalStatus(state="pending")) for entry in given.memory.open
        }
        self._open |= {each.proposal.id: (each.proposal, each.standing) for each in given.confirmed}

    async def get(self, proposal_id: str) -> tuple[Proposal, ProposalStatus] | None:
        return self._open.get(proposal_id)

    async def move(
        self, lease: Lease, proposal_id: str, old: ProposalState, new: ProposalStatus
    ) -> tuple[ProposalStatus, bool]:
        return new, True


class InProcess:
    """In the dispatcher's place."""

    id = "replay"

    def __init__(self, specialists: dict[str, Specialist], tape: Tape) -> None:
        self._specialists, self._spans = specialists, tape.spans

    def new_id(self) -> str:
        return "r"

    async def summary(self, task: Task, on_progress: Callable[[Progress], None]) -> Summary | Known | Outcome:
        sent = [parsed(s.input) or {} for s in self._spans if (s.kind, s.name) == ("request", task.specialist)]
        recalled = {name: value for each in sent for name, value in each.get("recalled", {}).items()}
        return await self._ask(task.model_copy(update={"recalled": recalled}))

    async def outcome(self, request: Request) -> Summary | Known | Outcome:
        if isinstance(request, Recheck):
            request = self._as_masked(request)
        return await self._ask(request)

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
