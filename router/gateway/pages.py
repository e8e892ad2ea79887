"""The chat, the console and the API reference: static files, under a policy that allows nothing from elsewhere."""

import colorsys
import json
import re
from collections.abc import Sequence
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

from router.gateway.problems import Problem
from router.settings.shop import ANY_PORT, Shop

_READABLE = 4.5
"""WCAG's contrast for text."""
# From web/shared/theme.css: the page, and the background nearest in lightness to what is written on it.
_LIGHT = "#fdfdfb", "#e7e8e2"
_DARK = "#171b1a", "#2b3230"


def contrast(one: str, other: str) -> float:
    darker, lighter = sorted(map(_luminance, (one, other)))
    return (lighter + 0.05) / (darker + 0.05)


def accents(colour: str, *, dark: bool) -> dict[str, str]:
    page, nearest = _DARK if dark else _LIGHT
    hue, lightness, saturation = colorsys.rgb_to_hls(*_channels(colour))
    soft = _written(*colorsys.hls_to_rgb(hue, 0.15 if dark else 0.94, min(saturation, 0.35 if dark else 0.6)))
    while min(contrast(colour, nearest), contrast(colour, soft)) < _READABLE:
        lightness = min(lightness + 0.01, 1) if dark else max(lightness - 0.01, 0)
        colour = _written(*colorsys.hls_to_rgb(hue, lightness, saturation))
    return {"accent": colour, "accent-soft": soft, "on-accent": page if dark else "#ffffff"}


def stylesheet(colour: str | None) -> str:
    if colour is None:
        return ""
    light, dark = (" ".join(f"--{k}: {v};" for k, v in accents(colour, dark=dark).items()) for dark in (False, True))
    return f":root {{ {light} }}\n@media (prefers-color-scheme: dark) {{ :root {{ {dark} }} }}\n"


def _channels(colour: str) -> list[float]:
    return [byte / 255 for byte in bytes.fromhex(colour[1:])]


def _written(*channels: float) -> str:
    return "#" + bytes(round(channel * 255) for channel in channels).hex()


def _luminance(colour: str) -> float:
    red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in _channels(colour))
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)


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
