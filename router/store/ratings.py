"""Ratings over time: the rated turns' trace ids, by when each was accepted. They name no customer."""

import time
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import pairwise

from pydantic import BaseModel

from router.store.conversations import Rating
from router.store.database import Database

_KEYS: dict[Rating, str] = {"up": "sd:ratings:up", "down": "sd:ratings:down"}
_MOST = 100_000


class RatedTurn(BaseModel):
    trace_id: str
    at: datetime


class Ratings:
    def __init__(self, database: Database, days: int) -> None:
        self._redis, self._keep_seconds = database.redis, days * 86_400

    async def note(self, trace_id: str, accepted_ms: int, rating: Rating | None) -> None:
        """It replaces the turn's earlier rating, so a repeat counts once."""
        async with self._redis.pipeline() as batch:
            for kind, key in _KEYS.items():
                batch.zadd(key, {trace_id: accepted_ms / 1000}) if kind == rating else batch.zrem(key, trace_id)
                batch.zremrangebyscore(key, 0, time.time() - self._keep_seconds)
                batch.zremrangebyrank(key, 0, -_MOST - 1).expire(key, self._keep_seconds)
            await batch.execute()

    async def between(self, edges: Sequence[datetime]) -> list[tuple[int, int]]:
        """Up and down, from each edge to the next."""
        async with self._redis.pipeline(transaction=False) as batch:
            for start, end in pairwise(edges):
                for key in _KEYS.values():
                    batch.zcount(key, start.timestamp(), f"({end.timestamp()}")
            counts = await batch.execute()
        return list(zip(counts[::2], counts[1::2], strict=True))

    async def latest_down(self, since: datetime, limit: int) -> list[RatedTurn]:
        found = await self._redis.zrevrangebyscore(_KEYS["down"], "+inf", since.timestamp(), 0, limit, withscores=True)
        return [RatedTurn(trace_id=trace_id, at=datetime.fromtimestamp(at, UTC)) for trace_id, at in found]
