"""Putting a streamed answer together."""

import json
from itertools import pairwise, zip_longest

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from router.models.completion import Completion, parse_object

SEEDED = settings(max_examples=150, derandomize=True, deadline=None, database=None)
CALLS = st.lists(
    st.tuples(st.sampled_from(["get_order", "list_orders"]), st.dictionaries(st.text(max_size=4), st.text(max_size=8))),
    min_size=1,
    max_size=3,
)


def completed(*deltas: dict, finish_reason: str = "stop") -> Completion:
    completion = Completion()
    for delta in deltas:
        completion.add({"choices": [{"delta": delta}]})
    completion.add({"choices": [{"finish_reason": finish_reason}]})
    return completion


def cut(data: st.DataObject, text: str) -> list[str]:
    points = sorted(data.draw(st.sets(st.integers(1, len(text) - 1), max_size=4)))
    return [text[start:end] for start, end in pairwise([0, *points, len(text)])]


@SEEDED
@given(
    CALLS,
    st.sampled_from(["own", "same", "none"]),
    st.sampled_from(["own", "same", "none"]),
    st.booleans(),
    st.data(),
)
def test_calls_are_the_same_however_an_endpoint_numbers_and_cuts_them(calls, indexes, ids, repeats_head, data):
    streams = []
    for number, (name, arguments) in enumerate(calls):
        index = {"own": {"index": number}, "same": {"index": 0}, "none": {}}[indexes]
        id_ = {"own": {"id": f"c{number}"}, "same": {"id": "c"}, "none": {}}[ids]
        streams.append(
            [
                index | id_ | {"function": {"name": name, "arguments": text}}
                if position == 0 or repeats_head
                else index | {"function": {"arguments": text}}
                for position, text in enumerate(cut(data, json.dumps(arguments)))
            ]
        )
    rows = zip_longest(*streams) if indexes == "own" else streams  # calls with their own index may interleave
    completion = completed(*({"tool_calls": [piece]} for row in rows for piece in row if piece))
    assert [(call.name, parse_object(call.arguments)) for call in completion.calls] == calls
    assert len({call.id for call in completion.calls}) == len(calls)


@SEEDED
@given(
    st.sampled_from(["<think>secret</think> 已发货。", "secret</think>已发货。", "已发货。<thinking>secret"]), st.data()
)
def test_reasoning_is_hidden_however_the_text_is_cut(content, data):
    assert completed(*({"content": piece} for piece in cut(data, content))).answer == "已发货。"


@pytest.mark.parametrize(
    ("content", "finish_reason"),
    [
        ('Let me look. <tool_call>{"name": "get_order"}</tool_call>', "stop"),
        ("<function=get_order>{}</function>", "stop"),
        ('[TOOL_CALLS][{"name": "get_order"}]', "stop"),
        ("It has shi", "length"),
        ("It has shi", "content_filter"),
    ],
)
def test_half_an_answer_is_no_answer(content, finish_reason):
    assert completed({"content": content}, finish_reason=finish_reason).answer == ""


def test_arguments_sent_as_an_object_are_taken():
    (call,) = completed({"tool_calls": [{"function": {"name": "get_order", "arguments": {"id": 1}}}]}).calls
    assert parse_object(call.arguments) == {"id": 1}


@pytest.mark.parametrize("text", ['{"a": 1}', ' ```json\n{"a": 1}\n```\n', '```{"a": 1}```'])
def test_an_object_may_be_fenced(text):
    assert parse_object(text) == {"a": 1}


@pytest.mark.parametrize(
    "text",
    ['{"a": ', "[1]", '{"a": NaN}', '{"a": 1e999}', '{"a": "\\ud83d"}', "{}{}", pytest.param("[" * 10**5, id="deep")],
)
def test_what_is_not_one_sound_object_is_a_value_error(text):
    with pytest.raises(ValueError):
        parse_object(text)
