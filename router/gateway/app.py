"""The HTTP API, put together."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from router.bus.discovery import Directory
from router.gateway import problems
from router.gateway.auth import Verifier
from router.gateway.changes import Changes
from router.gateway.frontends.routes import add_frontend_routes
from router.gateway.indexes import Indexes
from router.gateway.operator_log import LateRecords, OperatorLog
from router.gateway.pages import add_pages, origin_pattern
from router.gateway.routes import (
    Backend,
    customer,
    fleet,
    guests,
    health,
    lessons,
    mail,
    metrics,
    operator,
    photos,
    records,
    sign_in,
    tickets,
)
from router.gateway.shortcut import MessageShortcut
from router.gateway.turns import Waker
from router.settings import Settings
from router.store.database import Database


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
    changes: Changes,
    indexes: Indexes,
    *,
    demo: bool,
    expected: frozenset[str],
    sends_mail: bool = False,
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
    api, backend = app.router, Backend(settings, waker, database, directory, changes, indexes, sends_mail=sends_mail)
    demo = demo and sign_in.has_demo(settings)
    app.state.verifier = Verifier(settings, guests=sign_in.guests_mode(settings, demo=demo) != "off", emails=sends_mail)
    app.state.operator_log = OperatorLog(indexes.trail, LateRecords(database, indexes.trail), backend.conversations)
    customer.add_conversation_routes(api, backend)
    add_frontend_routes(api, backend)
    photos.add_photo_routes(api, backend)
    mail.add_mail_routes(api, backend)
    customer.add_memory_routes(api, backend)
    operator.add_approval_routes(api, backend)
    operator.add_switch_routes(api, backend)
    operator.add_level_routes(api, backend)
    tickets.add_ticket_routes(api, backend)
    records.add_overview_routes(api, backend)
    records.add_trace_routes(api, backend)
    records.add_audit_routes(api, backend)
    records.add_unsure_routes(api, backend)
    lessons.add_lesson_routes(api, backend)
    fleet.add_fleet_routes(api, backend)
    metrics.add_metric_routes(api, backend)
    health.add_health_routes(api, backend, expected)
    sign_in.add_sign_in_routes(api, settings, demo=demo)
    guests.add_guest_routes(api, backend, demo=demo)
    if demo:
        mail.add_demo_mailbox(api, backend)
    add_pages(app, settings.shop)
    shortcut = MessageShortcut(app, app.state.verifier, backend.turns)
    return shared_with(settings.shop.origins, problems.RefuseLargeBodies(shortcut))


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
