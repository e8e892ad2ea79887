"""The chat and the API reference: static files, under a policy that allows nothing from elsewhere."""

from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

_WEB = Path(__file__).parent / "web"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


class _Files(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_HEADERS)
        return response


def add_pages(app: FastAPI) -> None:
    files = _Files(directory=_WEB)

    @app.get("/", include_in_schema=False)
    async def chat(request: Request) -> Response:
        return await files.get_response("index.html", request.scope)

    @app.get("/docs", include_in_schema=False)
    async def reference(request: Request) -> Response:
        return await files.get_response("api.html", request.scope)

    @app.get("/console", include_in_schema=False)
    async def console(request: Request) -> Response:
        return await files.get_response("console/index.html", request.scope)

    app.mount("/static", files)
