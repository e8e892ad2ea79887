"""Kills a child that has hung, so that it is started again. Services send a pulse; the two servers are asked."""

import asyncio
import shutil
import signal
from contextlib import suppress

from pydantic import SecretStr

from router.bus.connection import BUS_ERRORS, open_bus
from router.bus.streams import StorageProbe
from router.core.background import Job
from router.core.process import activity_of
from router.errors import SetupError
from router.settings import Settings
from router.up.processes import Child, Children, Printer
from router.up.servers import LOOPBACK, NATS, LocalServer, until_answer

_TICK_SECONDS = 0.5
_ROOM_BYTES = 8 * 2**20
"""With less free disk than this NATS is not restarted: it would fail again, and can lose a stream as it starts."""


class Watchdog:
    def __init__(self, settings: Settings, children: Children, say: Printer) -> None:
        self._settings, self._children, self._say = settings, children, say
        self._pause = min(settings.hung_seconds / 10, 3)
        self._spared: set[Child] = set()

    def jobs(self, servers: dict[LocalServer, Child]) -> list[Job]:
        asking = (self._ask_nats(*each) if each[0].kind is NATS else self._ask_redis(*each) for each in servers.items())
        return [self._watch(), *asking]

    async def _watch(self) -> None:
        """It counts its own ticks and not the clock, so a machine that was suspended holds nothing against anyone."""
        while True:
            await asyncio.sleep(_TICK_SECONDS)
            for child in self._children:
                if (pid := child.pid) is None or child.stopped:
                    continue
                child.silence.add(_TICK_SECONDS, activity_of(pid))
                if child.silence.exceeds(self._settings.hung_seconds) and child not in self._spared:
                    child.silence.end()
                    child.signal(signal.SIGKILL)
                    self._say(f"{child.name} has hung for {self._settings.hung_seconds:g} s, and is killed.")

    async def _ask_redis(self, server: LocalServer, child: Child) -> None:
        """Any answer will do, since a restart cures neither a Redis that is loading nor one that is full."""
        while True:
            await until_answer((LOOPBACK, server.port), "PING\r\n", "\r\n")
            child.silence.end()
            await asyncio.sleep(self._pause)

    async def _ask_nats(self, server: LocalServer, child: Child) -> None:
        own = {"nats_url": SecretStr(server.url), "nats_ca_file": None, "health_file": None}
        settings = self._settings.model_copy(update=own)
        while True:
            with suppress(SetupError, *BUS_ERRORS):
                async with open_bus(settings, "up") as bus:
                    probe = StorageProbe(bus, settings)
                    await probe.listen()
                    while not bus.client.is_closed:
                        await self._probe_storage(probe, server, child)
                        await asyncio.sleep(self._pause)
            await asyncio.sleep(self._pause)

    async def _probe_storage(self, probe: StorageProbe, server: LocalServer, child: Child) -> None:
        full = shutil.disk_usage(server.directory).free < _ROOM_BYTES
        if await probe.fault() is None:
            child.silence.end()
            self._spared.discard(child)
        elif not full:
            self._spared.discard(child)
        elif child not in self._spared:
            self._spared.add(child)
            self._say(f"The disk of {server.directory} is full. The desk goes on by itself once there is room.")
