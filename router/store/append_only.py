"""Rewriting Redis's append-only file after an erasure, since the file holds all that was written since the last."""

import asyncio

from redis.exceptions import RedisError

from router.store.database import Database
from router.store.doubts import Doubts

REST_SECONDS = 60
_WANTED = "sd:rewrite:wanted"
_RESTING = "sd:rewrite:resting"


async def request_rewrite(database: Database) -> None:
    """The request stands until a rewrite that began after it has succeeded."""
    await database.redis.zadd(_WANTED, {"since": await database.now_ms()}, gt=True)


async def rewrite_if_requested(database: Database, doubts: Doubts) -> None:
    """A rewrite forks Redis, so all gateways together start at most one in `REST_SECONDS`."""
    redis = database.redis
    if not await redis.exists(_WANTED) or _rewriting(before := await redis.info("default")):
        return
    if not await redis.set(_RESTING, 1, nx=True, ex=REST_SECONDS):
        return
    began_ms = await database.now_ms()
    await doubts.compact()
    if before.get("aof_enabled"):
        await redis.bgrewriteaof()
        while _rewriting(after := await redis.info("default")):  # noqa: ASYNC110 - Redis sends no word of its end
            await asyncio.sleep(0.25)
        if after["aof_last_bgrewrite_status"] != "ok" or after["run_id"] != before["run_id"]:
            raise RedisError("The append-only file was not rewritten, and still holds erased text. See Redis's log.")
    await redis.zremrangebyscore(_WANTED, 0, f"({began_ms}")


def _rewriting(info: dict[str, object]) -> bool:
    return bool(info.get("aof_rewrite_in_progress") or info.get("aof_rewrite_scheduled"))
