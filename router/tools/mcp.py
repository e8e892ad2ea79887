"""Tools of MCP servers. Importing this needs the `mcp` extra."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from functools import partial
from http.cookiejar import CookieJar, DefaultCookiePolicy
from pathlib import Path
from typing import Any, TypeVar

import httpx2
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError
from mcp.types import CallToolResult, TextContent
from pydantic import JsonValue

from router.contract.model import Contract, Mcp, ToolSpec
from router.contract.templates import lookup
from router.errors import BackendStatus, ResultMismatch, ToolFailure
from router.messages import Values
from router.tools.call import Call, Handler
from router.tools.evidence import is_status
from router.tools.http import expand

_OPENING_SECONDS = 60
_T = TypeVar("_T")
# The official Python server puts its own words before a tool's.
_LEADING_CODE = re.compile(r"(?:Error executing tool [^\s:]+: )?(?:(?P<code>[\w.-]{1,80})(?::|\s*$))?")


@asynccontextmanager
async def _connected(server: Mcp, directory: Path, max_bytes: int) -> AsyncIterator[Client]:
    """The contract's `returns` checks results, so the server's own output schemas are not fetched."""
    if server.command:
        child = StdioServerParameters(command=server.command[0], args=server.command[1:], env=server.env, cwd=directory)
        async with Client(child, cache=None, validate_tool_results=False) as client:
            yield client
        return
    assert server.url
    no_cookies = CookieJar(DefaultCookiePolicy(allowed_domains=[]))  # one session serves every customer
    async with httpx2.AsyncClient(
        headers=server.headers, cookies=no_cookies, timeout=None, limits=httpx2.Limits(), trust_env=False
    ) as http:
        envelope = 4 * max_bytes + 65_536  # a result comes twice, once escaped
        transport = streamable_http_client(
            server.url, http_client=http, max_sse_event_size=envelope, keep_open_on_network_error=True
        )
        async with Client(transport, cache=None, validate_tool_results=False) as client:
            yield client


class _Link:
    """A client must be closed by the task that opened it, so it has a task of its own."""

    def __init__(self, connection: AbstractAsyncContextManager[Client]) -> None:
        self.lost = False
        self._calls = 0
        self._client: Client | None = None
        self._cause = "it was closed"
        self._settled, self._unwanted = asyncio.Event(), asyncio.Event()
        self.task = asyncio.create_task(self._hold(connection))

    @asynccontextmanager
    async def borrowed(self) -> AsyncIterator[Client]:
        """A lost link closes after its last call, so that one failure does not cut the others off."""
        self._calls += 1
        try:
            await self._settled.wait()
            if self._client is None:
                raise ToolFailure(f"cannot open a session with the MCP server: {self._cause}", harmless=True)
            yield self._client
        finally:
            self._calls -= 1
            if self.lost and not self._calls:
                self._unwanted.set()

    def close(self) -> None:
        self._unwanted.set()
        if not self._settled.is_set():
            self.task.cancel()

    async def _hold(self, connection: AbstractAsyncContextManager[Client]) -> None:
        try:
            async with asyncio.timeout(_OPENING_SECONDS) as opening, connection as self._client:
                opening.reschedule(None)
                self._settled.set()
                await self._unwanted.wait()
        except Exception as error:
            self._cause = _cause(error)
        finally:
            self.lost, self._client = True, None
            self._settled.set()


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error)[:200] if isinstance(error, MCPError | OSError) and str(error) else type(error).__name__


class Session:
    def __init__(self, server: Mcp, directory: Path, max_bytes: int) -> None:
        self._server, self._directory, self._max_bytes = server, directory, max_bytes
        self._links: list[_Link] = []

    async def close(self) -> None:
        links, self._links = self._links, []
        for link in links:
            link.close()
        await asyncio.gather(*(link.task for link in links), return_exceptions=True)

    async def repeatable(self, request: Callable[[Client], Awaitable[_T]]) -> _T:
        """A session is only found dead by using it, so a request that does no harm gets a second one."""
        try:
            return await self.once(request)
        except _Lost:
            return await self.once(request)

    async def once(self, request: Callable[[Client], Awaitable[_T]]) -> _T:
        """Raises `ToolFailure`, without the server's words, which may repeat a customer's."""
        if not self._links or self._links[-1].lost:
            self._links = [link for link in self._links if not link.task.done()]
            self._links.append(_Link(_connected(self._server, self._directory, self._max_bytes)))
        link = self._links[-1]
        async with link.borrowed() as client:
            try:
                return await request(client)
            except MCPError as error:
                # Over HTTP, servers differ in how they say that they have forgotten a session.
                if self._server.url or isinstance(error, ConnectionClosedError):
                    link.lost = True
                    raise _Lost(f"the MCP session failed with error {error.code}") from error
                raise ToolFailure(f"the MCP server answered with error {error.code}") from error


class _Lost(ToolFailure):
    pass


class McpServers:
    """One contract's servers. Tools that name the same one share its session."""

    def __init__(self, contract: Contract, variables: Mapping[str, str], directory: Path) -> None:
        self._contract, self._variables, self._directory = contract, variables, directory
        self._sessions: dict[str, Session] = {}

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

    def handler(self, mcp: Mcp, spec: ToolSpec) -> Handler:
        session, listed = self._session(mcp), self._contract.errors | spec.errors

        async def request(call: Call, arguments: Values) -> JsonValue:
            send = partial(Client.call_tool, name=mcp.tool, arguments=arguments, meta=_meta(call))
            if call.idempotency_key is None:
                result = await session.repeatable(send)
            else:
                await _check_alive(session)
                result = await session.once(send)
            text = "\n".join(block.text for block in result.content if isinstance(block, TextContent))
            if result.is_error:
                raise _error(result, text, self._contract.backend.error_code, listed)
            return _value(result, text, spec.max_bytes)

        return request

    def _session(self, mcp: Mcp) -> Session:
        fill = partial(expand, variables=self._variables)
        server = Mcp(
            tool="any",
            url=mcp.url and fill(mcp.url),
            headers={name: fill(value) for name, value in mcp.headers.items()},
            command=mcp.command and [fill(word) for word in mcp.command],
            env={name: fill(value) for name, value in mcp.env.items()},
        )
        if server.url is not None and not re.match(r"https?://[^/\s]", server.url):
            raise ValueError("an MCP server's `url` must start with http(s):// and a host")
        largest = max(tool.max_bytes for tool in self._contract.tools.values())
        key = json.dumps(server.model_dump(), sort_keys=True)
        return self._sessions.setdefault(key, Session(server, self._directory, largest))


async def _check_alive(session: Session) -> None:
    """A write sent into a session that died while idle would have an unknown outcome, and need a person."""
    try:
        await session.repeatable(Client.list_tools)
    except ToolFailure as error:
        raise ToolFailure(str(error), harmless=True) from error


def _meta(call: Call) -> Any:
    return {
        "switchdesk/customer": call.identity.customer,
        "switchdesk/roles": list(call.identity.roles),
        "switchdesk/language": call.language,
        **({"switchdesk/idempotency-key": call.idempotency_key} if call.idempotency_key else {}),
    }


def _value(result: CallToolResult, text: str, max_bytes: int) -> JsonValue:
    structured = result.structured_content
    # The client has made floats of the structured decimals. Its text twin still has them digit for digit.
    if structured is not None and structured not in ({"result": text}, _parsed(text, float)):
        text = json.dumps(structured, ensure_ascii=False)
    if len(text.encode()) > max_bytes:
        raise ResultMismatch(f"the MCP server's answer is over {max_bytes} bytes")
    value = _parsed(text, str)
    return value if isinstance(value, dict | list) else {"result": text}


def _error(result: CallToolResult, text: str, code_path: str, listed: Collection[str]) -> BackendStatus:
    """MCP reports a crash and a refusal alike, so only a code that says which promises that nothing changed."""
    lead = _LEADING_CODE.match(text)
    assert lead
    try:
        in_body = lookup(result.structured_content or _parsed(text[lead.end() :], str), code_path)
    except KeyError:
        in_body = None
    code = str(in_body or lead["code"] or "")
    if code == "not_found":
        return BackendStatus(404, code)
    if is_status(code):
        return BackendStatus(int(code))
    return BackendStatus(400, code) if code in listed else BackendStatus(500, "(an MCP error that `errors` lacks)")


def _parsed(text: str, decimals: type[str] | type[float]) -> JsonValue:
    try:
        value: JsonValue = json.loads(text, parse_float=decimals, parse_constant=str)
    except (ValueError, RecursionError):
        return None
    return value
