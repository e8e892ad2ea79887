"""The routes that say whether the gateway is alive, and whether the desk is ready."""

import asyncio
from contextlib import suppress
from time import monotonic

from fastapi import APIRouter
from pydantic import BaseModel

from router.bus import subjects
from router.bus.streams import StorageProbe
from router.core.readiness import ask_backend
from router.gateway.problems import Problem
from router.gateway.routes import Backend
from router.settings import Settings, environment

_FRESH_SECONDS = 0.5
_BACKEND_FRESH_SECONDS = 10
_BACKEND_SECONDS = 2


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


class _Backends:
    """However many ask, each backend is asked once in a while. One that does not answer makes no complaint."""

    def __init__(self, settings: Settings) -> None:
        self._variables = variables = environment(settings.workspace)
        self._names = [name for name in settings.backends if variables.get(f"{name.upper()}_URL")]
        self._lock = asyncio.Lock()
        self._fault: str | None = None
        self._asked_at: float | None = None

    async def fault(self) -> str | None:
        async with self._lock:
            if self._asked_at is None or monotonic() - self._asked_at > _BACKEND_FRESH_SECONDS:
                self._fault = next(filter(None, await asyncio.gather(*map(self._ask, self._names))), None)
                self._asked_at = monotonic()
            return self._fault

    async def _ask(self, name: str) -> str | None:
        with suppress(OSError):
            if unready := await ask_backend(name, self._variables, _BACKEND_SECONDS):
                return f"The backend `{name}` is not ready: {unready.title}"
        return None


def add_health_routes(api: APIRouter, backend: Backend, expected: frozenset[str]) -> None:
    """With `expected`, those specialists must have started, and any that has served must be up until it retires."""
    bus, database, directory = backend.bus, backend.database, backend.directory
    served: set[str] = set()
    storage = _Storage(StorageProbe(bus, backend.settings))
    shops = _Backends(backend.settings)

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
        """200 while the gateway answers, whatever the state of other services."""
        return Health()

    @api.get("/readyz", tags=["service"])
    async def ready(backends: bool = True) -> Health:
        """503, with the cause, until a turn and a confirmed write can be served. `backends=false` asks no backend."""
        cause = await database.refusal() or lacking() or await storage.fault()
        if cause := cause or (await shops.fault() if backends else None):
            raise Problem(503, "not_ready", cause, retry_after=1)
        return Health()
