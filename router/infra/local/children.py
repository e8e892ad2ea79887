"""Every child of one `up`: their table of pids, their logs, and the order in which they stop."""

import asyncio
import signal
import textwrap
from collections.abc import Callable, Coroutine, Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from router.infra.local.child import Child, describe_exit
from router.infra.local.data_dir import private_directory, write_state
from router.infra.local.log_file import LogFile
from router.infra.local.plan import Plan

Say = Callable[[str], None]

_SERVER_STOP_SECONDS = 10


class Rank(IntEnum):
    """Children stop in this order, so that each can finish its work with those after it."""

    DESK = 0
    SPECIALIST = 1
    BACKEND = 2
    SERVER = 3


@dataclass(frozen=True)
class _Member:
    rank: Rank
    child: Child
    keeper: asyncio.Task[None]


class Children:
    def __init__(self, plan: Plan, say: Say) -> None:
        self._settings, self._state, self._say = plan.settings, plan.state, say
        self._members: dict[str, _Member] = {}
        self.failure: asyncio.Future[BaseException] = asyncio.get_running_loop().create_future()
        """The first error that a keeper raised."""

    def __contains__(self, name: str) -> bool:
        return name in self._members

    def __iter__(self) -> Iterator[Child]:
        return (member.child for member in self._members.values())

    def add(self, name: str, rank: Rank, keep: Callable[[Child], Coroutine[Any, Any, None]]) -> Child:
        """`keep` runs the child, as often as it sees fit, until it is stopped or no longer wanted."""

        def ended(keeper: asyncio.Task[None]) -> None:
            del self._members[name]
            if not keeper.cancelled() and (error := keeper.exception()) and not self.failure.done():
                self.failure.set_result(error)

        log = LogFile(private_directory(self._settings.data_dir / "logs") / f"{name}.log")
        child = Child(name, log, self._record)
        self._members[name] = _Member(rank, child, asyncio.create_task(keep(child)))
        self._members[name].keeper.add_done_callback(ended)
        return child

    async def back_off(self, child: Child, status: int) -> None:
        pause = child.next_pause()
        words = child.log.last_words() if status > 0 else ""
        detail = "\n" + textwrap.indent(words, "  ") if words else ""
        self._say(f"{child.name} {describe_exit(status)}; restarting it in {pause:g} s. Log: {child.log.path}{detail}")
        await child.rest(pause)

    def trim_logs(self) -> None:
        for member in self._members.values():
            member.child.log.trim()

    async def stop(self) -> None:
        for rank in Rank:
            if not (members := [member for member in self._members.values() if member.rank is rank]):
                continue
            for member in members:
                member.child.stop(signal.SIGTERM)
            keepers = [member.keeper for member in members]
            draining = self._settings.turn_seconds if rank <= Rank.SPECIALIST else 0
            await asyncio.wait(keepers, timeout=draining + _SERVER_STOP_SECONDS)
            for member in members:
                if not member.keeper.done():
                    self._say(f"{member.child.name} did not stop in time, and is killed.")
                    member.child.stop(signal.SIGKILL)
            await asyncio.wait(keepers)

    def kill(self) -> None:
        for member in self._members.values():
            member.child.stop(signal.SIGKILL)

    def _record(self, name: str, pid: int | None) -> None:
        if pid is None:
            del self._state.pids[name]
        else:
            self._state.pids[name] = pid
        try:
            write_state(self._settings.data_dir, self._state)
        except OSError as error:
            self._say(f"Cannot update desk.json in {self._settings.data_dir}: {error.strerror}.")
