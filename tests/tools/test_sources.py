"""HTTP, Python and MCP tools pass through the same policies."""

import asyncio

import pytest
from aiohttp import web

from router.errors import BadArguments, Refusal, ResultMismatch, ToolFailure
from router.settings.wording import Wording
from tests.tools import mcp_server
from tests.tools.backend import TEXT
from tests.tools.mcp_serving import over_http

WORDING = Wording()


@pytest.fixture
def reached():
    return []


@pytest.fixture(params=["http", "python", "mcp"])
async def source(request, backend, functions, reached):
    over = asyncio.Event()

    async def act(id: str) -> dict:
        reached.append(id)
        if id == "slow":
            await over.wait()
        if id == "broken":
            raise RuntimeError
        return {"buyer": "customer-1", "cost": "internal"} | ({} if id == "renamed" else {"state": "new"})

    async def respond(_):
        return web.json_response(await act(backend.received[-1].body["id"]))

    backend.respond, functions["things:act"] = respond, act
    async with over_http(mcp_server.build(act)) as url:
        sources = {"http": {"method": "POST", "url": "/"}, "python": "things:act", "mcp": {"url": url, "tool": "thing"}}
        yield {"http": None, request.param: sources[request.param], "parameters": {"id": TEXT}, "returns": ["state"]}
        over.set()


async def test_every_source_gets_every_policy(tool, source, reached):
    async def refusal(attempt):
        with pytest.raises(Refusal) as caught:
            await attempt
        return caught.value.text

    async def never(_):
        return False

    things, one = tool(**source, owner="buyer"), {"id": "1"}

    # Stopped before the source: allow-list, schema, roles, switch, rate limit, an unconfirmed write.
    with pytest.raises(BadArguments, match="there is no tool"):
        await things.registry.read("thing", things.call(), one)
    for arguments in ({}, {"id": ["1"]}, one | {"customer": "customer-2"}):
        with pytest.raises(BadArguments):
            await things.read(arguments)
    assert await refusal(tool(**source, roles=["gold"]).read(one)) == WORDING.not_allowed
    assert await refusal(things.read(one, switched_off=("it",))) == WORDING.switched_off
    assert await refusal(tool(**source, rate_limit={"calls": 1}, permits=never).read(one)) == WORDING.too_often
    writing = tool("POST /", **source)
    assert ((await writing.draft(one)).text, await writing.read(one)) == ("Go ahead?", {})
    assert reached == []
    assert (await writing.write(one), reached) == ({"state": "new"}, ["1"])

    # After it: result check, owner check, timeout, circuit breaker.
    assert await things.read(one) == {"state": "new"}
    with pytest.raises(ResultMismatch, match="no `state`"):
        await things.read({"id": "renamed"})
    assert await refusal(things.read(one, customer="customer-2")) == WORDING.not_found
    with pytest.raises(ToolFailure, match="no answer within"):
        await tool(**source, timeout=0.1).read({"id": "slow"})
    for _ in range(6):
        with pytest.raises(ToolFailure) as caught:
            await things.read({"id": "broken"})
    assert ("circuit is open" in str(caught.value), reached.count("broken")) == (True, 5)
