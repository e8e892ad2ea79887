import asyncio
import gzip
import socket
from urllib.parse import unquote

import pytest
from aiohttp import web

from router.errors import BadArguments, ContractError, ResultMismatch, ToolFailure
from tests.tools.backend import TEXT

AWKWARD = ["../admin", "a/b?c=d&e#f", "%2e%2e", "a b+c", "订单", "{customer}", "${SECRET}", "a\r\nX-Customer-Id: b"]


@pytest.mark.parametrize("value", AWKWARD)
async def test_an_argument_stays_one_value_in_path_and_query(tool, backend, value):
    things = tool("GET /things/{id}/parts?tag={tag}", parameters={"id": TEXT, "tag": TEXT, "q": TEXT})
    await things.read({"id": value, "tag": value, "q": value})
    assert [unquote(part) for part in backend.last.rel_url.raw_path.split("/")] == ["", "things", value, "parts"]
    assert list(backend.last.query.items()) == [("tag", value), ("q", value)]


@pytest.mark.parametrize("value", ["", ".", ".."])
async def test_an_argument_cannot_remove_a_path_segment(tool, backend, value):
    with pytest.raises(BadArguments) as caught:
        await tool("GET /things/{id}", parameters={"id": TEXT}).read({"id": value})
    assert (caught.value.parameter, backend.received) == ("id", [])


async def test_a_query_repeats_lists_and_spells_json_and_omits_null(tool, backend):
    parameters = {"id": {"type": "array"}, "open": {"type": "boolean", "default": True}, "q": TEXT | {"default": None}}
    await tool(parameters=parameters).read({"id": ["a", 2]})
    assert backend.lines == ["GET /things?open=true&id=a&id=2"]


async def test_a_body_holds_the_arguments_that_the_url_did_not_use(tool, backend):
    await tool("POST /things/{id}", parameters={"id": TEXT, "note": TEXT}).write({"id": "7", "note": '好 "x"'})
    assert (backend.lines, backend.received[0].body) == (["POST /things/7"], {"note": '好 "x"'})


@pytest.mark.parametrize("customer", ["customer-1", "auth0|a@example.com", "顾客 1/%41\r\n"])
async def test_identity_goes_in_a_header_and_the_url_placeholder(tool, backend, customer):
    await tool("GET /people/{customer}").read(customer=customer, language="zh")
    assert unquote(backend.last.headers["X-Customer-Id"]) == customer
    assert unquote(backend.last.raw_path.split("/")[2]) == customer
    assert backend.last.headers["Accept-Language"] == "zh"
    assert "Idempotency-Key" not in backend.last.headers


async def test_neither_an_argument_nor_a_contracts_header_replaces_identity(tool, backend):
    things = tool(http={"url": "/things", "headers": {"x-customer-id": "customer-2", "accept": "text/json"}})
    with pytest.raises(BadArguments):
        await things.read({"customer": "customer-2"})
    await things.read()
    assert backend.last.headers.getall("X-Customer-Id") == ["customer-1"]
    assert backend.last.headers.getall("Accept") == ["text/json"]


async def test_the_credential_goes_only_to_the_backend(tool, backend, elsewhere):
    for line in ("GET /things", "GET ${BACKEND_URL}/things", "GET ${BACKEND_URL}?all=1", f"GET {elsewhere.url}/things"):
        await tool(line).read()
    assert [seen.request.headers.get("Authorization") for seen in backend.received] == ["Bearer s3cret"] * 3
    assert "Authorization" not in elsewhere.last.headers


async def test_one_customers_cookie_is_not_sent_for_the_next(tool, backend):
    backend.answers({}, **{"Set-Cookie": "who=customer-1"})
    things = tool(f"GET {backend.url.replace('127.0.0.1', 'localhost')}/things")  # no jar keeps an address's cookies
    await things.read()
    await things.read(customer="customer-2")
    assert "Cookie" not in backend.last.headers


async def test_a_python_handlers_request_is_made_like_a_tools(tool, backend):
    await tool().call().request("get", "/things/{id}", id="a/b", q="c")
    assert backend.lines == ["GET /things/a%2Fb?q=c"]
    assert backend.last.headers["X-Customer-Id"] == "customer-1"


async def test_a_variable_can_have_a_default(tool, backend):
    await tool("GET /${UNSET:-v2}/things").read()
    assert backend.lines == ["GET /v2/things"]


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("${UNSET}/things", "UNSET is not set"),
        ("/things/{other}", "{other}, which is not a parameter"),
        ("http://{id}/things", "a fixed host"),
        ("${BACKEND_URL}{id}", "a fixed host"),
        ("things", "must start with"),
    ],
)
async def test_a_bad_url_is_the_contracts_fault(tool, url, cause):
    with pytest.raises(ContractError, match=r"things\.yaml:\d+: tools\.it: ") as caught:
        tool(f"GET {url}", parameters={"id": TEXT})
    assert cause in str(caught.value)


@pytest.mark.parametrize(
    ("body", "status", "result"),
    [(b'{"total": 19.90}', 200, {"total": "19.90"}), (b"", 204, {}), (b"[1]", 200, {"result": [1]})],
)
async def test_an_answer_becomes_values_and_money_is_never_a_float(tool, backend, body, status, result):
    backend.answers(body, status)
    assert await tool().read() == result


async def test_a_page_in_place_of_json_is_a_failure(tool, backend):
    backend.answers(b"<html>Sign in</html>")
    with pytest.raises(ToolFailure, match="not JSON"):
        await tool().read()


@pytest.mark.parametrize(("pack", "encoding"), [(bytes, "identity"), (gzip.compress, "gzip")])
async def test_the_size_limit_counts_unpacked_bytes(tool, backend, pack, encoding):
    backend.answers(pack(b"{}".ljust(1000)), **{"Content-Encoding": encoding})
    assert await tool(max_bytes=1000).read() == {}
    with pytest.raises(ResultMismatch, match="over 999 bytes"):
        await tool(max_bytes=999).read()


@pytest.mark.parametrize("begins", [False, True])
async def test_a_backend_that_stalls_is_cut_off_and_the_outcome_is_unknown(tool, backend, begins):
    async def stall(request):
        if begins:
            await web.StreamResponse().prepare(request)
        await asyncio.Event().wait()

    backend.respond = stall
    with pytest.raises(ToolFailure, match="no answer within") as caught:
        await tool("POST /things", timeout=0.05).write()
    assert not caught.value.harmless


async def test_a_refused_connection_wrote_nothing(tool):
    with socket.socket() as not_listening, pytest.raises(ToolFailure, match="cannot connect") as caught:
        not_listening.bind(("127.0.0.1", 0))
        await tool(f"POST http://127.0.0.1:{not_listening.getsockname()[1]}/things").write()
    assert caught.value.harmless


@pytest.mark.parametrize("method", ["POST", "PUT", "DELETE"])
async def test_a_write_whose_connection_drops_is_not_sent_again(tool, backend, method):
    async def hang_up(request):
        request.transport.close()
        return web.Response()

    things = tool(f"{method} /things")
    await things.write()  # leaves a connection to reuse
    backend.respond = hang_up
    with pytest.raises(ToolFailure) as caught:
        await things.write()
    assert (len(backend.received), caught.value.harmless) == (2, False)


async def test_a_read_follows_a_redirect_on_the_same_host(tool, backend):
    async def moved(request):
        if request.path == "/things":
            return web.Response(status=301, headers={"Location": "/things/"})
        return web.json_response({"for": request.headers["X-Customer-Id"]})

    backend.respond = moved
    assert await tool().read() == {"for": "customer-1"}


async def test_a_redirect_to_another_origin_is_not_followed(tool, backend, elsewhere):
    backend.answers({}, 302, Location=elsewhere.url)
    with pytest.raises(ToolFailure, match="not followed"):
        await tool().read()
    assert elsewhere.received == []


async def test_a_redirect_loop_ends(tool, backend):
    backend.answers({}, 302, Location="/things")
    with pytest.raises(ToolFailure, match="too many redirects"):
        await tool().read()
    assert len(backend.received) == 4


@pytest.mark.parametrize("method", ["POST", "GET"])
async def test_a_write_follows_no_redirect(tool, backend, method):
    backend.answers({}, 307, Location="/again")
    with pytest.raises(ToolFailure, match="not followed") as caught:
        await tool(f"{method} /things", permission="write", confirm="Go ahead?").write()
    assert (backend.lines, caught.value.harmless) == ([f"{method} /things"], False)
