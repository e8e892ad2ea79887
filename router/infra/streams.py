"""The JetStream streams and consumers. Only the desk creates them, so specialists need no such right.

Work queues are in memory: Redis is the truth, a coordinator sends again what a restart lost,
and customers' words stay off NATS's disk.
"""

import asyncio
from time import monotonic

from nats.js import api
from nats.js.errors import APIError, BadRequestError, NotFoundError

from router.errors import SetupError
from router.infra import subjects
from router.infra.bus import BUS_ERRORS, CONNECT_SECONDS, Bus
from router.settings import Settings

ACK_SECONDS = 4
_DAY = 86_400
_NAME_IN_USE = 10058
_NO_MEMORY = 10028
_NO_DISK = 10047
_CONTRACTS_MEGABYTES = 64


async def start_desk_streams(bus: Bus, settings: Settings) -> None:
    """A cluster takes connections before it has chosen a leader, so this keeps trying for a while."""
    patience = monotonic() + CONNECT_SECONDS
    while True:
        try:
            return await ensure_desk_streams(bus, settings)
        except BUS_ERRORS as error:
            final = isinstance(error, APIError) and error.err_code in (_NO_MEMORY, _NO_DISK)
            if final or monotonic() > patience:
                raise SetupError(f"Cannot create the streams: {error}. {_cure(error, settings)}") from error
        await asyncio.sleep(0.25)


def _cure(error: Exception, settings: Settings) -> str:
    """By the error's words, since a cluster gives one code for every reason not to place a stream."""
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
    await _ensure(bus, settings, _queue(subjects.WAKE_STREAM, subjects.WAKE, 100_000, 60))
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
    await _ensure(bus, settings, audit)
    traces = api.StreamConfig(
        name=subjects.TRACE_STREAM,
        subjects=[subjects.TRACE],
        max_age=settings.trace_days * _DAY,
        max_bytes=settings.trace_megabytes * 2**20,
        duplicate_window=120,
        allow_direct=True,
    )
    await _ensure(bus, settings, traces)
    dead = api.StreamConfig(name=subjects.DEAD_STREAM, subjects=[subjects.dead("*")], max_age=7 * _DAY, max_msgs=10_000)
    await _ensure(bus, settings, dead)
    # A key-value bucket, but without the usual roll-ups: by that header any writer could erase every key.
    contracts = api.StreamConfig(
        name=f"KV_{subjects.CONTRACTS_BUCKET}",
        subjects=[f"$KV.{subjects.CONTRACTS_BUCKET}.>"],
        max_msgs_per_subject=1,
        max_bytes=_CONTRACTS_MEGABYTES * 2**20,
        discard=api.DiscardPolicy.NEW,
        deny_delete=True,
    )
    await _ensure(bus, settings, contracts)
    await _ensure(bus, settings, _latest(subjects.SWITCH_STREAM, subjects.SWITCHES))


async def ensure_probe_stream(bus: Bus, settings: Settings) -> None:
    await _ensure(bus, settings, _latest(subjects.PROBE_STREAM, subjects.PROBE))


async def ensure_task_queue(bus: Bus, settings: Settings, specialist: str, version: str) -> None:
    stream = subjects.task_stream(specialist)
    queue = _queue(stream, f"sd.task.{specialist}.*", settings.queue_limit, settings.turn_seconds + 1)
    await _ensure(bus, settings, queue)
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


async def _ensure(bus: Bus, settings: Settings, config: api.StreamConfig) -> None:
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
