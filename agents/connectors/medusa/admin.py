"""Medusa's admin API: its credential, its errors and its pages."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from typing import Any, TypeVar

from ...shop.domain.refusals import Code, Refusal
from ..client import Client, UnknownOutcome

T = TypeVar("T")
Query = Mapping[str, str | int | Sequence[str]]

PAGE = 50
PAUSES_SECONDS = (1, 1, 2)
"""How long a call that was cut short is given to take effect. Medusa carries on after its caller has gone."""


class Admin:
    def __init__(self, url: str, key: str) -> None:
        self._client = Client(f"{url.rstrip('/')}/admin", {"Authorization": f"Basic {key}"})

    async def get(self, path: str, query: Query) -> dict[str, Any]:
        return await self._call("GET", path, params=query)

    async def post(self, path: str, body: Mapping[str, Any]) -> dict[str, Any]:
        return await self._call("POST", path, params={"fields": "id"}, json=body)

    async def delete(self, path: str) -> None:
        await self._call("DELETE", path)

    async def rows(self, name: str, query: Query) -> AsyncIterator[dict[str, Any]]:
        """Yield the rows of a list such as `orders`, fetching a page only when it is reached."""
        offset = 0
        while True:
            page = await self.get(f"/{name}", {**query, "limit": PAGE, "offset": offset})
            for row in page[name]:
                yield row
            offset += len(page[name])
            if not page[name] or offset >= page["count"]:
                return

    async def close(self) -> None:
        await self._client.close()

    async def _call(self, method: str, path: str, **options: Any) -> dict[str, Any]:
        """A change that Medusa declines is `unsupported`, so that a person takes it over."""
        reply = await self._client.request(method, path, **options)
        body = reply.body if isinstance(reply.body, dict) else None
        if reply.status == 200 and body is not None:
            return body
        said = str((body or {}).get("message") or "This is not Medusa's admin API. Check MEDUSA_URL.")
        detail = f"Medusa answered {reply.status}: {said[:300]}"
        if reply.status in (401, 403):
            raise Refusal(Code.shop_credential, f"MEDUSA_API_KEY was refused. {detail}")
        if method == "GET":
            raise Refusal(Code.shop_unavailable, detail)
        if reply.status < 400 or reply.status == 408:
            raise UnknownOutcome(detail)
        raise Refusal(Code.unsupported, detail)


async def poll(look: Callable[[], Awaitable[T | None]]) -> T | None:
    """Look for the effect of a call that may still be running, and give None if it does not appear."""
    for pause in PAUSES_SECONDS:
        if (found := await look()) is not None:
            return found
        await asyncio.sleep(pause)
    return await look()
