"""The chat, the console and the API reference: static files, under a policy that allows nothing from elsewhere."""

from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

from router.gateway.colours import stylesheet
from router.gateway.origins import origin_pattern
from router.gateway.problems import Problem
from router.language.shop import Shop

_WEB = Path(__file__).parent / "web"
_POLICY = "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors "
_HEADERS = {
    "Content-Security-Policy": _POLICY + "'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


class _Files(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_HEADERS)
        return response


def add_pages(app: FastAPI, shop: Shop | None = None) -> None:
    shop = shop or Shop()
    files, colours = _Files(directory=_WEB), stylesheet(shop.colour)

    @app.get("/", include_in_schema=False)
    async def chat(request: Request) -> Response:
        return await files.get_response("index.html", request.scope)

    @app.get("/docs", include_in_schema=False)
    async def reference(request: Request) -> Response:
        return await files.get_response("api.html", request.scope)

    @app.get("/console", include_in_schema=False)
    async def console(request: Request) -> Response:
        return await files.get_response("console/index.html", request.scope)

    @app.get("/shop.css", include_in_schema=False)
    async def shop_colours() -> Response:
        return Response(colours, headers=_HEADERS, media_type="text/css")

    @app.get("/embed.js", include_in_schema=False)
    async def launcher(request: Request) -> Response:
        return await files.get_response("embed.js", request.scope)

    @app.get("/embed", include_in_schema=False)
    async def embedded_chat(request: Request) -> Response:
        """The one page that can be framed. At this address the chat takes a token only from the page round it."""
        if not shop.origins:
            raise Problem(404, "not_found", "No page may embed the chat. List the shop's in `shop.origins`.")
        response = await files.get_response("index.html", request.scope)
        response.headers["Content-Security-Policy"] = _POLICY + " ".join(shop.origins)
        return response

    @app.get("/embed/origins", include_in_schema=False)
    async def embedding_origins() -> Response:
        return JSONResponse({"pattern": origin_pattern(shop.origins)}, headers=_HEADERS)

    app.mount("/static", files)
