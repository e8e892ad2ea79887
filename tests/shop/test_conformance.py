"""`switchdesk shop check` passes the reference shop, and finds a backend's faults."""

import asyncio
import socket

import aiohttp
import uvicorn

from agents.shop.app import build_app
from agents.shop.conformance import Suite
from agents.shop.settings import Settings
from tests.shop.client import DELIVERED, PENDING, TOKEN


async def verdicts(directory, writable=(), meddle=lambda scope: None):
    shop = build_app(Settings(directory / "shop.sqlite", TOKEN, "http://shop.invalid"))

    async def app(scope, receive, send):
        if scope["type"] == "http":
            meddle(scope)
        await shop(scope, receive, send)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
        serving = asyncio.create_task(server.serve([listener]))
        try:
            async with aiohttp.ClientSession() as session:
                suite = Suite(session, f"http://127.0.0.1:{listener.getsockname()[1]}", TOKEN, "customer-1")
                return [line async for line in suite.run(writable)]
        finally:
            server.should_exit = True
            await serving


def named(lines, verdict):
    return [name for given, name, _ in lines if given == verdict]


async def test_the_reference_shop_passes_with_writes(tmp_path):
    lines = await verdicts(tmp_path, [PENDING, DELIVERED])
    assert not named(lines, "FAILED"), lines
    assert sum(name.endswith("once") for name in named(lines, "ok")) == 3


async def test_it_only_reads_unless_told(tmp_path):
    seen = set()
    await verdicts(tmp_path, meddle=lambda scope: seen.add((scope["method"], scope["path"])))
    assert {path for method, path in seen if method != "GET"} == {"/guest/order"}


async def test_a_backend_that_ignores_the_customer_fails(tmp_path):
    def careless(scope):
        fixed = {b"x-customer-id": b"customer-1"}
        scope["headers"] = list((dict(scope["headers"]) | fixed).items())

    failed = named(await verdicts(tmp_path, [DELIVERED], careless), "FAILED")
    assert {"another customer sees none of it", f"{DELIVERED}: one unit is returned once"} <= set(failed)
