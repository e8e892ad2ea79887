"""Each provider's rules, against strict mocks: what is known beforehand, and what a refusal teaches."""

import asyncio
import time
from contextlib import aclosing, asynccontextmanager
from decimal import Decimal

import pytest
from pydantic import BaseModel
from structlog.testing import capture_logs

from router.core.spans import recording
from router.errors import ModelError
from router.guards.masking import Masker
from router.levels.budget import Meter
from router.messages import Budget
from router.models.client import Models
from router.models.completion import Prompt
from router.models.providers import notes_on, profile_for
from router.settings import Settings
from router.settings.models import Profile
from router.testing import Reply
from tests.models import strict_endpoints as mocks
from tests.models.strict_endpoints import StrictEndpoint

ASKED = [{"role": "system", "content": "Help."}, {"role": "user", "content": "feed it"}]
SCHEMA = {"type": "object", "properties": {"animal": {"enum": ["heron", "otter"]}}}
TOOLS = {"tools": [{"type": "function", "function": {"name": "feed", "parameters": SCHEMA}}]}
OPENAI, AZURE = "https://api.openai.com/v1", "https://shop.openai.azure.com/openai/v1"
SMALL = (mocks.no_max_tokens, mocks.tools_need_no_reasoning)
LARGE = (mocks.always_reasons, *SMALL)
JSON_MODE = (mocks.no_json_schema, mocks.json_mode_needs_the_word)


class Animal(BaseModel):
    animal: str


@pytest.fixture
def opened(model, monkeypatch):
    """Every request goes to the mock on loopback. `known_as` is used only to look the provider's rules up."""

    @asynccontextmanager
    async def opening(mock, name="m", known_as=None, **settings):
        if known_as:
            monkeypatch.setattr("router.models.client.profile_for", lambda _, *rest: profile_for(known_as, *rest))
        async with mock.serving() as url:
            monkeypatch.setenv("OPENAI_BASE_URL", url)
            monkeypatch.setenv("SWITCHDESK_MODEL_MAIN", name)
            async with aclosing(Models(Settings(model_embedding="vectors", **settings))) as models:
                yield models

    return opening


async def ask(models, messages=ASKED, options=TOOLS, meter=None):
    prompt = Prompt("agent", messages, Masker(), options)
    return await models.complete(prompt, meter or Meter(Budget()), time.time() + 20)


async def do_everything(models):
    """Four calls, on a budget with room for no more."""
    meter, until = Meter(Budget(model_calls=4)), time.time() + 20
    first = await ask(models, meter=meter)
    result = {"role": "tool", "tool_call_id": first.calls[0].id, "content": "fed"}
    assert (await ask(models, [*ASKED, first.as_message(), result], meter=meter)).answer == "Done."
    assert await models.ask_for(Animal, Prompt("plan", ASKED, Masker()), meter, until) == Animal(animal="otter")
    vectors = await models.embed(["x" * n for n in range(1, 65)], Masker(), meter, until)
    assert [vector[0] for vector in vectors] == list(range(1, 65))
    assert (meter.health["model_calls"], meter.health["model_failures"], meter.usage.estimated) == (3, 0, False)


@pytest.mark.parametrize(
    ("url", "name", "rules", "thinks"),
    [
        (OPENAI, "gpt-6-luna", SMALL, 0),
        (OPENAI, "gpt-6.1-sol", LARGE, 0),
        (AZURE, "our-deployment", (mocks.no_max_tokens,), 0),
        ("https://api.deepseek.com", "deepseek-v4-flash", JSON_MODE, 5_000),
        ("https://dashscope-intl.aliyuncs.com/compatible-mode/v1", "qwen-plus", (*JSON_MODE, mocks.ten_texts), 5_000),
        ("https://generativelanguage.googleapis.com/v1beta/openai", "gemini-flash", (mocks.enums_need_a_type,), 0),
        ("https://api.anthropic.com/v1", "claude-haiku", (mocks.only_strict_schemas,), 0),
    ],
)
async def test_a_known_provider_refuses_nothing(opened, url, name, rules, thinks):
    async with opened(mock := StrictEndpoint(rules, thinks), name, url) as models:
        await do_everything(models)
    assert mock.refused == []


@pytest.mark.parametrize(
    ("rules", "learnt"),
    [
        (SMALL, {"length_key": "max_completion_tokens", "reasoning_effort": "none"}),
        (LARGE, {"length_key": "max_completion_tokens", "api": "responses"}),
        (JSON_MODE, {"response_format": "json_object"}),
        ((lambda body: "response_format" in body and "response_format is not supported",), {"response_format": "none"}),
        ((mocks.ten_texts,), {"embedding_batch": 10}),
    ],
)
async def test_an_unknown_endpoint_is_adapted_to_once_and_that_is_logged(opened, rules, learnt):
    async with opened(mock := StrictEndpoint(rules)) as models:
        with capture_logs() as logs:
            await do_everything(models)
        mock.refused.clear()
        await do_everything(models)
    assert mock.refused == [] and [line["profile"] for line in logs] == [learnt]


async def test_calls_that_are_refused_at_once_all_get_through(opened):
    async with opened(StrictEndpoint(LARGE)) as models:
        assert all(answer.calls for answer in await asyncio.gather(*(ask(models) for _ in range(5))))


async def test_a_profile_overrides_what_is_known_and_is_never_adapted(opened):
    table = {"profiles": {"m": {"length_key": "max_tokens"}}}
    async with opened(mock := StrictEndpoint(SMALL), known_as=OPENAI, models=table) as models:
        with pytest.raises(ModelError, match="Unsupported parameter: 'max_tokens'"):
            await ask(models)
    assert len(mock.refused) == 1


async def test_a_profile_that_asks_for_reasoning_gets_it_through_the_responses_api(opened):
    table = {"profiles": {"gpt-6-luna": {"extra_body": {"reasoning_effort": "high"}}}}
    async with opened(mock := StrictEndpoint(SMALL), "gpt-6-luna", OPENAI, models=table) as models:
        await ask(models)
    assert (mock.accepted[0]["reasoning"], mock.accepted[0]["store"]) == ({"effort": "high"}, False)


@pytest.mark.parametrize(
    ("message", "requests"),
    [("'max_tokens' is too large for this context", 1), ("max_tokens or max_completion_tokens?", 3), ("no tools", 1)],
)
async def test_a_refusal_that_no_change_cures_teaches_nothing(opened, message, requests):
    async with opened(mock := StrictEndpoint((lambda _: message,))) as models:
        with pytest.raises(ModelError):
            await ask(models)
        assert models.profiles["m"] == Profile() and len(mock.refused) == requests


async def test_the_providers_words_reach_the_log_and_the_trace_masked(opened, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "our-own-key")
    said = "Quota of our-own-key (sk-proj-ab***yz) is spent;\nwrite to li@example.com " + "and wait " * 500
    async with opened(StrictEndpoint((lambda _: said,), status=403)) as models:
        with capture_logs() as logs, recording("0" * 32) as trace, pytest.raises(ModelError):
            await ask(models)
    for text in (logs[0]["why"], trace.spans()[0].error):
        assert "is spent; write to [EMAIL]" in text and text.count("and wait") < 50
        assert not any(secret in text for secret in ("our-own-key", "sk-proj", "li@"))


@pytest.mark.parametrize("said", ["The model `gpt-4.1-mini` does not exist.", "The model `m` has been deprecated."])
async def test_a_model_that_is_gone_is_said_to_be(opened, said):
    async with opened(StrictEndpoint((lambda _: said,), status=404)) as models:
        with pytest.raises(ModelError, match=r"the model m is gone.*SWITCHDESK_MODEL"):
            await ask(models)


@pytest.mark.parametrize(
    ("reported", "cached_input", "cost"),
    [
        ({"prompt_tokens_details": {"cached_tokens": 800}}, 1, "0.0028"),
        ({"prompt_cache_hit_tokens": 800}, 1, "0.0028"),
        ({"prompt_cache_hit_tokens": 800}, None, "0.01"),
        ({"prompt_cache_hit_tokens": 1_001}, 1, "0.01"),
        ({"prompt_tokens_details": None}, 1, "0.01"),
    ],
)
async def test_cached_tokens_have_their_own_price(model, reported, cached_input, cost):
    usage = {"prompt_tokens": 1_000, "completion_tokens": 0} | reported
    model.play([Reply.raw({"choices": [{"finish_reason": "stop"}], "usage": usage})])
    prices = {"scripted-main": {"input": 10, "output": 10, "cached_input": cached_input}}
    async with aclosing(Models(Settings(prices=prices))) as models:
        await ask(models, meter=(meter := Meter(Budget())))
    assert (meter.usage.tokens, meter.usage.cost) == (1_000, Decimal(cost))


def test_the_default_model_moves_on_unless_the_settings_describe_only_the_former_one(model, monkeypatch):
    for tier in ("SMALL", "MEDIUM", "MAIN"):
        monkeypatch.delenv(f"SWITCHDESK_MODEL_{tier}")
    assert Settings().model_for("main") == "gpt-6-luna" and not notes_on(OPENAI, "gpt-6-luna")
    assert Settings(prices={"gpt-4.1-mini": {"input": 1, "output": 1}}).model_for("main") == "gpt-4.1-mini"
    assert "2027-01-14" in notes_on(OPENAI, "gpt-4.1-mini")[0]


def test_rules_go_by_the_host_and_not_by_a_lookalike():
    assert profile_for("https://api.openai.com.example.com/api.openai.com", "gpt-6-luna", Profile()) == Profile()
    assert "4,096" in notes_on("http://localhost:11434/v1", "llama")[0]
