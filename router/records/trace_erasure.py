"""Erasing traces from their stream.

A message holds several customers' traces and cannot be edited. So a copy without the erased ones is published, and
the original is then deleted. Each gateway's index takes the copy's rows in place of the old as it follows the stream.
"""

import json
import time
from collections.abc import Awaitable, Callable, Collection, Iterable

from nats.js.errors import APIError

from router.bus import subjects
from router.bus.connection import Bus
from router.records.index import LISTED, Index
from router.records.traces import heads_in, without

_ROUNDS = 5
_OVERDUE_SECONDS = 3_600

Gone = Callable[[Iterable[str]], Awaitable[set[str]]]
"""Tells which of some conversations no longer exist."""


class TraceEraser:
    """It works on an index whose rows are `tallied`. Several gateways may do so at once, and any may die midway."""

    def __init__(self, bus: Bus, index: Index, gone: Gone) -> None:
        self._stream, self._index, self._gone = bus.jetstream, index, gone

    async def erase(self, customers: Collection[str]) -> None:
        """Erase these customers' traces of conversations that are gone. Raises `TimeoutError` if some may be left."""
        sql = f"SELECT DISTINCT sequence, conversation_id FROM rows WHERE customer IN {LISTED}"
        for _ in range(_ROUNDS):
            rows = await self._index.query(sql, [json.dumps(list(customers))])
            if self._index.behind:
                break
            erased = await self._gone(row["conversation_id"] for row in rows)
            if not (sequences := {row["sequence"] for row in rows if row["conversation_id"] in erased}):
                return await self._delete_replaced()
            for sequence in sorted(sequences):
                await self._replace(sequence, erased)
        raise TimeoutError("The index of traces is behind its stream.")

    async def tidy(self) -> None:
        """Finish what a dead gateway began, and delete the copies that have outlived their traces' retention."""
        await self._index.catch_up()
        info = await self._stream.stream_info(subjects.TRACE_STREAM)
        await self._index.change("DELETE FROM vacated WHERE sequence < ?", [info.state.first_seq])
        await self._delete_replaced()
        if not info.config.max_age:
            return
        oldest = time.time() - info.config.max_age
        sql = "SELECT DISTINCT sequence FROM rows INDEXED BY by_time WHERE at < ?"
        for (sequence,) in await self._index.query(sql, [oldest - _OVERDUE_SECONDS]):
            if all(head.at < oldest for head in heads_in(await self._index.message(sequence) or b"")):
                await self._delete(sequence)
                await self._index.change("DELETE FROM rows WHERE sequence = ?", [sequence])

    async def _replace(self, sequence: int, erased: set[str]) -> None:
        message = await self._index.message(sequence) or b""
        if (copy := without(message, erased)) == message:  # it is gone, or a power cut gave its number to another
            sql = f"DELETE FROM rows WHERE sequence = ? AND customer != '' AND conversation_id IN {LISTED}"
            return await self._index.change(sql, [sequence, json.dumps(list(erased))])
        # Of two gateways' copies NATS takes the first. The other gateway finds its traces in that, a round later.
        once = f"{sequence}-{heads_in(message)[0].trace_id}"
        await self._stream.publish(subjects.TRACE, copy, headers={"Nats-Msg-Id": once})
        await self._delete(sequence)

    async def _delete_replaced(self) -> None:
        later = f"SELECT count(*) FROM rows WHERE sequence > ? AND trace_id IN {LISTED}"
        for (sequence,) in await self._index.query("SELECT sequence FROM vacated"):
            if ids := {head.trace_id for head in heads_in(await self._index.message(sequence) or b"")}:
                [(copied,)] = await self._index.query(later, [sequence, json.dumps(list(ids))])
                if copied == len(ids):
                    await self._delete(sequence)
            await self._index.change("DELETE FROM vacated WHERE sequence = ?", [sequence])

    async def _delete(self, sequence: int) -> None:
        """NATS overwrites the message on its disk. Another gateway may have got there first."""
        try:
            await self._stream.delete_msg(subjects.TRACE_STREAM, sequence)
        except APIError:
            if await self._index.message(sequence) is not None:
                raise
