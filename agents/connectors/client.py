"""Calling a shop system over HTTP, and telling a call that did nothing from one that may have done something."""

import asyncio
import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import aiohttp

from ..shop.domain.refusals import Code, Refusal

ATTEMPTS = 4
LONGEST_WAIT_SECONDS = 5.0


class UnknownOutcome(Exception):
    """A call may or may not have changed something. It is never answered as a refusal."""


@dataclass(frozen=True)
class Reply:
    status: int
    body: Any
    """The decoded JSON, or None if there was none."""


class Client:
    """It follows no redirect, so that a credential goes to the configured address alone."""

    def __init__(self, url: str, headers: Mapping[str, str] | None = None, timeout: float = 20) -> None:
        self._url, self._headers, self._timeout = url.rstrip("/"), dict(headers or {}), timeout
        self._session: aiohttp.ClientSession | None = None

    async def request(self, method: str, path: str, *, changes: bool | None = None, **options: Any) -> Reply:
        """Return any answer below 500 but a 429, which is waited out. `options` are aiohttp's, such as `json`.

        A failure is `UnknownOutcome` if the call `changes` something (by default, any but a GET does) and may have
        arrived. Otherwise it is the refusal `shop_unavailable`.
        """
        changes = method.upper() != "GET" if changes is None else changes
        if self._session is None:
            self._session = aiohttp.ClientSession(
                headers=self._headers,
                timeout=aiohttp.ClientTimeout(total=self._timeout),
                cookie_jar=aiohttp.DummyCookieJar(),
            )
        for attempt in range(ATTEMPTS):
            try:
                async with self._session.request(method, self._url + path, allow_redirects=False, **options) as answer:
                    content = await answer.read()
            except aiohttp.ClientConnectorError as error:
                raise Refusal(Code.shop_unavailable, f"Cannot connect to {error.host}:{error.port}.") from error
            except (aiohttp.ClientError, TimeoutError) as error:
                raise _failure(changes, f"The shop did not answer: {type(error).__name__}.") from error
            if answer.status >= 500:
                raise _failure(changes, f"The shop answered {answer.status}: {content[:200].decode(errors='replace')}")
            if answer.status != 429:
                try:
                    return Reply(answer.status, json.loads(content))
                except ValueError:
                    return Reply(answer.status, None)
            wait = retry_after(answer.headers.get("Retry-After", ""), 0.5 * 2**attempt)
            if wait > LONGEST_WAIT_SECONDS or attempt == ATTEMPTS - 1:
                break
            await asyncio.sleep(wait)
        raise Refusal(Code.shop_unavailable, "The shop is limiting the rate of requests.")

    async def close(self) -> None:
        if self._session is not None:
            await self._session.close()
            self._session = None


def _failure(changes: bool, detail: str) -> Exception:
    return UnknownOutcome(detail) if changes else Refusal(Code.shop_unavailable, detail)


def retry_after(header: str, default: float) -> float:
    """The seconds that a Retry-After header asks for, as a number or as a date."""
    try:
        return max(0.0, float(header))
    except ValueError:
        try:
            return max(0.0, (parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds())
        except (ValueError, TypeError):
            return default
