"""Tools that are HTTP requests."""

import json
import re
from collections.abc import Awaitable, Callable, Mapping
from urllib.parse import quote, urlencode

import aiohttp
from pydantic import JsonValue
from yarl import URL

from router.contract.checks import CUSTOMER
from router.contract.model import MAX_ANSWER_BYTES, Backend, Http, OAuth
from router.contract.templates import PLACEHOLDER
from router.core.guests import guest_order
from router.errors import BackendStatus, BadArguments, ResultMismatch, ToolFailure
from router.messages import Values
from router.tools.call import Call, Handler
from router.tools.error_text import credentials_in, error_text, scrubbed, without_secrets
from router.tools.evidence import NoBody, code_at, signs_of_failure
from router.tools.oauth import AccessTokens

_VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")
_ORIGIN = re.compile(r"https?://[^/?#{}\s]+(?:[/?]|$)")
_MAX_REDIRECTS = 3
_NEEDS_NO_BODY = (201, 204)


def expand(text: str, variables: Mapping[str, str]) -> str:
    """Fill `${NAME}` and `${NAME:-default}`. Raises ValueError."""

    def value(match: re.Match[str]) -> str:
        found = variables.get(match[1], "").strip() or match[2]
        if found is None:
            raise ValueError(f"{match[1]} is not set; export it, or add it to the workspace's .env")
        return found.rstrip("/") if text[match.end() :].startswith("/") else found

    return _VARIABLE.sub(value, text)


class HttpBackend:
    """One contract's way out. Cookies are never kept, since one session serves every customer."""

    def __init__(self, backend: Backend, variables: Mapping[str, str]) -> None:
        self._variables = variables
        self._base = expand(backend.url, variables).rstrip("/")
        self._headers = self._expanded(backend.headers)
        self._error_code = backend.error_code
        self._session: aiohttp.ClientSession | None = None
        self._tokens = AccessTokens(self._signing_in(backend.oauth)) if backend.oauth else None

    def _signing_in(self, oauth: OAuth) -> OAuth:
        given = self._expanded(oauth.model_dump(exclude={"form"}))
        if not self._base:
            raise ValueError("`oauth` needs `backend.url`, the only place that its token is sent to")
        if not _ORIGIN.match(given["token_url"]):
            raise ValueError("`oauth.token_url` must start with http(s):// and a host")
        if "authorization" in map(str.lower, self._headers):
            raise ValueError("give either `oauth` or an Authorization header")
        return oauth.model_copy(update={**given, "form": self._expanded(oauth.form)})

    async def close(self) -> None:
        if self._tokens:
            await self._tokens.close()
        if self._session:
            await self._session.close()

    def handler(self, http: Http, parameters: Values, max_bytes: int) -> Handler:
        url, headers = expand(http.url, self._variables), self._expanded(http.headers)
        self._absolute(url)
        if unknown := set(PLACEHOLDER.findall(url)) - {CUSTOMER, *parameters}:
            raise ValueError(f"the URL has {{{min(unknown)}}}, which is not a parameter")

        async def request(call: Call, arguments: Values) -> JsonValue:
            return await self(call, http.method, url, arguments, headers, max_bytes)

        return request

    async def __call__(
        self,
        call: Call,
        method: str,
        url: str,
        arguments: Values,
        headers: Mapping[str, str] | None = None,
        max_bytes: int = MAX_ANSWER_BYTES,
    ) -> JsonValue:
        method = method.upper()
        target, rest = _fill(self._absolute(url), {**arguments, CUSTOMER: call.identity.customer})
        at_backend = not self._base or url[0] == "/" or f"{target}/".startswith((f"{self._base}/", f"{self._base}?"))
        sent = {
            "Accept": "application/json",
            "Accept-Language": call.language,
            **(self._headers if at_backend else {}),  # its credentials go nowhere else
            **(headers or {}),
            **call.headers,
            "X-Customer-Id": quote(call.identity.customer, safe="@|:+="),
            **({"X-Guest-Order": quote(order, safe="")} if (order := guest_order(call.identity)) else {}),
            **({"Idempotency-Key": call.idempotency_key} if call.idempotency_key else {}),
        }
        spelt = {name.lower(): name for name in sent}  # the last wins, whatever its case
        sent = {name: sent[name] for name in spelt.values()}
        in_query = method in ("GET", "DELETE")
        if in_query and (query := _query(rest)):
            target += ("&" if "?" in target else "?") + query

        async def send(token: str | None = None) -> JsonValue:
            signed = sent | {"Authorization": f"Bearer {token}"} if token else sent
            return await self._send(method, URL(target, encoded=True), signed, None if in_query else rest, max_bytes)

        try:
            if self._tokens and at_backend and "authorization" not in spelt:
                return await _signed_in(self._tokens, send, repeats=call.idempotency_key is None or call.idempotent)
            return await send()
        except aiohttp.ClientConnectorError as error:
            raise ToolFailure(f"cannot connect to {error.host}:{error.port}", harmless=True) from error
        except aiohttp.ClientError as error:
            raise ToolFailure(f"the connection failed: {type(error).__name__}") from error

    async def _send(
        self, method: str, url: URL, headers: dict[str, str], body: Values | None, max_bytes: int
    ) -> JsonValue:
        if self._session is None:
            connector = aiohttp.TCPConnector(limit=0, keepalive_timeout=3)
            untimed = aiohttp.ClientTimeout()  # every tool has a timeout of its own
            self._session = aiohttp.ClientSession(
                connector=connector, cookie_jar=aiohttp.DummyCookieJar(), timeout=untimed
            )
        repeatable = method == "GET" and "Idempotency-Key" not in headers
        middlewares = () if repeatable else (_only_once,)
        for _ in range(_MAX_REDIRECTS + 1):
            async with self._session.request(
                method, url, headers=headers, json=body, allow_redirects=False, middlewares=middlewares
            ) as answer:
                if not 300 <= answer.status < 400:
                    return self._decode(answer.status, await _read(answer, max_bytes), headers)
                moved = url.join(URL(answer.headers.get("Location", "")))
            if not repeatable or not moved.absolute or moved.origin() != url.origin():
                raise ToolFailure("a redirect was not followed: only a read by GET follows one, to the same origin")
            url = moved
        raise ToolFailure("too many redirects")

    def _decode(self, status: int, raw: bytes, sent: Mapping[str, str]) -> JsonValue:
        if not raw and status < 300:
            return {} if status in _NEEDS_NO_BODY else NoBody()
        try:
            body: JsonValue = json.loads(raw, parse_float=str, parse_constant=str)  # money is never a float
        except (ValueError, RecursionError):
            if status < 300:
                raise ToolFailure("the backend's answer is not JSON") from None
            body = None
        if status < 300 and not signs_of_failure(body):
            return body
        secrets = [*credentials_in(sent), *(self._tokens.secrets if self._tokens else ())]
        body = scrubbed(body, secrets)
        if status < 300:
            return body
        text = without_secrets(error_text(raw if body is None else body), secrets)
        raise BackendStatus(status, code_at(body, self._error_code), text=text, body=body)

    def _absolute(self, url: str) -> str:
        url = self._base + url if url.startswith("/") else url
        if not _ORIGIN.match(url):
            raise ValueError("the URL must start with http(s):// and a fixed host, or with / under `backend.url`")
        return url

    def _expanded(self, headers: dict[str, str]) -> dict[str, str]:
        return {name: expand(value, self._variables) for name, value in headers.items()}


async def _signed_in(tokens: AccessTokens, send: Callable[[str], Awaitable[JsonValue]], *, repeats: bool) -> JsonValue:
    """A 401 drops the token. Only a request that `repeats` safely is sent again, and only once."""
    token = await tokens.current()
    try:
        return await send(token)
    except BackendStatus as error:
        if error.status == 401:
            tokens.refused(token)
        if error.status != 401 or not repeats:
            raise
    return await _signed_in(tokens, send, repeats=False)


async def _only_once(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
    """When a connection drops, aiohttp repeats a GET, PUT or DELETE, though the first may have been carried out."""
    try:
        return await send(request)
    except aiohttp.ClientConnectorError:
        raise
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
        raise ToolFailure(f"the connection failed: {type(error).__name__}") from error


async def _read(answer: aiohttp.ClientResponse, max_bytes: int) -> bytes:
    raw = b""
    while chunk := await answer.content.readany():
        raw += chunk
        if len(raw) > max_bytes:
            failure = ResultMismatch if answer.status < 300 else ToolFailure
            raise failure(f"the backend's answer is over {max_bytes} bytes")
    return raw


def _fill(url: str, values: Values) -> tuple[str, Values]:
    """The URL with its placeholders escaped, and the arguments that it did not use."""
    pieces = PLACEHOLDER.split(url)
    used = {CUSTOMER, *pieces[1::2]}
    for index, piece in enumerate(pieces):
        if index % 2 == 0:
            pieces[index] = quote(piece, safe="%/:?&=@[]+,;!$'()*")
        elif (value := _plain(values.get(piece))).strip(".") == "":
            raise BadArguments(f"`{piece}` cannot be empty or only dots", piece)
        else:
            pieces[index] = quote(value, safe="")
    return "".join(pieces), {name: value for name, value in values.items() if name not in used}


def _query(arguments: Values) -> str:
    listed = {name: value if isinstance(value, list) else [value] for name, value in arguments.items()}
    return urlencode([(name, _plain(item)) for name, items in listed.items() for item in items if item is not None])


def _plain(value: JsonValue) -> str:
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)
