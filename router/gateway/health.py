"""Whether this gateway is alive, and whether a turn can be served."""

from fastapi import APIRouter
from pydantic import BaseModel

from router.contract.directory import Directory
from router.gateway.problems import Problem
from router.infra import subjects
from router.infra.bus import Bus
from router.store.database import Database


class Health(BaseModel):
    status: str = "ok"


def add_health_routes(
    api: APIRouter, bus: Bus, database: Database, directory: Directory, expected: frozenset[str]
) -> None:
    """With `expected`, those specialists must have started, and any that has served must be up until it retires."""
    served: set[str] = set()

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
        """503, with the cause, until a turn can be served."""
        await database.redis.ping()
        if cause := lacking():
            raise Problem(503, "not_ready", cause, retry_after=1)
        return Health()
