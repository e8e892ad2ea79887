"""Telling a process that hangs from one that is slow: only time in which it could have answered counts against it."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_STARTING_FACTOR = 10
"""A process that has yet to answer may be loading its data, and gets this many times as long."""


@dataclass(frozen=True)
class Activity:
    held_up: bool
    """Whether a thread wants a processor or waits for the disk."""
    cpu_seconds: float


def activity_of(pid: int) -> Activity | None:
    """None on a system without Linux's `/proc`."""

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
    """Of one life of a process."""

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
