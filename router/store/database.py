"""The connection to Redis. Each change to a conversation is one script, and so atomic.

A server that is demoted to a replica keeps its clients, and refuses their writes for as long as they stay.
"""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from typing import TYPE_CHECKING, Any, Literal, cast
from weakref import WeakSet

from redis.asyncio import BlockingConnectionPool, Redis
from redis.asyncio.connection import AbstractConnection
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import MasterDownError, OutOfMemoryError, ReadOnlyError, RedisError

from router.bus.connection import check_url
from router.core.records import FORMAT
from router.errors import SetupError
from router.settings import Settings
from router.store import keys
from router.store.batching import Scripts

if TYPE_CHECKING:
    from router.store.client import TextRedis


LuaScript = Literal[
    "open",
    "accept",
    "claim",
    "report",
    "finish",
    "hold",
    "charge",
    "move",
    "index",
    "recap",
    "remember",
    "erase",
    "erasing",
    "owned",
    "unsure",
    "compact",
    "ticket",
    "speak",
    "annotate",
    "link",
    "mark",
    "photo",
    "read",
    "address",
    "quota",
    "amend",
]
STORE_ERRORS = (RedisError, OSError)
Positions = dict[str, tuple[int, bool]]
"""For each switch, when it was last set, in milliseconds, and whether it is on."""


class PrimaryPool(BlockingConnectionPool):
    """Once one connection has met a replica, each connects afresh before its next use. No command is repeated."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._current = current = WeakSet[AbstractConnection]()

        class Watched(self.connection_class):  # type: ignore[name-defined,misc]  # the URL's scheme chose it
            async def read_response(self, *arguments: Any, **keywords: Any) -> Any:
                if keywords.get("push_request") and self not in current:  # a subscription never goes back to the pool
                    raise ConnectionError("The Redis that was subscribed to is no longer the primary.")
                try:
                    return await super().read_response(*arguments, **keywords)
                except (ReadOnlyError, MasterDownError):
                    current.clear()
                    raise

        self.connection_class = Watched

    async def ensure_connection(self, connection: AbstractConnection) -> None:
        if connection not in self._current:
            await connection.disconnect(nowait=True)
            self._current.add(connection)
        await super().ensure_connection(connection)


class Database:
    def __init__(self, redis: Redis, settings: Settings) -> None:
        self.redis = cast("TextRedis", redis)
        self.keep_seconds = settings.retention_days * 86_400
        self.admission = settings.admission
        self.switches: Positions = {}
        """As this process last read them, for a Redis that has lost them."""
        self._scripts = Scripts(redis)

    async def run(self, script: LuaScript, conversation_id: str, other_keys: list[str], *arguments: str | int) -> Any:
        own_keys = [keys.conversation(conversation_id), keys.events(conversation_id)]
        return await self._scripts.run(script, own_keys + other_keys, [conversation_id, *arguments])

    async def refusal(self) -> str | None:
        """Why Redis, though it answers, takes no writes. The write that asks changes nothing, so it costs no sync."""
        try:
            await self.redis.set(keys.FORMAT, FORMAT, nx=True)
        except OutOfMemoryError:
            return "Redis is out of memory."
        except (ReadOnlyError, MasterDownError):
            return "Redis is a replica, and takes no writes."
        return None

    async def now_ms(self) -> int:
        return in_ms(await self.redis.time())


def in_ms(clock: tuple[int, int]) -> int:
    """Read the reply to Redis's TIME."""
    seconds, microseconds = clock
    return seconds * 1000 + microseconds // 1000


@asynccontextmanager
async def open_database(settings: Settings) -> AsyncIterator[Database]:
    """Commands are never retried here, since a retried one can apply twice; callers wait for a free connection."""
    if settings.redis_url is None:
        raise SetupError(
            "No Redis server is named. Set SWITCHDESK_REDIS_URL, or give the --data-dir of a running `up`."
        )
    url = settings.redis_url.get_secret_value()
    check_url(url, "SWITCHDESK_REDIS_URL", ("redis", "rediss", "unix"))
    try:
        pool = PrimaryPool.from_url(
            url,
            max_connections=32,
            timeout=5,
            socket_timeout=3,
            socket_connect_timeout=2,
            socket_keepalive=True,
            retry=Retry(NoBackoff(), 0),
            decode_responses=True,
            protocol=2,
        )
    except ValueError as error:
        raise SetupError(f"SWITCHDESK_REDIS_URL is not usable: {error}") from error
    async with aclosing(Redis.from_pool(pool)) as redis:
        try:
            stored = await redis.set(keys.FORMAT, FORMAT, nx=True, get=True)
        except (*STORE_ERRORS, TypeError) as error:  # the client passes an unknown URL option on as an argument
            raise SetupError(f"Cannot use Redis: {error} Check SWITCHDESK_REDIS_URL; Redis 7 is needed.") from error
        if stored not in (None, str(FORMAT)):
            raise SetupError(
                f"This Redis holds format {stored!s}, and this release reads {FORMAT}. Upgrade Switchdesk."
            )
        yield Database(redis, settings)
