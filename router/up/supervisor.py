"""Starts everything, says when it is ready, restarts what dies or hangs, and stops it all in order."""

import asyncio
import signal
import socket
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import suppress
from functools import partial

import anyio
import structlog

from router.core.background import in_background, task_group
from router.core.process import drop_unwritable_lines
from router.core.readiness import ask_backend
from router.errors import SetupError
from router.settings import Settings
from router.up.data_dir import locked, read_state, write_state
from router.up.forks import PASSED
from router.up.plan import (
    DESK,
    TRACE_LIMIT,
    Plan,
    address_of,
    is_loopback,
    listen,
    listen_again,
    make_plan,
    url_of,
)
from router.up.processes import Child, Children, Command, Printer, Program, Rank, describe_exit
from router.up.servers import LOOPBACK, until_http
from router.up.specialists import LOOK_SECONDS, Specialists
from router.up.watchdog import Watchdog

_SLOW_START_SECONDS = 30


def run_desk(
    settings: Settings,
    host: str,
    port: int,
    scale: Mapping[str, int],
    parent: socket.socket,
    *,
    say: Printer,
    on_ready: Callable[[str], None],
) -> None:
    """Returns after SIGINT, SIGTERM or SIGHUP, when every child has ended.

    This process holds the gateway's socket, so connections wait, and are not refused, while the desk restarts.
    """
    structlog.configure(logger_factory=structlog.ReturnLoggerFactory())  # this process speaks only through `say`
    drop_unwritable_lines()
    with locked(settings.data_dir):
        state = read_state(settings.data_dir)
        with listen(host, port) if port else listen_again(host, state.ports.get(DESK, 0)) as listener:
            plan = make_plan(settings, state, listener, parent)
            if fitted := state.environment.get(TRACE_LIMIT):
                say(f"The disk is short of room, so traces are kept in {fitted} MiB, not {settings.trace_megabytes}.")
            try:
                write_state(settings.data_dir, state)
            except OSError as error:
                raise SetupError(f"Cannot write to {settings.data_dir}: {error.strerror}.") from error
            asyncio.run(_supervise(plan, scale, say, on_ready))


async def _supervise(plan: Plan, scale: Mapping[str, int], say: Printer, on_ready: Callable[[str], None]) -> None:
    running = anyio.CancelScope()
    failures: list[Exception] = []

    def fail(error: Exception) -> None:
        failures.append(error)
        running.cancel()

    async def obey(signals: AsyncIterator[signal.Signals]) -> None:
        await anext(signals)
        say("Stopping once the turns in hand are answered. Ctrl-C again stops at once.")
        running.cancel()
        async for number in signals:
            if number == signal.SIGINT:
                children.kill()

    hangup = [] if signal.getsignal(signal.SIGHUP) is signal.SIG_IGN else [signal.SIGHUP]  # nohup ignores it
    with anyio.open_signal_receiver(signal.SIGINT, signal.SIGTERM, *hangup) as signals:
        async with task_group() as group:
            children = Children(plan, say, group, fail)
            group.create_task(obey(signals))
            try:
                with running:
                    await _Supervisor(plan, scale, children, say).run(on_ready)
            except Exception as error:
                fail(error)
            plan.listener.close()
            await children.stop()
            group.cancel_scope.cancel()
    if failures:
        raise failures[0]


class _Supervisor:
    def __init__(self, plan: Plan, scale: Mapping[str, int], children: Children, say: Printer) -> None:
        self._plan, self._children, self._say = plan, children, say
        self._specialists = Specialists(plan, scale, children, say, self._expect_fewer)
        self._desk: Child | None = None
        self._desk_outdated = False
        self._ready = False

    async def run(self, on_ready: Callable[[str], None]) -> None:
        """Run until cancelled."""
        plan = self._plan
        servers = {
            server: self._add(server.kind.name, Rank.SERVER, partial(Program, arguments, server.directory))
            for server, arguments in [(server, server.configure()) for server in plan.servers]
        }
        for name, port in plan.backends.items():
            self._add(name, Rank.BACKEND, partial(plan.serve, name, "--host", LOOPBACK, "--port", str(port)))
        for server in plan.servers:
            await server.until_ready()
        await self._specialists.start()
        self._desk = self._add(DESK, Rank.DESK, self._desk_command)
        watching = Watchdog(plan.settings, self._children, self._say).jobs(servers)
        async with in_background(*watching), task_group() as group:
            group.create_task(self._announce(on_ready))
            while True:
                await asyncio.sleep(LOOK_SECONDS)
                self._specialists.look()
                self._children.trim_logs()

    async def _announce(self, on_ready: Callable[[str], None]) -> None:
        plan = self._plan
        logs = plan.settings.data_dir / "logs"
        slow = f"Not ready yet. The desk needs at least one working contract; the logs are in {logs}."
        warning = asyncio.get_running_loop().call_later(_SLOW_START_SECONDS, self._say, slow)
        for port in plan.backends.values():
            await until_http((LOOPBACK, port), "/")
        while True:
            await until_http(address_of(plan.listener), "/readyz?backends=false", 200)
            if not self._desk_outdated:
                break
            await asyncio.sleep(0.1)
        warning.cancel()
        self._ready = True
        self._specialists.look()
        on_ready(url_of(plan.listener))
        self._say(f"Operators sign in at {url_of(plan.listener)}/console")
        for name in plan.backends:
            with suppress(OSError):
                if unready := await ask_backend(name, plan.state.environment, _SLOW_START_SECONDS):
                    self._say(f"The backend `{name}` is not ready: {unready.detail}")

    def _add(self, name: str, rank: Rank, command: Callable[[], Command]) -> Child:
        async def keep(child: Child) -> None:
            while not child.stopped:
                status = await child.run(command())
                if child.stopped or (child is self._desk and self._desk_outdated):
                    continue
                if status > 0 and not self._ready:
                    words = child.log.error_output()
                    raise SetupError(f"{name} {describe_exit(status)} while starting. Log: {child.log.path}\n{words}")
                await self._children.back_off(child, status)

        return self._children.add(name, rank, keep)

    def _desk_command(self) -> Command:
        self._desk_outdated = False
        listener = self._plan.listener
        flags = ["--fd", PASSED, *(["--demo"] if is_loopback(listener) else [])]
        flags += [f"--expect={name}" for name in sorted(self._specialists.expected)]
        return self._plan.serve(DESK, *flags, descriptors=(listener.fileno(),))

    def _expect_fewer(self) -> None:
        """A desk that waits for a specialist which will not come is never ready, so it starts again without it."""
        if self._desk is not None and not self._ready:
            self._desk_outdated = True
            self._desk.signal(signal.SIGTERM)
