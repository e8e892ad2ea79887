"""Sending a request to a specialist's queue and waiting for its answer."""

import asyncio
import itertools
import secrets
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

import structlog
from nats.aio.msg import Msg
from nats.errors import NoRespondersError
from nats.js.errors import APIError
from pydantic import ValidationError

from router.bus import subjects
from router.bus.connection import BUS_ERRORS, Bus
from router.bus.discovery import Replicas
from router.core.spans import Recording, current_recording, span, traceparent
from router.errors import causes
from router.messages import (
    MAX_SPANS,
    MAX_SUMMARY_BYTES,
    RESPONSES,
    Execute,
    Known,
    Lookup,
    Outcome,
    Progress,
    Request,
    Spans,
    Summary,
    Task,
    Unreadable,
    encode,
)

log = structlog.get_logger()


_LOOK_SECONDS = 0.25
_QUEUE_FULL = 10077

_Answer = Summary | Known | Outcome | Unreadable
_Shape = TypeVar("_Shape", bound=_Answer)


class Unanswered(Exception):
    """No valid answer came. An execute may have run all the same."""


class NoReplica(Unanswered):
    """Nobody serves that version. Another version may."""


@dataclass(slots=True)
class _Waiting:
    queue: str
    answer: asyncio.Future[_Answer]
    on_progress: Callable[[Progress], None]
    trace: Recording | None
    sequence: int | None = None
    """Its place in the queue, once NATS has it."""
    stranded: bool = False


class Dispatcher:
    def __init__(self, bus: Bus, replicas: Replicas, share: int, repair_queues: Callable[[], None]) -> None:
        """`share` caps the requests waiting on one specialist, so that a flood on it leaves room for the rest."""
        self.id = secrets.token_hex(6)
        self._bus, self._replicas, self._share, self._repair_queues = bus, replicas, share, repair_queues
        self._numbers = itertools.count(1)
        self._waiting: dict[str, _Waiting] = {}
        self._load = Counter[str]()
        self._probed: dict[str, float] = {}

    def new_id(self) -> str:
        return f"r{next(self._numbers)}"

    async def listen(self) -> None:
        await self._bus.client.subscribe(subjects.result("*", self.id, "*"), cb=self._receive)

    async def summary(self, task: Task, on_progress: Callable[[Progress], None]) -> Summary:
        return _expected(Summary, await self._ask(task, on_progress))

    async def known(self, lookup: Lookup) -> Known:
        return _expected(Known, await self._ask(lookup, lambda _: None))

    async def outcome(self, request: Request) -> Outcome:
        return _expected(Outcome, await self._ask(request, lambda _: None))

    async def _ask(self, request: Request, on_progress: Callable[[Progress], None]) -> _Answer:
        with span("request", request.specialist, type=request.type, version=request.version) as asking:
            if isinstance(request, Task):
                asking.input = {"text": request.text, "intent": request.intent, "recalled": request.recalled}
            answer = await self._first_answer(request, on_progress)
            if not isinstance(answer, Known):
                asking.output = answer
                asking.attributes["answer"] = "failed" if isinstance(answer, Unreadable) else answer.status
            return answer

    async def _first_answer(self, request: Request, on_progress: Callable[[Progress], None]) -> _Answer:
        """The first answer counts. The request is sent again whenever NATS may have lost it."""
        if self._load[request.specialist] >= self._share:
            raise Unanswered("too many requests are waiting on it")
        subject = subjects.result(request.specialist, self.id, request.id)
        queue = subjects.task(request.specialist, request.version)
        answer = asyncio.get_running_loop().create_future()
        waiting = self._waiting[subject] = _Waiting(queue, answer, on_progress, current_recording())
        self._load[request.specialist] += 1
        sent_on = None
        try:
            while True:
                if sent_on != (connection := self._bus.reconnected_at):
                    waiting.sequence = await self._publish(request)
                    sent_on = connection if waiting.sequence else None
                    request = request.model_copy(update={"repeat": True}) if isinstance(request, Execute) else request
                if not waiting.answer.done():
                    await asyncio.wait([waiting.answer], timeout=min(_LOOK_SECONDS, request.deadline - time.time()))
                if not waiting.answer.done():
                    await self._check_alive(request)
                if waiting.answer.done():
                    return waiting.answer.result()
                if time.time() >= request.deadline:
                    raise Unanswered("it did not answer in time")
                if waiting.stranded or not self._replicas.live(request.specialist, request.version):
                    if sent_on == self._bus.reconnected_at:  # a restarted server gives the number to another request
                        await self._withdraw(request, waiting)
                    raise NoReplica("it has no live replica")
        finally:
            del self._waiting[subject]
            self._load[request.specialist] -= 1

    async def _publish(self, request: Request) -> int | None:
        if not self._bus.client.is_connected:
            return None
        queue = subjects.task(request.specialist, request.version)
        try:
            return (await self._bus.jetstream.publish(queue, encode(request), 1, headers=traceparent())).seq
        except BUS_ERRORS as error:
            if isinstance(error, APIError) and error.err_code == _QUEUE_FULL:
                raise Unanswered("its queue is full") from error
            self._repair_queues()
            return None

    async def _withdraw(self, request: Request, waiting: _Waiting) -> None:
        """So that it neither counts as backlog nor runs if that version comes back."""
        if waiting.sequence:
            with suppress(*BUS_ERRORS):
                await self._bus.jetstream.delete_msg(subjects.task_stream(request.specialist), waiting.sequence)

    async def _check_alive(self, request: Request) -> None:
        """NATS knows at once when the last replica's connection closes; a frozen one is caught by its silence."""
        ping, now = subjects.ping(request.specialist, request.version), time.monotonic()
        if self._replicas.cut_off or now - self._probed.get(ping, 0) < _LOOK_SECONDS:
            return
        self._probed[ping] = now
        try:
            await self._bus.ping(request.specialist, request.version, _LOOK_SECONDS)
            if self._replicas.superseded(request.specialist, request.version):
                await self._find_stranded(request.specialist, request.version)
        except NoRespondersError:
            self._replicas.forget(request.specialist, request.version)
        except BUS_ERRORS:
            pass

    async def _find_stranded(self, specialist: str, version: str) -> None:
        """What a draining version has not taken it never will, and should not wait for its slowest task to end."""
        queue = subjects.task(specialist, version)
        sent = [waiting for waiting in self._waiting.values() if waiting.queue == queue and waiting.sequence]
        info = await self._bus.jetstream.consumer_info(
            subjects.task_stream(specialist), subjects.version_token(version)
        )
        if info.delivered and self._replicas.superseded(specialist, version):
            for waiting in sent:
                waiting.stranded = (waiting.sequence or 0) > info.delivered.stream_seq

    async def _receive(self, message: Msg) -> None:
        try:
            response = RESPONSES.validate_json(message.data)
            if len(message.data) > MAX_SUMMARY_BYTES and not isinstance(response, Spans):
                raise ValueError(f"it is over {MAX_SUMMARY_BYTES} bytes")
        except ValueError as error:
            await self._bus.dead_letter(message, causes(error) if isinstance(error, ValidationError) else str(error))
            response = Unreadable()
        waiting = self._waiting.get(message.subject)
        if waiting is None or waiting.answer.done():
            return
        if isinstance(response, Progress):
            waiting.on_progress(response)
        elif isinstance(response, Spans):
            if waiting.trace and len(waiting.trace.received) < MAX_SPANS:
                waiting.trace.received += response.spans
        else:
            waiting.answer.set_result(response)


def _expected(shape: type[_Shape], answer: _Answer) -> _Shape:
    if not isinstance(answer, shape):
        raise Unanswered("the answer broke the wire contract")
    return answer
