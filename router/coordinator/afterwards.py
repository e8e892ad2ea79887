"""Work that follows a turn, off its reply path."""

import asyncio
from collections.abc import Coroutine
from typing import Any

import structlog

log = structlog.get_logger()

_AT_ONCE = 500
_DRAIN_SECONDS = 3


class Afterwards:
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
