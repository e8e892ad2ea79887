"""The protocols' routes. AG-UI's models are slow to import, so they load on its first run."""

import asyncio
import sys
from collections.abc import Callable, Coroutine
from importlib import import_module
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute

from router.gateway.auth import Customer
from router.gateway.events import EventStream
from router.gateway.frontends import completions, wire
from router.gateway.frontends.completions import MODEL
from router.gateway.frontends.relay import Services
from router.gateway.frontends.titles import TITLE_MODEL
from router.gateway.routes import Backend
from router.store.links import Links

_HELLO = {"role": "user", "content": "Hello"}
_FIRST_RUN = {"threadId": "thread-1", "runId": "run-1", "messages": [{"id": "message-1", **_HELLO}]}
_FIRST_CHAT = {"model": MODEL, "messages": [_HELLO]}


def _takes_a_history(example: dict[str, Any]) -> dict[str, Any]:
    """`wire.read_body` holds such a route's body to its own limit, and refuses in the protocol's shape."""
    content = {"application/json": {"schema": {"type": "object"}, "example": example}}
    return {
        "methods": ["POST"],
        "max_body_size": sys.maxsize,
        "openapi_extra": {"requestBody": {"required": True, "content": content}},
    }


class _OpenAIRoute(APIRoute):
    """Its errors are in OpenAI's shape."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handler(request: Request) -> Response:
            try:
                return await handle(request)
            except Exception as error:
                problem = wire.explained(error)
                return JSONResponse(completions.error_body(problem.document), problem.document.status, problem.headers)

        return handler


def add_frontend_routes(api: APIRouter, backend: Backend) -> None:
    settings, links = backend.settings, Links(backend.database)
    services = Services(
        backend.conversations, backend.turns, backend.forms, backend.changes, links, settings.wording, backend.photos
    )
    agui: list[Callable[[Services, Any, Request], Coroutine[Any, Any, Response]]] = []

    async def run_agent(caller: Customer, request: Request) -> Response:
        """An AG-UI run: takes a `RunAgentInput`. Specialists are sub-agents, and proposals and forms are interrupts."""
        if not agui:
            agui.append((await asyncio.to_thread(import_module, "router.gateway.frontends.agui")).run)
        return await agui[0](services, caller, request)

    async def complete_chat(caller: Customer, request: Request) -> Response:
        """OpenAI's chat completions, with the customer's token as the key. Errors are in OpenAI's shape."""
        return await completions.complete(services, caller, request, settings.name)

    async def list_models(caller: Customer) -> Response:
        """`switchdesk` is the desk. `switchdesk-titles` names a chat and starts no turn."""
        return JSONResponse({"object": "list", "data": [completions.model_card(m) for m in (MODEL, TITLE_MODEL)]})

    async def get_model(caller: Customer, id: str) -> Response:
        """One model's card, in OpenAI's shape."""
        return JSONResponse(completions.model_card(id))

    openai: dict[str, Any] = {"tags": ["frontends"], "route_class_override": _OpenAIRoute}
    api.add_api_route(
        "/v1/ag-ui", run_agent, tags=["frontends"], response_class=EventStream, **_takes_a_history(_FIRST_RUN)
    )
    api.add_api_route("/v1/chat/completions", complete_chat, **openai, **_takes_a_history(_FIRST_CHAT))
    api.add_api_route("/v1/models", list_models, **openai)
    api.add_api_route("/v1/models/{id}", get_model, **openai)
