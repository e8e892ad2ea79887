"""A loopback backend that records what reaches it, and a contract's tools pointed at it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from aiohttp import web

from router.messages import Identity, Values
from router.tools.call import Call
from router.tools.registry import Registry

TEXT = {"type": "string"}


@dataclass(frozen=True)
class Received:
    request: web.BaseRequest
    body: Any


@dataclass
class Backend:
    url: str = ""
    received: list[Received] = field(default_factory=list)
    respond: Callable[[web.BaseRequest], Awaitable[web.StreamResponse]] = field(init=False)

    def __post_init__(self) -> None:
        self.answers({})

    def answers(self, body: Any, status: int = 200, **headers: str) -> None:
        async def respond(_: web.BaseRequest) -> web.Response:
            if isinstance(body, bytes):
                return web.Response(body=body, status=status, headers=headers)
            return web.json_response(body, status=status, headers=headers)

        self.respond = respond

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        self.received.append(Received(request, await request.json() if request.can_read_body else None))
        return await self.respond(request)

    @property
    def last(self) -> web.BaseRequest:
        return self.received[-1].request

    @property
    def lines(self) -> list[str]:
        return [f"{seen.request.method} {seen.request.raw_path}" for seen in self.received]


@dataclass(frozen=True)
class OneTool:
    """Calls to a registry's tool named `it`."""

    registry: Registry

    def call(self, customer: str = "customer-1", roles: tuple[str, ...] = (), **rest: Any) -> Call:
        identity = Identity(customer=customer, roles=roles)
        return Call(identity, rest.pop("language", "en"), self.registry.backend, **rest)

    async def read(self, arguments: Values | None = None, **who: Any) -> Values:
        return await self.registry.read("it", self.call(**who), arguments or {})

    async def draft(self, arguments: Values | None = None, **who: Any) -> Any:
        return await self.registry.draft("it", self.call(**who), arguments or {})

    async def write(self, arguments: Values | None = None) -> Values:
        return await self.registry.write("it", self.call(idempotency_key="proposal-1"), arguments or {})
