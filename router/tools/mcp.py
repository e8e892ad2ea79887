"""Tools of MCP servers. Importing this needs the `mcp` extra."""

import json
import re
from collections.abc import Collection, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from mcp import Client
from mcp.types import CallToolResult, TextContent
from pydantic import JsonValue

from router.contract.model import Contract, Mcp, ToolSpec
from router.contract.templates import lookup
from router.errors import BackendStatus, ResultMismatch, ToolFailure
from router.messages import Values
from router.tools.call import Call, Handler
from router.tools.http import expand
from router.tools.mcp_session import Session

# The official Python server puts its own words before a tool's.
_LEADING_CODE = re.compile(r"(?:Error executing tool [^\s:]+: )?(?:(?P<code>[\w.-]{1,80})(?::|\s*$))?")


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
    if re.fullmatch(r"[45][0-9][0-9]", code):
        return BackendStatus(int(code))
    return BackendStatus(400, code) if code in listed else BackendStatus(500, "(an MCP error that `errors` lacks)")


def _parsed(text: str, decimals: type[str] | type[float]) -> JsonValue:
    try:
        value: JsonValue = json.loads(text, parse_float=decimals, parse_constant=str)
    except (ValueError, RecursionError):
        return None
    return value
