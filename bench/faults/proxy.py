"""What stands between the specialists and the shop, and can lose or replace the answer to a write."""

import asyncio
import json
import re
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import aiohttp
from aiohttp import web

from bench.faults.journal import Journal
from bench.faults.mishaps import OF_A_SECOND_CALL, OF_A_WRITE, Answer, Mishaps
from router.up.servers import LOOPBACK

_LATENCY_SECONDS = 0.03  # so that a kill finds work in hand
_HOLD_SECONDS = 0.1
_PATH = re.compile(r"(?:/(keyless|first|second))?(/.*)")


class ShopProxy:
    """A path under /keyless is a backend that ignores idempotency keys, as all are without `idempotent`.

    Under /first and /second are the two calls of one write, each of which the shop keeps under a key of its own.
    """

    def __init__(
        self,
        session: aiohttp.ClientSession,
        shop_url: str,
        journal: Journal,
        *,
        idempotent: bool,
        mishaps: float,
        seed: int,
    ) -> None:
        self._session, self._shop_url, self._journal, self._idempotent = session, shop_url, journal, idempotent
        self._mishaps = {
            "": Mishaps(OF_A_WRITE, mishaps, f"{seed}"),
            "keyless": Mishaps(OF_A_WRITE, min(2 * mishaps, 1), f"{seed} keyless"),
            "first": Mishaps(OF_A_WRITE, 0, ""),
            "second": Mishaps(OF_A_SECOND_CALL, min(2 * mishaps, 1), f"{seed} second"),
        }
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
        _, backend, path, _ = (part or "" for part in _PATH.split(request.raw_path))
        writes = request.method == "POST" and not request.path.endswith("/preview")
        if writes and (backend == "keyless" or not self._idempotent):
            headers["Idempotency-Key"] = secrets.token_hex(8)
        elif writes:
            headers["Idempotency-Key"] += backend
        with suppress(aiohttp.ClientError, OSError):
            url, sent = self._shop_url + path, await request.read()
            wrong = self._attempt(backend, path, sent) if writes else None
            if wrong and not wrong.made:
                return _response(wrong)
            async with self._session.request(request.method, url, headers=headers, data=sent or None) as answer:
                body = await answer.read()
            committed = writes and answer.status == 200
            if committed and self._watchers:
                self._committed.set()
                await asyncio.sleep(_HOLD_SECONDS)
            await asyncio.sleep(_LATENCY_SECONDS)
            if not (committed and self.dropping):
                true = web.Response(body=body, status=answer.status, content_type=answer.content_type)
                return _response(wrong) if wrong else true
            self.dropped += 1
        if request.transport:
            request.transport.abort()
        return web.Response(status=502)

    def _attempt(self, backend: str, path: str, body: bytes) -> Answer | None:
        mark = json.loads(body).get("email", "").removeprefix("copy.") or path.split("/")[2]
        mishap, answer = self._mishaps[backend].next(mark)
        self._journal.add("attempt", mark=mark, backend=backend, mishap=mishap)
        return answer


def _response(answer: Answer) -> web.Response:
    return web.Response(body=answer.body.encode(), status=answer.status, content_type=answer.content_type)
