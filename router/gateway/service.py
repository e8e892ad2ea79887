"""The gateway as a running server."""

import asyncio
import socket
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager

import uvicorn

from router.contract.directory import Directory
from router.gateway.app import build_app
from router.gateway.archive import CATCH_UP_SECONDS, Archive
from router.gateway.late_records import LateRecords
from router.gateway.news import News
from router.gateway.turns import Waker
from router.infra.accepting import copies_of
from router.infra.bus import Bus
from router.infra.periodic import every, in_background
from router.settings import Settings
from router.store.database import Database
from router.store.switches import COPY_SECONDS, Switches


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The process decides when to stop, since a coordinator may share it."""
        yield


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
    news, archive = News(database), Archive(bus, settings, database)
    config = uvicorn.Config(
        build_app(settings, Waker(bus, offer), database, directory, news, archive, demo=demo, expected=expected),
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
    async with in_background(
        every(0.2, news.listen),
        every(CATCH_UP_SECONDS, archive.catch_up),
        every(1, LateRecords(database, archive.trail).send),
        every(1, database.refusal),  # finds a demoted Redis before a customer does
        every(COPY_SECONDS, Switches(database, bus).keep_copy),
        *archive.eraser.jobs(),
    ):
        running = asyncio.create_task(server.serve(copies_of(listener)))
        try:
            yield
        finally:
            news.close()
            server.should_exit = True
            await running
