"""The gateway's indexes of the traces and the audit trail, with what writes to and erases from their streams."""

from contextlib import suppress

from router.bus.connection import BUS_ERRORS, Bus
from router.gateway.erasure import Eraser
from router.records import audit_index, traces
from router.records.audit import Trail
from router.records.index import Index
from router.records.overview import tallied
from router.settings import Settings
from router.store.database import Database

CATCH_UP_SECONDS = 5


class Indexes:
    def __init__(self, bus: Bus, settings: Settings, database: Database) -> None:
        self.trail = Trail(bus)
        self.audit = Index(bus, audit_index.LAYOUT, settings.data_dir / "index")
        self.traces = Index(bus, tallied(traces.LAYOUT), settings.data_dir / "index")
        self.eraser = Eraser(settings, bus, database, self.traces)

    async def catch_up(self) -> None:
        with suppress(*BUS_ERRORS):  # the index has logged it
            await self.traces.catch_up()
        with suppress(*BUS_ERRORS):
            await self.trail.flush()
            await self.audit.catch_up()
