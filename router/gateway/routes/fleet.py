"""The routes by which operators see what is running, and the messages that it could not read."""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Depends, Path

from router.bus.connection import BUS_ERRORS
from router.bus.discovery import Fleet, survey
from router.gateway.auth import Operator, UnrecordedOperator
from router.gateway.dead_letters import DeadLetters, Letters, Resent
from router.gateway.problems import Problem
from router.gateway.routes import Backend
from router.gateway.routes.parameters import Before

LetterId = Annotated[int, Path(ge=1, lt=2**63)]


async def _needs_nats() -> AsyncIterator[None]:
    try:
        yield
    except BUS_ERRORS as error:
        raise Problem(503, "unavailable", "NATS did not answer.", retry_after=1) from error


def add_fleet_routes(api: APIRouter, backend: Backend) -> None:
    letters, needs_nats = DeadLetters(backend.bus, backend.directory, backend.controls), [Depends(_needs_nats)]

    @api.get("/v1/operator/fleet", tags=["operators"], dependencies=needs_nats)
    async def get_fleet(_: UnrecordedOperator) -> Fleet:
        """Each specialist's versions, replicas and backlog, and the coordinators."""
        return await survey(backend.bus, backend.directory)

    @api.get("/v1/operator/dead-letters", tags=["operators"], dependencies=needs_nats)
    async def list_dead_letters(_: UnrecordedOperator, before: Before = None) -> Letters:
        """Messages that broke the wire contract in the last seven days."""
        return await letters.page(before)

    @api.post("/v1/operator/dead-letters/{id}/resend", tags=["operators"], dependencies=needs_nats)
    async def resend_dead_letter(_: Operator, id: LetterId) -> Resent:
        """A wake-up, or a request that only reads. The customer sees nothing of it. A write is refused with 409."""
        return await letters.resend(id)

    @api.delete("/v1/operator/dead-letters/{id}", tags=["operators"], dependencies=needs_nats, status_code=204)
    async def discard_dead_letter(_: Operator, id: LetterId) -> None:
        """Removes it without sending it again."""
        await letters.discard(id)
