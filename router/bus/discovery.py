"""Discovery: which contracts are announced, which have live replicas, and which version a conversation gets.

A contract stays until it is retired and heartbeats are separate, so the messages of a specialist
that is down still route to it and get an honest answer.
"""

import asyncio
import re
import zlib
from collections import Counter
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from time import monotonic
from typing import Literal

import structlog
from nats.aio.msg import Msg
from nats.js.errors import KeyNotFoundError, NotFoundError
from pydantic import Field, ValidationError

from router.bus import subjects
from router.bus.connection import Bus
from router.contract.checks import RESERVED_NAMES
from router.core.background import every, in_background
from router.errors import causes
from router.language.entities import Entities
from router.language.patterns import BAD_PATTERN
from router.messages import WIRE_VERSIONS, Heartbeat, Manifest, Strict, encode, version_key

log = structlog.get_logger()


HEARTBEAT_SECONDS = 1.0
SILENCE_SECONDS = 4.0

Availability = Literal["serving", "draining", "down"]


async def announce(bus: Bus, manifest: Manifest) -> None:
    """A key-value put, made as a plain publish so that a specialist needs rights to its own keys only."""
    await bus.jetstream.publish(subjects.contract(manifest.name, manifest.version), encode(manifest))


async def retire(bus: Bus, name: str, version: str) -> None:
    await bus.jetstream.publish(subjects.contract(name, version), b"", headers={"KV-Operation": "DEL"})


def working_versions(beats: Sequence[Heartbeat]) -> set[str]:
    """Of one specialist's versions, one whose replicas are all draining counts only when there is no other."""
    return {beat.version for beat in beats if beat.slots} or {beat.version for beat in beats}


class Replicas:
    """Who has sent a heartbeat lately."""

    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self._beats: dict[str, dict[str, tuple[float, Heartbeat]]] = {}

    async def listen(self) -> None:
        await self._bus.client.subscribe(subjects.heartbeat("*"), cb=self._hear)
        await self._bus.client.publish(subjects.ROLL_CALL)

    @property
    def cut_off(self) -> bool:
        """Whether this process is away from NATS, or came back too lately to have heard from everyone."""
        return not self._bus.client.is_connected or monotonic() - self._bus.reconnected_at < SILENCE_SECONDS

    def live(self, name: str, version: str | None = None) -> list[Heartbeat]:
        """Silence while this process was itself cut off from NATS is not held against anyone."""
        now, cut_off = monotonic(), self.cut_off
        beats = self._beats.get(name, {}).values()
        return [b for at, b in beats if (cut_off or now - at < SILENCE_SECONDS) and version in (None, b.version)]

    def everyone(self) -> list[Heartbeat]:
        return [beat for name in sorted(self._beats) for beat in self.live(name)]

    def superseded(self, name: str, version: str) -> bool:
        """Whether no replica takes that version's work any more, while another version has one that does."""
        taking = {beat.version for beat in self.live(name) if beat.slots}
        return bool(taking) and version not in taking

    def forget(self, name: str, version: str) -> None:
        """These replicas are known to be gone."""
        self._beats[name] = {key: seen for key, seen in self._beats.get(name, {}).items() if seen[1].version != version}

    async def _hear(self, message: Msg) -> None:
        try:
            beat = Heartbeat.model_validate_json(message.data)
        except ValidationError as error:
            await self._bus.dead_letter(message, causes(error))
            return
        if message.subject != subjects.heartbeat(beat.name):
            return
        now = monotonic()
        beats = {key: seen for key, seen in self._beats.get(beat.name, {}).items() if now - seen[0] < 60}
        beats[beat.replica] = (now, beat)
        if beat.leaving:
            del beats[beat.replica]
        self._beats[beat.name] = beats


class Directory:
    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self._stale = asyncio.Event()
        self.replicas = Replicas(bus)
        self.manifests: tuple[Manifest, ...] | None = None
        self.changed = asyncio.Event()

    async def read(self) -> None:
        """This avoids the client's `keys`, whose watcher has no timeout and can end early or never."""
        jetstream, prefix = self._bus.jetstream, subjects.CONTRACTS_PREFIX
        bucket = await jetstream.key_value(subjects.CONTRACTS_BUCKET)
        stream = await jetstream.stream_info(subjects.CONTRACTS_STREAM, f"{prefix}>")
        found = []
        for key in sorted(subject.removeprefix(prefix) for subject in stream.state.subjects or ()):
            with suppress(KeyNotFoundError):
                found.append(_checked(key, (await bucket.get(key)).value or b""))
        manifests = tuple(manifest for manifest in found if manifest)
        if manifests != self.manifests:
            self.manifests = manifests
            self.changed.set()

    @asynccontextmanager
    async def following(self) -> AsyncIterator[None]:
        """Read again after every put and reconnection. Unlike a watcher, this cannot go silent."""

        async def on_put(_: Msg) -> None:
            self._stale.set()
            asyncio.get_running_loop().call_later(0.5, self._stale.set)  # the put may not be stored yet

        await self._bus.client.subscribe(f"{subjects.CONTRACTS_PREFIX}>", cb=on_put)
        await self.replicas.listen()
        self._bus.on_reconnect.append(self._stale.set)
        async with in_background(every(60, self.read, self._stale)):
            yield


def _checked(key: str, value: bytes) -> Manifest | None:
    try:
        manifest = Manifest.model_validate_json(value)
    except ValidationError as error:
        cause = causes(error)
    else:
        if key != subjects.contract_key(manifest.name, manifest.version) or manifest.name in RESERVED_NAMES:
            cause = "it is announced under a name that is not its own"
        elif not set(manifest.wires) & set(WIRE_VERSIONS):
            cause = f"it speaks wire versions {manifest.wires}, and this release {WIRE_VERSIONS}"
        elif not (cause := _bad_expression(manifest)):
            return manifest
    log.error("an announced contract is ignored", key=key, cause=cause)
    return None


def _bad_expression(manifest: Manifest) -> str:
    """Every message is searched with these, so one that does not compile would fail everybody's turns."""
    place = ""
    try:
        for name, entity in manifest.entities.items():
            place = f"entities.{name}"
            Entities({name: entity})
        for name, fact in manifest.remember.items():
            place = f"remember.{name}.stated"
            for pattern in fact.stated:
                re.compile(pattern, re.I)
    except BAD_PATTERN as error:
        return f"`{place}` has a regular expression that Python cannot compile: {error}"
    return ""


def choose_version(live: Sequence[Manifest], conversation_id: str, pinned: str | None) -> Manifest:
    """A conversation stays on its version, and a new one draws a lot. `live` has the newest first."""
    if len(live) == 1:
        return live[0]
    if kept := next((manifest for manifest in live if manifest.version == pinned), None):
        return kept
    return _holder(live, zlib.crc32(f"{conversation_id} {live[0].name}".encode()) % 100)


def shares(live: Sequence[Manifest]) -> Counter[str]:
    """Return the percent of new conversations that each version gets."""
    return Counter(_holder(live, lot).version for lot in range(100) if live)


def _holder(live: Sequence[Manifest], lot: int) -> Manifest:
    """What the shares leave goes to the newest version without one, or else to the largest."""
    for manifest in live:
        if manifest.traffic is not None and (lot := lot - manifest.traffic) < 0:
            return manifest
    return max(live, key=lambda manifest: 101 if manifest.traffic is None else manifest.traffic)


class Replica(Strict):
    id: str
    slots: int = Field(description="0 while it drains.")
    busy: int


class VersionStatus(Strict):
    version: str
    state: Availability
    traffic: int = Field(description="The percent of new conversations that it gets now.")
    slots: int
    busy: int
    backlog: int = Field(description="Requests in its queue that no replica has taken.")
    replicas: list[Replica]


class SpecialistStatus(Strict):
    name: str
    state: Availability
    versions: list[VersionStatus] = Field(description="The newest first.")


class CoordinatorStatus(Replica):
    release: str
    routes: list[str]


class Fleet(Strict):
    format: Literal[1] = 1
    specialists: list[SpecialistStatus]
    coordinators: list[CoordinatorStatus]
    waiting_turns: int = Field(description="Wake-ups that no coordinator has taken.")


async def survey(bus: Bus, directory: Directory) -> Fleet:
    """`directory` must have been listening for a heartbeat's length. Raises `BUS_ERRORS` when NATS is away."""
    manifests = directory.manifests or ()
    waiting_turns, *backlogs = await asyncio.gather(
        _backlog(bus, subjects.WAKE_STREAM, subjects.WAKE_CONSUMER),
        *(_backlog(bus, subjects.task_stream(m.name), subjects.version_token(m.version)) for m in manifests),
    )
    by_version = {(m.name, m.version): backlog for m, backlog in zip(manifests, backlogs, strict=True)}
    return describe(manifests, directory.replicas.everyone(), by_version, waiting_turns)


def describe(
    manifests: Sequence[Manifest],
    beats: Sequence[Heartbeat],
    backlogs: Mapping[tuple[str, str], int],
    waiting_turns: int,
) -> Fleet:
    beats = sorted(beats, key=lambda beat: beat.replica)
    newest_first = sorted(manifests, key=lambda manifest: version_key(manifest.version), reverse=True)
    specialists = [
        _specialist([m for m in newest_first if m.name == name], [b for b in beats if b.name == name], backlogs)
        for name in sorted({manifest.name for manifest in manifests})
    ]
    coordinators = [
        CoordinatorStatus(id=b.replica, slots=b.slots, busy=b.busy, release=b.version, routes=sorted(b.routes or ()))
        for b in beats
        if b.name == subjects.COORDINATOR
    ]
    return Fleet(specialists=specialists, coordinators=coordinators, waiting_turns=waiting_turns)


def _specialist(
    manifests: Sequence[Manifest], beats: Sequence[Heartbeat], backlogs: Mapping[tuple[str, str], int]
) -> SpecialistStatus:
    working = working_versions(beats)
    traffic = shares([manifest for manifest in manifests if manifest.version in working])
    versions = []
    for manifest in manifests:
        own = [Replica(id=b.replica, slots=b.slots, busy=b.busy) for b in beats if b.version == manifest.version]
        versions.append(
            VersionStatus(
                version=manifest.version,
                state=_state(own),
                traffic=traffic[manifest.version],
                slots=sum(replica.slots for replica in own),
                busy=sum(replica.busy for replica in own),
                backlog=backlogs[manifest.name, manifest.version],
                replicas=own,
            )
        )
    state = _state([replica for version in versions for replica in version.replicas])
    return SpecialistStatus(name=manifests[0].name, state=state, versions=versions)


def _state(replicas: Sequence[Replica]) -> Availability:
    if not replicas:
        return "down"
    return "serving" if any(replica.slots for replica in replicas) else "draining"


async def _backlog(bus: Bus, stream: str, consumer: str) -> int:
    try:
        return (await bus.jetstream.consumer_info(stream, consumer)).num_pending or 0
    except NotFoundError:  # no coordinator has made the queue yet
        return 0
