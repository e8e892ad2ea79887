"""What stands between the specialists and the shop, and can lose an answer after the shop has committed."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import aiohttp
from aiohttp import web

from router.infra.local.ports import LOOPBACK

_LATENCY_SECONDS = 0.03  # so that a kill finds work in hand
_HOLD_SECONDS = 0.1


class ShopProxy:
    """Without `idempotent`, each attempt at a write reaches the shop under a new key."""

    def __init__(self, session: aiohttp.ClientSession, shop_url: str, *, idempotent: bool) -> None:
        self._session, self._shop_url, self._idempotent = session, shop_url, idempotent
        self._committed = asyncio.Event()
        self._watchers = 0
        self.dropping = False
        self.dropped = 0

    @asynccontextmanager
    async def listening(self, port: int) -> AsyncIterator[None]:
        runner = web.ServerRunner(web.Server(self._forward, access_log=None), shutdown_timeout=0.1)
        await runner.setup()
        await web.TCPSite(runner, LOOPBACK, port).start()
        try:
            yield
        finally:
            await runner.cleanup()

    async def next_commit(self, seconds: float) -> None:
        """Returns while a write is made and its answer is held back, or after `seconds` with no write."""
        self._committed.clear()
        self._watchers += 1
        with suppress(TimeoutError):
            await asyncio.wait_for(self._committed.wait(), seconds)
        self._watchers -= 1

    async def _forward(self, request: web.BaseRequest) -> web.Response:
        headers = request.headers.copy()
        writes = request.method == "POST" and not request.path.endswith("/preview")
        if writes and not self._idempotent:
            headers["Idempotency-Key"] = secrets.token_hex(8)
        with suppress(aiohttp.ClientError, OSError):
            url, sent = self._shop_url + request.raw_path, await request.read()
            async with self._session.request(request.method, url, headers=headers, data=sent or None) as answer:
                body = await answer.read()
            committed = writes and answer.status == 200
            if committed and self._watchers:
                self._committed.set()
                await asyncio.sleep(_HOLD_SECONDS)
            await asyncio.sleep(_LATENCY_SECONDS)
            if not (committed and self.dropping):
                return web.Response(body=body, status=answer.status, content_type=answer.content_type)
            self.dropped += 1
        if request.transport:
            request.transport.abort()
        return web.Response(status=502)
