"""A real MCP server. Run as a script, it serves on standard input and output."""

import asyncio
import json
import os
from typing import Any


def build(act=None):
    # Imported here, or every worker would spend seconds on it while collecting.
    from mcp.server.mcpserver import Context, MCPServer
    from mcp.server.mcpserver.exceptions import ToolError
    from mcp.types import CallToolResult

    server = MCPServer("things", log_level="CRITICAL")
    made = []

    @server.tool()
    async def thing(id: str) -> dict[str, Any]:
        return await act(id)

    @server.tool()
    async def echo(ctx: Context, note: str = "") -> dict[str, Any]:
        made.append(note)
        meta = {k: v for k, v in ctx.request_context.meta.items() if k.startswith("switchdesk/")}
        secret = ctx.headers.get("authorization") if ctx.headers else os.environ.get("TOKEN")
        arguments = ctx.request_context.params["arguments"]
        return {"meta": meta, "arguments": arguments, "secret": secret, "pid": os.getpid(), "times": made.count(note)}

    @server.tool()
    async def raw(note: str) -> CallToolResult:
        return CallToolResult.model_validate(json.loads(note))

    @server.tool()
    async def say(note: str) -> str:
        return note

    @server.tool()
    async def fail(note: str) -> str:
        raise ToolError(note)

    @server.tool()
    async def die(note: str) -> str:
        with open(note, "a") as ledger:  # noqa: ASYNC230, PTH123
            ledger.write("written\n")
        os._exit(1)

    @server.tool()
    async def hang() -> str:
        await asyncio.Event().wait()

    return server


if __name__ == "__main__":
    build().run()
