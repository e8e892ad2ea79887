"""Taking work from a JetStream queue. What happens to a message is decided here and nowhere else.

A message is asked for only when a slot is free, reported as in progress while it is handled,
and acknowledged afterwards, even if its handler raised. If the process dies, another gets it.

This sends pull requests itself. The client's `fetch` costs a request for each message when they
arrive one at a time, and needs the right to inspect the consumer.
"""

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

import anyio
import structlog
from anyio.abc import TaskGroup
from nats.aio.msg import Msg

from router.bus import subjects
from router.bus.connection import BUS_ERRORS, Bus
from router.bus.streams import ACK_SECONDS
from router.core.background import contained, in_background, task_group

log = structlog.get_logger()


_PULL_SECONDS = 1.0
_LARGEST_PULL = 8  # NATS 2.9 fills one waiting pull before the next, so a large one would starve other replicas


class QueueReader:
    def __init__(
        self, bus: Bus, stream: str, consumer: str, slots: int, handle: Callable[[Msg], Awaitable[None]]
    ) -> None:
        self._bus = bus
        self._next = subjects.pull(stream, consumer)
        self._slots = slots
        self._handle = handle
        self._working: dict[int, Msg] = {}
        self._expected = 0
        self._pull_ended = asyncio.Event()
        self._slot_freed = asyncio.Event()
        self.stopping = False

    @property
    def busy(self) -> int:
        return len(self._working)

    def stop(self) -> None:
        """Take nothing more. `run` returns once the work in hand is finished."""
        self.stopping = True
        self._pull_ended.set()
        self._slot_freed.set()

    async def run(self, on_closed: Callable[[], None] = lambda: None) -> None:
        """`on_closed` is called after `stop`, once nothing more can arrive."""
        inbox = self._bus.client.new_inbox()
        async with in_background(self._keep_in_progress()), task_group() as handlers:
            subscription = await self._bus.client.subscribe(inbox, cb=partial(self._receive, handlers))
            while not self.stopping:
                if self.busy < self._slots:
                    await self._pull(inbox)
                else:
                    self._slot_freed.clear()
                    await self._slot_freed.wait()
            with suppress(*BUS_ERRORS), anyio.move_on_after(2):
                await subscription.drain()  # type: ignore[no-untyped-call]
            on_closed()

    async def _pull(self, inbox: str) -> None:
        """Silence is normal: the consumer may not exist yet, or a restarted server forgot the pull."""
        self._expected = min(self._slots - self.busy, _LARGEST_PULL)
        self._pull_ended.clear()
        request = json.dumps({"batch": self._expected, "expires": int(_PULL_SECONDS * 1e9)}).encode()
        with suppress(*BUS_ERRORS), anyio.move_on_after(_PULL_SECONDS + 0.25):
            if self._bus.client.is_connected:
                await self._bus.client.publish(self._next, request, reply=inbox)
            await self._pull_ended.wait()

    async def _receive(self, handlers: TaskGroup, message: Msg) -> None:
        if message.reply:
            handlers.create_task(contained(self._work(message), "a message could not be acknowledged"))
            self._working[id(message)] = message
            self._expected -= 1
            if self._expected <= 0:
                self._pull_ended.set()
        elif message.headers and message.headers.get("Status") == "408":
            self._pull_ended.set()
        else:
            asyncio.get_running_loop().call_later(0.1, self._pull_ended.set)

    async def _work(self, message: Msg) -> None:
        try:
            try:
                await self._handle(message)
            except Exception:
                log.exception("a message's handler failed", subject=message.subject)
            with suppress(*BUS_ERRORS):
                await message.ack()
        finally:
            del self._working[id(message)]
            self._slot_freed.set()

    async def _keep_in_progress(self) -> None:
        while True:
            await asyncio.sleep(ACK_SECONDS / 4)
            for message in list(self._working.values()):
                with suppress(*BUS_ERRORS):
                    await message.in_progress()
