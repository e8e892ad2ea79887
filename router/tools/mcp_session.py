"""One MCP server's session, opened on first use and opened again when it is lost."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from http.cookiejar import CookieJar, DefaultCookiePolicy
from pathlib import Path
from typing import TypeVar

import httpx2
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError

from router.contract.model import Mcp
from router.errors import ToolFailure

_OPENING_SECONDS = 60
_T = TypeVar("_T")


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
