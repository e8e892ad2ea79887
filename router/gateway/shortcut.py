"""A short way to the busiest route, past FastAPI's middleware and its solving of parameters.

Only a message in the usual shape takes it. Any other request goes on to FastAPI, which also words every 422.
"""

import re

from pydantic import ValidationError
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from router.gateway import problems, shapes
from router.gateway.auth import Verifier
from router.gateway.routes.customer import submit_message
from router.gateway.routes.parameters import MAX_KEY_CHARS, MAX_WAIT_SECONDS
from router.gateway.turns import Turns

_PATH = re.compile(r"/v1/conversations/(\w+)/turns")
_QUERY = re.compile(rb"(?:wait=(\d{1,9}))?")


class MessageShortcut:
    def __init__(self, app: ASGIApp, verifier: Verifier, turns: Turns) -> None:
        self._app, self._verifier, self._turns = app, verifier, turns

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = _PATH.fullmatch(scope["path"]) if scope.get("method") == "POST" else None
        if not (path and (query := _QUERY.fullmatch(scope["query_string"]))):
            return await self._app(scope, receive, send)
        request, first = Request(scope), await receive()
        headers = request.headers
        key = headers.get("idempotency-key")
        usual = headers.get("content-type") == "application/json" and (key is None or 0 < len(key) <= MAX_KEY_CHARS)
        if not (usual and (body := _whole_body(first))):
            return await self._app(scope, _starting_with(first, receive), send)
        try:
            caller = await self._verifier.bearer(headers.get("authorization", ""))
            wait = min(int(query[1] or 0), MAX_WAIT_SECONDS)
            response = await submit_message(self._turns, caller, path[1], body, wait, key)
        except Exception as error:
            response = await problems.answer_error(request, error)
            if response.status_code == 500:
                await response(scope, receive, send)
                raise  # for the server to log
        await response(scope, receive, send)


def _whole_body(message: Message) -> shapes.NewTurn | None:
    if message.get("more_body") or len(body := message.get("body", b"")) > problems.MAX_BODY_BYTES:
        return None
    try:
        return shapes.NewTurn.model_validate_json(body)
    except ValidationError:
        return None


def _starting_with(first: Message, receive: Receive) -> Receive:
    unread = [first]

    async def again() -> Message:
        return unread.pop() if unread else await receive()

    return again
