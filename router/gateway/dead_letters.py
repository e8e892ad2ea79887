"""Messages that broke the wire contract: listing them, and sending again those that can do no harm.

The turn that sent one has been answered without it. So a request goes again only if it reads, and its answer comes
here and not to a coordinator: nothing reaches the customer, and no draft becomes a proposal.
"""

import asyncio
import json
import re
import secrets
import time
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime
from typing import Any, Literal

from nats.js.api import RawStreamMsg
from nats.js.errors import APIError, NotFoundError
from pydantic import BaseModel, Field, ValidationError

from router.bus import subjects
from router.bus.connection import Bus
from router.bus.discovery import Directory
from router.gateway.problems import Problem
from router.messages import RESPONSES, DeadLetter, Progress, Spans, Unreadable, Wake
from router.records.traces import TRACE_ID
from router.store.controls import Controls

PAGE = 25
_LOOK_AT_MOST = 500
_ANSWER_SECONDS = 10
_TASK_SUBJECT = re.compile(r"sd\.task\.([a-z][a-z0-9_-]*)\.v([0-9]+_[0-9]+_[0-9]+)")
_ILLEGIBLE = DeadLetter(subject="", reason="The dead letter itself cannot be read.", body="")

Hindrance = Literal["write", "stale", "unreadable", "foreign"]
_WHY_NOT: dict[Hindrance, str] = {
    "write": "A write is never sent again from here. Its proposal was settled without it, or went to a person.",
    "stale": "It is an answer, a heartbeat or a permit, and nothing waits for it any more.",
    "unreadable": "It cannot be read, so it is not known to be harmless.",
    "foreign": "It was not reported by the specialist whose queue it names.",
}


class Letter(BaseModel):
    """The body stays on the stream, since it can hold a customer's words, unmasked."""

    id: int
    at: datetime | None
    reported_by: str
    subject: str
    reason: str
    type: str | None
    trace_id: str | None
    hindrance: Hindrance | None = Field(description="Why it cannot be sent again.")


class Letters(BaseModel):
    total: int
    letters: list[Letter] = Field(description="The latest first.")
    next: int | None = Field(description="Give it as `before` for older ones.")


class Resent(BaseModel):
    result: Literal["woken", "answered", "rejected", "unanswered"] = Field(
        description="Only `unanswered` keeps the letter. `rejected` leaves a new one, with today's reason."
    )
    status: str | None = Field(None, description="Of the specialist's answer, which the customer does not see.")


def hindrance_of(letter: DeadLetter, reported_by: str) -> Hindrance | None:
    """A specialist writes its own dead letters, so one must not be a way into another's queue."""
    if letter.subject == subjects.WAKE:
        with suppress(ValidationError):
            Wake(conversation_id=_fields(letter).get("conversation_id", ""))
            return None
        return "unreadable"
    if (queue := _TASK_SUBJECT.fullmatch(letter.subject)) is None:
        return "stale" if letter.subject else "unreadable"
    if (kind := _fields(letter).get("type")) == "execute":
        return "write"
    if kind not in ("task", "lookup", "recheck"):
        return "unreadable"
    return None if queue[1] == reported_by else "foreign"


class DeadLetters:
    def __init__(self, bus: Bus, directory: Directory, controls: Controls) -> None:
        self._bus, self._directory, self._controls = bus, directory, controls

    async def page(self, before: int | None) -> Letters:
        state = (await self._bus.jetstream.stream_info(subjects.DEAD_STREAM)).state
        newest = min(state.last_seq, before - 1) if before else state.last_seq
        waiting, letters = range(newest, max(state.first_seq, 1) - 1, -1), list[Letter]()
        for _ in range(_LOOK_AT_MOST // PAGE):  # discarded letters leave gaps
            wanted = PAGE - len(letters)
            letters += map(_shown, await _get_all(self._bus, waiting[:wanted]))
            waiting = waiting[wanted:]
        return Letters(total=state.messages, letters=letters, next=waiting[0] + 1 if waiting else None)

    async def discard(self, id: int) -> None:
        await self._found(id)
        await self._bus.jetstream.delete_msg(subjects.DEAD_STREAM, id)

    async def resend(self, id: int) -> Resent:
        letter, reported_by = _read(await self._found(id))
        if hindrance := hindrance_of(letter, reported_by):
            raise Problem(409, f"dead_letter_{hindrance}", _WHY_NOT[hindrance])
        if letter.subject == subjects.WAKE:
            await self._bus.send(subjects.WAKE, Wake(conversation_id=_fields(letter)["conversation_id"]))
            resent = Resent(result="woken")
        else:
            resent = await self._ask(letter, reported_by)
        if resent.result != "unanswered" and await _get(self._bus, id):
            await self._bus.jetstream.delete_msg(subjects.DEAD_STREAM, id)
        return resent

    async def _ask(self, letter: DeadLetter, specialist: str) -> Resent:
        version = letter.subject.rpartition(".v")[2].replace("_", ".")
        if not self._directory.replicas.live(specialist, version):
            raise Problem(409, "no_replica", f"No replica of {specialist} {version} is running.")
        request = _renewed(_fields(letter), specialist, await self._controls.switched_off())
        answers = await self._bus.client.subscribe(subjects.result(specialist, request["coordinator"], request["id"]))
        try:
            await self._bus.jetstream.publish(letter.subject, json.dumps(request).encode())
            with suppress(TimeoutError, ValidationError):
                async with asyncio.timeout(_ANSWER_SECONDS):
                    async for message in answers.messages:
                        answer = RESPONSES.validate_json(message.data)
                        if isinstance(answer, Unreadable):
                            return Resent(result="rejected")
                        if not isinstance(answer, Progress | Spans):
                            return Resent(result="answered", status=answer.status)
            return Resent(result="unanswered")
        finally:
            await answers.unsubscribe()

    async def _found(self, id: int) -> RawStreamMsg:
        if (raw := await _get(self._bus, id)) is None:
            raise Problem(404, "not_found", "There is no such dead letter. It may have been sent again or discarded.")
        return raw


async def erase_letters(bus: Bus, customers: Collection[str]) -> None:
    """Delete these customers' letters. A request or answer that names nobody may be theirs, so it loses its body."""
    state = (await bus.jetstream.stream_info(subjects.DEAD_STREAM)).state
    ids = range(max(state.first_seq, 1), state.last_seq + 1)
    for start in range(0, len(ids), PAGE):
        for raw in await _get_all(bus, ids[start : start + PAGE]):
            letter, reported_by = _read(raw)
            owner = _owner(letter)
            if owner is None and _may_hold_words(letter):
                blank = letter.model_copy(update={"body": ""}).model_dump_json().encode()
                once = {"Nats-Msg-Id": f"blank-{raw.seq}"}
                await bus.jetstream.publish(subjects.dead(reported_by), blank, headers=once)
            elif owner not in customers and letter is not _ILLEGIBLE:
                continue
            try:
                await bus.jetstream.delete_msg(subjects.DEAD_STREAM, raw.seq or 0)
            except APIError:
                if await _get(bus, raw.seq or 0):  # otherwise another gateway got there first
                    raise


def _owner(letter: DeadLetter) -> str | None:
    match _fields(letter):
        case {"identity": {"customer": str(customer)}} | {"type": "permit_request", "customer": str(customer)}:
            return customer
    return None


def _may_hold_words(letter: DeadLetter) -> bool:
    return bool(letter.body) and letter.subject.startswith(("sd.task.", "sd.result."))


async def _get(bus: Bus, id: int) -> RawStreamMsg | None:
    try:
        return await bus.jetstream.get_msg(subjects.DEAD_STREAM, id)
    except NotFoundError:
        return None


async def _get_all(bus: Bus, ids: range) -> list[RawStreamMsg]:
    return [raw for raw in await asyncio.gather(*(_get(bus, id) for id in ids)) if raw]


def _renewed(request: dict[str, Any], specialist: str, switches: Collection[str]) -> dict[str, Any]:
    """With a new deadline and return address. A task runs with no model, since no budget would be charged for one."""
    request = request | {
        "id": secrets.token_hex(8),
        "coordinator": "console",
        "deadline": time.time() + _ANSWER_SECONDS,
    }
    if request["type"] != "task":
        return request
    off = [name.partition(".")[2] for name in switches if name.startswith(f"{specialist}.")]
    return request | {"level": "rules", "switched_off": off}


def _read(raw: RawStreamMsg) -> tuple[DeadLetter, str]:
    reported_by = (raw.subject or "").rpartition(".")[2]
    try:
        return DeadLetter.model_validate_json(raw.data or b""), reported_by
    except ValidationError:
        return _ILLEGIBLE, reported_by


def _fields(letter: DeadLetter) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(fields := json.loads(letter.body), dict):
            return fields
    return {}


def _shown(raw: RawStreamMsg) -> Letter:
    letter, reported_by = _read(raw)
    kind, trace_id = (_fields(letter).get(name) for name in ("type", "trace_id"))
    return Letter(
        id=raw.seq or 0,
        at=raw.time,
        reported_by=reported_by,
        subject=letter.subject[:200],
        reason=letter.reason[:500],
        type=kind[:40] if isinstance(kind, str) and kind.isascii() else None,
        trace_id=trace_id if isinstance(trace_id, str) and TRACE_ID.fullmatch(trace_id) else None,
        hindrance=hindrance_of(letter, reported_by),
    )
