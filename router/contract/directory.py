"""Discovery: which contracts are announced, and which of them have a live replica.

A contract stays until it is retired and heartbeats are separate, so the messages of a specialist
that is down still route to it and get an honest answer.
"""

import asyncio
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from time import monotonic

import structlog
from nats.aio.msg import Msg
from nats.js.errors import KeyNotFoundError
from pydantic import ValidationError

from router.contract.checks import RESERVED_NAMES
from router.errors import causes
from router.infra import subjects
from router.infra.bus import Bus
from router.infra.periodic import every, in_background
from router.language.entities import BAD_PATTERN, Entities
from router.messages import WIRE_VERSIONS, Heartbeat, Manifest, encode

log = structlog.get_logger()

HEARTBEAT_SECONDS = 1.0
SILENCE_SECONDS = 4.0


async def announce(bus: Bus, manifest: Manifest) -> None:
    """A key-value put, made as a plain publish so that a specialist needs rights to its own keys only."""
    await bus.jetstream.publish(subjects.contract(manifest.name, manifest.version), encode(manifest))


async def retire(bus: Bus, name: str, version: str) -> None:
    await bus.jetstream.publish(subjects.contract(name, version), b"", headers={"KV-Operation": "DEL"})


def working_versions(beats: Sequence[Heartbeat]) -> set[str]:
    """Of one specialist. A version whose replicas are all draining counts only when there is no other."""
    return {beat.version for beat in beats if beat.slots} or {beat.version for beat in beats}


class Replicas:
    """Who has sent a heartbeat lately."""

    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self._beats: dict[str, dict[str, tuple[float, Heartbeat]]] = {}

    async def listen(self) -> None:
        await self._bus.client.subscribe(subjects.heartbeat("*"), cb=self._hear)
        await self._bus.client.publish(subjects.ROLL_CALL)

    def live(self, name: str, version: str | None = None) -> list[Heartbeat]:
        """Silence while this process was itself cut off from NATS is not held against anyone."""
        now = monotonic()
        deaf = not self._bus.client.is_connected or now - self._bus.reconnected_at < SILENCE_SECONDS
        beats = self._beats.get(name, {}).values()
        return [b for at, b in beats if (deaf or now - at < SILENCE_SECONDS) and version in (None, b.version)]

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
        """Not by the client's `keys`, whose watcher has no timeout and can end early or never."""
        jetstream, prefix = self._bus.jetstream, f"$KV.{subjects.CONTRACTS_BUCKET}."
        bucket = await jetstream.key_value(subjects.CONTRACTS_BUCKET)
        stream = await jetstream.stream_info(f"KV_{subjects.CONTRACTS_BUCKET}", f"{prefix}>")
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

        await self._bus.client.subscribe(f"$KV.{subjects.CONTRACTS_BUCKET}.>", cb=on_put)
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
