"""One version of one specialist on NATS: it announces itself, beats, and works its queue."""

import asyncio
import json
import secrets
import time
from contextlib import suppress

import structlog
from nats.aio.msg import Msg
from pydantic import TypeAdapter, ValidationError

from router.bus import subjects
from router.bus.connection import BUS_ERRORS, Bus
from router.bus.discovery import HEARTBEAT_SECONDS, announce
from router.bus.queue import QueueReader
from router.core.background import every, in_background
from router.core.spans import parent_in, recording, span
from router.errors import ToolFailure, causes
from router.messages import (
    REQUESTS,
    Execute,
    Heartbeat,
    Message,
    Permit,
    PermitRequest,
    Progress,
    Span,
    Spans,
    Token,
    Unreadable,
    encode,
)
from router.specialist.specialist import Specialist
from router.tools.call import Permits

log = structlog.get_logger()


def permits_over(bus: Bus, name: str) -> Permits:
    async def ask(request: PermitRequest) -> bool:
        try:
            answer = await bus.client.request(subjects.permit(name), encode(request), timeout=2)
            return Permit.model_validate_json(answer.data).granted
        except (*BUS_ERRORS, ValidationError) as error:
            raise ToolFailure("no coordinator answered a permit request", harmless=True) from error

    return ask


class _Responder:
    """Progress waits 50 ms, so that a quick task sends it in one packet with its answer."""

    def __init__(self, bus: Bus, subject: str) -> None:
        self._bus, self._subject = bus, subject
        self._unsent: list[Message] = []
        self._timer: asyncio.TimerHandle | None = None
        self._sending: asyncio.Task[None] | None = None

    async def report(self, progress: Progress) -> None:
        self._unsent.append(progress)
        self._timer = self._timer or asyncio.get_running_loop().call_later(0.05, self._send_progress)

    async def send(self, *last: Message) -> None:
        if self._timer:
            self._timer.cancel()
        messages, self._unsent, self._timer = [*self._unsent, *last], [], None
        with suppress(*BUS_ERRORS):  # a coordinator asks again after a reconnection
            for message in messages:
                await self._bus.send(self._subject, message)

    def _send_progress(self) -> None:
        self._sending = asyncio.create_task(self.send())


def _in_messages(spans: list[Span]) -> list[Spans]:
    """One each if together they could be over NATS's limit of 1 MiB."""
    small = sum(len(each.input) + len(each.output) + len(each.error) for each in spans) < 100_000
    return [Spans(spans=tuple(spans))] if small else [Spans(spans=(each,)) for each in spans]


class Worker:
    def __init__(self, bus: Bus, specialist: Specialist, slots: int) -> None:
        self._bus, self._slots = bus, slots
        self.specialist = specialist
        self.name, self.version = specialist.contract.name, specialist.contract.version
        self._replica = secrets.token_hex(4)
        self._queue = QueueReader(
            bus, subjects.task_stream(self.name), subjects.version_token(self.version), slots, self._handle
        )
        self._announced = False
        self._leaving = False
        self._closed = False
        self._beat_now = asyncio.Event()

    def replace(self, specialist: Specialist) -> None:
        """Serve an edit of the same version. Work in hand finishes on the old one."""
        self.specialist = specialist
        self._announce_again()

    def drain(self) -> None:
        self._leaving = True
        self._queue.stop()

    async def run(self) -> None:
        async def on_roll_call(_: Msg) -> None:
            self._announce_again()

        async def on_ping(message: Msg) -> None:
            await message.respond(b"")

        client = self._bus.client
        listening = [
            await client.subscribe(subjects.ROLL_CALL, cb=on_roll_call),
            await client.subscribe(subjects.ping(self.name, self.version), queue="replicas", cb=on_ping),
        ]
        self._bus.on_reconnect.append(self._announce_again)
        log.info("serving", specialist=self.name, version=self.version, replica=self._replica)
        async with in_background(every(HEARTBEAT_SECONDS, self._beat, self._beat_now)):
            await self._queue.run(self._on_closed)
        self._bus.on_reconnect.remove(self._announce_again)
        with suppress(*BUS_ERRORS):
            await self._bus.send(subjects.heartbeat(self.name), self._heartbeat(leaving=True))
            for subscription in listening:
                await subscription.unsubscribe()

    def _on_closed(self) -> None:
        """Coordinators move what is still queued when they hear this, so it is not said while more could arrive."""
        self._closed = True
        self._beat_now.set()

    def _announce_again(self) -> None:
        self._announced = False
        self._beat_now.set()

    async def _beat(self) -> None:
        if not self._bus.client.is_connected:
            return
        await self._bus.send(subjects.heartbeat(self.name), self._heartbeat(leaving=False))
        if not self._announced and not self._leaving:
            manifest = self.specialist.manifest
            await announce(self._bus, manifest)
            self._announced = manifest is self.specialist.manifest

    def _heartbeat(self, *, leaving: bool) -> Heartbeat:
        """A draining replica has no slots: it finishes what it has, and wants no more."""
        return Heartbeat(
            name=self.name,
            version=self.version,
            replica=self._replica,
            slots=0 if self._closed else self._slots,
            busy=self._queue.busy,
            leaving=leaving,
        )

    async def _handle(self, message: Msg) -> None:
        try:
            request = REQUESTS.validate_json(message.data)
        except ValidationError as error:
            await self._reject(message, causes(error))
            return
        if (request.specialist, request.version) != (self.name, self.version):
            await self._reject(message, "it is addressed to another specialist")
            return
        structlog.contextvars.bind_contextvars(trace_id=request.trace_id)
        if request.deadline < time.time():
            log.warning("dropped a request that is past its deadline", type=request.type)
            return
        if isinstance(request, Execute) and message.metadata.num_delivered > 1:
            request = request.model_copy(update={"repeat": True})
        subject = subjects.result(self.name, request.coordinator, request.id)

        responder = _Responder(self._bus, subject)
        with (
            recording(request.trace_id, parent_in(message.headers)) as trace,
            span("task", self.name, type=request.type, version=self.version, replica=self._replica),
        ):
            answer = await self.specialist.answer(request, responder.report)
        await responder.send(*_in_messages(trace.spans()), answer)
        log.info("answered", type=request.type, status=answer.status)

    async def _reject(self, message: Msg, reason: str) -> None:
        """Tell the coordinator if the return address can be read; otherwise its deadline ends the turn."""
        await self._bus.dead_letter(message, reason)
        with suppress(ValueError, KeyError, TypeError):
            body = json.loads(message.data)
            address = TypeAdapter(tuple[Token, Token]).validate_python((body["coordinator"], body["id"]))
            await self._bus.send(subjects.result(self.name, *address), Unreadable())
