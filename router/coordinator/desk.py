"""What a coordinator's turns share, and one running turn with its events."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

from pydantic import JsonValue
from pydantic_core import to_json

from router.bus.connection import Bus
from router.bus.discovery import Replicas, working_versions
from router.bus.dispatch import Dispatcher
from router.contract.templates import render
from router.coordinator.auditing import Auditor
from router.coordinator.limits import Governor
from router.coordinator.personal import KnownCustomers
from router.coordinator.tracing import Tracer
from router.core.background import BackgroundWork
from router.core.proposal import Proposal
from router.dialogue.catalog import Catalog
from router.dialogue.state import Attempts
from router.guards.masking import Masker
from router.knowledge.cache import Cache
from router.levels.budget import Meter
from router.memory.customers import CustomerMemory
from router.messages import Draft, Identity, Language, Level, Manifest, Personal, Text
from router.settings import Settings
from router.store import keys
from router.store.controls import WRITES, Controls
from router.store.database import STORE_ERRORS
from router.store.feedback import UnsureLog
from router.store.leases import LEASE_MS, Event, Lease, LeaseLost, Leases
from router.store.proposals import Proposals
from router.store.tickets import Tickets

if TYPE_CHECKING:
    from router.models.client import Models

_GATHER_SECONDS = 0.1
_MAX_EVENTS = 200


class TurnEvents:
    """Events gather for 100 ms before they are stored, so a quick turn writes them all with its answer."""

    def __init__(self, leases: Leases, lease: Lease) -> None:
        self._leases, self._lease = leases, lease
        self._turn_id = keys.turn_id(lease.conversation_id, lease.inbound.number)
        self._unsent: list[Event] = []
        self._count = 0
        self._sending: asyncio.Task[None] | None = None
        self._closed = False
        self._timer = asyncio.get_running_loop().call_later(LEASE_MS / 4000, self._flush)

    def add(self, kind: str, **fields: JsonValue) -> None:
        if kind == "tool" and (self._count >= _MAX_EVENTS or self._closed):
            return
        self._count += 1
        self._unsent.append((kind, to_json({"type": kind, "turn_id": self._turn_id, **fields}).decode()))
        if len(self._unsent) == 1 and not self._sending:
            self._schedule(_GATHER_SECONDS)

    async def close(self) -> list[Event]:
        """Stop, and return the events that are not stored yet. Later ones join that list."""
        self._closed = True
        self._timer.cancel()
        if self._sending:
            await self._sending
        return self._unsent

    def _schedule(self, seconds: float) -> None:
        self._timer.cancel()
        if not self._closed:
            self._timer = asyncio.get_running_loop().call_later(seconds, self._flush)

    def _flush(self) -> None:
        self._sending = asyncio.create_task(self._send())

    async def _send(self) -> None:
        events, self._unsent = self._unsent, []
        # Either failure shows again when the turn tries to finish, and the answer repeats any lost text.
        with suppress(LeaseLost, *STORE_ERRORS):
            await self._leases.report(self._lease, events)
        self._sending = None
        self._schedule(_GATHER_SECONDS if self._unsent else LEASE_MS / 4000)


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
    doubts: UnsureLog
    models: "Models | None"
    catalog: Catalog
    known: KnownCustomers
    keeper: CustomerMemory
    auditor: Auditor
    tracer: Tracer
    routes: Cache[str]
    """The labels that the small model has given."""
    afterwards: BackgroundWork = field(default_factory=BackgroundWork)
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


_ARRIVAL_SECONDS = 10
"""A replica whose contract has not reached the catalog by then has one that is being ignored."""


async def ready_versions(desk: Desk, specialist: str, deadline: float) -> list[Manifest]:
    """The live versions. A new one's heartbeat comes before its contract and its queue, so those are waited for."""
    patience = min(deadline, time.time() + _ARRIVAL_SECONDS)
    while True:
        live = desk.live_versions(specialist)
        if live or not desk.replicas.live(specialist) or time.time() >= patience:
            return live
        await asyncio.sleep(0.05)
