"""What each answer to a write comes to: done, refused, failed or unknown."""

import json
import random

import pytest
from aiohttp import web

from router import Call, Refusal
from router.errors import BackendStatus
from router.messages import Execute
from router.specialist.writes import execute
from tests.tools import mcp_server
from tests.tools.backend import TEXT
from tests.tools.mcp_serving import over_http

ERRORS = {"shipped": "Too late.", 404: "No such order.", 408: "Try again.", 409: "Not now.", 500: "Oops."}
PAGE = "<html>" + "x" * 2**21
MADE = {"id": "r-1"}

SAYING_NO = [
    ({"success": False}, "unknown"),
    ({"ok": "false"}, "unknown"),
    ({"status": "error"}, "unknown"),
    ({"error": {"message": "no"}}, "unknown"),
    ({"errcode": 40001}, "unknown"),
    ({"code": "unheard_of"}, "unknown"),
    ({"code": 500}, "unknown"),
    ({"errors": [{"message": "no"}], "data": None}, "unknown"),
    ({"data": {"refund": {"userErrors": [{"message": "no"}]}}}, "unknown"),
    ({"data": {"success": False}}, "unknown"),
    ({"code": "shipped"}, "refused"),
    ({"success": False, "error": "shipped"}, "refused"),
    ({"errors": [{"extensions": {"code": "shipped"}}]}, "refused"),
    ({"data": {"cancel": {"orderCancelUserErrors": [{"code": "shipped"}]}}}, "refused"),
]
SAYING_YES = [
    {},
    {"success": True, "code": "SAVE10"},
    {"code": 0, "error": None, "errors": []},
    {"code": "OK", "status": "cancelled"},
    {"data": {"refund": {"userErrors": []}, "payment": {"status": "failed"}}},
    {"last_payment": {"success": False}},
]


async def settled(it, *, repeat=False, arguments=None, first=True):
    async def granted(_):
        return first

    draft = await it.draft(arguments)
    request = Execute.model_construct(draft=draft, proposal_id="proposal-1", repeat=repeat, language="en")
    return await execute(request, it.registry._contract, it.registry, it.call(), granted)


async def status(it, **how):
    return (await settled(it, **how)).status


@pytest.fixture(params=["http", "python", "python by request", "mcp"])
async def answering(request, tool, backend, functions):
    """Call it with an answer and a write's keys, for the outcome."""

    async def given(note: str) -> object:
        return json.loads(note)

    async def passed_on(call: Call, note: str) -> object:
        return await call.request("POST", "/refunds")

    functions.update({"things:given": given, "things:passed_on": passed_on})

    async def outcome(source, answer, **keys):
        note = json.dumps(answer) if source else ""
        backend.answers(answer.encode() if isinstance(answer, str) else answer)
        if "mcp" in source:
            note = json.dumps({"content": [{"type": "text", "text": answer if isinstance(answer, str) else note}]})
        it = tool("POST /refunds", parameters={"note": TEXT}, errors=ERRORS, timeout=60, **source, **keys)
        return await status(it, arguments={"note": note})

    if request.param == "mcp":
        async with over_http(mcp_server.build()) as url:
            yield lambda answer, **keys: outcome({"http": None, "mcp": {"url": url, "tool": "raw"}}, answer, **keys)
    else:
        name = {"python": "things:given", "python by request": "things:passed_on"}.get(request.param)
        yield lambda answer, **keys: outcome({"http": None, "python": name} if name else {}, answer, **keys)


async def test_a_success_that_says_no_is_never_done(answering):
    assert [(answer, await answering(answer | MADE, returns=["id"])) for answer, _ in SAYING_NO] == SAYING_NO
    assert await answering({"success": False}) == "unknown"


async def test_nothing_or_a_page_is_never_done(answering):
    for answer in ("", "<!DOCTYPE html><p>Sign in", PAGE, {"data": {"refund": None}}):
        assert await answering(answer) == "unknown"


async def test_a_required_field_must_be_there_and_not_blank(answering):
    for answer in ({}, {"rows": []}, {"rows": None}, {"rows": [{"id": None}]}, {"rows": [{"id": " "}]}):
        assert await answering(answer, returns=["rows[0].id"]) == "unknown"
    assert await answering({"rows": [{"id": 0}]}, returns=["rows[0].id", "note?"]) == "done"


async def test_a_plain_success_is_done(answering):
    assert [await answering(answer) for answer in SAYING_YES] == ["done"] * len(SAYING_YES)
    assert await answering({"code": "SAVE10"}, returns=["code"]) == "done"


@pytest.mark.parametrize(
    ("code", "keys", "outcome"),
    [(204, {}, "done"), (201, {}, "done"), (202, {}, "unknown"), (204, {"returns": ["id"]}, "unknown")],
)
async def test_only_a_status_that_means_it_may_have_no_body(tool, backend, code, keys, outcome):
    backend.answers(b"", code)
    assert await status(tool("POST /refunds", **keys)) == outcome


@pytest.mark.parametrize(
    ("success", "answer", "outcome"),
    [
        ({}, b"", "done"),
        ({}, {"success": False}, "unknown"),
        ({"state": ["paid", "queued"]}, {"state": "queued", "code": "A1"}, "done"),
        ({"state": ["paid", "queued"]}, {"state": "held"}, "unknown"),
        ({"state": "paid"}, {"state": "paid", "code": "shipped"}, "refused"),
        ({"status": "failed"}, {"status": "failed"}, "done"),
    ],
)
async def test_a_contract_can_say_what_success_is(tool, backend, success, answer, outcome):
    backend.answers(answer)
    assert await status(tool("POST /refunds", success=success, errors=ERRORS)) == outcome


@pytest.mark.parametrize(("answer", "outcome"), [({"code": "SAVE10"}, ("done", "Use SAVE10.")), ({}, ("unknown", ""))])
async def test_without_returns_the_replys_fields_are_the_evidence(tool, backend, answer, outcome):
    backend.answers(answer)
    intents = {"redeem": {"examples": ["redeem"], "tool": "it", "reply": "Use {code}."}}
    told = await settled(tool("POST /vouchers", contract={"intents": intents}))
    assert (told.status, told.text) == outcome


@pytest.mark.parametrize(
    ("code", "body", "first", "repeated"),
    [
        (200, MADE, "done", "done"),
        (200, {"code": "shipped"}, "refused", "refused"),
        (409, {"code": "shipped"}, "refused", "refused"),
        (403, {"code": "shipped"}, "refused", "unknown"),
        (409, {}, "refused", "unknown"),
        (404, b"<html>No such route</html>", "refused", "unknown"),
        (404, {"code": 404}, "refused", "unknown"),
        (400, {"code": "unheard_of"}, "failed", "unknown"),
        (429, {}, "failed", "unknown"),
        (408, {}, "unknown", "unknown"),
        (408, {"code": "shipped"}, "unknown", "unknown"),
        (500, {"code": "shipped"}, "unknown", "unknown"),
    ],
)
async def test_only_a_success_or_a_listed_code_settles_a_repeat(tool, backend, code, body, first, repeated):
    backend.answers(body, code)
    once, again = (tool("PUT /refunds", errors=ERRORS, idempotent=idempotent) for idempotent in (False, True))
    assert [await status(once), await status(again), await status(again, repeat=True)] == [first, first, repeated]
    assert len(backend.received) == 3  # a tool never repeats a write by itself


@pytest.fixture
def python_write(tool, backend, functions):
    """A Python write that makes a request for each of `answers`, and then raises `ending` or returns nothing."""

    def build(answers, ending=None, *, swallowing=False):
        waiting = list(answers)

        async def respond(_):
            _, code, body = waiting.pop(0)
            return web.json_response(body, status=code)

        async def write(call: Call) -> None:
            for method, _, _ in answers:
                try:
                    await call.request(method, "/step")
                except BackendStatus:
                    if not swallowing:
                        raise
            if ending:
                raise ending

        backend.respond, functions["things:write"] = respond, write
        return tool("POST /", http=None, python="things:write", errors=ERRORS, idempotent=True)

    return build


WROTE, LOOKED, NO = ("POST", 200, MADE), ("GET", 200, {}), Refusal("No.")


@pytest.mark.parametrize(
    ("answers", "ending", "outcome"),
    [
        ([], None, "done"),
        ([WROTE, WROTE], None, "done"),
        ([LOOKED, ("POST", 400, {})], None, "failed"),
        ([LOOKED], NO, "refused"),
        ([("POST", 200, {"success": False})], NO, "refused"),
        ([WROTE, ("POST", 400, {})], None, "unknown"),
        ([WROTE, ("POST", 409, {"code": "shipped"})], None, "unknown"),
        ([WROTE, ("GET", 404, {})], None, "unknown"),
        ([WROTE], NO, "unknown"),
        ([WROTE, ("POST", 200, {"success": False})], NO, "unknown"),
        ([("POST", 200, {"success": False}), WROTE], None, "unknown"),
    ],
)
async def test_a_python_write_answers_for_all_its_requests(python_write, answers, ending, outcome):
    assert await status(python_write(answers, ending)) == outcome


async def test_a_second_copy_of_a_first_attempt_makes_no_write(python_write):
    assert (await settled(python_write([("POST", 404, {})]), first=False)).status == "unknown"


async def test_a_python_tools_own_refusal_does_not_settle_a_repeat(python_write):
    assert await status(python_write([], NO), repeat=True) == "unknown"


async def test_nothing_was_changed_is_said_exactly_when_no_request_may_have_changed_anything(python_write):
    chance = random.Random(9)
    for _ in range(40):
        codes = chance.choices([200, 400, 404, 408, 409, 502], k=chance.randint(1, 3))
        answers = [(chance.choice(["GET", "POST", "DELETE"]), code, {}) for code in codes]
        changed = any(method != "GET" and code in (200, 408, 502) for method, code, _ in answers)
        assert await status(python_write(answers, NO, swallowing=True)) == ("unknown" if changed else "refused")
