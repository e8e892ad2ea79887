"""The gateway as a running server."""

import socket
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager

import uvicorn

from router.bus.connection import Bus
from router.bus.discovery import Directory
from router.core.background import every, in_background, task_group
from router.core.process import copies_of
from router.gateway.app import build_app
from router.gateway.changes import Changes
from router.gateway.indexes import CATCH_UP_SECONDS, Indexes
from router.gateway.mailer import open_mailer
from router.gateway.operator_log import LateRecords
from router.gateway.routes.sign_in import has_demo
from router.gateway.turns import Waker
from router.settings import Settings
from router.store.controls import COPY_SECONDS, Switches
from router.store.database import Database


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The process decides when to stop, since a coordinator may share it."""
        yield


def _address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


@asynccontextmanager
async def serving(
    settings: Settings,
    bus: Bus,
    database: Database,
    directory: Directory,
    listener: socket.socket,
    *,
    demo: bool,
    expected: frozenset[str],
    offer: Callable[[str], bool] | None,
) -> AsyncIterator[None]:
    """Serve HTTP while the block runs. Leaving it ends the event streams and answers the requests in hand."""
    changes, indexes = Changes(database), Indexes(bus, settings, database)
    mailer = open_mailer(settings, database, _address_of(listener) if demo and has_demo(settings) else None)
    parts = settings, Waker(bus, offer), database, directory, changes, indexes
    config = uvicorn.Config(
        build_app(*parts, demo=demo, expected=expected, sends_mail=mailer is not None),
        http="httptools",
        ws="none",
        lifespan="off",
        interface="asgi3",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=int(settings.turn_seconds) + 1,
    )
    server = _Server(config)
    async with (
        in_background(
            every(0.2, changes.listen),
            every(CATCH_UP_SECONDS, indexes.catch_up),
            every(1, LateRecords(database, indexes.trail).send),
            every(1, database.refusal),  # finds a demoted Redis before a customer does
            every(COPY_SECONDS, Switches(database, bus).keep_copy),
            *indexes.eraser.jobs(),
            *([every(1, mailer.deliver)] if mailer else []),
        ),
        task_group() as group,
    ):
        group.create_task(server.serve(copies_of(listener)))
        yield
        changes.close()
        server.should_exit = True
