"""Who is asking: the service credential, the customer that it speaks for, and their language."""

import hmac
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Annotated, TypeVar
from urllib.parse import unquote

from fastapi import Depends, Header, Request, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from ..data.database import Database, snapshot
from ..domain.downloads import Links
from ..domain.language import Language
from ..domain.refusals import PROBLEM_JSON, Code, Problem, Refusal
from ..domain.returns_policy import ReturnsPolicy
from ..domain.visit import Guest, Visit

T = TypeVar("T")


def problem_response(problem: Problem) -> Response:
    return Response(problem.model_dump_json(exclude_none=True), problem.status, media_type=PROBLEM_JSON)


def is_public(path: str) -> bool:
    return path in ("/healthz", "/openapi.json") or path.startswith("/d/")


class RequireCredential:
    """Middleware, so that a new route is closed by default and a stranger's body is never read."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app = app
        self._token = token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and not is_public(scope["path"]):
            scheme, _, token = dict(scope["headers"]).get(b"authorization", b"").partition(b" ")
            if scheme.lower() != b"bearer" or not hmac.compare_digest(token, self._token):
                response = problem_response(Refusal(Code.unauthorized).problem)
                response.headers["WWW-Authenticate"] = "Bearer"
                return await response(scope, receive, send)
        await self._app(scope, receive, send)


@dataclass(frozen=True)
class Shop:
    """What all requests share."""

    database: Database
    links: Links
    sends_mail: bool
    returns: ReturnsPolicy


@dataclass(frozen=True, slots=True)
class Caller:
    shop: Shop
    customer_id: str
    language: Language
    guest_order: str | None = None

    def visit(self, db: sqlite3.Connection, idempotency_key: str | None = None) -> Visit:
        visit = Visit(
            db,
            self.customer_id,
            self.language,
            self.shop.links,
            self.shop.sends_mail,
            idempotency_key,
            returns=self.shop.returns,
        )
        if self.guest_order is None:
            return visit
        order = visit.row("SELECT customer_id FROM orders WHERE id = ?", self.guest_order)
        if order is None:
            raise Refusal(Code.order_not_found)
        return replace(visit, customer_id=order["customer_id"], guest=Guest(self.customer_id, self.guest_order))

    def read(self, query: Callable[[Visit], T]) -> T:
        with snapshot(self.shop.database.reader) as db:
            return query(self.visit(db))


@lru_cache(maxsize=64)
def preferred_language(header: str) -> Language:
    """Chinese if Accept-Language ranks it above English, and otherwise English."""
    best: Language = "en"
    best_weight = 0.0
    for entry in header.lower().replace(" ", "").split(","):
        tag, _, quality = entry.partition(";q=")
        try:
            weight = float(quality or 1)
        except ValueError:
            continue
        primary = tag.replace("_", "-").partition("-")[0]
        if primary in ("en", "zh") and weight > best_weight:
            best, best_weight = "zh" if primary == "zh" else "en", weight
    return best


async def _shop(request: Request) -> Shop:
    shop: Shop = request.app.state.shop
    return shop


async def _caller(
    request: Request,
    x_customer_id: Annotated[str, Header(min_length=1, max_length=2000, description="Percent-encoded UTF-8.")],
    accept_language: Annotated[str, Header(description="`en` or `zh`.")] = "en",
    x_guest_order: Annotated[
        str | None, Header(max_length=2000, description="Percent-encoded. The one order that a guest may reach.")
    ] = None,
) -> Caller:
    order_id = x_guest_order and unquote(x_guest_order)
    return Caller(request.app.state.shop, unquote(x_customer_id), preferred_language(accept_language), order_id)


TheShop = Annotated[Shop, Depends(_shop)]
TheCaller = Annotated[Caller, Depends(_caller)]
