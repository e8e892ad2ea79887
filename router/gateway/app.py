"""The HTTP API, put together."""

from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request
from starlette.types import ASGIApp

from router.contract.directory import Directory
from router.gateway import problems
from router.gateway.archive import Archive
from router.gateway.audit_routes import add_audit_routes
from router.gateway.case_routes import add_case_routes
from router.gateway.control_routes import add_approval_routes, add_switch_routes
from router.gateway.customer_routes import add_customer_routes
from router.gateway.demo import add_demo_routes, is_local
from router.gateway.doubt_routes import add_doubt_routes
from router.gateway.fleet_routes import add_fleet_routes
from router.gateway.frontends.routes import add_frontend_routes
from router.gateway.health import add_health_routes
from router.gateway.late_records import LateRecords
from router.gateway.level_routes import add_level_routes
from router.gateway.memory_routes import add_memory_routes
from router.gateway.metric_routes import add_metric_routes
from router.gateway.news import News
from router.gateway.operator_log import OperatorLog
from router.gateway.operator_routes import add_operator_routes
from router.gateway.origins import shared_with
from router.gateway.overview_routes import add_overview_routes
from router.gateway.pages import add_pages
from router.gateway.rating_routes import add_rating_routes
from router.gateway.shapes import DeskInfo
from router.gateway.streams import Streams
from router.gateway.ticket_routes import add_ticket_routes
from router.gateway.tokens import Verifier
from router.gateway.trace_routes import add_replay_route, add_trace_routes
from router.gateway.turns import Turns, Waker
from router.infra.storage import StorageProbe
from router.settings import Settings
from router.store.controls import Controls
from router.store.conversations import Conversations
from router.store.database import Database
from router.store.doubts import Doubts
from router.store.levels import Board
from router.store.proposals import Proposals
from router.store.ratings import Ratings
from router.store.tickets import Tickets


def build_app(
    settings: Settings,
    waker: Waker,
    database: Database,
    directory: Directory,
    news: News,
    archive: Archive,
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
    add_doubt_routes(app.router, Doubts(database, settings.keep_unsure))
    board = Board(database, settings)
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
