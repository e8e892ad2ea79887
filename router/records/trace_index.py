"""Finding traces by their heads, and erasing them from their stream.

A message holds several customers' traces and cannot be edited. So a copy without the erased ones is published, and
the original is then deleted. Each gateway's index takes the copy's rows in place of the old as it follows the stream.
"""

import json
import time
from collections.abc import Awaitable, Callable, Collection, Iterable, Sequence
from datetime import datetime

from nats.js.errors import APIError
from pydantic import AwareDatetime, Field

from router.bus import subjects
from router.bus.connection import Bus
from router.messages import Strict
from router.records.index import Index
from router.records.traces import NOT_ERASED, SHORT_ID, Head, TurnOutcome, heads_in, without
from router.store.conversations import Rating

ANY_ERROR = "any"
_ROUNDS = 5
_OVERDUE_SECONDS = 3_600
_LISTED = "(SELECT value FROM json_each(?))"


class TraceQuery(Strict):
    conversation: str = Field("", max_length=200)
    customer: str = Field("", max_length=200)
    specialist: str = Field("", max_length=200)
    outcome: TurnOutcome | None = None
    error: str = Field("", max_length=200, description="Part of an error, such as `404` or a tool's name, or `any`.")
    text: str = Field(
        "",
        max_length=200,
        description="Part of the start of the customer's masked message, or a trace id's first 8 or more characters.",
    )
    rating: Rating | None = None
    since: AwareDatetime | None = None
    until: AwareDatetime | None = None
    before: str = Field("", pattern=r"^([0-9]{1,11}\.[0-9]{1,20}_[\w-]{1,96})?$", description="A page's `next`.")
    limit: int = Field(50, ge=1, le=200)


class Found(Strict):
    traces: list[Head]
    next: str | None
    behind: bool = Field(description="The index is being rebuilt or NATS is away, so some may be missing.")


async def find_traces(index: Index, wanted: TraceQuery, rated: Sequence[str] = ()) -> Found:
    """`rated` holds the ids of the traces that have the wanted rating, which the index does not know."""
    short_id = f"{wanted.text.lower()}*" if SHORT_ID.fullmatch(wanted.text.lower()) else ""
    at, _, trace_id = wanted.before.partition("_")
    tests: list[tuple[str, tuple[object, ...]]] = [
        ("conversation_id = ?", (wanted.conversation,)),
        ("customer = ?", (wanted.customer,)),
        ("outcome = ?", (wanted.outcome,)),
        ("EXISTS (SELECT 1 FROM json_each(head, '$.routes') WHERE value = ?)", (wanted.specialist,)),
        (_holds("errors") if wanted.error != ANY_ERROR else "instr(head, ?)", (_error(wanted.error),)),
        (f"({_holds('text')} OR trace_id GLOB ?)", (wanted.text, short_id)),
        (f"trace_id IN {_LISTED}", (wanted.rating and json.dumps(rated),)),
        ("at >= ?", (_seconds(wanted.since),)),
        ("at < ?", (_seconds(wanted.until),)),
        ("(at, trace_id) < (?, ?)", (float(at), trace_id) if at else (None,)),
    ]
    tests = [(test, values) for test, values in tests if values[0] not in ("", None)]
    where = " AND ".join([*(test for test, _ in tests), NOT_ERASED])
    sql = f"SELECT head FROM rows WHERE {where} ORDER BY at DESC, trace_id DESC LIMIT {wanted.limit + 1}"
    rows = await index.query(sql, [value for _, values in tests for value in values])
    heads = [Head.model_validate_json(row["head"]) for row in rows[: wanted.limit]]
    following = f"{heads[-1].at!r}_{heads[-1].trace_id}" if len(rows) > wanted.limit else None
    return Found(traces=heads, next=following, behind=index.behind)


def _holds(field: str) -> str:
    return f"instr(lower(json_extract(head, '$.{field}')), lower(?))"


def _error(wanted: str) -> str:
    """A head with no errors is stored without the field."""
    return ',"errors":[' if wanted == ANY_ERROR else wanted


def _seconds(moment: datetime | None) -> float | None:
    return moment.timestamp() if moment else None


Gone = Callable[[Iterable[str]], Awaitable[set[str]]]
"""Tells which of some conversations no longer exist."""


class TraceEraser:
    """It works on an index whose rows are `tallied`. Several gateways may do so at once, and any may die midway."""

    def __init__(self, bus: Bus, index: Index, gone: Gone) -> None:
        self._stream, self._index, self._gone = bus.jetstream, index, gone

    async def erase(self, customers: Collection[str]) -> None:
        """Erase these customers' traces of conversations that are gone. Raises `TimeoutError` if some may be left."""
        sql = f"SELECT DISTINCT sequence, conversation_id FROM rows WHERE customer IN {_LISTED}"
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
            sql = f"DELETE FROM rows WHERE sequence = ? AND customer != '' AND conversation_id IN {_LISTED}"
            return await self._index.change(sql, [sequence, json.dumps(list(erased))])
        # Of two gateways' copies NATS takes the first. The other gateway finds its traces in that, a round later.
        once = f"{sequence}-{heads_in(message)[0].trace_id}"
        await self._stream.publish(subjects.TRACE, copy, headers={"Nats-Msg-Id": once})
        await self._delete(sequence)

    async def _delete_replaced(self) -> None:
        later = f"SELECT count(*) FROM rows WHERE sequence > ? AND trace_id IN {_LISTED}"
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
