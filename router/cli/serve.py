"""`switchdesk serve`: one service in this process. Each imports only its own part of the desk."""

import asyncio
import os
import signal
import socket
import sys
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import anyio
import structlog
import uvloop

from router.contract.loading import contract_paths
from router.core.background import every, in_background
from router.core.process import PULSE_SECONDS, Pulse, allow_many_open_files, copies_of, drop_unwritable_lines
from router.errors import ContractError, SetupError
from router.records.logs import configure_logs
from router.settings import Settings, environment, setting_warnings
from router.up.plan import SERVICES, listen, url_of
from router.up.specialists import BROKEN_CONTRACT

log = structlog.get_logger()


_BACKEND_DRAIN_SECONDS = 5


@dataclass(frozen=True)
class Listening:
    host: str
    port: int
    descriptor: int | None
    """A socket that `up` has bound already."""
    demo: bool

    def open(self) -> socket.socket:
        if self.descriptor is None:
            listener = listen(self.host, self.port)
        else:
            listener = socket.socket(fileno=self.descriptor)
            listener.set_inheritable(False)
        log.info("listening", url=url_of(listener))
        return listener


def serve_one(service: str, settings: Settings, listening: Listening, expected: frozenset[str]) -> None:
    drop_unwritable_lines()
    configure_logs(Path(service).stem, settings.log_level)
    for warning in setting_warnings(settings.workspace):
        log.warning("a variable is not understood", problem=warning)
    allow_many_open_files(settings.admission.streams)
    pulse = Pulse()
    if service in SERVICES:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the classifier's sums are too small to share out
        _until_signal(partial(_serve_desk, service, settings, listening, expected), pulse)
    elif service in settings.backends:
        _serve_backend(service, settings, listening, pulse)
    else:
        _serve_contract(_contract_path(service, settings), settings, pulse)


def _until_signal(serve: Callable[[asyncio.Event], Awaitable[None]], pulse: Pulse) -> None:
    async def run() -> None:
        stop = asyncio.Event()
        with anyio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:

            async def listen_for_stop() -> None:
                await anext(signals)
                stop.set()

            async with in_background(listen_for_stop(), every(PULSE_SECONDS, pulse.beat)):
                await serve(stop)

    uvloop.run(run())


async def _serve_desk(
    service: str, settings: Settings, listening: Listening, expected: frozenset[str], stop: asyncio.Event
) -> None:
    """The gateway closes first, so that the coordinator is there for the turns it accepted."""
    from router.bus.connection import open_bus
    from router.bus.discovery import Directory
    from router.bus.streams import start_desk_streams
    from router.store.database import open_database

    async with AsyncExitStack() as stack:
        listener = stack.enter_context(listening.open()) if service != "coordinator" else None
        database = await stack.enter_async_context(open_database(settings))
        bus = await stack.enter_async_context(open_bus(settings, "gateway" if service == "gateway" else "coordinator"))
        if service != "gateway":
            # Before the directory listens, or a specialist's first announcement would wait out its timeout.
            await start_desk_streams(bus, settings)
        directory = Directory(bus)
        await stack.enter_async_context(directory.following())
        offer = None
        if service != "gateway":
            from router.coordinator.service import coordinating

            offer = await stack.enter_async_context(coordinating(settings, bus, database, directory, expected))
        if listener is not None:
            from router.gateway.service import serving

            gateway = serving(
                settings, bus, database, directory, listener, demo=listening.demo, expected=expected, offer=offer
            )
            await stack.enter_async_context(gateway)
        await stop.wait()


def _serve_backend(name: str, settings: Settings, listening: Listening, pulse: Pulse) -> None:
    """It listens before the app is imported, so that early requests wait and are not refused."""
    with listening.open() as listener:
        import uvicorn

        from router.contract.loading import import_from

        os.environ.update(environment(settings.workspace))
        if settings.shop.time_zone:  # the backend's "today" is the shop's
            os.environ["TZ"] = settings.shop.time_zone.key
            time.tzset()
        try:
            app = import_from(settings.workspace, settings.backends[name].app)()
        except Exception as error:
            log.exception("the backend cannot start")
            raise SetupError(f"The backend `{name}` cannot start: {error}") from error
        config = uvicorn.Config(
            app,
            loop="uvloop",
            http="httptools",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=_BACKEND_DRAIN_SECONDS,
            callback_notify=pulse.beat,
            timeout_notify=0,
        )
        server = uvicorn.Server(config)
        server.run(copies_of(listener))
        if not server.started:
            raise SetupError(f"The backend `{name}` failed in its startup code; its log says why.")


def _serve_contract(path: Path, settings: Settings, pulse: Pulse) -> None:
    from router.specialist.service import serve_specialist

    try:
        _until_signal(partial(serve_specialist, settings, path), pulse)
    except ContractError as error:
        print(error, file=sys.stderr)
        sys.exit(BROKEN_CONTRACT)


def _contract_path(service: str, settings: Settings) -> Path:
    if Path(service).suffix.lower() in (".yaml", ".yml"):
        return Path(service)
    known = {path.stem: path for path in contract_paths(settings.workspace)}
    if service not in known:
        names = ", ".join([*SERVICES, *settings.backends, *known])
        raise SetupError(f"There is no service called {service}. Give a contract file's path, or one of: {names}.")
    return known[service]
