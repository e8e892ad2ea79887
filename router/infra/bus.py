"""The connection to NATS."""

import asyncio
import ssl
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from time import monotonic

import structlog
from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.errors import Error as NatsError

from router.errors import SetupError
from router.infra import subjects
from router.messages import DeadLetter, Message, encode
from router.settings import Settings

log = structlog.get_logger()

BUS_ERRORS = (NatsError, TimeoutError, OSError)
CONNECT_SECONDS = 15


class Bus:
    def __init__(self, name: str) -> None:
        self.name = name
        self.client = Client()
        self.jetstream = self.client.jetstream(timeout=3)
        self.reconnected_at = float("-inf")
        self.on_reconnect: list[Callable[[], None]] = []
        self.last_error = ""

    async def send(self, subject: str, message: Message) -> None:
        """At most once: a message sent while the server is away may be lost."""
        await self.client.publish(subject, encode(message))

    async def dead_letter(self, message: Msg, reason: str) -> None:
        log.error("dead letter", subject=message.subject, reason=reason)
        body = message.data[:100_000].decode(errors="replace")
        await self.send(subjects.dead(self.name), DeadLetter(subject=message.subject, reason=reason, body=body))

    async def reconnected(self) -> None:
        log.info("NATS is back")
        self.reconnected_at = monotonic()
        for callback in self.on_reconnect:
            callback()

    async def failed(self, error: Exception) -> None:
        if (cause := str(error) or type(error).__name__) != self.last_error:
            log.warning("NATS error", cause=cause)
        self.last_error = cause


@asynccontextmanager
async def open_bus(settings: Settings, name: str) -> AsyncIterator[Bus]:
    """Fails if the first connection does; after that it reconnects for ever."""
    if settings.nats_url is None:
        raise SetupError("No NATS server is named. Set SWITCHDESK_NATS_URL, or give the --data-dir of a running `up`.")
    servers = [url.strip() for url in settings.nats_url.get_secret_value().split(",")]
    secure = settings.nats_ca_file is not None or servers[0].startswith("tls://")
    bus = Bus(name)
    try:
        async with asyncio.timeout(CONNECT_SECONDS):
            await bus.client.connect(
                servers,
                name=f"switchdesk-{name}",
                tls=ssl.create_default_context(cafile=settings.nats_ca_file) if secure else None,
                inbox_prefix=subjects.inbox(name),
                max_reconnect_attempts=-1,
                reconnect_time_wait=0.25,  # type: ignore[arg-type]
                ping_interval=2,
                max_outstanding_pings=3,
                reconnected_cb=bus.reconnected,
                error_cb=bus.failed,
            )
    except (*BUS_ERRORS, ValueError) as error:
        cause = bus.last_error or error
        raise SetupError(
            f"Cannot connect to NATS: {cause}. Check SWITCHDESK_NATS_URL and that it is running."
        ) from error
    try:
        yield bus
    finally:
        with suppress(*BUS_ERRORS):
            await bus.client.flush(1)
        with suppress(*BUS_ERRORS):
            await bus.client.close()
