"""A queue in Redis of things to deliver. Each is delivered at least once, or given up with a log line.

A sorted set scores each id by when it is due, and the hash `KEY:ID` holds its `body` and its count of `attempts`.
While 10,000 wait, those that are due last are dropped, with no log line.
"""

import asyncio
import random
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

import anyio
import structlog
from redis.exceptions import WatchError

from router.store.database import Database

log = structlog.get_logger()

PAUSES = (5, 30, 120, 600, 1_800, 7_200, 21_600, 43_200)
"""Seconds before each further attempt."""
KEEP_SECONDS = 3 * 86_400
"""`lua/prelude.lua` spells this too."""
_MAX_WAITING = 10_000


@dataclass(frozen=True, slots=True)
class Failure:
    answer: int | str
    """For the log, so it must hold nothing personal."""
    permanent: bool = False


Attempt = Callable[[str, str], Awaitable[Failure | None]]
"""It is given an id and its body, and returns None when nothing is left to do."""


@dataclass(frozen=True, slots=True)
class RetryQueue:
    database: Database
    key: str
    noun: str
    """What the log calls one entry."""
    lease_seconds: float
    """Longer than any attempt takes."""
    at_once: int
    delay_seconds: float = 0
    """A new entry waits this long past its time."""
    finishes_attempts: bool = False
    """A process that is told to stop first ends the attempts in hand, so that they are not made again."""

    def commands(self, entry_id: str, body: str, due_ms: int) -> list[tuple[str, ...]]:
        """What queues an entry, for a transaction or a script to run along with its cause."""
        return [
            ("HSET", self._entry(entry_id), "body", body),
            ("EXPIRE", self._entry(entry_id), str(KEEP_SECONDS)),
            ("ZADD", self.key, str(due_ms), entry_id),
            ("ZREMRANGEBYRANK", self.key, str(_MAX_WAITING), "-1"),
            ("EXPIRE", self.key, str(KEEP_SECONDS)),
        ]

    async def waiting(self) -> int:
        return int(await self.database.redis.zcard(self.key))

    async def deliver(self, attempt: Attempt) -> None:
        """Make one attempt at each entry that is due. Replicas may all call this."""
        while True:
            now = await self.database.now_ms() - int(self.delay_seconds * 1000)
            due = await self.database.redis.zrangebyscore(self.key, "-inf", now, start=0, num=self.at_once)
            with anyio.CancelScope(shield=self.finishes_attempts):
                taken = [(entry_id, *found) for entry_id in due if (found := await self._take(entry_id, now))]
                await asyncio.gather(*(self._try(attempt, *each) for each in taken))
            if len(due) < self.at_once:
                return

    async def _take(self, entry_id: str, now: int) -> tuple[str, int] | None:
        """Taking an entry only puts it off, so it comes due again if this process dies."""
        entry = self._entry(entry_id)
        async with self.database.redis.pipeline() as batch:
            await batch.watch(entry)
            due, body = await batch.zscore(self.key, entry_id), await batch.hget(entry, "body")
            if due is None or due > now:
                return None
            if body is None:
                await batch.zrem(self.key, entry_id)
                return None
            batch.multi()
            batch.hincrby(entry, "attempts").zadd(self.key, {entry_id: now + int(self.lease_seconds * 1000)})
            try:
                return body, (await batch.execute())[0]
            except WatchError:
                return None

    async def _try(self, attempt: Attempt, entry_id: str, body: str, number: int) -> None:
        redis = self.database.redis
        if failure := await attempt(entry_id, body):
            if not failure.permanent and number <= len(PAUSES):
                log.warning(f"a {self.noun} failed", event_id=entry_id, attempt=number, answer=failure.answer)
                pause_ms = int(PAUSES[number - 1] * random.uniform(900, 1_100) - self.delay_seconds * 1000)
                await redis.zadd(self.key, {entry_id: await self.database.now_ms() + pause_ms}, xx=True)
                return
            log.error(f"a {self.noun} was given up", event_id=entry_id, attempt=number, answer=failure.answer)
        async with redis.pipeline() as batch:
            await batch.zrem(self.key, entry_id).delete(self._entry(entry_id)).execute()

    def _entry(self, entry_id: str) -> str:
        return f"{self.key}:{entry_id}"
