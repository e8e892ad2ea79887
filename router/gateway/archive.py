"""The gateway's indexes of what is on NATS's disk."""

from contextlib import suppress

from router.infra.bus import BUS_ERRORS, Bus
from router.records import traces
from router.records.index import Index
from router.settings import Settings

CATCH_UP_SECONDS = 5


class Archive:
    def __init__(self, bus: Bus, settings: Settings) -> None:
        self.traces = Index(bus, traces.LAYOUT, settings.data_dir / "index")

    async def catch_up(self) -> None:
        with suppress(*BUS_ERRORS):  # the index has logged it
            await self.traces.catch_up()
