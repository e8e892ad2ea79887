"""OAuth 2.0's client credentials grant (RFC 6749, section 4.4): one access token, shared by a contract's calls."""

import asyncio
import math
from base64 import b64encode
from collections.abc import Callable
from time import monotonic
from urllib.parse import quote_plus

import aiohttp
from pydantic import BaseModel, Field, ValidationError

from router.contract.model import OAuth
from router.errors import ToolFailure
from router.tools.error_text import error_text, without_secrets

_FETCH_SECONDS = 10
_EARLY_SECONDS = 60
_MAX_BYTES = 65_536


class _Grant(BaseModel):
    access_token: str = Field(pattern=r"^[!-~]+$")
    expires_in: float | None = Field(None, ge=0)
    """Without it, the token serves until it is refused."""


class AccessTokens:
    """Every failure here is harmless, since the request that wanted the token has not been sent."""

    def __init__(self, oauth: OAuth, clock: Callable[[], float] = monotonic) -> None:
        self._oauth, self._clock = oauth, clock
        self._basic = b64encode(f"{quote_plus(oauth.client_id)}:{quote_plus(oauth.client_secret)}".encode()).decode()
        self._token = ""
        self._renew_at = self._expires_at = -math.inf
        self._fetching: asyncio.Task[ToolFailure | None] | None = None

    @property
    def secrets(self) -> list[str]:
        return [self._oauth.client_secret, quote_plus(self._oauth.client_secret), self._basic, self._token]

    async def current(self) -> str:
        """Callers share one fetch, which outlives any that gives up. Nobody waits for it while the token is good."""
        if self._clock() >= self._renew_at and (self._fetching is None or self._fetching.done()):
            self._fetching = asyncio.create_task(self._renew())
        if self._clock() >= self._expires_at and self._fetching and (failure := await asyncio.shield(self._fetching)):
            raise ToolFailure(str(failure), harmless=True, text=failure.text)
        return self._token

    def refused(self, token: str) -> None:
        """A late 401 for an older token does not cost the newer one."""
        if token == self._token:
            self._renew_at = self._expires_at = -math.inf

    async def close(self) -> None:
        if self._fetching:
            self._fetching.cancel()
            await asyncio.wait([self._fetching])

    async def _renew(self) -> ToolFailure | None:
        asked_at = self._clock()
        try:
            status, raw = await self._ask()
        except (aiohttp.ClientError, TimeoutError) as error:  # its own text may quote the exchange
            return ToolFailure(f"the connection failed: {type(error).__name__} at the OAuth token endpoint")
        if status != 200:
            text = without_secrets(error_text(raw), self.secrets)
            return ToolFailure(f"the OAuth token endpoint answered {status}", text=text)
        try:
            grant = _Grant.model_validate_json(raw)
        except ValidationError:
            return ToolFailure("the OAuth token endpoint's answer has no usable `access_token` and `expires_in`")
        life = grant.expires_in or math.inf
        self._token, self._expires_at = grant.access_token, asked_at + life
        self._renew_at = self._expires_at - min(_EARLY_SECONDS, life / 2)
        return None

    async def _ask(self) -> tuple[int, bytes]:
        oauth, headers = self._oauth, {"Accept": "application/json"}
        form = {"grant_type": "client_credentials", **({"scope": oauth.scope} if oauth.scope else {}), **oauth.form}
        if oauth.send_in == "header":
            headers["Authorization"] = f"Basic {self._basic}"
        else:
            form |= {"client_id": oauth.client_id, "client_secret": oauth.client_secret}
        async with (
            aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(_FETCH_SECONDS)) as session,
            session.post(oauth.token_url, data=form, headers=headers, allow_redirects=False) as answer,
        ):
            try:
                return answer.status, await answer.content.readexactly(_MAX_BYTES)
            except asyncio.IncompleteReadError as shorter:
                return answer.status, shorter.partial
