"""Work that runs beside turns: jobs that repeat, and what follows a turn off its reply path.

anyio goes on cancelling a task until it ends, which matters because nats-py and redis-py can each swallow one
cancellation. So cleanup that awaits belongs after a block, or in a shielded scope.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Sequence
from contextlib import asynccontextmanager
from functools import partial
from typing import Any, TypeVar

import anyio
import structlog
from anyio.abc import TaskGroup

log = structlog.get_logger()

Job = Coroutine[Any, Any, object]
_T = TypeVar("_T")

_AT_ONCE = 500
_DRAIN_SECONDS = 3


@asynccontextmanager
async def task_group() -> AsyncIterator[TaskGroup]:
    """Open a task group that raises a lone error as itself, so that callers can catch it by its type."""
    try:
        async with anyio.create_task_group() as group:
            yield group
        return
    except BaseExceptionGroup as errors:
        error = errors.exceptions[0] if len(errors.exceptions) == 1 else errors
    raise error


async def contained(job: Job, failure: str) -> None:
    """Run a job as a whole task, and log its failure, so that it cannot end the other tasks of its group."""
    try:
        await job
    except asyncio.CancelledError:
        pass  # it may come from a future that the job awaited, and the task ends here in any case
    except Exception:
        log.exception(failure)


@asynccontextmanager
async def in_background(*jobs: Job) -> AsyncIterator[None]:
    """Run the jobs while the block does."""
    async with task_group() as group:
        for job in jobs:
            group.create_task(contained(job, "a background job failed"))
        yield
        group.cancel_scope.cancel()


@asynccontextmanager
async def running_ahead(
    works: Sequence[Callable[[], Awaitable[_T]]],
) -> AsyncIterator[list[Callable[[], Awaitable[_T]]]]:
    """Start the works, and yield a way to wait for each. Those that are unfinished after the block are cancelled.

    A failure is raised only where its work is waited for, so it cannot cancel a write that the block is making.
    """
    results: dict[int, _T | Exception] = {}
    finished = [anyio.Event() for _ in works]

    async def run(index: int) -> None:
        try:
            results[index] = await works[index]()
        except Exception as error:
            results[index] = error
        finished[index].set()

    async def wait(index: int) -> _T:
        await finished[index].wait()
        if isinstance(result := results[index], Exception):
            raise result
        return result

    if not works:
        yield []
        return
    async with task_group() as group:
        for index in range(len(works)):
            group.start_soon(run, index)
        yield [partial(wait, index) for index in range(len(works))]
        group.cancel_scope.cancel()


async def wait_for(event: asyncio.Event, seconds: float) -> bool:
    """Wait at most that long, and return whether the event came."""
    with anyio.move_on_after(seconds):
        return await event.wait()
    return False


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
        await wait_for(sooner, pause)


class BackgroundWork:
    """This is best effort: work is dropped when too much is in hand, and lost if the process dies."""

    def __init__(self) -> None:
        self._group: TaskGroup | None = None
        self._in_hand = 0

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Accept work while the block runs, and then give what is in hand a few seconds to finish."""
        async with task_group() as self._group:
            yield
            self._group.cancel_scope.deadline = anyio.current_time() + _DRAIN_SECONDS
        self._group = None

    def do(self, work: Job) -> None:
        if self._group is None or self._in_hand >= _AT_ONCE:
            log.warning("dropped work that follows a turn")
            work.close()
        else:
            self._in_hand += 1
            self._group.create_task(self._run(work))

    async def _run(self, work: Job) -> None:
        await contained(work, "work that follows a turn failed")
        self._in_hand -= 1
