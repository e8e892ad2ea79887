"""A turn reaches the world through these ports. A coordinator fills them with servers, and a replay with a trace."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Protocol

import anyio
from pydantic import JsonValue

from router.bus.discovery import working_versions
from router.contract.templates import render
from router.coordinator.auditing import Auditor
from router.coordinator.governor import Governor
from router.coordinator.proposals import name_of, naming
from router.coordinator.tracing import Tracer
from router.core.background import BackgroundWork
from router.core.proposal import Confirmed, Proposal, ProposalState, ProposalStatus, allows
from router.core.tickets import Handoff
from router.dialogue.catalog import Catalog
from router.dialogue.state import Attempts
from router.guards.masking import Masker
from router.knowledge.cache import Cache
from router.lessons.syllabus import Syllabus
from router.levels.budget import Meter
from router.levels.descent import MODEL_LEVELS
from router.memory.facts import Fact
from router.messages import (
    Draft,
    FactCard,
    Heartbeat,
    Identity,
    Language,
    Level,
    Manifest,
    Outcome,
    Personal,
    Progress,
    Request,
    Summary,
    Task,
    Text,
)
from router.settings import Settings
from router.settings.wording import Wording
from router.store import keys
from router.store.controls import WRITES, Controls
from router.store.feedback import UnsureLog
from router.store.leases import Lease, Leases
from router.store.proposals import Proposals
from router.store.tickets import Tickets

if TYPE_CHECKING:
    from router.models.client import Models

_ARRIVAL_SECONDS = 10
"""A replica whose contract has not reached the catalog by then has one that is being ignored."""


class Specialists(Protocol):
    id: str

    def new_id(self) -> str: ...
    async def summary(self, task: Task, on_progress: Callable[[Progress], None]) -> Summary: ...
    async def outcome(self, request: Request) -> Outcome: ...


class LiveReplicas(Protocol):
    def live(self, name: str, /) -> list[Heartbeat]: ...


class ProposalStore(Protocol):
    async def get(self, proposal_id: str) -> tuple[Proposal, ProposalStatus] | None: ...
    async def move(
        self, lease: Lease | None, proposal_id: str, expected: ProposalState, target: ProposalStatus
    ) -> tuple[ProposalStatus, bool]: ...


class WriteControls(Protocol):
    async def switched_off(self) -> frozenset[str]: ...
    async def stop_writes(self, conversation_id: str) -> None: ...
    async def writes_stopped(self, conversation_id: str) -> bool: ...
    async def take_once(self, proposal_id: str, taker: str) -> str: ...


class Staff(Protocol):
    async def open(self, handoff: Handoff) -> bool: ...
    async def await_photos(self, handoff: Handoff) -> None: ...
    async def on_duty(self) -> bool: ...


class CustomerFacts(Protocol):
    async def facts(self, customer: str, claimed: Sequence[str] | None = None) -> list[Fact]: ...
    async def learn(
        self, customer: str, values: Mapping[str, str], cards: Mapping[str, FactCard], at_ms: int
    ) -> None: ...
    async def forget(self, customer: str, names: Sequence[str]) -> None: ...


class PersonalDetails(Protocol):
    async def of(self, identity: Identity, sources: list[Manifest], trace_id: str) -> tuple[Personal, ...] | None: ...


class Events(Protocol):
    def add(self, kind: str, **fields: JsonValue) -> None: ...


@dataclass(kw_only=True)
class Ports:
    """These are all that answering a turn may use."""

    settings: Settings
    catalog: Catalog
    models: "Models | None"
    routes: Cache[str]
    """This holds the labels that the small model has given."""
    dispatcher: Specialists
    replicas: LiveReplicas
    proposals: ProposalStore
    controls: WriteControls
    tickets: Staff
    customers: CustomerFacts
    personal_details: PersonalDetails
    auditor: Auditor | None = None
    unsure: UnsureLog | None = None
    background: BackgroundWork = field(default_factory=BackgroundWork)
    switches: frozenset[str] = frozenset()
    """These are the switches that are off."""
    syllabus: Syllabus | None = None
    """It holds what operators have taught, if anything."""

    def live_versions(self, specialist: str) -> list[Manifest]:
        """The newest comes first."""
        working = working_versions(self.replicas.live(specialist))
        return [manifest for manifest in self.catalog.versions.get(specialist, ()) if manifest.version in working]

    async def ready_versions(self, specialist: str, deadline: float) -> list[Manifest]:
        """Wait for a new version, whose heartbeat comes before its contract and its queue."""
        patience = min(deadline, time.time() + _ARRIVAL_SECONDS)
        while True:
            live = self.live_versions(specialist)
            if live or not self.replicas.live(specialist) or time.time() >= patience:
                return live
            await anyio.sleep(0.05)

    async def personal(self, identity: Identity, trace_id: str) -> tuple[Personal, ...] | None:
        """Return the customer's names and addresses, or None if they cannot be had now."""
        knowing = [own for own in self.catalog.versions.values() if own[0].knows_customers]
        return await self.personal_details.of(
            identity, [(self.live_versions(own[0].name) or own)[0] for own in knowing], trace_id
        )

    def switched_off(self, manifest: Manifest) -> tuple[str, ...]:
        read_only = self.settings.read_only or WRITES in self.switches
        return tuple(
            name
            for name, tool in manifest.tools.items()
            if f"{manifest.name}.{name}" in self.switches or (read_only and tool.permission == "write")
        )


@dataclass(kw_only=True)
class Desk(Ports):
    """A coordinator's ports are real servers. It also has what leases, admits and records each turn."""

    proposals: Proposals
    controls: Controls
    tickets: Tickets
    auditor: Auditor = field()
    leases: Leases
    governor: Governor
    tracer: Tracer


@dataclass
class Turn:
    desk: Ports
    catalog: Catalog
    lease: Lease
    events: Events
    meter: Meter
    language: Language
    deadline: float
    level: Level
    masker: Masker
    writes: Attempts = field(init=False)
    decided: dict[str, ProposalState] = field(init=False, default_factory=dict)
    """This holds the state in which the turn has left each proposal that it decided on."""
    passed_to_staff: bool = field(init=False, default=False)

    @property
    def models(self) -> "Models | None":
        """This is None when the turn may call no model."""
        return self.desk.models if self.level in MODEL_LEVELS else None

    @property
    def wording(self) -> Wording:
        return self.desk.settings.wording

    @property
    def confirmed(self) -> Sequence[Confirmed]:
        return self.lease.confirmed

    def report(self, request: Confirmed) -> str:
        """Say where a request that the customer confirmed has got to."""
        wording = self.wording
        if request.standing.state != "awaiting_approval":
            told = self.say(wording.outcome_unknown if request.number else wording.checking_elsewhere)
            checking = allows(request.standing.state, "settle")
            return naming(self, told if checking else request.standing.told, request.proposal)
        waits = self.say(wording.still_waiting, request=name_of(self, request.proposal))
        return f"{waits}\n{self.say(wording.how_to_withdraw if request.number else wording.withdraw_elsewhere)}"

    def say(self, text: Text, /, **values: str) -> str:
        return render(text[self.language], {"topics": self.catalog.topics(self.language), **values}, self.language)

    def new_proposal_id(self) -> str:
        return keys.new_proposal_id(self.lease.conversation_id)

    def propose(self, manifest: Manifest, draft: Draft, request: str, identity: Identity) -> Proposal:
        return Proposal(
            id=self.new_proposal_id(),
            specialist=manifest.name,
            version=manifest.version,
            identity=identity,
            language=self.language,
            draft=draft,
            request=request,
            expires_at=datetime.now(UTC) + timedelta(seconds=self.desk.settings.proposal_seconds),
            trace_id=self.lease.inbound.trace_id,
        )
