import asyncio
from types import SimpleNamespace

import pytest
from aiohttp import web

from router.errors import BackendStatus, BadArguments, Refusal, ToolError, ToolFailure
from router.guards.masking import Masker
from router.levels.budget import Meter
from router.levels.descent import votes_of
from router.messages import Budget, Text
from router.settings.sections import Levels
from router.settings.wording import Wording
from router.specialist.work import Work
from router.tools import policies
from tests.tools.backend import TEXT

WORDING = Wording()


async def error_of(attempt):
    with pytest.raises(ToolError) as caught:
        await attempt
    return caught.value


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr(policies, "monotonic", lambda: clock.now)
    return clock


@pytest.mark.parametrize(
    ("status", "body", "text"),
    [
        (409, {"code": "shipped", "detail": "internal"}, Text(en="{x} has shipped.", zh="{x} 已发货。")),
        (409, {"code": "other"}, Text(en="Not now.")),
        (409, b"<html>Conflict</html>", Text(en="Not now.")),
        (404, {}, WORDING.not_found),
    ],
)
async def test_an_error_becomes_a_refusal_by_its_code_or_else_its_status(tool, backend, status, body, text):
    backend.answers(body, status)
    things = tool(
        parameters={"id": TEXT},
        errors={"shipped": {"en": "{id} has shipped.", "zh": "{id} 已发货。"}},
        contract={"errors": {409: "Not now.", "shipped": "The tool's own text wins."}},
    )
    assert (await error_of(things.read({"id": "{x}"}))).text == text


async def test_the_code_can_be_anywhere_in_the_body(tool, backend):
    backend.answers({"error": {"number": 17}}, 400)
    things = tool(errors={17: "Too late."}, contract={"backend": {"url": backend.url, "error_code": "error.number"}})
    assert (await error_of(things.read())).text.en == "Too late."


@pytest.mark.parametrize(("status", "harmless"), [(401, True), (404, True), (500, False), (503, False)])
async def test_a_writes_unlisted_error_or_server_error_is_never_a_refusal(tool, backend, status, harmless):
    backend.answers({}, status)
    error = await error_of(tool("POST /things", errors={503: "Nothing was changed."}).write())
    assert (type(error), error.status, error.harmless) == (BackendStatus, status, harmless)


@pytest.mark.parametrize("text", ["{order_id} has shipped.", "{note}"])
async def test_a_rejected_write_stays_rejected_when_its_text_cannot_be_filled(tool, backend, text):
    """A `ResultMismatch` here would leave the outcome unknown."""
    backend.answers({}, 409)
    things = tool("POST /things", parameters={"note": TEXT | {"default": None}}, contract={"errors": {409: text}})
    error = await error_of(things.write())
    assert (type(error), error.harmless) == (BackendStatus, True)


async def test_a_tool_needs_all_its_roles_and_can_be_switched_off(tool, backend):
    things, roles = tool(roles=["member", "gold"]), ("gold", "member")
    assert (await error_of(things.read(roles=("member",)))).text == WORDING.not_allowed
    assert (await error_of(things.read(roles=roles, switched_off=("it",)))).text == WORDING.switched_off
    assert backend.received == []
    assert await things.read(roles=roles) == {}


async def test_a_rate_limit_stops_a_call_before_the_backend(tool, backend):
    asked = []

    async def first_only(request):
        asked.append((request.tool, request.customer, request.rate_limit.calls))
        return len(asked) == 1

    things = tool(rate_limit={"calls": 1}, permits=first_only)
    await things.read()
    assert (await error_of(things.read())).text == WORDING.too_often
    assert (asked, len(backend.received)) == ([("it", "customer-1", 1)] * 2, 1)


async def test_five_failures_open_the_circuit_and_one_probe_closes_it(tool, backend, clock):
    things = tool()
    backend.answers({}, 500)
    errors = [await error_of(things.read()) for _ in range(7)]
    assert len(backend.received) == 5
    assert "circuit is open" in str(errors[-1]) and errors[-1].harmless

    clock.now += 6
    await asyncio.gather(*(error_of(things.read()) for _ in range(3)))
    assert len(backend.received) == 6

    backend.answers({})
    assert "circuit is open" in str(await error_of(things.read()))
    clock.now += 6
    await things.read()
    assert await asyncio.gather(things.read(), things.read()) == [{}, {}]


@pytest.mark.parametrize("statuses", [[404] * 8, [500, 500, 500, 500, 409] * 2, [500, 500, 500, 500, 200] * 2])
async def test_a_backend_that_still_answers_keeps_the_circuit_closed(tool, backend, clock, statuses):
    things = tool()
    for status in statuses:
        backend.answers({}, status)
        await asyncio.gather(things.read(), return_exceptions=True)
    assert len(backend.received) == len(statuses)


async def test_a_call_that_never_left_says_nothing_of_the_backend(tool, backend, clock):
    things = tool("GET /things/{id}", parameters={"id": TEXT})
    backend.answers({}, 500)
    for _ in range(8):
        assert isinstance(await error_of(things.read({"id": "7"})), ToolFailure)
        await error_of(things.read({"id": ".."}))
    assert len(backend.received) == 5


@pytest.mark.parametrize(
    ("raised", "seen"),
    [(KeyError("1 Road"), ToolFailure), (Refusal("No."), Refusal), (BadArguments("x"), BadArguments)],
)
async def test_a_sources_own_bug_leaves_as_a_failure_without_its_words(tool, raised, seen):
    async def source(call, arguments):
        raise raised

    things = tool()
    error = await error_of(policies.timed(things.registry.tools["it"])(source)(things.call(), {}))
    assert type(error) is seen
    assert "1 Road" not in str(error)


async def test_one_customers_broken_record_fails_nobody_else_and_is_one_vote_on_the_level(tool, backend, clock):
    async def respond(request):
        return web.json_response({}, status=500 if request.headers["X-Customer-Id"] == "broken" else 200)

    things, backend.respond, votes = tool(), respond, {}
    for customer in ["broken"] * 20 + list("abcde"):
        work = Work(None, None, things.registry, WORDING, things.call(customer), Meter(Budget()), Masker(), {})
        await asyncio.gather(work.read("it", {}), return_exceptions=True)
        votes[customer] = votes_of(work.meter.health, Levels())["tool_failures"]
    assert [customer for customer, badly in votes.items() if badly] == ["broken"]
    assert len(backend.received) == 5 + 5


async def test_five_customers_open_the_circuit_for_all_and_one_cannot_take_every_trial(tool, backend, clock):
    things = tool()
    backend.answers({}, 500)
    for customer in "abcdefg":
        await error_of(things.read(customer=customer))
    assert len(backend.received) == 5

    clock.now += 11
    await error_of(things.read(customer="a"))
    clock.now += 6
    assert "circuit is open" in str(await error_of(things.read(customer="a")))
    backend.answers({})
    assert (await things.read(customer="b"), len(backend.received)) == ({}, 7)
