"""The connection to NATS, and the check of a server's URL before any client sees it."""

import asyncio
import secrets
import ssl
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, nullcontext, suppress
from pathlib import Path
from time import monotonic
from typing import Any
from urllib.parse import unquote, urlsplit

import anyio
import structlog
from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.errors import Error as NatsError
from nats.errors import NoRespondersError, SecureConnWantedError
from nats.js import JetStreamContext
from nats.js.api import PubAck

from router.bus import subjects
from router.core.background import every, in_background
from router.errors import SetupError
from router.messages import DeadLetter, Message, encode
from router.settings import Settings

log = structlog.get_logger()

BUS_ERRORS = (NatsError, TimeoutError, OSError)
CONNECT_SECONDS = 15
_CLOSE_SECONDS = 5


def check_url(url: str, variable: str, schemes: tuple[str, ...]) -> None:
    """An `@` after the host means that a bare `/`, `?` or `#` cut the password short."""
    try:
        parts = urlsplit(url)
        placed = parts.path if parts.scheme == "unix" else parts.hostname and parts.port != 0
        usable = parts.scheme in schemes and placed and "@" not in parts.path + parts.query + parts.fragment
    except ValueError:
        usable = False
    if not usable:
        raise SetupError(
            f"{variable} is not usable. Write {schemes[0]}://user:password@host:port, or {schemes[1]}://… for TLS, "
            "with the password percent-encoded (/ as %2F, # as %23, a comma as %2C)."
        )


def login_of(urls: list[str]) -> tuple[str | None, str | None]:
    """Return the first user and password among them, decoded: the NATS client would send `%2F` as it stands."""
    for parts in map(urlsplit, urls):
        if parts.username:
            return unquote(parts.username), parts.password and unquote(parts.password)
    return None, None


class _Client(Client):
    async def flush(self, timeout: int = 10) -> None:
        """nats-py sends a flush's PING ahead of buffered commands, so only a second one shows that they arrived.

        Draining a subscription relies on this, and would drop what the server sent before it read the UNSUB.
        """
        await super().flush(timeout)
        await super().flush(timeout)


class _JetStream(JetStreamContext):
    """One stream can fail alone, so whoever finds that the audit trail has tells every `StorageProbe`."""

    def __init__(self, client: Client) -> None:
        super().__init__(client, timeout=3)
        self._client = client

    async def publish(self, subject: str, *arguments: Any, **keywords: Any) -> PubAck:
        try:
            return await super().publish(subject, *arguments, **keywords)
        except BUS_ERRORS:
            if subject == subjects.AUDIT and self._client.is_connected:
                await self._client.publish(subjects.AUDIT_REFUSED)
            raise


class Bus:
    def __init__(self, name: str) -> None:
        self.name = name
        self.client: Client = _Client()
        self.jetstream: JetStreamContext = _JetStream(self.client)
        self.reconnected_at = float("-inf")
        self.on_reconnect: list[Callable[[], None]] = []
        self.last_error = ""

    async def send(self, subject: str, message: Message) -> None:
        """At most once: a message sent while the server is away may be lost."""
        await self.client.publish(subject, encode(message))

    async def ping(self, specialist: str, version: str, timeout: float) -> None:
        """Raises `NoRespondersError` if no replica is subscribed.

        It is answered on a subject of the specialist's own, so that none needs a way into this process's inbox.
        """
        reply = subjects.pong(specialist, secrets.token_hex(8))
        subscription = await self.client.subscribe(reply)
        try:
            await self.client.publish(subjects.ping(specialist, version), reply=reply)
            answer = await subscription.next_msg(timeout)
        finally:
            await subscription.unsubscribe()
        if answer.headers and answer.headers.get("Status") == "503":
            raise NoRespondersError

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
    bus = Bus(name)
    await _connect(bus, settings)
    path = settings.health_file
    try:
        async with in_background(_report_health(bus, path)) if path else nullcontext():
            yield bus
    finally:
        with anyio.move_on_after(_CLOSE_SECONDS, shield=True):
            with suppress(*BUS_ERRORS):
                await bus.client.flush(1)
            with suppress(*BUS_ERRORS):
                await bus.client.close()


async def _connect(bus: Bus, settings: Settings) -> None:
    """Waits for a server that is still starting, but not for servers that refuse."""
    if settings.nats_url is None:
        raise SetupError("No NATS server is named. Set SWITCHDESK_NATS_URL, or give the --data-dir of a running `up`.")
    servers = [url.strip() for url in settings.nats_url.get_secret_value().strip(", ").split(",")]
    for url in servers:
        check_url(url, "SWITCHDESK_NATS_URL", ("nats", "tls", "ws", "wss"))
    user, password = login_of(servers)
    refusals: list[str] = []
    starting = True

    async def failed(error: Exception) -> None:
        if starting and (refusal := _refusal(error)):
            refusals.append(refusal)
            if len(refusals) >= len(servers):
                raise SetupError(f"Cannot connect to NATS: {refusal}") from error
        else:
            await bus.failed(error)

    try:
        with anyio.fail_after(CONNECT_SECONDS):
            await bus.client.connect(
                servers,
                name=f"switchdesk-{bus.name}",
                user=user,
                password=password,
                token=user if password is None else None,
                tls=_trusting(settings.nats_ca_file) if settings.nats_ca_file else None,
                inbox_prefix=subjects.inbox(bus.name),
                max_reconnect_attempts=-1,
                reconnect_time_wait=0.25,  # type: ignore[arg-type]
                ping_interval=2,
                max_outstanding_pings=3,
                reconnected_cb=bus.reconnected,
                error_cb=failed,
            )
    except (*BUS_ERRORS, ValueError) as error:
        cause = bus.last_error or error
        raise SetupError(
            f"Cannot connect to NATS: {cause}. Check SWITCHDESK_NATS_URL and that it is running."
        ) from error
    starting = False


def _trusting(ca_file: Path) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        raise SetupError(f"SWITCHDESK_NATS_CA_FILE: no PEM certificate can be read from {ca_file}: {error}") from error


def _refusal(error: Exception) -> str | None:
    """Return the cause and the cure, if trying again would not help."""
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({error.verify_message}). Check SWITCHDESK_NATS_CA_FILE and the host."
    if isinstance(error, SecureConnWantedError):
        return "it offers no TLS, which a tls:// URL or SWITCHDESK_NATS_CA_FILE requires."
    if "authorization violation" in str(error).lower():
        return "it refused the user or password in SWITCHDESK_NATS_URL."
    return None


async def _report_health(bus: Bus, path: Path) -> None:
    """The file goes stale if the event loop is stuck, or if the client has given up reconnecting."""

    async def write_health_file() -> None:
        if not bus.client.is_closed:
            await asyncio.to_thread(_replace, path, "connected\n" if bus.client.is_connected else "away\n")

    await every(1, write_health_file)


def _replace(path: Path, text: str) -> None:
    fresh = path.with_name(f"{path.name}.partial")
    fresh.write_text(text)
    fresh.replace(path)
