"""The gateway's indexes of what is on NATS's disk, and the eraser that works through them."""

from contextlib import suppress

from router.gateway.eraser import Eraser
from router.infra.bus import BUS_ERRORS, Bus
from router.records import audit_search, traces
from router.records.audit import Trail
from router.records.index import Index
from router.records.tallies import tallied
from router.settings import Settings
from router.store.database import Database

CATCH_UP_SECONDS = 5


class Archive:
    def __init__(self, bus: Bus, settings: Settings, database: Database) -> None:
        self.trail = Trail(bus)
        self.audit = Index(bus, audit_search.LAYOUT, settings.data_dir / "index")
        self.traces = Index(bus, tallied(traces.LAYOUT), settings.data_dir / "index")
        self.eraser = Eraser(settings, bus, database, self.traces)

    async def catch_up(self) -> None:
        with suppress(*BUS_ERRORS):  # the index has logged it
            await self.traces.catch_up()
        with suppress(*BUS_ERRORS):
            await self.trail.flush()
            await self.audit.catch_up()
