"""Whether this gateway is alive, and whether a turn and a confirmed write can be served."""

import asyncio
from time import monotonic

from fastapi import APIRouter
from pydantic import BaseModel

from router.contract.directory import Directory
from router.gateway.problems import Problem
from router.infra import subjects
from router.infra.bus import Bus
from router.infra.storage import StorageProbe
from router.store.database import Database

_FRESH_SECONDS = 0.5


class Health(BaseModel):
    status: str = "ok"


class _Storage:
    """The route needs no token, so however many ask, NATS is written to at most twice a second."""

    def __init__(self, probe: StorageProbe) -> None:
        self._probe, self._lock = probe, asyncio.Lock()
        self._fault: str | None = None
        self._probed_at: float | None = None

    async def fault(self) -> str | None:
        async with self._lock:
            if self._probed_at is None:
                await self._probe.listen()
            if self._probed_at is None or monotonic() - self._probed_at > _FRESH_SECONDS:
                self._fault = await self._probe.fault()
                self._probed_at = monotonic()
            return self._fault


def add_health_routes(
    api: APIRouter, bus: Bus, database: Database, directory: Directory, probe: StorageProbe, expected: frozenset[str]
) -> None:
    """With `expected`, those specialists must have started, and any that has served must be up until it retires."""
    served: set[str] = set()
    storage = _Storage(probe)

    def lacking() -> str | None:
        if not bus.client.is_connected:
            return "NATS is away."
        coordinators = [beat for beat in directory.replicas.live(subjects.COORDINATOR) if beat.routes]
        if not coordinators:
            return "No coordinator is ready."
        serving = {name for beat in coordinators for name in beat.routes or () if directory.replicas.live(name)}
        served.update(serving)
        wanted = (expected - served) | (served & {manifest.name for manifest in directory.manifests or () if expected})
        if absent := wanted - serving:
            return f"Not serving: {', '.join(sorted(absent))}."
        return None if serving else "No specialist has a live replica."

    @api.get("/healthz", tags=["service"])
    async def alive() -> Health:
        return Health()

    @api.get("/readyz", tags=["service"])
    async def ready() -> Health:
        """503, with the cause, until a turn and a confirmed write can be served."""
        if cause := await database.refusal() or lacking() or await storage.fault():
            raise Problem(503, "not_ready", cause, retry_after=1)
        return Health()
