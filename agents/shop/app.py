"""The shop as an ASGI application: `uvicorn --factory agents.shop.app:create_app`."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from datetime import date
from typing import Any

from fastapi import FastAPI

from . import mail
from .api import guests, reads, service, writes
from .api.access import RequireCredential, Shop, is_public
from .api.errors import ERRORS, answer_error
from .data import demo
from .data.database import Database, connect, link_key, transaction
from .domain.downloads import Links
from .domain.refusals import PROBLEM_JSON, Code, Problem
from .settings import Settings


def create_app() -> FastAPI:
    return build_app(Settings.from_environment(os.environ))


def build_app(settings: Settings) -> FastAPI:
    with closing(connect(settings.database)) as db:
        links = Links(settings.public_url, link_key(db))
        if demo.is_wanted(db):
            with transaction(db):
                demo.seed(db, date.today())
    database = Database(settings.database)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        sending = asyncio.create_task(mail.deliver_forever(database, settings.smtp)) if settings.smtp else None
        with closing(database):
            try:
                yield
            finally:
                if sending is not None:
                    sending.cancel()
                    with suppress(asyncio.CancelledError):
                        await sending

    app = _ShopApi(
        title="Switchdesk reference shop",
        version="1.0.0",
        description="Another customer's record answers like a missing one. Every write has a dry run at `/preview`.",
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        lifespan=lifespan,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers=dict.fromkeys(ERRORS, answer_error),
    )
    app.state.shop = Shop(database, links, sends_mail=settings.smtp is not None, returns=settings.returns)
    app.add_middleware(RequireCredential, token=settings.token)
    for routes in (reads, guests, writes, service):
        app.include_router(routes.router)
    return app


class _ShopApi(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """Add what FastAPI cannot see from the routes: the credential, and that errors are problem documents."""
        document = super().openapi()
        components = document["components"]
        components["securitySchemes"] = {"service": {"type": "http", "scheme": "bearer"}}
        components["schemas"]["Problem"] = Problem.model_json_schema()
        for unused in ("HTTPValidationError", "ValidationError"):
            components["schemas"].pop(unused, None)
        components["responses"] = {
            "Refusal": {
                "description": "\n".join(f"- {code.value[0]} `{code.name}`: {code.value[1]}" for code in Code),
                "content": {PROBLEM_JSON: {"schema": {"$ref": "#/components/schemas/Problem"}}},
            }
        }
        for path, operations in document["paths"].items():
            for operation in operations.values():
                operation["responses"].pop("422", None)
                if not is_public(path):
                    operation["security"] = [{"service": []}]
                    operation["responses"]["default"] = {"$ref": "#/components/responses/Refusal"}
        return document
