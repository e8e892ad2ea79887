"""The model client over HTTP: tiers, usage, one retry policy, and the budget."""

import socket
import time
from decimal import Decimal

import pytest

from router.errors import BudgetSpent, ModelError
from router.guards.masking import Masker
from router.levels.budget import Meter
from router.messages import Budget
from router.models import open_models
from router.models.completion import Completion, Prompt
from router.settings import Settings
from router.testing import Reply

HALF = {"choices": [{"delta": {"content": "It has"}}]}
END = {"choices": [{"delta": {"content": " shipped."}, "finish_reason": "stop"}]}
PRICES = {"scripted-main": {"input": "2", "output": "8"}}


async def ask(meter: Meter | None = None, tier="main", seconds: float = 20, **settings) -> Completion:
    async with open_models(Settings(**settings)) as models:
        prompt = Prompt("agent", [{"role": "user", "content": "where is it"}], Masker(), tier=tier)
        return await models.complete(prompt, meter or Meter(Budget()), time.time() + seconds)


async def test_each_tier_streams_from_its_own_model(model):
    model.play(lambda request: f"I am {request.model}, and this takes several chunks.")
    for tier in ("small", "medium", "main"):
        assert (await ask(tier=tier)).text == f"I am scripted-{tier}, and this takes several chunks."
    assert [request.body["stream"] for request in model.requests] == [True] * 3


async def test_no_client_is_opened_without_a_model(model, monkeypatch):
    for name in model.environment:
        monkeypatch.delenv(name)
    async with open_models(Settings()) as models:
        assert models is None


async def test_usage_in_a_last_chunk_with_no_choices_is_counted_and_priced(model):
    model.play([Reply.raw(HALF, END, {"choices": [], "usage": {"prompt_tokens": 1_000, "completion_tokens": 50}})])
    await ask(meter := Meter(Budget()), prices=PRICES)
    assert meter.usage.model_dump() == {"model_calls": 1, "tokens": 1050, "cost": Decimal("0.0024"), "estimated": False}


@pytest.mark.parametrize("last", [{}, {"choices": None}, {"usage": {"prompt_tokens": 0, "completion_tokens": 0}}])
async def test_missing_usage_is_estimated_marked_and_still_binds(model, last):
    model.play([Reply.raw({"choices": [{"delta": {"content": "word " * 200}}]}, END, last)])
    await ask(meter := Meter(Budget(tokens=300)))
    assert meter.usage.estimated and meter.usage.tokens > 250
    with pytest.raises(BudgetSpent):
        await ask(meter)


@pytest.mark.parametrize(("read", "written"), [(10**15, 5), (5, 10**15)])
async def test_a_count_that_cannot_be_true_is_replaced_by_an_estimate(model, read, written):
    model.play([Reply.raw(HALF, END, {"choices": [], "usage": {"prompt_tokens": read, "completion_tokens": written}})])
    assert (await ask(meter := Meter(Budget()), prices=PRICES)).text == "It has shipped."
    assert meter.usage.estimated and 0 < meter.usage.tokens < 100 and meter.usage.cost < Decimal("0.001")


async def test_an_answer_is_capped_at_the_tokens_left(model):
    model.play(["hi"])
    await ask(Meter(Budget(tokens=100)))
    assert 0 < model.requests[0].body["max_tokens"] < 100


@pytest.mark.parametrize("budget", [Budget(model_calls=0), Budget(tokens=10), Budget(cost=Decimal("0.00001"))])
async def test_a_call_that_does_not_fit_the_budget_is_never_sent(model, budget):
    with pytest.raises(BudgetSpent):
        await ask(Meter(budget), prices=PRICES)
    assert model.requests == []


@pytest.mark.parametrize(
    "fault",
    [
        Reply.error(429, retry_after=0.01),
        Reply.error(429, retry_after=float("nan")),
        Reply.error(503),
        Reply.raw(HALF),
        Reply.raw(HALF, {"error": {"message": "overloaded"}}),
        Reply.raw("<html>"),
        Reply.raw("[1]"),
        Reply.raw({"choices": {"delta": 1}}),
        Reply.raw({"choices": [{"delta": {"reasoning_content": "\ud83d"}}]}, END),
    ],
)
async def test_a_passing_fault_is_retried_from_the_start_and_charged(model, fault):
    model.play([fault, "It has shipped."])
    assert (await ask(meter := Meter(Budget()))).text == "It has shipped."
    assert (meter.usage.model_calls, meter.usage.estimated) == (2, True)


async def test_a_stream_that_stalls_half_way_is_given_up_and_retried(model):
    model.play([Reply.raw(HALF, stalls=True), "It has shipped."])
    assert (await ask(model_seconds=1)).text == "It has shipped."


@pytest.mark.parametrize("retries", [0, 2])
async def test_there_is_one_retry_policy(model, retries):
    model.play(lambda _: Reply.error(500, retry_after=0))
    with pytest.raises(ModelError):
        await ask(model_retries=retries)
    assert len(model.requests) == retries + 1


@pytest.mark.parametrize("fault", [Reply.error(400), Reply.error(401), Reply.error(429, retry_after=3_600)])
async def test_what_a_retry_cannot_cure_in_time_is_not_retried(model, fault):
    model.play([fault])
    with pytest.raises(ModelError):
        await ask()
    assert len(model.requests) == 1


async def test_the_deadline_cuts_a_call_short(model):
    model.play([Reply("too late").after(3_600)])
    with pytest.raises(ModelError, match="TimeoutError"):
        await ask(seconds=0.3, model_seconds=3_600)


async def test_a_refused_connection_is_named_as_one(model, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{deaf.getsockname()[1]}/v1")
        with pytest.raises(ModelError, match="ConnectionRefusedError"):
            await ask()


async def test_retries_stop_when_the_calls_are_spent(model):
    model.play(lambda _: Reply.error(500, retry_after=0))
    with pytest.raises(BudgetSpent):
        await ask(Meter(Budget(model_calls=2)), model_retries=5)
    assert len(model.requests) == 2


async def test_shares_of_a_budget_add_up_to_no_more_than_is_left(model):
    model.play(["hi"])
    await ask(meter := Meter(Budget(model_calls=8, tokens=1_000)))
    share = meter.share(3)
    assert (share.model_calls, share.tokens) == (2, (1_000 - meter.usage.tokens) // 3)
