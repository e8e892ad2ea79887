"""The table of steps, profiles, keys, fallbacks, breakers and the cap on cost."""

import asyncio
import time
from contextlib import aclosing
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, ValidationError

from router.core.breaker import Breaker
from router.errors import ModelError, SetupError
from router.guards.masking import Masker
from router.levels.budget import Meter
from router.messages import Budget, Usage
from router.models.client import Models
from router.models.completion import Prompt
from router.models.pricing import affordable, priced
from router.models.steps import row_for
from router.settings import Price, Settings
from router.testing import Reply, ScriptedModel

ASKED = [{"role": "system", "content": "Help."}, {"role": "user", "content": "where is it"}]
STRICT = {"type": "json_schema", "json_schema": {"name": "route", "strict": True, "schema": {"title": "Label"}}}
HANG = Reply("too late").after(3_600)


def opened(**given):
    return aclosing(Models(Settings(**given)))


def with_profile(**profile):
    return opened(models={"profiles": {"scripted-main": profile}})


async def ask(models, step="agent", meter=None, seconds=20, **options):
    return await models.complete(
        Prompt(step, ASKED, Masker(), options), meter or Meter(Budget()), time.time() + seconds
    )


async def test_each_step_goes_to_its_tier_unless_the_table_says_otherwise(model):
    tiers = {"route": "small", "extract": "small", "summarise": "medium", "agent": "main", "plan": "medium"}
    model.play(lambda _: "ok")
    async with opened(models={"steps": {"plan": {"tier": "medium"}}}) as models:
        for step in tiers:
            await ask(models, step)
    assert {r.step: r.model.removeprefix("scripted-") for r in model.requests} == tiers


def test_a_contracts_smaller_tier_beats_the_table(model):
    table = Settings(models={"steps": {"agent": {"tier": "medium", "seconds": 5, "retries": 0}}})
    assert [row_for("agent", table, asked).tier for asked in ("small", "main")] == ["small", "medium"]
    assert [(row.seconds, row.retries) for row in (row_for("agent", table), row_for("plan", table))] == [
        (5, 0),
        (12, 1),
    ]


@pytest.mark.parametrize(
    "table",
    [
        {"steps": {"routing": {}}},
        {"steps": {"embed": {"fallback": "other"}}},
        {"profiles": {"m": {"base_url": "localhost:8000"}}},
        {"profiles": {"m": {"key_variable": "sk-the-key-itself"}}},
        {"profiles": {"m": {"extra_body": {"messages": []}}}},
    ],
)
def test_a_bad_table_is_refused(model, table):
    with pytest.raises(ValidationError, match="models"):
        Settings(models=table)


@pytest.mark.parametrize(("variable", "key"), [(None, "none"), ("SECOND_KEY", "second")])
async def test_a_key_goes_only_to_its_own_endpoint(model, monkeypatch, tmp_path, variable, key):
    (tmp_path / ".env").write_text("SECOND_KEY=second\n")
    monkeypatch.setenv("OPENAI_ORG_ID", "scripted-org")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Proxy-Key: scripted-proxy")
    model.play([Reply.error(400)])
    with ScriptedModel(["ok"]) as other:
        profiles = {"spare": {"base_url": other.url, "key_variable": variable}}
        table = {"steps": {"agent": {"fallback": "spare"}}, "profiles": profiles}
        async with opened(models=table, workspace=tmp_path) as models:
            assert (await ask(models)).text == "ok"
    first, second = model.requests[0].headers, other.requests[0].headers
    assert (first["authorization"], first["x-proxy-key"]) == ("Bearer scripted", "scripted-proxy")
    assert second["authorization"] == f"Bearer {key}" and "scripted" not in str(second)


def test_a_key_variable_that_is_not_set_is_named_at_start(model):
    with pytest.raises(SetupError, match="MISSING_KEY"):
        with_profile(key_variable="MISSING_KEY")


@pytest.mark.parametrize("fault", [Reply.error(401), Reply.error(429, retry_after=3_600), HANG])
async def test_the_fallback_answers_in_time_and_at_its_own_price(model, fault):
    model.play(lambda request: "ok" if request.model == "spare" else fault)
    table, prices = {"steps": {"agent": {"fallback": "spare"}}}, {"spare": {"input": 1, "output": 1}}
    async with opened(models=table, prices=prices) as models:
        assert (await ask(models, meter=(meter := Meter(Budget())), seconds=2)).text == "ok"
    assert meter.usage.model_calls == 2 and meter.usage.cost > 0 and not meter.health["model_failures"]


async def test_a_silent_model_is_rested_and_the_others_are_not(model):
    model.play(lambda request: HANG if request.step == "agent" else "ok")
    async with opened(models={"steps": {"agent": {"seconds": 0.05, "retries": 0}}}) as models:
        meter = Meter(Budget())
        for _ in range(10):
            with pytest.raises(ModelError):
                await ask(models, meter=meter)
        assert (meter.usage.model_calls, meter.health["model_failures"]) == (3, 10)
        assert (await ask(models, "route")).text == "ok"


async def test_turns_that_were_nearly_out_of_time_do_not_rest_a_model(model):
    model.play(lambda _: HANG)
    async with opened(models={"breaker_failures": 1}) as models:
        with pytest.raises(ModelError):
            await ask(models, seconds=0.05)
        model.play(lambda _: "ok")
        assert (await ask(models)).text == "ok"


def test_a_breaker_lets_one_trial_through_after_each_rest_and_an_answer_closes_it():
    breaker = Breaker(limit=2, rest=30)
    breaker.failed(0)
    assert breaker.admits(0)
    breaker.failed(1)
    assert [breaker.admits(now) for now in (30, 31, 32, 61)] == [False, True, False, True]
    breaker.answered()
    assert breaker.admits(62) and breaker.admits(62)


@pytest.mark.parametrize(
    ("profile", "rejected"),
    [
        ({"response_format": "none"}, "response_format"),
        ({"response_format": "json_object"}, "json_schema"),
        ({"strict": False}, "strict"),
        ({}, "temperature"),
        ({"length_key": "max_completion_tokens"}, "max_tokens"),
        ({"length_key": "none"}, "max_"),
        ({"stream_options": False}, "stream_options"),
    ],
)
async def test_a_profile_keeps_back_what_an_endpoint_rejects(model, profile, rejected):
    model.play(lambda request: Reply.error(400) if f"'{rejected}" in str(request.body) else "ok")
    async with with_profile(temperature=0.2) as models:
        with pytest.raises(ModelError):
            await ask(models, response_format=STRICT)
    async with with_profile(**profile) as models:
        assert (await ask(models, response_format=STRICT)).text == "ok"
    assert "Label" in str(model.requests[-1].body), "the schema must reach the model one way or another"
    assert [message["role"] for message in model.requests[-1].messages] == ["system", "user"]


async def test_a_profile_adds_fields_of_the_providers_own(model):
    model.play(["ok"])
    async with with_profile(extra_body={"reasoning_effort": "low"}, answer_tokens=99) as models:
        await ask(models)
    assert model.requests[0].body.items() >= {"reasoning_effort": "low", "max_tokens": 99}.items()


async def test_a_step_can_keep_its_answers_short(model):
    model.play(lambda _: "ok")
    async with opened(models={"steps": {"route": {"answer_tokens": 30}}}) as models:
        await ask(models, "route")
        await ask(models, "agent")
    assert [request.body["max_tokens"] for request in model.requests] == [30, 2_000]


async def test_a_model_that_takes_no_tools_is_not_asked_to_use_them(model):
    async with with_profile(tools=False) as models:
        with pytest.raises(ModelError, match="no tools"):
            await ask(models, tools=[{}])
    assert model.requests == []


class Count(BaseModel):
    count: int = 0


@pytest.mark.parametrize("answer", [Reply.json(count="many"), "three", "", Reply("{}", finish_reason="length")])
async def test_json_is_validated_here_whatever_the_endpoint_promised(model, answer):
    model.play([Reply.json(count=3), answer])
    async with opened() as models:
        asking = (Count, Prompt("extract", ASKED, Masker()), Meter(Budget()), time.time() + 20)
        assert await models.ask_for(*asking) == Count(count=3)
        with pytest.raises(ModelError, match="schema"):
            await models.ask_for(*asking)


async def test_answers_as_long_as_allowed_stay_within_the_cost_even_when_asked_at_once(model):
    def longest(request):
        usage = {"prompt_tokens": 10, "completion_tokens": request.body["max_tokens"]}
        return Reply.raw({"choices": [{"delta": {"content": "x"}, "finish_reason": "length"}], "usage": usage})

    model.play(longest)
    meter = Meter(Budget(cost=Decimal("0.05")))
    async with opened(prices={"scripted-main": {"input": 1, "output": 10}}) as models:
        await asyncio.gather(*(ask(models, meter=meter) for _ in range(6)), return_exceptions=True)
    assert Decimal("0.049") < meter.usage.cost <= Decimal("0.05")


async def test_an_endless_answer_is_cut_here_when_the_endpoint_takes_no_limit(model):
    model.play(["word " * 2_000])
    async with with_profile(length_key="none", answer_tokens=20) as models:
        completion = await ask(models)
    assert completion.answer == "" and len(completion.content) < 120


MONEY = st.decimals(0, 100, places=4)


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(MONEY, MONEY.filter(bool), MONEY, st.integers(0, 70_000))
def test_an_affordable_answer_is_the_longest_that_fits(price_in, price_out, cap, sent):
    price, budget = Price(input=price_in, output=price_out), Budget(cost=cap / 100)
    most = max(affordable(price, sent, budget, Usage()), 0)

    def fits(written):
        return (usage := priced(price, sent, written)).cost <= budget.cost and usage.tokens <= budget.tokens

    assert (not most or fits(most)) and not fits(most + 1)
