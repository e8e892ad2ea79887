"""What follows a coordinator's traces: the audit trail, the metrics' counts and the export of spans."""

import asyncio
import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import structlog

from router.bus.connection import Bus
from router.coordinator.auditing import Auditor
from router.coordinator.desk import Desk
from router.coordinator.tracing import FLUSH_SECONDS
from router.core.background import Job, every
from router.errors import SetupError
from router.records.metrics import Counts
from router.records.traces import Trace
from router.store.database import Database

if TYPE_CHECKING:
    from router.records.otlp import Exporter

log = structlog.get_logger()


def exports_spans(variables: Mapping[str, str]) -> bool:
    def setting(name: str) -> str:
        return variables.get(f"OTEL_EXPORTER_OTLP_TRACES_{name}") or variables.get(f"OTEL_EXPORTER_OTLP_{name}", "")

    off = variables.get("OTEL_SDK_DISABLED", "").lower() == "true" or variables.get("OTEL_TRACES_EXPORTER") == "none"
    if off or not setting("ENDPOINT"):
        return False
    if setting("PROTOCOL") not in ("", "http/protobuf"):
        raise SetupError("OTEL_EXPORTER_OTLP_PROTOCOL must be http/protobuf. Collectors take that on port 4318.")
    if not setting("ENDPOINT").lower().startswith(("http://", "https://")):
        raise SetupError("OTEL_EXPORTER_OTLP_ENDPOINT must be a URL, such as http://collector:4318.")
    return True


class Observers:
    def __init__(self, bus: Bus, database: Database) -> None:
        self.auditor, self._counts = Auditor(bus, database), Counts(database)
        self._exporter: Exporter | None = None
        if exports_spans(os.environ):
            from router.records import otlp

            self._exporter = otlp.Exporter()

    def jobs(self, desk: Desk) -> list[Job]:
        def count(traces: Sequence[Trace]) -> None:
            versions = desk.catalog.versions
            tools = (f"{name}.{tool}" for name, own in versions.items() for each in own for tool in each.tools)
            announced = {*versions, *tools}
            for trace in traces:
                self._counts.add(trace, announced)

        desk.tracer.listeners += [self.auditor.hear, count, *([self._exporter.hear] if self._exporter else [])]
        auditor = self.auditor
        return [every(FLUSH_SECONDS, auditor.flush), every(1, auditor.watch_expiries), every(1, self._counts.flush)]

    async def close(self) -> None:
        last = [self.auditor.flush(), self.auditor.watch_expiries(), self._counts.flush()]
        last += [asyncio.to_thread(self._exporter.close)] if self._exporter else []
        for failure in filter(None, await asyncio.gather(*last, return_exceptions=True)):
            log.error("the last records were not stored", cause=repr(failure))
