"""The coordinator process: it keeps the catalog current, takes turns, and sweeps up what others dropped."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version
from typing import TYPE_CHECKING

import structlog
from anyio.abc import TaskGroup
from nats.aio.msg import Msg
from pydantic import ValidationError

from router.bus import streams, subjects
from router.bus.connection import BUS_ERRORS, Bus
from router.bus.discovery import HEARTBEAT_SECONDS, Directory, retire
from router.bus.dispatch import Dispatcher
from router.bus.queue import QueueReader
from router.coordinator.desk import Desk
from router.coordinator.execution import reconcile
from router.coordinator.governor import Governor
from router.coordinator.observers import Observers
from router.coordinator.permits import serve_permits
from router.coordinator.personal import KnownCustomers
from router.coordinator.tracing import FLUSH_SECONDS, Tracer
from router.coordinator.turn import take_turn
from router.core.background import Job, contained, every, in_background, task_group
from router.dialogue.catalog import Catalog, build_catalog
from router.errors import causes
from router.knowledge.cache import Cache
from router.lessons.store import FOLLOW_SECONDS, LessonCopy, LessonStore
from router.memory.customers import CustomerMemory
from router.messages import Heartbeat, Manifest, Wake
from router.models import open_models
from router.settings import Settings
from router.store.controls import COPY_SECONDS, Controls
from router.store.database import STORE_ERRORS, Database
from router.store.feedback import UnsureLog
from router.store.leases import LeaseLost, Leases
from router.store.proposals import Proposals
from router.store.tickets import Tickets

if TYPE_CHECKING:
    from router.models.client import Models

log = structlog.get_logger()

_FIRST_CONTRACTS_SECONDS = 5
_OFFERS_AT_ONCE = 32
_REPLACED_SECONDS = 600
"""A version with no replica for this long, while another version has one, is retired."""


@asynccontextmanager
async def coordinating(
    settings: Settings, bus: Bus, database: Database, directory: Directory, expected: frozenset[str]
) -> AsyncIterator[Callable[[str], bool]]:
    """Coordinate while the block runs. Leaving it finishes the turns in hand first.

    Yields a way for a gateway in the same process to offer a conversation without a trip through NATS.
    """
    async with open_models(settings) as models:
        coordinator = _Coordinator(settings, bus, database, directory, models)
        repairing = every(10, coordinator.ensure_queues, coordinator.queues_in_doubt)
        async with in_background(repairing), task_group() as group:
            group.create_task(coordinator.run(expected))
            yield coordinator.offer
            coordinator.wakes.stop()
            if coordinator.desk is None:  # it is still starting, and has no turn to finish
                group.cancel_scope.cancel()


class _Coordinator:
    def __init__(
        self, settings: Settings, bus: Bus, database: Database, directory: Directory, models: "Models | None"
    ) -> None:
        self._settings, self._bus, self._database = settings, bus, database
        self._directory, self._models = directory, models
        self._customers = CustomerMemory(settings, database)
        self._lessons = LessonCopy(LessonStore(database))
        self._observers = Observers(bus, database)
        self.queues_in_doubt = asyncio.Event()
        bus.on_reconnect.append(self.queues_in_doubt.set)
        slots = settings.coordinator_slots
        self._dispatcher = Dispatcher(bus, directory.replicas, slots // 2, self.queues_in_doubt.set)
        self.wakes = QueueReader(bus, subjects.WAKE_STREAM, subjects.WAKE_CONSUMER, slots, self._on_wake)
        self.desk: Desk | None = None
        self._turns: TaskGroup | None = None
        self._taken = 0
        self._trained_on: tuple[Manifest, ...] | None = None
        self._last_alive: dict[tuple[str, str], float] = {}
        self._beat_now = asyncio.Event()
        self._release = version("switchdesk")

    async def ensure_queues(self) -> None:
        await streams.ensure_desk_streams(self._bus, self._settings)
        for manifest in self._directory.manifests or ():
            await streams.ensure_task_queue(self._bus, self._settings, manifest.name, manifest.version)

    async def run(self, expected: frozenset[str]) -> None:
        settings, database = self._settings, self._database
        controls = Controls(database, self._bus)
        await self._dispatcher.listen()
        async with serve_permits(self._bus, controls):
            catalog = await self._first_catalog(expected)
            self.desk = desk = Desk(
                settings=settings,
                replicas=self._directory.replicas,
                dispatcher=self._dispatcher,
                leases=Leases(database),
                proposals=Proposals(database, settings.turn_seconds),
                controls=controls,
                tickets=Tickets(database, settings),
                governor=Governor(database, settings),
                unsure=UnsureLog(database, settings.keep_unsure),
                models=self._models,
                catalog=catalog,
                customers=self._customers,
                auditor=self._observers.auditor,
                tracer=Tracer(self._bus, database),
                personal_details=KnownCustomers(self._dispatcher, settings.turn_seconds / 2),
                routes=Cache(settings.cache),
            )
            with suppress(*STORE_ERRORS):  # the job below tries again
                await self._follow_lessons()
            async with desk.background.running():
                async with task_group() as self._turns, in_background(*self._jobs(desk)):
                    await self.wakes.run()
                desk.background.do(desk.tracer.flush(desk.personal))
            await self._observers.close()
        with suppress(*BUS_ERRORS):
            await self._bus.send(subjects.heartbeat(subjects.COORDINATOR), self._heartbeat(leaving=True))

    def _jobs(self, desk: Desk) -> list[Job]:
        return [
            every(5, self._retrain, self._directory.changed),
            every(FOLLOW_SECONDS, self._follow_lessons),
            every(HEARTBEAT_SECONDS, self._beat, self._beat_now),
            every(0.5, self._sweep),
            every(1, self._database.refusal),  # finds a demoted Redis before a turn does
            every(COPY_SECONDS, desk.controls.switches.keep_copy),
            every(2, desk.tickets.sweep),
            every(600, desk.tickets.prune),
            every(600, desk.proposals.index_by_customer),
            *desk.governor.jobs(),
            *self._observers.jobs(desk),
            every(1, lambda: reconcile(desk)),
            every(FLUSH_SECONDS, lambda: desk.tracer.flush(desk.personal)),
        ]

    async def _first_catalog(self, expected: frozenset[str]) -> Catalog:
        """Turns wait in their inboxes until there is a specialist, and briefly for all that are starting."""
        patience = time.monotonic() + _FIRST_CONTRACTS_SECONDS
        while True:
            await asyncio.sleep(0.05)
            manifests = self._directory.manifests or ()
            live = {manifest.name for manifest in manifests if self._directory.replicas.live(manifest.name)}
            if manifests and (live >= (expected or {m.name for m in manifests}) or time.monotonic() > patience):
                try:
                    return await self._train(manifests)
                except Exception:
                    log.exception("the classifier could not be trained")
                    await asyncio.sleep(2)

    async def _train(self, manifests: tuple[Manifest, ...]) -> Catalog:
        await self.ensure_queues()
        if self.desk:
            self.desk.catalog = self.desk.catalog.with_versions(manifests)
        catalog = await build_catalog(manifests, self._settings.data_dir / "cache")
        self._trained_on = manifests
        log.info("routing", specialists={name: [m.version for m in own] for name, own in catalog.versions.items()})
        return catalog

    async def _retrain(self) -> None:
        manifests = self._directory.manifests
        if self.desk and manifests is not None and manifests != self._trained_on:
            self.desk.catalog = await self._train(manifests)
            self._beat_now.set()

    async def _follow_lessons(self) -> None:
        assert self.desk is not None
        self.desk.syllabus = await self._lessons.current(self.desk.catalog)

    async def _beat(self) -> None:
        if not self._bus.client.is_connected:
            return
        await self._bus.send(subjects.heartbeat(subjects.COORDINATOR), self._heartbeat(leaving=False))
        announced = {(manifest.name, manifest.version) for manifest in self._directory.manifests or ()}
        alive = {(b.name, b.version) for b in self._directory.replicas.everyone() if b.slots and b.routes is None}
        if alive - announced:
            await self._bus.client.publish(subjects.ROLL_CALL)
        now = time.monotonic()
        self._last_alive = {key: now if key in alive else self._last_alive.get(key, now) for key in announced}
        for (name, old), at in self._last_alive.items():
            if now - at > _REPLACED_SECONDS and self._directory.replicas.live(name):
                await retire(self._bus, name, old)

    def _heartbeat(self, *, leaving: bool) -> Heartbeat:
        return Heartbeat(
            name=subjects.COORDINATOR,
            version=self._release,
            replica=self._dispatcher.id,
            slots=self._settings.coordinator_slots,
            busy=self.wakes.busy + self._taken,
            leaving=leaving,
            routes=tuple(self.desk.catalog.versions) if self.desk else (),
        )

    async def _sweep(self) -> None:
        assert self.desk is not None
        self.desk.switches = await self.desk.controls.switched_off()
        if (room := self._settings.coordinator_slots - self.wakes.busy - self._taken) > 0:
            for conversation_id in await self.desk.leases.overdue(min(room, 200)):
                self._take(conversation_id)

    def offer(self, conversation_id: str) -> bool:
        """Return whether it was taken. Once this replica is busy, the queue shares turns out among all of them."""
        room = min(_OFFERS_AT_ONCE, self._settings.coordinator_slots - self.wakes.busy)
        if taken := self._turns is not None and not self.wakes.stopping and self._taken < room:
            self._take(conversation_id)
        return taken

    def _take(self, conversation_id: str) -> None:
        async def work() -> None:
            await contained(self._work_through(conversation_id), "a turn failed")
            self._taken -= 1

        assert self._turns is not None
        self._turns.create_task(work())
        self._taken += 1

    async def _on_wake(self, message: Msg) -> None:
        try:
            wake = Wake.model_validate_json(message.data)
        except ValidationError as error:
            await self._bus.dead_letter(message, causes(error))
        else:
            await self._work_through(wake.conversation_id)

    async def _work_through(self, conversation_id: str) -> None:
        desk = self.desk
        assert desk is not None
        try:
            while lease := await desk.leases.claim(conversation_id, desk.governor.terms()):
                if not await take_turn(desk, lease) or self.wakes.stopping:
                    break
        except LeaseLost:
            log.warning("another replica took this turn over")
        except STORE_ERRORS as error:
            log.error("Redis failed; the turn will be taken up again", cause=repr(error))
