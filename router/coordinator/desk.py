"""What a coordinator's turns share."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

from router.contract.directory import Replicas, working_versions
from router.contract.templates import render
from router.coordinator.afterwards import Afterwards
from router.coordinator.auditing import Auditor
from router.coordinator.catalog import Catalog
from router.coordinator.dispatch import Dispatcher
from router.coordinator.events import TurnEvents
from router.coordinator.governor import Governor
from router.coordinator.known import KnownCustomers
from router.coordinator.tracing import Tracer
from router.guards.bursts import Attempts
from router.guards.masking import Masker
from router.infra.bus import Bus
from router.memory.cache import Cache
from router.memory.keeper import Keeper
from router.messages import Draft, Identity, Language, Level, Manifest, Personal, Text
from router.models.budget import Meter
from router.settings import Settings
from router.store import keys
from router.store.controls import WRITES, Controls
from router.store.doubts import Doubts
from router.store.leases import Lease, Leases
from router.store.proposals import Proposals
from router.store.records import Proposal
from router.store.tickets import Tickets

if TYPE_CHECKING:
    from router.models.client import Models


@dataclass
class Desk:
    settings: Settings
    bus: Bus
    replicas: Replicas
    dispatcher: Dispatcher
    leases: Leases
    proposals: Proposals
    controls: Controls
    tickets: Tickets
    governor: Governor
    doubts: Doubts
    models: "Models | None"
    catalog: Catalog
    known: KnownCustomers
    keeper: Keeper
    auditor: Auditor
    tracer: Tracer
    routes: Cache[str]
    """The labels that the small model has given."""
    afterwards: Afterwards = field(default_factory=Afterwards)
    switches: frozenset[str] = frozenset()
    """Those that are off."""

    def live_versions(self, specialist: str) -> list[Manifest]:
        """The newest first."""
        working = working_versions(self.replicas.live(specialist))
        return [manifest for manifest in self.catalog.versions.get(specialist, ()) if manifest.version in working]

    async def personal(self, identity: Identity, trace_id: str) -> tuple[Personal, ...] | None:
        """The customer's names and addresses, or None if they cannot be had now."""
        knowing = [own for own in self.catalog.versions.values() if own[0].knows_customers]
        return await self.known.of(identity, [(self.live_versions(own[0].name) or own)[0] for own in knowing], trace_id)

    def switched_off(self, manifest: Manifest) -> tuple[str, ...]:
        read_only = self.settings.read_only or WRITES in self.switches
        return tuple(
            name
            for name, tool in manifest.tools.items()
            if f"{manifest.name}.{name}" in self.switches or (read_only and tool.permission == "write")
        )


@dataclass
class Turn:
    desk: Desk
    catalog: Catalog
    lease: Lease
    events: TurnEvents
    meter: Meter
    language: Language
    deadline: float
    level: Level
    masker: Masker
    writes: Attempts = field(init=False)

    @property
    def models(self) -> "Models | None":
        """None when this turn may call none."""
        return self.desk.models if self.level in ("agent", "single_step") else None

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
