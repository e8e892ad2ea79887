"""Which other sites' pages may call the API from a browser."""

import re
from collections.abc import Sequence

from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from router.language.shop import ANY_PORT


def origin_pattern(origins: Sequence[str]) -> str:
    """Read by Python and by the embedded chat's JavaScript."""
    return "|".join(re.escape(origin).replace(re.escape(ANY_PORT), r"(:\d+)?") for origin in origins)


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
