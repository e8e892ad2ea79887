"""Erasing a customer's conversations, and the list of customers whose erasure has yet to reach everything else."""

import asyncio
from dataclasses import dataclass
from typing import Literal

from redis.exceptions import RedisError

from router.store import keys
from router.store.conversations import admitted
from router.store.database import Database, in_ms
from router.store.feedback import UnsureLog

REST_SECONDS = 60
_WANTED = "sd:rewrite:wanted"
_RESTING = "sd:rewrite:resting"
Erased = Literal["erased", "missing", "busy"]
_FOLLOWED_UP = "sd:erasures:followed"
_RECHECK_MS = 60_000


async def request_rewrite(database: Database) -> None:
    """The request stands until a rewrite that began after it has succeeded."""
    await database.redis.zadd(_WANTED, {"since": await database.now_ms()}, gt=True)


async def rewrite_if_requested(database: Database, unsure: UnsureLog) -> None:
    """A rewrite forks Redis, so all gateways together start at most one in `REST_SECONDS`."""
    redis = database.redis
    if not await redis.exists(_WANTED) or _rewriting(before := await redis.info("default")):
        return
    if not await redis.set(_RESTING, 1, nx=True, ex=REST_SECONDS):
        return
    began_ms = await database.now_ms()
    await unsure.compact()
    if before.get("aof_enabled"):
        await redis.bgrewriteaof()
        while _rewriting(after := await redis.info("default")):  # noqa: ASYNC110 - Redis sends no word of its end
            await asyncio.sleep(0.25)
        if after["aof_last_bgrewrite_status"] != "ok" or after["run_id"] != before["run_id"]:
            raise RedisError("The append-only file was not rewritten, and still holds erased text. See Redis's log.")
    await redis.zremrangebyscore(_WANTED, 0, f"({began_ms}")


def _rewriting(info: dict[str, object]) -> bool:
    return bool(info.get("aof_rewrite_in_progress") or info.get("aof_rewrite_scheduled"))


@dataclass(frozen=True, slots=True)
class PendingErasures:
    """The customers who had erased something by `at_ms`, on Redis's clock."""

    at_ms: int
    fresh: frozenset[str]
    """Those whose erasure no gateway has followed up yet."""
    recent: frozenset[str]
    """Those and the last minute's, since a trace can be stored just after a gateway has looked for it."""


async def erase_conversation(database: Database, conversation_id: str, customer: str) -> Erased:
    """Erase it with its summary, proposals and events, and put the customer on the pending list in the same step."""
    if not keys.is_conversation_id(conversation_id):
        return "missing"
    lists = [keys.DUE, keys.conversations_of(customer), keys.ERASURES]
    erased: Erased = await database.run("erase", conversation_id, lists, customer)
    return erased


async def note_erasure(database: Database, customer: str) -> None:
    """Put the customer on the pending list, though they may have no conversation left. It has a rate limit."""
    admitted(await database.run("erasing", "", [keys.ERASURES], customer, database.admission.per_minute))


async def every_conversation(database: Database, customer: str) -> set[str]:
    """A customer's list holds only their latest conversations, so this scans them all, a thousand keys at a time."""
    found, cursor = set(await database.redis.zrange(keys.conversations_of(customer), 0, -1)), "0"
    while True:
        cursor, owned = await database.run("owned", "", [], customer, cursor)
        found.update(owned)
        if cursor == "0":
            return found


async def pending(database: Database) -> PendingErasures:
    async with database.redis.pipeline() as batch:
        batch.time().get(_FOLLOWED_UP).zrange(keys.ERASURES, 0, -1, withscores=True)
        clock, followed_ms, listed = await batch.execute()
    fresh = frozenset(customer for customer, at_ms in listed if at_ms >= int(followed_ms or 0))
    return PendingErasures(in_ms(clock), fresh, frozenset(customer for customer, _ in listed))


async def followed_up(database: Database, done: PendingErasures) -> None:
    """An erasure that was made after `done` was read stays fresh."""
    async with database.redis.pipeline() as batch:
        batch.set(_FOLLOWED_UP, done.at_ms, ex=database.keep_seconds)
        await batch.zremrangebyscore(keys.ERASURES, 0, done.at_ms - _RECHECK_MS).execute()
