"""What a shop can learn from: messages that the desk was unsure of, and ratings over time."""

import asyncio
import json
import re
import time
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from itertools import pairwise
from typing import Literal

from pydantic import BaseModel

from router.messages import Language, Strict
from router.store import keys
from router.store.conversations import Rating, gone
from router.store.database import Database

_UNSURE = "sd:doubts"  # this name, and the field `doubt`, are part of the stored format
_PLACEHOLDER = re.compile(r"\[[A-Z_]+\d*[\]…]")
_RATINGS: dict[Rating, str] = {"up": "sd:ratings:up", "down": "sd:ratings:down"}
_MOST_RATINGS = 100_000


class UnsureMessage(Strict):
    text: str
    """It is masked."""
    route: str = ""
    """Where it ended; empty if nobody settled it."""
    intent: str = ""
    settled_by: Literal["customer", "model", "classifier", "nobody"] = "nobody"
    """Only older entries have `classifier`."""
    guess: str = ""
    language: Language
    at: datetime


class UnsureLog:
    def __init__(self, database: Database, most: int) -> None:
        self._database, self._redis = database, database.redis
        self._keep_seconds = database.keep_seconds
        self._most = most

    async def add(self, conversation_id: str, messages: list[UnsureMessage], trace_id: str = "") -> None:
        """Nothing is kept of a conversation that has been erased."""
        entries = (message.model_dump_json() for message in messages)
        await self._database.run(
            "unsure", conversation_id, [_UNSURE], self._most, self._keep_seconds, trace_id, *entries
        )

    async def latest(self, limit: int) -> list[UnsureMessage]:
        """Return each text once, the latest first, with the last route that it ended on."""
        found: dict[str, UnsureMessage] = {}
        for _, fields in await self._redis.xrange(_UNSURE, min=self._oldest()):
            new = UnsureMessage.model_validate_json(fields["doubt"])
            old = found.pop(new.text, new)
            found[new.text] = (new if new.route else old).model_copy(
                update={"guess": new.guess or old.guess, "at": new.at}
            )
        return list(reversed(found.values()))[:limit]

    async def with_conversations(self, limit: int) -> list[tuple[str, str, UnsureMessage]]:
        """Return the latest entries, repeats included, each after the ids of its conversation and its trace.

        An older release's has its own id for a conversation's, and no trace.
        """
        entries = (await self._redis.xrange(_UNSURE, min=self._oldest()))[-limit:]
        return [
            (f.get("conversation", entry), f.get("trace", ""), UnsureMessage.model_validate_json(f["doubt"]))
            for entry, f in entries
        ]

    async def erase_orphans(self) -> None:
        """Erase the entries whose conversation is gone."""
        owners = {entry: fields.get("conversation") for entry, fields in await self._redis.xrange(_UNSURE)}
        erased = await gone(self._database, filter(None, owners.values()))
        if orphans := [entry for entry, conversation_id in owners.items() if conversation_id in erased]:
            await self._redis.xdel(_UNSURE, *orphans)

    async def erase_quotes(self, conversation_ids: Iterable[str]) -> None:
        """Erase the entries that name no conversation, as older ones do, and quote a message of one of these."""
        oldest = await self._redis.xrange(_UNSURE, count=1)
        if not oldest or "conversation" in oldest[0][1]:
            return
        said = []
        for conversation_id in conversation_ids:
            async for _, turn in self._redis.hscan_iter(keys.conversation(conversation_id), "in:*", 1_000):
                said.append(_letters(json.loads(turn).get("text", "")))
        entries = await self._redis.xrange(_UNSURE)
        if quotes := await asyncio.to_thread(_quoting, entries, said):
            await self._redis.xdel(_UNSURE, *quotes)

    async def compact(self) -> None:
        """Drop the text of erased entries from Redis's memory."""
        await self._database.run("compact", "", [_UNSURE])

    def _oldest(self) -> int:
        return max(0, int((time.time() - self._keep_seconds) * 1000))


def _quoting(entries: list[tuple[str, dict[str, str]]], messages: list[str]) -> list[str]:
    """The ids of the entries with no conversation where one message holds all that masking has left of the text."""
    found = []
    for entry, fields in entries:
        if "conversation" not in fields:
            pieces = [_letters(piece) for piece in _PLACEHOLDER.split(json.loads(fields["doubt"])["text"])]
            if any(all(piece in message for piece in pieces) for message in messages):
                found.append(entry)
    return found


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))


class RatedTurn(BaseModel):
    trace_id: str
    at: datetime


class Ratings:
    def __init__(self, database: Database, days: int) -> None:
        self._redis, self._keep_seconds = database.redis, days * 86_400

    async def note(self, trace_id: str, accepted_ms: int, rating: Rating | None) -> None:
        """The rating replaces the turn's earlier rating, so a repeat counts once."""
        async with self._redis.pipeline() as batch:
            for kind, key in _RATINGS.items():
                batch.zadd(key, {trace_id: accepted_ms / 1000}) if kind == rating else batch.zrem(key, trace_id)
                batch.zremrangebyscore(key, 0, time.time() - self._keep_seconds)
                batch.zremrangebyrank(key, 0, -_MOST_RATINGS - 1).expire(key, self._keep_seconds)
            await batch.execute()

    async def between(self, edges: Sequence[datetime]) -> list[tuple[int, int]]:
        """Count the ratings up and down, from each edge to the next."""
        async with self._redis.pipeline(transaction=False) as batch:
            for start, end in pairwise(edges):
                for key in _RATINGS.values():
                    batch.zcount(key, start.timestamp(), f"({end.timestamp()}")
            counts = await batch.execute()
        return list(zip(counts[::2], counts[1::2], strict=True))

    async def trace_ids(self, rating: Rating) -> list[str]:
        return list(await self._redis.zrange(_RATINGS[rating], 0, -1))

    async def latest_down(self, since: datetime, limit: int) -> list[RatedTurn]:
        found = await self._redis.zrevrangebyscore(
            _RATINGS["down"], "+inf", since.timestamp(), 0, limit, withscores=True
        )
        return [RatedTurn(trace_id=trace_id, at=datetime.fromtimestamp(at, UTC)) for trace_id, at in found]
