"""OAuth, a Python tool's own headers, and what the trace keeps of a backend's error."""

import asyncio
from base64 import b64encode
from dataclasses import dataclass, field

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from router import BackendStatus, Call, Refusal, SetupError, ToolError, ToolFailure
from router.contract.model import OAuth
from router.core.spans import recording
from router.guards.masking import Masker
from router.records.span_masking import masked
from router.tools.oauth import AccessTokens


@dataclass
class Issuer:
    url: str = ""
    asked: list = field(default_factory=list)
    refuses: bool = False

    async def handle(self, request):
        self.asked.append((request.headers.get("Authorization"), dict(await request.post())))
        if self.refuses:
            return web.json_response({"error": "invalid_client", "error_description": "not s3cret"}, status=401)
        return web.json_response({"access_token": f"token-{len(self.asked)}", "expires_in": 600})

    def contract(self, **keys):
        oauth = {"token_url": self.url, "client_id": "desk", "client_secret": "${SECRET}"}
        return {"backend": {"url": "${BACKEND_URL}", "oauth": oauth | keys}}


@pytest.fixture
async def issuer():
    issuer = Issuer()
    async with RawTestServer(issuer.handle, host="127.0.0.1") as server:
        issuer.url = f"http://127.0.0.1:{server.port}/token"
        yield issuer


def tokens_seen(backend):
    return [seen.request.headers["Authorization"].removeprefix("Bearer ") for seen in backend.received]


async def traced_error(attempt, kind=ToolError):
    with recording("0" * 32) as trace, pytest.raises(kind):
        await attempt
    return masked(trace.spans()[0], Masker()).error


async def test_calls_at_once_share_one_token_and_one_renewal(tool, backend, issuer):
    async def respond(request):
        return web.json_response({}, status=401 if request.headers["Authorization"] == "Bearer token-1" else 200)

    backend.respond, things = respond, tool(contract=issuer.contract(scope="a b"))
    await asyncio.gather(*(things.read() for _ in range(10)))
    basic = f"Basic {b64encode(b'desk:s3cret').decode()}"
    assert issuer.asked == [(basic, {"grant_type": "client_credentials", "scope": "a b"})] * 2
    assert tokens_seen(backend).count("token-2") == 10


@pytest.mark.parametrize(
    ("line", "idempotent", "sent"), [("GET /a", False, 2), ("POST /a", True, 2), ("POST /a", False, 1)]
)
async def test_a_401_repeats_once_only_what_is_safe_to_repeat(tool, backend, issuer, line, idempotent, sent):
    backend.answers({"message": f"token-{sent} is bad"}, 401)
    it = tool(line, contract=issuer.contract(), **({"idempotent": True} if idempotent else {}))
    error = await traced_error(it.read() if line == "GET /a" else it.write(), BackendStatus)
    assert tokens_seen(backend) == ["token-1", "token-2"][:sent]
    assert error.strip().endswith("[SECRET] is bad")
    backend.answers({})
    await (it.read() if line == "GET /a" else it.write())
    assert tokens_seen(backend)[-1] == f"token-{sent + 1}"


async def test_a_token_is_renewed_before_it_expires_and_serves_if_that_fails(issuer):
    now = 0
    oauth = OAuth(token_url=issuer.url, client_id="desk", client_secret="${S}", send_in="body")
    tokens = AccessTokens(oauth, lambda: now)
    assert await tokens.current() == "token-1"
    now = 550
    async with asyncio.timeout(10):
        while await tokens.current() == "token-1":  # noqa: ASYNC110
            await asyncio.sleep(0.001)
    assert [(header, form["client_id"]) for header, form in issuer.asked] == [(None, "desk")] * 2
    now, issuer.refuses = 1_100, True
    assert await tokens.current() == "token-2"
    now = 1_150
    with pytest.raises(ToolFailure) as caught:
        await tokens.current()
    assert caught.value.harmless


async def test_a_refused_client_sends_no_write_and_keeps_its_secret(tool, backend, issuer):
    issuer.refuses = True
    error = await traced_error(tool("POST /a", contract=issuer.contract()).write())
    assert error.strip().endswith("answered 401: invalid_client; not [SECRET]")
    assert ("s3cret" in error, backend.received) == (False, [])


async def test_the_token_goes_to_the_backend_alone(tool, elsewhere, issuer):
    await tool(f"GET {elsewhere.url}/a", contract=issuer.contract()).read()
    assert ("Authorization" in elsewhere.last.headers, issuer.asked) == (False, [])


async def test_a_secret_written_into_a_contract_is_refused_unquoted(tool, issuer):
    with pytest.raises(SetupError, match=r"put the secret in \.env") as caught:
        tool(contract=issuer.contract(client_secret="hunter2"))
    assert "hunter2" not in str(caught.value)


async def test_a_python_tool_sets_headers_and_keeps_every_keyword(tool, backend, functions):
    async def fetch(call: Call) -> dict:
        """Fetch."""
        own = {"authorization": call.env["KEY"], "x-customer-id": "other"}
        return await call.with_headers(own).request("POST", "/a", headers="h", env="e")

    functions["m:fetch"] = fetch
    await tool(http=None, python="m:fetch").read(env={"KEY": "mine"})
    assert [backend.last.headers.getall(name) for name in ("Authorization", "X-Customer-Id")] == [
        ["mine"],
        ["customer-1"],
    ]
    assert backend.received[0].body == {"headers": "h", "env": "e"}


@pytest.mark.parametrize(
    ("body", "status", "kind", "told"),
    [
        ({"message": "s3cret can't see li@example.com"}, 500, BackendStatus, "[SECRET] can't see [EMAIL_1]"),
        ({"code": "late", "detail": "It has shipped.", "input": "mine"}, 409, Refusal, "409 late: It has shipped."),
        ({"errors": [{"message": "Bad s3cret"}]}, 200, ToolFailure, "Bad [SECRET]"),
        (b"<html><title>Bad Gateway</title><p>nginx", 502, BackendStatus, "502: Bad Gateway"),
    ],
)
async def test_a_backends_own_words_are_in_the_trace_masked(tool, backend, body, status, kind, told):
    backend.answers(body, status)
    error = await traced_error(tool("POST /a", errors={"late": "Too late."}).write(), kind)
    assert error.strip().endswith(told)
    assert "s3cret" not in error
