"""A conversation's events, or one turn's, as server-sent events that resume from any id."""

import json
import time
from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import AbstractContextManager, aclosing, contextmanager, nullcontext, suppress
from typing import Any

import structlog
from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from router.core.conversation import RULINGS, Notice
from router.core.process import room_for_streams
from router.core.records import read_stored
from router.gateway.auth import Caller
from router.gateway.changes import Changes
from router.gateway.problems import Problem, overloaded
from router.gateway.shapes import Turn
from router.gateway.turns import Turns
from router.settings.sections import AdmissionLimits
from router.store.conversations import EVENTS_AT_ONCE, Conversations, Missing, StoredEvent
from router.store.database import STORE_ERRORS

log = structlog.get_logger()


class OpenStreams:
    def __init__(self, limits: AdmissionLimits) -> None:
        self._most, self._most_each = room_for_streams(limits.streams), limits.streams_per_customer
        self._open, self._of = 0, Counter[str]()
        if self._most < limits.streams:
            log.warning("the limit on open files leaves room for fewer than admission.streams", streams=self._most)

    @contextmanager
    def place(self, customer: str) -> Iterator[None]:
        if self._of[customer] >= self._most_each:
            detail = f"This customer has {self._most_each} event streams open. Close one."
            raise Problem(429, "too_many_streams", detail, retry_after=5)
        if self._open >= self._most:
            raise overloaded("This gateway has no room for another event stream. Try again shortly, or use `wait`.")
        self._open += 1
        self._of[customer] += 1
        try:
            yield
        finally:
            self._open -= 1
            self._of[customer] -= 1
            if not self._of[customer]:
                del self._of[customer]


_KEEP_ALIVE_SECONDS = 15
KEEP_ALIVE = ": keep-alive\n\n"


class EventStream(StreamingResponse):
    media_type = "text/event-stream"
    place: AbstractContextManager[None] = nullcontext()
    """Held while the response runs, however it ends."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self.place:
            await super().__call__(scope, receive, send)


def event_stream(frames: AsyncIterator[str]) -> EventStream:
    async def body() -> AsyncIterator[str]:
        async for frame in frames:
            # Some clients split lines as Python does, and JSON leaves these three bare.
            yield frame.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085")

    return EventStream(body(), headers={"Cache-Control": "no-store", "X-Accel-Buffering": "no"})


class Streams:
    """A stream ends when its token expires, the gateway stops or Redis fails. The client then resumes."""

    def __init__(self, conversations: Conversations, turns: Turns, changes: Changes) -> None:
        self._conversations, self._turns, self._changes = conversations, turns, changes
        # Counted apart, so that a customer's streams and those of the staff who watch them never crowd each other out.
        self._open, self._watched = OpenStreams(conversations.limits), OpenStreams(conversations.limits)

    async def of_conversation(
        self,
        conversation_id: str,
        caller: Caller,
        after: int | None,
        *,
        by_staff: bool = False,
        sent_is_read: bool = False,
    ) -> EventStream:
        """Without an id, from the oldest event that is still kept."""
        head = await self._conversations.head(conversation_id, caller.customer)

        async def frames() -> AsyncIterator[str]:
            if after is not None and after > head.events:
                yield _frame(None, "reset", {})
                return
            expected = None if after is None else after + 1
            async with aclosing(self._batches(conversation_id, caller, after or 0)) as batches:
                async for events in batches:
                    if events and expected not in (None, events[0].id):
                        yield _frame(None, "reset", {})
                        return
                    expected = events[-1].id + 1 if events else expected
                    turns = await self._turns_in(conversation_id, caller, events)
                    yield _rendered(events, turns)
                    if sent_is_read and _may_be_unread(events, turns):
                        await self._conversations.mark_read(conversation_id, caller.customer, events[-1].id)

        return _response(frames(), (self._watched if by_staff else self._open).place(caller.customer))

    async def of_turn(self, conversation_id: str, number: int, caller: Caller, after: int | None) -> EventStream:
        """Always ends with `finished`, even when the turn's own events are no longer kept."""
        [stored] = await self._conversations.turns(conversation_id, caller.customer, [number])

        async def frames() -> AsyncIterator[str]:
            start = max(after or 0, stored.inbound.event - 1)
            async with aclosing(self._batches(conversation_id, caller, start)) as batches:
                async for events in batches:
                    own = [event for event in events if event.turn == number]
                    yield _rendered(own, await self._turns_in(conversation_id, caller, own))
                    if own and own[-1].type == "finished":
                        return
                    if not own:
                        [turn] = await self._turns.numbered(conversation_id, caller.customer, [number])
                        if turn.status == "done" and (stored.answer or not events):
                            yield _turn_frame(None, "finished", turn)
                            return

        return _response(frames(), self._open.place(caller.customer))

    async def _batches(
        self, conversation_id: str, caller: Caller, after: int
    ) -> AsyncGenerator[list[StoredEvent], None]:
        """An empty batch means that a while has passed, or that there was nothing to catch up on."""
        with self._changes.watching(conversation_id) as watcher:
            quiet = True
            while not self._changes.closing and (left := caller.expires - time.time()) > 0:
                watcher.answers.clear()
                events = await self._conversations.events(conversation_id, after)
                if events or quiet:
                    yield events
                if events:
                    after, quiet = events[-1].id, False
                if len(events) < EVENTS_AT_ONCE:
                    quiet = not await watcher.changed(min(left, _KEEP_ALIVE_SECONDS))

    async def _turns_in(self, conversation_id: str, caller: Caller, events: list[StoredEvent]) -> dict[int, Turn]:
        numbers = sorted({event.turn for event in events if not event.data})
        found = await self._turns.numbered(conversation_id, caller.customer, numbers) if numbers else []
        return {turn.number: turn for turn in found}


def _may_be_unread(events: list[StoredEvent], turns: dict[int, Turn]) -> bool:
    return any(event.type == "notice" for event in events) or any(turn.kind in RULINGS for turn in turns.values())


def _rendered(events: list[StoredEvent], turns: dict[int, Turn]) -> str:
    def frame(event: StoredEvent) -> str:
        if not event.data:
            return _turn_frame(event.id, event.type, turns[event.turn])
        if event.type == "notice":
            return _frame(event.id, event.type, read_stored(Notice, event.data).model_dump(mode="json"))
        return f"id: {event.id}\nevent: {event.type}\ndata: {event.data}\n\n"

    return "".join(map(frame, events)) or KEEP_ALIVE


def _turn_frame(event_id: int | None, kind: str, turn: Turn) -> str:
    return _frame(event_id, kind, {"turn_id": turn.id, "turn": turn.model_dump(mode="json")})


def _frame(event_id: int | None, kind: str, fields: dict[str, Any]) -> str:
    numbered = "" if event_id is None else f"id: {event_id}\n"
    return f"{numbered}event: {kind}\ndata: {json.dumps({'type': kind, **fields}, ensure_ascii=False)}\n\n"


def _response(frames: AsyncIterator[str], place: AbstractContextManager[None]) -> EventStream:
    async def until_it_fails() -> AsyncIterator[str]:
        with suppress(Missing, *STORE_ERRORS):
            async for frame in frames:
                yield frame

    response = event_stream(until_it_fails())
    response.place = place
    return response
