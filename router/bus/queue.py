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

import structlog
from nats.aio.msg import Msg

from router.bus.connection import BUS_ERRORS, Bus
from router.bus.streams import ACK_SECONDS

log = structlog.get_logger()


_PULL_SECONDS = 1.0
_LARGEST_PULL = 8  # NATS 2.9 fills one waiting pull before the next, so a large one would starve other replicas


class QueueReader:
    def __init__(
        self, bus: Bus, stream: str, consumer: str, slots: int, handle: Callable[[Msg], Awaitable[None]]
    ) -> None:
        self._bus = bus
        self._next = f"$JS.API.CONSUMER.MSG.NEXT.{stream}.{consumer}"
        self._slots = slots
        self._handle = handle
        self._working: dict[asyncio.Task[None], Msg] = {}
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
        subscription = await self._bus.client.subscribe(inbox, cb=self._receive)
        keeping = asyncio.create_task(self._keep_in_progress())
        try:
            while not self.stopping:
                if self.busy < self._slots:
                    await self._pull(inbox)
                else:
                    self._slot_freed.clear()
                    await self._slot_freed.wait()
            with suppress(*BUS_ERRORS):
                await asyncio.wait_for(subscription.drain(), 2)  # type: ignore[no-untyped-call]
            on_closed()
            while self._working:
                await asyncio.wait(self._working)
        finally:
            for task in (keeping, *self._working):
                task.cancel()

    async def _pull(self, inbox: str) -> None:
        """Silence is normal: the consumer may not exist yet, or a restarted server forgot the pull."""
        self._expected = min(self._slots - self.busy, _LARGEST_PULL)
        self._pull_ended.clear()
        request = json.dumps({"batch": self._expected, "expires": int(_PULL_SECONDS * 1e9)}).encode()
        with suppress(*BUS_ERRORS):
            async with asyncio.timeout(_PULL_SECONDS + 0.25):
                if self._bus.client.is_connected:
                    await self._bus.client.publish(self._next, request, reply=inbox)
                await self._pull_ended.wait()

    async def _receive(self, message: Msg) -> None:
        if message.reply:
            task = asyncio.create_task(self._work(message))
            self._working[task] = message
            task.add_done_callback(self._release)
            self._expected -= 1
            if self._expected <= 0:
                self._pull_ended.set()
        elif message.headers and message.headers.get("Status") == "408":
            self._pull_ended.set()
        else:
            asyncio.get_running_loop().call_later(0.1, self._pull_ended.set)

    async def _work(self, message: Msg) -> None:
        try:
            await self._handle(message)
        except Exception:
            log.exception("a message's handler failed", subject=message.subject)
        with suppress(*BUS_ERRORS):
            await message.ack()

    def _release(self, task: asyncio.Task[None]) -> None:
        del self._working[task]
        self._slot_freed.set()

    async def _keep_in_progress(self) -> None:
        while True:
            await asyncio.sleep(ACK_SECONDS / 4)
            for message in list(self._working.values()):
                with suppress(*BUS_ERRORS):
                    await message.in_progress()
