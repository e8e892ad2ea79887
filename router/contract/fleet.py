"""What is running: each specialist's versions, replicas and backlog, and the coordinators."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Literal

from nats.js.errors import NotFoundError
from pydantic import Field

from router.contract.directory import Directory, working_versions
from router.contract.traffic import shares
from router.infra import subjects
from router.infra.bus import Bus
from router.messages import Heartbeat, Manifest, Strict, version_key

State = Literal["serving", "draining", "down"]


class Replica(Strict):
    id: str
    slots: int = Field(description="0 while it drains.")
    busy: int


class VersionStatus(Strict):
    version: str
    state: State
    traffic: int = Field(description="The percent of new conversations that it gets now.")
    slots: int
    busy: int
    backlog: int = Field(description="Requests in its queue that no replica has taken.")
    replicas: list[Replica]


class SpecialistStatus(Strict):
    name: str
    state: State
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


def _state(replicas: Sequence[Replica]) -> State:
    if not replicas:
        return "down"
    return "serving" if any(replica.slots for replica in replicas) else "draining"


async def _backlog(bus: Bus, stream: str, consumer: str) -> int:
    try:
        return (await bus.jetstream.consumer_info(stream, consumer)).num_pending or 0
    except NotFoundError:  # no coordinator has made the queue yet
        return 0
