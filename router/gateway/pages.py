"""The chat, the console and the API reference: static files, under a policy that allows nothing from elsewhere."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

from router.gateway.colours import stylesheet
from router.gateway.problems import Problem
from router.settings.shop import ANY_PORT, Shop

_WEB = Path(__file__).parent / "web"
_POLICY = "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors "
HEADERS = {
    "Content-Security-Policy": _POLICY + "'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}
_CHAT = "chat/index.html"
_ADDRESSES = {"/": _CHAT, "/docs": "api/index.html", "/console": "console/index.html", "/embed.js": "embed.js"}


def strings_module(folder: Path) -> str:
    """Join a page's language files into one module, which loads with its scripts and so before anything is drawn."""
    catalogs = {path.stem: json.loads(path.read_bytes()) for path in sorted(folder.glob("*.json"))}
    return f"export default {json.dumps(catalogs, ensure_ascii=False)};\n"


class _Files(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        if path in ("chat/strings.js", "console/strings.js") and scope["method"] in ("GET", "HEAD"):
            return Response(strings_module(_WEB / path.removesuffix(".js")), 200, HEADERS, "text/javascript")
        response = await super().get_response(path, scope)
        response.headers.update(HEADERS)
        return response


def add_pages(app: FastAPI, shop: Shop) -> None:
    files, colours = _Files(directory=_WEB), stylesheet(shop.colour)

    async def page(request: Request) -> Response:
        return await files.get_response(_ADDRESSES[request.scope["route"].path], request.scope)

    for address in _ADDRESSES:
        app.add_api_route(address, page, include_in_schema=False)

    @app.get("/shop.css", include_in_schema=False)
    async def shop_colours() -> Response:
        return Response(colours, headers=HEADERS, media_type="text/css")

    @app.get("/embed", include_in_schema=False)
    async def embedded_chat(request: Request) -> Response:
        """The one page that can be framed. At this address the chat takes a token only from the page round it."""
        if not shop.origins:
            raise Problem(404, "not_found", "No page may embed the chat. List the shop's in `shop.origins`.")
        response = await files.get_response(_CHAT, request.scope)
        response.headers["Content-Security-Policy"] = _POLICY + " ".join(shop.origins)
        return response

    @app.get("/embed/origins", include_in_schema=False)
    async def embedding_origins() -> Response:
        return JSONResponse({"pattern": origin_pattern(shop.origins)}, headers=HEADERS)

    app.mount("/static", files)


def origin_pattern(origins: Sequence[str]) -> str:
    """Read by Python and by the embedded chat's JavaScript."""
    return "|".join(re.escape(origin).replace(re.escape(ANY_PORT), r"(:\d+)?") for origin in origins)
