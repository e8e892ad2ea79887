import asyncio
import socket
from contextlib import asynccontextmanager

import uvicorn


@asynccontextmanager
async def over_http(mcp, port=0, wrap=lambda app: app):
    config = uvicorn.Config(wrap(mcp.streamable_http_app()), log_config=None, ws="none", timeout_graceful_shutdown=0)
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", port)) as listener:
        serving = asyncio.create_task(server.serve([listener]))
        try:
            while not (server.started or serving.done()):  # noqa: ASYNC110
                await asyncio.sleep(0.005)
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        finally:
            server.should_exit = True
            await serving
