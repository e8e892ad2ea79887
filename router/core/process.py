"""What keeps a service's process going: room for its connections, its pulse, and a log that cannot fail.

On a full disk a log line would otherwise raise inside the very handler that was to keep a service going.
"""

import io
import os
import resource
import socket
import sys
from contextlib import suppress
from typing import Any

_AT_ONCE = 32


def copies_of(listener: socket.socket) -> list[socket.socket]:
    """The listener and its duplicates, for uvicorn, which closes them.

    uvloop accepts one connection a socket in each pass of the loop. Under load a pass is long, so with one socket
    new clients would wait for seconds in the kernel's queue, where nothing can refuse them.
    """
    return [listener, *(listener.dup() for _ in range(_AT_ONCE - 1))]


_WANTED = 10_240


def allow_many_open_files(streams: int) -> None:
    """Room for that many event streams and as many other files, as far as the hard limit goes."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = max(_WANTED, 2 * streams)
    wanted = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def room_for_streams(wanted: int) -> int:
    """Half of the files at most, so that open streams never keep a turn or a health check out."""
    soft, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return wanted if soft == resource.RLIM_INFINITY else min(wanted, soft // 2)


PULSE_VARIABLE = "UP_PULSE_DESCRIPTOR"
PULSE_SECONDS = 1


class Pulse:
    """It does nothing in a process that `up` did not start."""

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


class _Lossy(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(data)


def drop_unwritable_lines() -> None:
    if (real := sys.__stderr__) is not None and sys.stderr is real:
        stream = io.BufferedWriter(_Lossy(real.fileno(), "w", closefd=False))
        sys.stderr = io.TextIOWrapper(stream, real.encoding, "backslashreplace", line_buffering=True)
