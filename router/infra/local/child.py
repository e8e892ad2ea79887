"""A child process that cannot outlive the supervisor, and can be run again after it dies."""

import asyncio
import os
import signal
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from time import monotonic

from router.infra.local.forks import Forked, Service
from router.infra.local.log_file import LogFile
from router.infra.local.silence import Silence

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
def _doomed_group() -> Iterator[int]:
    """A process group that is killed when the block ends, or when this process does, however it dies.

    Its leader is a shell that waits for the end of a pipe which only this process holds. Being a group of
    its own also keeps a terminal's Ctrl-C from the child, so that the supervisor can stop things in order.
    """
    script = "trap '' HUP INT TERM; read -r _; kill -s KILL 0"
    with subprocess.Popen(["/bin/sh", "-c", script], stdin=subprocess.PIPE, process_group=0) as reaper:
        yield reaper.pid


@contextmanager
def _hearing(silence: Silence) -> Iterator[int]:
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
        """One life of the process. Gives its exit status, negative for a signal."""
        self.log.begin_run()
        self._started_at, self.silence = monotonic(), Silence()
        with _doomed_group() as group, self.log.path.open("ab", buffering=0) as output, ExitStack() as stack:
            try:
                if isinstance(command, Service):
                    pulse = stack.enter_context(_hearing(self.silence))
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
        """How long to wait before the next life. It doubles while lives are short."""
        steady = monotonic() - self._started_at > _STEADY_SECONDS
        self._pause = min(max(_FIRST_PAUSE_SECONDS, 0 if steady else self._pause * 2), _LONGEST_PAUSE_SECONDS)
        return self._pause

    async def rest(self, seconds: float) -> None:
        """Ends early when the child is stopped."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stopped.wait(), seconds)

    def stop(self, number: signal.Signals) -> None:
        """For good: it is not run again."""
        self._stopped.set()
        self.signal(number)

    def signal(self, number: signal.Signals) -> None:
        if self._process is not None and self._process.returncode is None:
            with suppress(ProcessLookupError):
                os.kill(self._process.pid, number)


def describe_exit(status: int) -> str:
    return f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"
