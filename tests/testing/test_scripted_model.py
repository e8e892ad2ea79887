"""The scripted endpoint, as the typed `openai` client sees it."""

import asyncio
import json
import threading
from contextlib import suppress

import openai
import pytest
from openai.types import Model
from openai.types.chat import ChatCompletion, ChatCompletionChunk

from router.testing import ModelRequest, Reply, ScriptedModel, ScriptError

ASK = {"model": "any", "messages": [{"role": "user", "content": "hello"}]}
TWO_CALLS = Reply.calls(("get_order", {"order_id": "SO-10086", "note": "一个很长的备注"}), ("list_orders", {}))


def client(model: ScriptedModel) -> openai.OpenAI:
    return openai.OpenAI(base_url=model.url, api_key="scripted", max_retries=0)


def test_a_list_is_played_in_order_and_fits_the_typed_schema():
    with ScriptedModel(["first", TWO_CALLS]) as model, client(model) as api:
        first, second = (
            ChatCompletion.model_validate_json(api.chat.completions.with_raw_response.create(**ASK).text, strict=True)
            for _ in range(2)
        )
    assert (first.choices[0].message.content, first.choices[0].finish_reason) == ("first", "stop")
    assert first.usage.total_tokens == first.usage.prompt_tokens + first.usage.completion_tokens > 0
    calls = second.choices[0].message.tool_calls
    assert tuple((c.function.name, json.loads(c.function.arguments)) for c in calls) == TWO_CALLS.tool_calls
    assert second.choices[0].finish_reason == "tool_calls"
    assert [request.text for request in model.requests] == ["hello", "hello"]


def test_the_client_puts_a_stream_back_together():
    reply = Reply("Let me look at that order for you, 请稍等。", TWO_CALLS.tool_calls)
    with (
        ScriptedModel([reply]) as model,
        client(model) as api,
        api.chat.completions.stream(**ASK, stream_options={"include_usage": True}) as stream,
    ):
        chunks = [event.chunk for event in stream if event.type == "chunk"]
        whole = stream.get_final_completion()
    for chunk in chunks:
        ChatCompletionChunk.model_validate(chunk.to_dict(), strict=True)
    message = whole.choices[0].message
    assert sum(bool(chunk.choices and chunk.choices[0].delta.content) for chunk in chunks) > 1
    assert message.content == reply.text
    assert tuple((c.function.name, json.loads(c.function.arguments)) for c in message.tool_calls) == reply.tool_calls
    assert chunks[-1].choices == [] and chunks[-1].usage.total_tokens > 0


def test_a_stream_has_usage_only_when_asked():
    with ScriptedModel(["hi"]) as model, client(model) as api:
        assert {chunk.usage for chunk in api.chat.completions.create(**ASK, stream=True)} == {None}


def test_the_models_in_its_environment_are_listed():
    with ScriptedModel() as model, client(model) as api:
        listed = {Model.model_validate(found.to_dict()).id for found in api.models.list()}
        assert listed == {value for name, value in model.environment.items() if name.startswith("SWITCHDESK_MODEL")}
        assert model.environment["OPENAI_BASE_URL"] == model.url


def test_a_function_is_given_the_typed_request():
    calls = [{"id": name, "type": "function", "function": {"name": "get_order", "arguments": "{}"}} for name in "ab"]
    messages = [
        {"role": "user", "content": "where is it"},
        {"role": "assistant", "tool_calls": calls},
        {"role": "tool", "tool_call_id": "a", "content": '{"status": "shipped"}'},
        {"role": "tool", "tool_call_id": "b", "content": "Refused: no"},
    ]
    with ScriptedModel(lambda request: request.results[0]["status"]) as model, client(model) as api:
        tools = [{"type": "function", "function": {"name": "get_order"}}]
        answer = api.chat.completions.create(model="big", messages=messages, tools=tools)
    (request,) = model.requests
    assert answer.choices[0].message.content == "shipped"
    assert (request.model, request.text, request.tools, request.routing) == ("big", "where is it", ["get_order"], False)
    assert request.results == [{"status": "shipped"}, "Refused: no"]


def test_a_scripted_error_reaches_the_client_and_does_not_fail_the_test():
    with ScriptedModel([Reply.error(429, retry_after=7)]) as model, client(model) as api:
        with pytest.raises(openai.RateLimitError) as raised:
            api.chat.completions.create(**ASK)
        assert raised.value.response.headers["Retry-After"] == "7"


async def test_a_delayed_reply_holds_up_neither_other_requests_nor_the_end_of_the_block():
    earlier = set(threading.enumerate())
    with ScriptedModel([Reply("slow").after(3_600), "quick"]) as model:
        api = openai.AsyncOpenAI(base_url=model.url, api_key="scripted", max_retries=0)
        slow = asyncio.create_task(api.chat.completions.create(**ASK))
        while not model.requests:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        assert (await api.chat.completions.create(**ASK)).choices[0].message.content == "quick"
        assert not slow.done()
    with pytest.raises(openai.APIConnectionError):
        await slow
    await api.close()
    assert "scripted-model" not in {thread.name for thread in set(threading.enumerate()) - earlier}


def asserting(request: ModelRequest) -> str:
    pytest.fail("no call was expected")


@pytest.mark.parametrize(
    ("script", "history", "cause"),
    [
        ([], [], "no reply left for request 1: 'hello'"),
        (lambda request: request.results[0], [], "IndexError"),
        (lambda request: None, [], "gave None"),
        (asserting, [], "no call was expected"),
        (["hi"], [{"role": "tool", "tool_call_id": "x", "content": ""}], "x answers no call"),
        (["hi"], [{"role": "assistant", "tool_calls": [{"id": "x"}]}], "x has no result"),
    ],
)
def test_a_broken_script_or_history_fails_the_test_even_if_the_caller_hides_it(script, history, cause):
    with (
        pytest.raises(ScriptError, match=cause),
        ScriptedModel(script) as model,
        client(model) as api,
        suppress(openai.BadRequestError),
    ):
        api.chat.completions.create(model="any", messages=[*ASK["messages"], *history])


def test_play_starts_afresh():
    with ScriptedModel(["old", "older"]) as model, client(model) as api:
        api.chat.completions.create(**ASK)
        model.play(["new"])
        assert api.chat.completions.create(**ASK).choices[0].message.content == "new"
    assert len(model.requests) == 1
