"""Work that runs beside turns: jobs that repeat, and what follows a turn off its reply path."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from typing import Any

import structlog

log = structlog.get_logger()


async def every(seconds: float, work: Callable[[], Awaitable[object]], sooner: asyncio.Event | None = None) -> None:
    """Run `work` now and then for ever, at once when `sooner` is set. A failure is logged and retried."""
    sooner = sooner or asyncio.Event()
    last_cause = None
    while True:
        sooner.clear()
        pause = seconds
        try:
            await work()
            last_cause = None
        except Exception as error:
            if repr(error) != last_cause:
                log.warning("background work failed", work=work.__qualname__, cause=repr(error))
            last_cause, pause = repr(error), min(seconds, 0.5)
        with suppress(TimeoutError):
            async with asyncio.timeout(pause):
                await sooner.wait()


@asynccontextmanager
async def in_background(*jobs: Coroutine[Any, Any, object]) -> AsyncIterator[None]:
    """Run the jobs while the block does."""
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        yield
    finally:
        # A cancellation can be swallowed: by nats-py, and on Python 3.11 by the `wait_for` in redis-py's every send.
        while alive := [task for task in tasks if task.cancel()]:
            await asyncio.wait(alive, timeout=1)
        await asyncio.gather(*tasks, return_exceptions=True)


_AT_ONCE = 500
_DRAIN_SECONDS = 3


class BackgroundWork:
    """Best effort: work is dropped when too much is in hand, and lost if the process dies."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[None]] = set()

    def do(self, work: Coroutine[Any, Any, None]) -> None:
        if len(self._running) >= _AT_ONCE:
            log.warning("dropped work that follows a turn")
            work.close()
            return
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._ended)

    async def drain(self) -> None:
        if self._running:
            for late in (await asyncio.wait(self._running, timeout=_DRAIN_SECONDS))[1]:
                late.cancel()

    def _ended(self, task: asyncio.Task[None]) -> None:
        self._running.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("work that follows a turn failed", exc_info=error)
