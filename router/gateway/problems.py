"""Every error that the API gives, as an RFC 9457 problem document."""

import math
import random
import re
from http import HTTPStatus

import structlog
from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from router.records.index import IndexUnavailable
from router.store.conversations import MAX_TURNS, MAX_WAITING_TURNS, Missing, NotAdmitted, Overfull
from router.store.database import STORE_ERRORS

log = structlog.get_logger()


MAX_BODY_BYTES = 64 * 1024
_OWN_LIMIT = re.compile(r"/v1/(ag-ui|chat/completions|conversations/[^/]+/photos)")
MEDIA_TYPE = "application/problem+json"


class ProblemDocument(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str = Field(description="In English, for developers.")
    code: str = Field(description="Stable: branch on this.")


class Problem(Exception):
    def __init__(self, status: int, code: str, detail: str, *, retry_after: int | None = None) -> None:
        super().__init__(detail)
        self.document = ProblemDocument(title=HTTPStatus(status).phrase, status=status, detail=detail, code=code)
        self.headers = {"Retry-After": str(retry_after)} if retry_after else {}
        if status == 401:
            self.headers["WWW-Authenticate"] = "Bearer"

    def response(self) -> Response:
        return Response(self.document.model_dump_json(), self.document.status, self.headers, MEDIA_TYPE)


HANDLED = (
    Problem,
    IndexUnavailable,
    Missing,
    NotAdmitted,
    Overfull,
    RequestValidationError,
    HTTPException,
    *STORE_ERRORS,
    Exception,
)


async def answer_error(_: Request, error: Exception) -> Response:
    return as_problem(error).response()


def as_problem(error: Exception) -> Problem:
    match error:
        case Problem():
            return error
        case IndexUnavailable():
            return Problem(503, "index_unavailable", str(error))
        case Missing():
            return Problem(404, "not_found", "There is no such conversation, turn, proposal or photo.")
        case NotAdmitted(cause="rate"):
            seconds = math.ceil(error.wait_ms / 1000)
            detail = f"This customer is sending too fast. Try again in {seconds} s."
            return Problem(429, "rate_limited", detail, retry_after=seconds)
        case NotAdmitted():
            return overloaded("The desk has all the turns that it can answer in time. Try again shortly.")
        case Overfull(what="waiting"):
            detail = f"{MAX_WAITING_TURNS} turns are already waiting in this conversation."
            return Problem(429, "too_many_waiting", detail, retry_after=1)
        case Overfull():
            return Problem(409, "conversation_full", f"A conversation holds {MAX_TURNS:,} turns. Start another.")
        case RequestValidationError():
            faults = (f"{'.'.join(map(str, fault['loc']))[:100]}: {fault['msg']}" for fault in error.errors()[:5])
            return Problem(422, "invalid_request", "; ".join(faults).encode(errors="replace").decode())
        case HTTPException(status_code=413):
            return _too_large()
        case HTTPException():
            problem = Problem(error.status_code, HTTPStatus(error.status_code).name.lower(), error.detail)
            problem.headers |= error.headers or {}
            return problem
    if isinstance(error, STORE_ERRORS):
        log.error("Redis failed", cause=repr(error))
        return Problem(
            503, "unavailable", "The desk's store is away. Retry with the same Idempotency-Key.", retry_after=1
        )
    return Problem(500, "internal_error", "The desk failed. Its log has the cause.")


def overloaded(detail: str) -> Problem:
    """The wait varies, so that those who were refused together do not come back together."""
    return Problem(503, "overloaded", detail, retry_after=random.randint(1, 4))


def key_reused() -> Problem:
    return Problem(422, "idempotency_mismatch", "That Idempotency-Key was already used for another message.")


def _too_large() -> Problem:
    return Problem(413, "body_too_large", f"A request's body may have {MAX_BODY_BYTES:,} bytes at most.")


class RefuseLargeBodies:
    """Starlette limits bodies too, but answers a declared length in plain text."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        large = any(n == b"content-length" and int(v) > MAX_BODY_BYTES for n, v in scope.get("headers", ()))
        large = large and not _OWN_LIMIT.fullmatch(scope["path"])
        await (_too_large().response() if large else self._app)(scope, receive, send)
