"""Services are forked from a process that has imported what they share, so a desk pays for those imports once.

That process has no thread, no event loop, no connection and none of the workspace's code.

The fork server of `multiprocessing` would do the same job, but it starts a new interpreter, which imports again all
that `up` has imported. Measured back to back on two busy cores, its first child had run after 2.2 to 2.5 seconds,
against 1.2 to 1.5 with this module.
"""

import asyncio
import errno
import gc
import json
import os
import select
import signal
import socket
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import anyio
from setproctitle import setproctitle

from router.core.process import PULSE_VARIABLE
from router.errors import SetupError

PASSED = "<descriptor>"
"""Among a service's arguments, stands for the number under which it finds the next descriptor that it was passed."""
_MOST_DESCRIPTORS = 8
_LEFT_TO_THE_SUPERVISOR = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
_GONE = "The process from which services are started has died, so the desk cannot go on. Start it again."


class Forked:
    """A service's process. Its parent sends two lines: the pid, then the exit status."""

    def __init__(self, pid: int, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.pid, self._reader, self._writer = pid, reader, writer
        self.returncode: int | None = None

    async def wait(self) -> int:
        with closing(self._writer):
            self.returncode = await _number(self._reader)
        return self.returncode


@dataclass(frozen=True)
class Service:
    parent: socket.socket
    """This is the socket that `forking` gave."""
    arguments: Sequence[str]
    variables: Mapping[str, str]
    """Added to the supervisor's own."""
    descriptors: tuple[int, ...] = ()

    async def start(self, output: int, group: int, pulse: int) -> Forked:
        """Raises `OSError` if the system has no room for another process."""
        ours, theirs = socket.socketpair()
        with theirs, suppress(ConnectionError):  # the answer then never comes, and that is reported
            socket.send_fds(self.parent, [b"+"], [theirs.fileno(), output, *self.descriptors, pulse])
        reader, writer = await asyncio.open_connection(sock=ours)
        writer.write(json.dumps([list(self.arguments), dict(self.variables), group]).encode() + b"\n")
        if (pid := await _number(reader)) < 0:
            writer.close()
            raise OSError(-pid, os.strerror(-pid))
        return Forked(pid, reader, writer)


async def _number(reader: asyncio.StreamReader) -> int:
    try:
        return int(await reader.readuntil())
    except (OSError, EOFError):
        raise SetupError(_GONE) from None


@contextmanager
def forking(modules: Sequence[str], program: Callable[[], object]) -> Iterator[socket.socket]:
    """Enter it before opening anything. Each service runs `program` with its own `sys.argv`, and exits from here."""
    ours, theirs = socket.socketpair()
    if not (parent := os.fork()):
        ours.close()
        _become_a_service(theirs, modules)
        program()
        sys.exit()
    theirs.close()
    with ours:
        try:
            yield ours
        finally:
            os.kill(parent, signal.SIGKILL)
            os.waitpid(parent, 0)


def _become_a_service(control: socket.socket, modules: Sequence[str]) -> None:
    """Returns only in a service. The parent stays here until the supervisor ends, however it ends."""
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, _LEFT_TO_THE_SUPERVISOR)
    setproctitle("switchdesk up: parent of the services")
    for module in modules:
        import_module(module)
    anyio.get_available_backends()  # imports what each service's first task group would
    gc.freeze()  # or each service's first collection would copy every page
    channels: dict[int, socket.socket] = {}
    # A signal only wakes the loop, so a service that dies at once is not reported before it is known.
    woken, waker = socket.socketpair()
    waker.setblocking(False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(waker.fileno(), warn_on_full_buffer=False)
    while True:
        if woken in select.select([control, woken], [], [])[0]:
            woken.recv(4096)
            _report_exits(channels)
            continue
        if not (descriptors := socket.recv_fds(control, 1, _MOST_DESCRIPTORS)[1]):
            os._exit(0)
        channel, (output, *passed) = socket.socket(fileno=descriptors[0]), descriptors[1:]
        with channel.makefile("rb") as request:
            if not (asked := request.readline()).endswith(b"\n"):
                os._exit(0)
        try:
            pid = os.fork()
        except OSError as error:
            with channel:
                _tell(channel, -(error.errno or errno.EAGAIN))
        else:
            if not pid:
                break
            channels[pid] = channel
            _tell(channel, pid)
        for descriptor in (output, *passed):
            os.close(descriptor)

    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for inherited in (control, woken, waker, channel, *channels.values()):
        inherited.close()
    arguments, variables, group = json.loads(asked)
    _set_up_process(arguments, variables, output, passed, group)
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _report_exits(channels: dict[int, socket.socket]) -> None:
    for pid in list(channels):
        ended, status = os.waitpid(pid, os.WNOHANG)
        if ended:
            with channels.pop(pid) as channel:
                _tell(channel, os.waitstatus_to_exitcode(status))


def _tell(channel: socket.socket, number: int) -> None:
    with suppress(ConnectionError):
        channel.sendall(b"%d\n" % number)


def _set_up_process(
    arguments: list[str], variables: dict[str, str], output: int, passed: list[int], group: int
) -> None:
    """Give this process what `exec` would have given it."""
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(output, 1)
    os.dup2(output, 2)
    os.close(output)
    os.setpgid(0, group)
    sys.argv[1:] = [str(passed.pop(0)) if argument == PASSED else argument for argument in arguments]
    setproctitle(" ".join(["switchdesk", *sys.argv[1:]]))
    os.environ.update(variables | {PULSE_VARIABLE: str(passed.pop())})
