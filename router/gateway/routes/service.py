"""The routes about the service itself: health, metrics, the fleet, and the demo's sign-in."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from time import monotonic
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Path, Request, Response
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel

from router.bus import subjects
from router.bus.connection import BUS_ERRORS
from router.bus.discovery import Fleet, survey
from router.bus.streams import StorageProbe
from router.core.readiness import ask_backend
from router.gateway.auth import OPERATOR, Operator, UnrecordedOperator, issue_token
from router.gateway.dead_letters import DeadLetters, Letters, Resent
from router.gateway.problems import Problem
from router.gateway.routes import Backend
from router.gateway.routes.customer import Before
from router.gateway.shapes import DeskInfo, GuestsMode
from router.levels.descent import level_of
from router.records.metrics import Counts
from router.settings import DemoCustomer, Settings, environment
from router.store import keys
from router.store.levels import Ledger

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


def add_metric_routes(api: APIRouter, backend: Backend) -> None:
    bus, database, levels, tickets = backend.bus, backend.database, backend.levels, backend.tickets

    @api.get("/metrics", tags=["operators"], response_class=PlainTextResponse)
    async def get_metrics(_: UnrecordedOperator) -> Response:
        """In Prometheus's text format. While NATS is away, what only it knows is left out."""
        from router.records import metrics

        queues = None
        if bus.client.is_connected:
            with suppress(*BUS_ERRORS):
                dead = await bus.jetstream.stream_info(subjects.DEAD_STREAM)
                queues = metrics.Queues(await survey(bus, backend.directory), dead.state.messages)
        charter, position, redis = await levels.charter(), await levels.position(), database.redis
        readings = metrics.Readings(
            level=level_of(position.pinned, position.automatic, charter.top, charter.levels),
            periods=await Ledger(database, charter.spending, charter.turn).periods(),
            counts=await levels.counts(),
            traffic=await Counts(database).read(),
            webhooks_waiting=await levels.outbox.waiting(),
            mails_waiting=await backend.mails.queue.waiting(),
            conversations_waiting=await redis.zcard(keys.DUE),
            writes_unsettled=await redis.zcard(keys.UNSETTLED),
            approvals_waiting=await redis.zcard(keys.APPROVALS),
            tickets={"waiting": await tickets.count("waiting"), "claimed": await tickets.count("claimed")},
            queues=queues,
        )
        return Response(readings.text(), media_type=metrics.MEDIA_TYPE)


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


_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_FORWARDING = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")
_TOKEN_SECONDS = 3_600


class DemoOperator(BaseModel):
    operator: Literal["demo-operator", "demo-colleague"] = "demo-operator"


class DemoCustomers(BaseModel):
    customers: list[DemoCustomer]


class SignIn(BaseModel):
    customer: str


class SignedIn(BaseModel):
    token: str


def is_local(request: Request) -> bool:
    """Host stops a rebound DNS name, Origin another site's page, and the forwarding headers a proxy in front."""
    headers, port = request.headers, request.scope["server"][1]
    host = headers.get("host", "").lower()
    own = host in _LOOPBACK or host.removesuffix(f":{port}") in _LOOPBACK
    same_origin = headers.get("origin", f"http://{host}") == f"http://{host}"
    return own and same_origin and not any(name in headers for name in _FORWARDING)


async def local_only(request: Request) -> None:
    if not is_local(request):
        raise Problem(403, "not_local", "The demo's sign-in answers only this machine's own pages.")


def has_demo(settings: Settings) -> bool:
    return bool(settings.demo_customers) and settings.jwt_secret is not None


def guests_mode(settings: Settings, *, demo: bool) -> GuestsMode:
    if settings.guests.enabled is None:
        return "demo" if demo else "off"
    return "on" if settings.guests.enabled else "off"


def add_sign_in_routes(api: APIRouter, settings: Settings, *, demo: bool) -> None:
    @api.get("/v1/desk", tags=["service"])
    async def describe_desk(request: Request) -> DeskInfo:
        """What a chat page needs before anyone has signed in."""
        local = demo and is_local(request)
        return DeskInfo(
            name=settings.name, demo=local, guests=guests_mode(settings, demo=local), suggestions=settings.suggestions
        )

    if not demo:
        return

    @api.get("/demo/customers", tags=["demo"], dependencies=[Depends(local_only)])
    async def list_demo_customers() -> DemoCustomers:
        return DemoCustomers(customers=settings.demo_customers)

    @api.post("/demo/token", tags=["demo"], dependencies=[Depends(local_only)])
    async def sign_in(body: SignIn) -> SignedIn:
        if all(customer.id != body.customer for customer in settings.demo_customers):
            raise Problem(404, "not_found", "There is no such demo customer.")
        return SignedIn(token=issue_token(settings, body.customer, (), _TOKEN_SECONDS))

    @api.post("/demo/operator", tags=["demo"], dependencies=[Depends(local_only)])
    async def sign_in_operator(body: DemoOperator | None = None) -> SignedIn:
        return SignedIn(token=issue_token(settings, (body or DemoOperator()).operator, (OPERATOR,), _TOKEN_SECONDS))
