"""The child processes of one `up`. None can outlive the supervisor, and each can be run again."""

import asyncio
import os
import signal
import subprocess
import textwrap
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from time import monotonic

import anyio
from anyio.abc import TaskGroup

from router.core.background import wait_for
from router.core.process import Silence
from router.up.data_dir import LogFile, private_directory, write_state
from router.up.forks import Forked, Service
from router.up.plan import Plan

Printer = Callable[[str], None]

_SERVER_STOP_SECONDS = 10
_FIRST_PAUSE_SECONDS = 0.2
_LONGEST_PAUSE_SECONDS = 15.0
_STEADY_SECONDS = 10
"""A process that lived this long was not crashing in a loop."""


@dataclass(frozen=True)
class Program:
    arguments: Sequence[str]
    directory: Path

    async def start(self, output: int, group: int) -> asyncio.subprocess.Process:
        return await asyncio.create_subprocess_exec(
            *self.arguments,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            cwd=self.directory,
            process_group=group,
        )


Command = Program | Service


@contextmanager
def _process_group() -> Iterator[int]:
    """A process group that is killed when the block ends, or when this process does, however it dies.

    Its leader is a shell that waits for the end of a pipe which only this process holds. Being a group of
    its own also keeps a terminal's Ctrl-C from the child, so that the supervisor can stop things in order.
    """
    script = "trap '' HUP INT TERM; read -r _; kill -s KILL 0"
    with subprocess.Popen(["/bin/sh", "-c", script], stdin=subprocess.PIPE, process_group=0) as reaper:
        yield reaper.pid


@contextmanager
def _pulse_pipe(silence: Silence) -> Iterator[int]:
    """The writing end of a pipe. Anything written to it ends the silence."""
    reading, writing = os.pipe()

    def hear() -> None:
        os.read(reading, 4_096)
        silence.end()

    loop = asyncio.get_running_loop()
    loop.add_reader(reading, hear)
    try:
        yield writing
    finally:
        loop.remove_reader(reading)
        os.close(reading)
        os.close(writing)


class Child:
    """`name` is its key in the table of pids, so each replica of a service needs its own."""

    def __init__(self, name: str, log: LogFile, on_pid: Callable[[str, int | None], None]) -> None:
        self.name, self.log, self._on_pid = name, log, on_pid
        self._process: asyncio.subprocess.Process | Forked | None = None
        self._stopped = asyncio.Event()
        self._started_at = 0.0
        self._pause = 0.0
        self.silence = Silence()

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process else None

    @property
    def stopped(self) -> bool:
        return self._stopped.is_set()

    async def run(self, command: Command) -> int:
        """Run the process once, and return its exit status, negative for a signal."""
        self.log.begin_run()
        self._started_at, self.silence = monotonic(), Silence()
        with _process_group() as group, self.log.path.open("ab", buffering=0) as output, ExitStack() as stack:
            try:
                if isinstance(command, Service):
                    pulse = stack.enter_context(_pulse_pipe(self.silence))
                    self._process = await command.start(output.fileno(), group, pulse)
                else:
                    self._process = await command.start(output.fileno(), group)
            except OSError as error:
                with suppress(OSError):  # the disk may be what is full
                    output.write(f"{error}\n".encode())
                return os.EX_OSERR
            self._on_pid(self.name, self._process.pid)
            if self.stopped:
                self.signal(signal.SIGTERM)
            try:
                return await self._process.wait()
            finally:
                self._process = None
                self._on_pid(self.name, None)

    def next_pause(self) -> float:
        """Return how long to wait before the next life. It doubles while lives are short."""
        steady = monotonic() - self._started_at > _STEADY_SECONDS
        self._pause = min(max(_FIRST_PAUSE_SECONDS, 0 if steady else self._pause * 2), _LONGEST_PAUSE_SECONDS)
        return self._pause

    async def rest(self, seconds: float) -> None:
        """Ends early when the child is stopped."""
        await wait_for(self._stopped, seconds)

    def stop(self, number: signal.Signals) -> None:
        """Stop it for good, so that it is not run again."""
        self._stopped.set()
        self.signal(number)

    def signal(self, number: signal.Signals) -> None:
        if self._process is not None and self._process.returncode is None:
            with suppress(ProcessLookupError):
                os.kill(self._process.pid, number)


def describe_exit(status: int) -> str:
    return f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"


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
    keeper: anyio.TaskHandle[None]


class Children:
    def __init__(self, plan: Plan, say: Printer, group: TaskGroup, fail: Callable[[Exception], None]) -> None:
        """`fail` is given any error that a keeper raises. The others go on, so that they can be stopped in order."""
        self._settings, self._state, self._say = plan.settings, plan.state, say
        self._members: dict[str, _Member] = {}
        self._group, self._fail = group, fail

    def __contains__(self, name: str) -> bool:
        return name in self._members

    def __iter__(self) -> Iterator[Child]:
        return (member.child for member in self._members.values())

    def add(self, name: str, rank: Rank, keep: Callable[[Child], Awaitable[None]]) -> Child:
        """`keep` runs the child, as often as it sees fit, until it is stopped or no longer wanted."""

        async def keeper() -> None:
            try:
                await keep(child)
            except Exception as error:
                self._fail(error)
            finally:
                del self._members[name]

        log = LogFile(private_directory(self._settings.data_dir / "logs") / f"{name}.log")
        child = Child(name, log, self._record)
        self._members[name] = _Member(rank, child, self._group.create_task(keeper()))
        return child

    async def back_off(self, child: Child, status: int) -> None:
        pause = child.next_pause()
        words = child.log.error_output() if status > 0 else ""
        detail = "\n" + textwrap.indent(words, "  ") if words else ""
        self._say(f"{child.name} {describe_exit(status)}; restarting it in {pause:g} s. Log: {child.log.path}{detail}")
        await child.rest(pause)

    def trim_logs(self) -> None:
        for member in self._members.values():
            member.child.log.trim()

    async def stop(self) -> None:
        for rank in Rank:
            members = [member for member in self._members.values() if member.rank is rank]
            for member in members:
                member.child.stop(signal.SIGTERM)
            draining = self._settings.turn_seconds if rank <= Rank.SPECIALIST else 0
            deadline = anyio.current_time() + draining + _SERVER_STOP_SECONDS
            for member in members:
                with anyio.move_on_at(deadline):
                    await member.keeper.wait()
                if member.child.name in self:
                    self._say(f"{member.child.name} did not stop in time, and is killed.")
                    member.child.stop(signal.SIGKILL)
                    await member.keeper.wait()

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
