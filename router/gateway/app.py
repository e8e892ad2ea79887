"""The HTTP API, put together."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from router.bus.discovery import Directory
from router.bus.streams import StorageProbe
from router.gateway import problems
from router.gateway.auth import Verifier
from router.gateway.changes import Changes
from router.gateway.erasure import Indexes
from router.gateway.events import Streams
from router.gateway.frontends.routes import add_frontend_routes
from router.gateway.operator_log import LateRecords, OperatorLog
from router.gateway.pages import add_pages, origin_pattern
from router.gateway.routes.customer import add_customer_routes, add_memory_routes, add_rating_routes
from router.gateway.routes.operator import add_approval_routes, add_level_routes, add_operator_routes, add_switch_routes
from router.gateway.routes.records import (
    add_audit_routes,
    add_case_routes,
    add_overview_routes,
    add_replay_route,
    add_trace_routes,
    add_unsure_routes,
)
from router.gateway.routes.service import (
    add_demo_routes,
    add_fleet_routes,
    add_health_routes,
    add_metric_routes,
    is_local,
)
from router.gateway.routes.tickets import add_ticket_routes
from router.gateway.shapes import DeskInfo
from router.gateway.turns import Turns, Waker
from router.settings import Settings
from router.store.controls import Controls
from router.store.conversations import Conversations
from router.store.database import Database
from router.store.feedback import Ratings, UnsureLog
from router.store.levels import LevelStore
from router.store.proposals import Proposals
from router.store.tickets import Tickets


def shared_with(origins: Sequence[str], app: ASGIApp) -> ASGIApp:
    """Only the customers' API is shared: not the operators', the metrics or the demo's sign-in."""
    if not origins:
        return app
    shared = CORSMiddleware(
        app,
        allow_origin_regex=origin_pattern(origins),
        allow_methods=("GET", "POST", "PUT", "DELETE"),
        allow_headers=("*",),  # OpenAI's clients add many of their own
        expose_headers=("Retry-After", "Location", "Date"),
    )

    async def route(scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "")
        await (shared if path.startswith("/v1/") and not path.startswith("/v1/operator/") else app)(
            scope, receive, send
        )

    return route


def build_app(
    settings: Settings,
    waker: Waker,
    database: Database,
    directory: Directory,
    news: Changes,
    archive: Indexes,
    *,
    demo: bool,
    expected: frozenset[str],
) -> ASGIApp:
    app = _Api(
        title=f"{settings.name} API",
        version=version("switchdesk"),
        description="Start a conversation, send it messages, and confirm what the desk proposes. "
        "Another customer's conversation, turn or proposal answers like one that does not exist.",
        telemetry={"tracing": False, "metrics": False, "logs": False},
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        max_body_size=problems.MAX_BODY_BYTES,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers=dict.fromkeys(problems.HANDLED, problems.answer_error),
    )
    app.state.verifier = Verifier(settings)
    conversations = Conversations(database)
    app.state.operator_log = OperatorLog(archive.trail, LateRecords(database, archive.trail), conversations)
    turns = Turns(conversations, news, waker)
    add_customer_routes(app.router, conversations, turns, Streams(conversations, turns, news))
    add_frontend_routes(app.router, settings, database, turns, news)
    add_memory_routes(app.router, settings, database, archive.eraser)
    controls = Controls(database, waker.bus)
    add_operator_routes(app.router, conversations, turns, controls)
    add_ticket_routes(app.router, settings, database, turns, Streams(conversations, turns, news))
    add_approval_routes(app.router, turns, Proposals(database, settings.turn_seconds))
    add_switch_routes(app.router, controls, directory, read_only=settings.read_only)
    add_unsure_routes(app.router, UnsureLog(database, settings.keep_unsure))
    board = LevelStore(database, settings)
    ratings = Ratings(database, settings.trace_days)
    add_rating_routes(app.router, conversations, turns, board, ratings)
    add_overview_routes(app.router, archive.traces, ratings, board)
    add_fleet_routes(app.router, waker.bus, directory, controls)
    add_level_routes(app.router, database, board)
    add_case_routes(app.router, archive)
    add_trace_routes(app.router, archive)
    add_replay_route(app.router, archive, settings)
    add_audit_routes(app.router, archive.audit)
    add_metric_routes(app.router, waker.bus, database, directory, board, Tickets(database, settings))
    add_health_routes(app.router, waker.bus, database, directory, StorageProbe(waker.bus, settings), expected)
    demo = demo and bool(settings.demo_customers) and settings.jwt_secret is not None
    if demo:
        add_demo_routes(app.router, settings)

    @app.get("/v1/desk", tags=["service"])
    async def describe_desk(request: Request) -> DeskInfo:
        """What a chat page needs before anyone has signed in."""
        return DeskInfo(name=settings.name, demo=demo and is_local(request), suggestions=settings.suggestions)

    add_pages(app, settings.shop)
    return shared_with(settings.shop.origins, problems.RefuseLargeBodies(app))


class _Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """Errors are problem documents, not the shape that FastAPI assumes."""
        document = super().openapi()
        schemas = document["components"]["schemas"]
        schemas["Problem"] = problems.ProblemDocument.model_json_schema()
        for unused in ("HTTPValidationError", "ValidationError"):
            schemas.pop(unused, None)
        content = {problems.MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
        for operations in document["paths"].values():
            for operation in operations.values():
                operation["responses"].pop("422", None)
                operation["responses"]["default"] = {"description": "A problem document.", "content": content}
        return document
