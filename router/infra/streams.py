"""The JetStream streams and consumers. Only coordinators create them, so specialists need no such right.

Work queues are in memory: Redis is the truth, a coordinator sends again what a restart lost,
and customers' words stay off NATS's disk.
"""

import asyncio
from time import monotonic

from nats.js import api
from nats.js.errors import BadRequestError, NotFoundError

from router.errors import SetupError
from router.infra import subjects
from router.infra.bus import BUS_ERRORS, CONNECT_SECONDS, Bus
from router.settings import Settings

ACK_SECONDS = 4
_DAY = 86_400
_NAME_IN_USE = 10058


async def start_desk_streams(bus: Bus, settings: Settings) -> None:
    """A cluster takes connections before it has chosen a leader, so this keeps trying for a while."""
    patience = monotonic() + CONNECT_SECONDS
    while True:
        try:
            return await ensure_desk_streams(bus, settings)
        except BUS_ERRORS as error:
            if monotonic() > patience:
                raise SetupError(
                    f"Cannot create the streams: {error}. NATS must run with JetStream on for this user, "
                    f"on {settings.nats_replicas} or more servers (nats_replicas)."
                ) from error
        await asyncio.sleep(0.25)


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
        max_bytes=64 * 2**20,
        discard=api.DiscardPolicy.NEW,
        deny_delete=True,
    )
    await _ensure(bus, settings, contracts)


async def ensure_task_queue(bus: Bus, settings: Settings, specialist: str, version: str) -> None:
    stream = subjects.task_stream(specialist)
    queue = _queue(stream, f"sd.task.{specialist}.*", settings.queue_limit, settings.turn_seconds + 1)
    await _ensure(bus, settings, queue)
    await _ensure_consumer(bus, stream, subjects.version_token(version), subjects.task(specialist, version))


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
