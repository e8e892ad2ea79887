"""The JetStream streams and consumers, and a probe of whether NATS can still store a record.

Only coordinators and gateways create streams, so a specialist needs no right to.

Work queues are in memory: Redis is the truth, a coordinator sends again what a restart lost,
and customers' words stay off NATS's disk.
"""

import asyncio
from contextlib import suppress
from time import monotonic

from nats.aio.msg import Msg
from nats.js import api
from nats.js.errors import APIError, BadRequestError, NoStreamResponseError, NotFoundError

from router.bus import subjects
from router.bus.connection import BUS_ERRORS, CONNECT_SECONDS, Bus
from router.errors import SetupError
from router.settings import Settings

ACK_SECONDS = 4
_DAY = 86_400
_NAME_IN_USE = 10058
_NO_MEMORY = 10028
_NO_DISK = 10047
_CONTRACTS_MEGABYTES = 64
_BLOCK = bytes(4_096)
"""A probe is too large for what is left of a file's last block on a full disk."""


async def start_desk_streams(bus: Bus, settings: Settings) -> None:
    """A cluster takes connections before it has chosen a leader, so this keeps trying for a while."""
    deadline = monotonic() + CONNECT_SECONDS
    while True:
        try:
            return await ensure_desk_streams(bus, settings)
        except BUS_ERRORS as error:
            final = isinstance(error, APIError) and error.err_code in (_NO_MEMORY, _NO_DISK)
            if final or monotonic() > deadline:
                raise SetupError(f"Cannot create the streams: {error}. {_cure(error, settings)}") from error
        await asyncio.sleep(0.25)


def _cure(error: Exception, settings: Settings) -> str:
    """This goes by the error's words, since a cluster gives one code for every reason not to place a stream."""
    said = str(error).lower()
    memory = (
        "NATS has no memory storage to spare, and the work queues are kept there. Set its max_memory_store; "
        "in the Helm chart, config.jetstream.memoryStore.enabled and maxSize."
    )
    disk = (
        f"NATS has too little disk: the desk reserves {settings.trace_megabytes + _CONTRACTS_MEGABYTES} MiB, of which "
        f"trace_megabytes is {settings.trace_megabytes}. Lower that, free some disk or raise NATS's max_file_store, "
        "which by default is three quarters of what was free when it started."
    )
    if "insufficient memory" in said:
        return memory
    if "no space left" in said:
        return "NATS's disk is full."
    if "insufficient storage" in said:
        return f"One of two things is so. {memory} Or {disk}" if "placement" in said else disk
    return (
        f"NATS must run with JetStream on for this user, on {settings.nats_replicas} or more servers (nats_replicas), "
        "and with room on its disk."
    )


async def ensure_desk_streams(bus: Bus, settings: Settings) -> None:
    await ensure_stream(bus, settings, _queue(subjects.WAKE_STREAM, subjects.WAKE, 100_000, 60))
    await _ensure_consumer(bus, subjects.WAKE_STREAM, subjects.WAKE_CONSUMER, subjects.WAKE)
    audit = api.StreamConfig(
        name=subjects.AUDIT_STREAM,
        subjects=[subjects.AUDIT],
        max_age=settings.audit_days * _DAY,
        duplicate_window=120,
        deny_delete=True,
        deny_purge=True,
        allow_direct=True,
    )
    await ensure_stream(bus, settings, audit)
    traces = api.StreamConfig(
        name=subjects.TRACE_STREAM,
        subjects=[subjects.TRACE],
        max_age=settings.trace_days * _DAY,
        max_bytes=settings.trace_megabytes * 2**20,
        duplicate_window=120,
        allow_direct=True,
    )
    await ensure_stream(bus, settings, traces)
    dead = api.StreamConfig(name=subjects.DEAD_STREAM, subjects=[subjects.dead("*")], max_age=7 * _DAY, max_msgs=10_000)
    await ensure_stream(bus, settings, dead)
    # A key-value bucket, but without the usual roll-ups: by that header any writer could erase every key.
    contracts = api.StreamConfig(
        name=subjects.CONTRACTS_STREAM,
        subjects=[f"{subjects.CONTRACTS_PREFIX}>"],
        max_msgs_per_subject=1,
        max_bytes=_CONTRACTS_MEGABYTES * 2**20,
        discard=api.DiscardPolicy.NEW,
        deny_delete=True,
    )
    await ensure_stream(bus, settings, contracts)
    await ensure_stream(bus, settings, _latest(subjects.SWITCH_STREAM, subjects.SWITCHES))


async def ensure_probe_stream(bus: Bus, settings: Settings) -> None:
    await ensure_stream(bus, settings, _latest(subjects.PROBE_STREAM, subjects.PROBE))


async def ensure_task_queue(bus: Bus, settings: Settings, specialist: str, version: str) -> None:
    stream = subjects.task_stream(specialist)
    queue = _queue(stream, subjects.every_task(specialist), settings.queue_limit, settings.turn_seconds + 1)
    await ensure_stream(bus, settings, queue)
    await _ensure_consumer(bus, stream, subjects.version_token(version), subjects.task(specialist, version))


def _latest(name: str, subject: str) -> api.StreamConfig:
    return api.StreamConfig(name=name, subjects=[subject], max_msgs=1)


def _queue(name: str, subject: str, limit: int, seconds: float) -> api.StreamConfig:
    return api.StreamConfig(
        name=name,
        subjects=[subject],
        retention=api.RetentionPolicy.WORK_QUEUE,
        storage=api.StorageType.MEMORY,
        discard=api.DiscardPolicy.NEW,
        max_msgs=limit,
        max_age=seconds,
        duplicate_window=1,
    )


async def ensure_stream(bus: Bus, settings: Settings, config: api.StreamConfig) -> None:
    config.num_replicas = settings.nats_replicas
    try:
        await bus.jetstream.add_stream(config)
    except BadRequestError as error:
        if error.err_code != _NAME_IN_USE:
            raise
        await bus.jetstream.update_stream(config)


async def _ensure_consumer(bus: Bus, stream: str, name: str, subject: str) -> None:
    try:
        await bus.jetstream.consumer_info(stream, name)
    except NotFoundError:
        config = api.ConsumerConfig(
            durable_name=name, filter_subject=subject, ack_wait=ACK_SECONDS, max_ack_pending=100_000, max_waiting=4_096
        )
        await bus.jetstream.add_consumer(stream, config)


class StorageProbe:
    """It writes to a stream of its own, and an empty message to the audit trail only after that has refused one."""

    def __init__(self, bus: Bus, settings: Settings) -> None:
        self._bus, self._settings = bus, settings
        self._refused_at: int | None = None
        """The audit trail's last sequence when it refused a record, until it has stored another."""

    async def listen(self) -> None:
        async def on_refusal(_: Msg) -> None:
            with suppress(*BUS_ERRORS):  # a server that cannot even say fails the probe's own write
                self._refused_at = await self._audit_sequence()

        await self._bus.client.subscribe(subjects.AUDIT_REFUSED, cb=on_refusal)

    async def fault(self) -> str | None:
        """Return the cause, in words that name no path or address."""
        if not self._bus.client.is_connected:
            return "NATS is away."
        try:
            await self._store()
        except BUS_ERRORS as error:
            what = f"it refuses with error {error.err_code}" if isinstance(error, APIError) else "it does not answer"
            return f"NATS cannot store records: {what}. Check its disk, and restart it if that has been full."
        return None

    async def _store(self) -> None:
        try:
            await self._bus.jetstream.publish(subjects.PROBE, _BLOCK)
        except NoStreamResponseError:
            await ensure_probe_stream(self._bus, self._settings)
            await self._bus.jetstream.publish(subjects.PROBE, _BLOCK)
        if self._refused_at is not None:
            if await self._audit_sequence() == self._refused_at:
                await self._bus.jetstream.publish(subjects.AUDIT, b"")
            self._refused_at = None

    async def _audit_sequence(self) -> int:
        return (await self._bus.jetstream.stream_info(subjects.AUDIT_STREAM)).state.last_seq
