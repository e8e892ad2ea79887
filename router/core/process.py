"""What keeps a service's process going: room for its connections, a log that cannot fail, and its pulse."""

import io
import os
import resource
import signal
import socket
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PULSE_VARIABLE = "UP_PULSE_DESCRIPTOR"
PULSE_SECONDS = 1
_LISTENERS = 32
_OPEN_FILES = 10_240
_STARTING_FACTOR = 10
"""A process that has yet to answer may be loading its data, and gets this many times as long."""


def exit_on_sigterm() -> None:
    """Leave by `SystemExit`, so that each `with` block ends and stops what it started, such as a throwaway desk."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))


def copies_of(listener: socket.socket) -> list[socket.socket]:
    """Return the listener and its duplicates, for uvicorn, which closes them.

    uvloop accepts one connection a socket in each pass of the loop. Under load a pass is long, so with one socket
    new clients would wait for seconds in the kernel's queue, where nothing can refuse them.
    """
    return [listener, *(listener.dup() for _ in range(_LISTENERS - 1))]


def allow_many_open_files(streams: int) -> None:
    """Make room for that many event streams and as many other files, as far as the hard limit goes."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = max(_OPEN_FILES, 2 * streams)
    wanted = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def room_for_streams(wanted: int) -> int:
    """Allow half of the files at most, so that streams never keep a turn or a health check out."""
    soft, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return wanted if soft == resource.RLIM_INFINITY else min(wanted, soft // 2)


class _Lossy(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(data)


def drop_unwritable_lines() -> None:
    """On a full disk a log line would otherwise raise inside the very handler that was to keep a service going."""
    if (real := sys.__stderr__) is not None and sys.stderr is real:
        stream = io.BufferedWriter(_Lossy(real.fileno(), "w", closefd=False))
        sys.stderr = io.TextIOWrapper(stream, real.encoding, "backslashreplace", line_buffering=True)


class Pulse:
    """A service tells `up` that it has not hung. This does nothing in a process that `up` did not start."""

    def __init__(self) -> None:
        given = os.environ.pop(PULSE_VARIABLE, None)
        self._descriptor = int(given) if given else None
        if self._descriptor is not None:
            os.set_inheritable(self._descriptor, False)
            os.set_blocking(self._descriptor, False)

    async def beat(self) -> None:
        if self._descriptor is not None:
            with suppress(OSError):
                os.write(self._descriptor, b".")


@dataclass(frozen=True)
class Activity:
    held_up: bool
    """Whether a thread wants a processor or waits for the disk."""
    cpu_seconds: float


def activity_of(pid: int) -> Activity | None:
    """Return None on a system without Linux's `/proc`."""

    def fields(directory: Path) -> list[bytes]:
        return (directory / "stat").read_bytes().rpartition(b")")[2].split()

    process, states = Path(f"/proc/{pid}"), set()
    try:
        user, system = fields(process)[11:13]
        for thread in (process / "task").iterdir():
            with suppress(OSError, IndexError):  # it has just ended
                states.add(fields(thread)[0])
    except (OSError, ValueError):
        return None
    return Activity(bool(states & {b"R", b"D"}), (int(user) + int(system)) / os.sysconf("SC_CLK_TCK"))


class Silence:
    """This tells a hung process from a slow one, by counting only the time in which it could have answered."""

    def __init__(self) -> None:
        self._seconds, self._answered = 0.0, False
        self._before: Activity | None = None

    def end(self) -> None:
        self._seconds, self._answered, self._before = 0.0, True, None

    def add(self, seconds: float, activity: Activity | None) -> None:
        """A process that sleeps or is stopped is charged in full, and one that is held up for the CPU time it got."""
        if activity is None:
            seconds /= max(1.0, os.getloadavg()[0] / (os.cpu_count() or 1))
        elif activity.held_up:
            seconds = min(seconds, activity.cpu_seconds - (self._before or activity).cpu_seconds)
        self._seconds, self._before = self._seconds + seconds, activity

    def exceeds(self, seconds: float) -> bool:
        return self._seconds > seconds * (1 if self._answered else _STARTING_FACTOR)
