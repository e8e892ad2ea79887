"""One customer's use of the API, as a careful client makes it: any gateway, retries under one key, resumed streams."""

import asyncio
import json
import random
from contextlib import suppress
from time import monotonic
from typing import Any

import aiohttp

from bench.faults.journal import Journal

Turn = dict[str, Any]

PATIENCE_SECONDS = 90
_WAIT_SECONDS = 2
_ATTEMPT = aiohttp.ClientTimeout(total=_WAIT_SECONDS + 2)
_STREAM = aiohttp.ClientTimeout(sock_connect=2, sock_read=20)
_BROKEN = (aiohttp.ClientError, OSError)


class GaveUp(Exception):
    """The desk refused, or did not answer in `PATIENCE_SECONDS`."""


class TooLate(GaveUp):
    """The desk answered 409."""


class Client:
    def __init__(self, session: aiohttp.ClientSession, urls: list[str], name: str, token: str, journal: Journal):
        self._session, self._urls, self.name, self._journal = session, urls, name, journal
        self._headers = {"Authorization": f"Bearer {token}"}
        self._chance = random.Random(name)

    def note(self, entry: str, **fields: Any) -> None:
        self._journal.add(entry, customer=self.name, **fields)

    async def call(self, method: str, path: str, body: object = None, key: str | None = None) -> tuple[int, str]:
        """The first answer that does not ask for a retry."""
        headers, until = self._headers | ({"Idempotency-Key": key} if key else {}), monotonic() + PATIENCE_SECONDS
        while monotonic() < until:
            pause, url = 0.1, self._chance.choice(self._urls) + path
            with suppress(*_BROKEN):
                async with self._session.request(method, url, json=body, headers=headers, timeout=_ATTEMPT) as answer:
                    if answer.status not in (429, 503):
                        return answer.status, await answer.text()
                    pause = float(answer.headers.get("Retry-After", 1))
            self._journal.counts["retry"] += 1
            await asyncio.sleep(pause)
        raise GaveUp(f"no answer to {method} {path}")

    async def text(self, method: str, path: str, body: object = None, key: str | None = None) -> str:
        status, text = await self.call(method, path, body, key)
        if status >= 400:
            raise (TooLate if status == 409 else GaveUp)(f"{status} for {method} {path}: {text[:200]}")
        return text

    async def json(self, method: str, path: str, body: object = None, key: str | None = None) -> Any:
        return json.loads(await self.text(method, path, body, key))

    async def submit(self, path: str, text: str | None, *, wait: bool, **meaning: str) -> tuple[str, Turn]:
        """A message, or with no text a decision. `meaning` tells the checker what the customer wanted."""
        request = f"request-{self._journal.counts['sent']}"
        self.note("sent", request=request, **meaning)
        self._journal.waiting[request] = monotonic()
        path += f"?wait={_WAIT_SECONDS}" if wait else ""
        try:
            turn = await (self.json("POST", path, {"text": text}, request) if text else self.json("POST", path))
        except TooLate:
            del self._journal.waiting[request]
            raise
        return request, self._seen(request, turn)

    async def look(self, request: str, turn: Turn, wait: float = 0) -> Turn:
        return self._seen(request, await self.json("GET", f"/v1/turns/{turn['id']}?wait={wait}"))

    async def finished(self, request: str, turn: Turn) -> Turn:
        until = monotonic() + PATIENCE_SECONDS
        while turn["status"] != "done":
            if monotonic() > until:
                raise GaveUp(f"{turn['id']} did not finish")
            turn = await self.look(request, turn, _WAIT_SECONDS)
        return turn

    async def follow(self, conversation: str) -> None:
        """Until it is cancelled."""
        last = "0"
        while True:
            url = f"{self._chance.choice(self._urls)}/v1/conversations/{conversation}/events"
            with suppress(*_BROKEN):
                headers = self._headers | {"Last-Event-ID": last}
                async with self._session.get(url, headers=headers, timeout=_STREAM) as stream:
                    while stream.ok and (frame := await stream.content.readuntil(b"\n\n")).endswith(b"\n\n"):
                        fields = dict(line.split(": ", 1) for line in frame.decode().strip().split("\n"))
                        if "data" in fields:
                            last = fields.get("id", last)
                            self.note("event", conversation=conversation, id=int(last), data=json.loads(fields["data"]))
            await asyncio.sleep(0.2)

    def _seen(self, request: str, turn: Turn) -> Turn:
        self.note("turn", request=request, turn=turn)
        if turn["status"] == "done":
            self._journal.waiting.pop(request, None)
            self._journal.answered.add(turn["id"])
        return turn
