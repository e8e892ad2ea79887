import asyncio
import json
import sys
import time

import psutil
import pytest
from yarl import URL

from router.errors import BadArguments, ContractError, Refusal, ResultMismatch, ToolFailure
from router.messages import Execute
from router.settings.wording import Wording
from router.specialist import writes
from tests.tools import mcp_server
from tests.tools.backend import TEXT
from tests.tools.mcp_serving import over_http

NOTE = {"note": TEXT | {"default": None}}
STDIO = {"command": [sys.executable, mcp_server.__file__], "env": {"TOKEN": "${SECRET}"}}
META = {"switchdesk/customer": "customer-1", "switchdesk/roles": [], "switchdesk/language": "en"}


@pytest.fixture
async def http():
    async with over_http(mcp_server.build()) as url:
        yield {"url": url, "headers": {"Authorization": "${SECRET}"}}


def keys(server, name, *, write=False):
    kind = {"permission": "write", "confirm": "Go ahead?"} if write else {}
    return {"http": None, "mcp": server | {"tool": name}, "parameters": NOTE, "timeout": 60} | kind


async def outcome(things, name, note):
    async def granted(_):
        return True

    call, registry = things.call(), things.registry
    address = {"id": "a", "coordinator": "a", "trace_id": "a", "specialist": "things", "version": "1.0.0"}
    request = Execute(
        **address,
        identity=call.identity,
        language="en",
        deadline=time.time() + 60,
        proposal_id="proposal-1",
        draft=await registry.draft(name, call, {"note": note}),
    )
    return (await writes.execute(request, registry._contract, registry, call, granted)).status


async def test_a_child_server_is_shared_restarted_and_stopped(tool, tmp_path):
    beside = {"add": keys(STDIO, "echo", write=True), "crash": keys(STDIO, "die", write=True)}
    things = tool(**keys(STDIO, "echo"), beside=beside)
    first, second = await asyncio.gather(things.read({"note": "a"}), things.read(customer="customer-2"))
    assert (first["meta"], first["arguments"], first["secret"]) == (META, {"note": "a"}, "s3cret")
    assert (second["meta"]["switchdesk/customer"], second["pid"]) == ("customer-2", first["pid"])

    assert await outcome(things, "crash", "ledger") == "unknown"
    assert (tmp_path / "ledger").read_text() == "written\n"  # once, and in the contract's directory

    child = psutil.Process((await things.read())["pid"])
    child.kill()
    written = await things.registry.write("add", things.call(idempotency_key="p-1"), {})
    assert (written["meta"], written["times"]) == (META | {"switchdesk/idempotency-key": "p-1"}, 1)
    assert written["pid"] not in (first["pid"], child.pid)

    await things.registry.close()
    assert not psutil.pid_exists(written["pid"])


async def test_identity_and_key_go_beside_the_arguments_and_only_named_tools_are_reached(tool, http):
    things = tool(**keys(http, "echo", write=True))
    written = await things.write({"note": "a"})
    assert written["meta"] == META | {"switchdesk/idempotency-key": "proposal-1"}
    assert (written["arguments"], written["secret"]) == ({"note": "a"}, "s3cret")
    for name in ("echo", "say"):
        with pytest.raises(BadArguments, match="there is no tool"):
            await things.registry.read(name, things.call(), {})


def before_discovery(app):
    """As a server of the older protocol, whose sessions do not outlive it."""

    async def serve(scope, receive, send):
        if (b"mcp-method", b"server/discover") not in scope.get("headers", ()):
            return await app(scope, receive, send)
        await send({"type": "http.response.start", "status": 404})
        await send({"type": "http.response.body"})

    return serve


@pytest.mark.parametrize("wrap", [lambda app: app, before_discovery], ids=["stateless", "sessions"])
async def test_an_http_server_that_restarts_is_reached_again(tool, wrap):
    async with over_http(mcp_server.build(), wrap=wrap) as url:
        things = tool(**keys({"url": url}, "echo"), beside={"add": keys({"url": url}, "echo", write=True)})
        await things.read()
    async with over_http(mcp_server.build(), URL(url).port, wrap):
        assert await outcome(things, "add", "a") == "done"
        assert (await things.read({"note": "a"}))["times"] == 2
    assert await outcome(things, "add", "a") == "failed"


def result(text=None, **rest):
    return {"note": json.dumps({"content": [{"type": "text", "text": text}] if text else [], **rest})}


async def test_results_are_structured_or_text_and_hold_no_float(tool, http):
    raw, say = tool(**keys(http, "raw"), max_bytes=100), tool(**keys(http, "say"))
    for given, expected in [
        (result('{"total": 19.90}'), {"total": "19.90"}),
        (result('{"total": 19.90}', structuredContent={"total": 19.9}), {"total": "19.90"}),
        (result("It is 19.9", structuredContent={"rows": [{"total": 19.9}]}), {"rows": [{"total": "19.9"}]}),
        (result("[1, 2.50]"), {"result": [1, "2.50"]}),
        (result("In stock"), {"result": "In stock"}),
    ]:
        assert await raw.read(given) == expected
    assert await say.read({"note": '{"total": 0.10}'}) == {"total": "0.10"}
    for large in (result("x" * 101), result(structuredContent={"text": "x" * 101})):
        with pytest.raises(ResultMismatch, match="over 100 bytes"):
            await raw.read(large)


async def test_a_listed_error_is_a_refusal_and_any_other_leaves_a_write_unknown(tool, http):
    beside = {"add": keys(http, "fail", write=True), "raw": keys(http, "raw")}
    beside["slow"] = keys(http, "hang", write=True) | {"timeout": 0.1}
    things = tool(**keys(http, "fail"), beside=beside, contract={"errors": {"shipped": "Too late.", 409: "Not now."}})
    for name, arguments, text in [
        ("it", {"note": "shipped"}, "Too late."),
        ("it", {"note": "shipped: on Monday"}, "Too late."),
        ("it", {"note": '{"code": "shipped"}'}, "Too late."),
        ("it", {"note": "409: conflict"}, "Not now."),
        ("it", {"note": "not_found"}, Wording().not_found.en),
        ("raw", result("No", isError=True, structuredContent={"code": "shipped"}), "Too late."),
    ]:
        with pytest.raises(Refusal) as caught:
            await things.registry.read(name, things.call(), arguments)
        assert caught.value.text.en == text
    with pytest.raises(ToolFailure) as caught:
        await things.read({"note": "Wang: no such street"})
    assert "Wang" not in str(caught.value)
    assert await outcome(things, "add", "shipped") == "refused"
    assert await outcome(things, "add", "crashed after it shipped") == "unknown"
    assert await outcome(things, "slow", None) == "unknown"


async def test_a_server_that_cannot_start_wrote_nothing(tool, tmp_path):
    things = tool(**keys({"command": [str(tmp_path / "absent")]}, "echo", write=True))
    with pytest.raises(ToolFailure, match="No such file") as caught:
        await things.write()
    assert caught.value.harmless


async def test_closing_stops_a_server_that_never_finished_starting(tool, tmp_path):
    things = tool(**keys({"command": ["sh", "-c", "echo $$ > pid; exec cat 3>&1 > /dev/null"]}, "echo"))
    reading = asyncio.gather(things.read(), return_exceptions=True)
    while not ((tmp_path / "pid").exists() and (tmp_path / "pid").read_text()):  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    await things.registry.close()
    assert (await reading)[0].harmless
    assert not psutil.pid_exists(int((tmp_path / "pid").read_text()))


@pytest.mark.parametrize(
    ("server", "cause"),
    [
        ({"url": "${NOWHERE}/mcp"}, "NOWHERE is not set"),
        ({"url": "shop/mcp"}, "must start with http"),
        ({"command": ["x"], "headers": {"a": "b"}}, "`headers` go with `url`"),
    ],
)
async def test_a_bad_server_is_the_contracts_fault(tool, server, cause):
    with pytest.raises(ContractError, match=rf"things\.yaml:\d+: tools\.it.*{cause}"):
        tool(**keys(server, "echo"))


async def test_a_preview_cannot_be_the_write_itself(tool):
    with pytest.raises(ContractError, match="same request as the write"):
        tool(**keys(STDIO, "echo", write=True), preview={"mcp": STDIO | {"tool": "echo"}})


async def test_a_missing_extra_names_its_cure(tool, monkeypatch):
    monkeypatch.delitem(sys.modules, "router.tools.mcp", raising=False)
    monkeypatch.setitem(sys.modules, "mcp", None)
    with pytest.raises(ContractError, match=r"things\.yaml:\d+: tools\.it: .*pip install 'switchdesk\[mcp\]'"):
        tool(**keys(STDIO, "echo"))
