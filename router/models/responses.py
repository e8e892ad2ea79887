"""OpenAI's Responses API, translated from and to chat completions so that the rest of the desk knows one protocol."""

from collections.abc import Iterator
from typing import Any

from router.models.providers import LENGTH_KEYS

REASONING = "reasoning_items"
"""The field of an assistant's message that carries its encrypted reasoning to the next request."""
_LEAST_TOKENS = 16  # the API refuses a lower limit


class Unfinished(ValueError):
    """The stream reported a failure, in these words."""


def request_of(chat: dict[str, Any]) -> dict[str, Any]:
    """The provider is asked to store nothing, so reasoning comes back encrypted and is sent again."""
    body = {"store": False, "include": ["reasoning.encrypted_content"], **chat}
    body.pop("stream_options", None)
    body["input"] = [item for message in body.pop("messages") for item in _items(message)]
    for key in LENGTH_KEYS:
        if key in body:
            body["max_output_tokens"] = max(body.pop(key), _LEAST_TOKENS)
    if effort := body.pop("reasoning_effort", None):
        body["reasoning"] = {"effort": effort, **body.get("reasoning", {})}
    if "tools" in body:  # here a tool is strict unless it says otherwise, which would make every argument required
        body["tools"] = [{"type": "function", "strict": False, **tool["function"]} for tool in body["tools"]]
    if wanted := body.pop("response_format", None):
        schema = {"strict": False, **wanted["json_schema"]} if "json_schema" in wanted else {}
        body["text"] = {"format": {"type": wanted["type"], **schema}, **body.get("text", {})}
    return body


def _items(message: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if message["role"] == "tool":
        yield {"type": "function_call_output", "call_id": message["tool_call_id"], "output": message["content"]}
        return
    if message.get("content") or message.get("tool_calls"):  # reasoning that nothing follows is refused
        yield from message.get(REASONING, ())
    if message.get("content"):
        yield {"role": message["role"], "content": message["content"]}
    for call in message.get("tool_calls", ()):
        yield {"type": "function_call", "call_id": call["id"], **call["function"]}


def chunk_of(event: dict[str, Any]) -> dict[str, Any]:
    """Return the chunk of a chat completion that says what this event does. Raises `Unfinished`."""
    match event:
        case {"type": "response.output_text.delta", "delta": text}:
            return _delta({"content": text})
        case {"type": "response.output_item.done", "item": {"type": "function_call"} as call}:
            function = {"name": call["name"], "arguments": call["arguments"]}
            return _delta({"tool_calls": [{"id": call["call_id"], "function": function}]})
        case {"type": "response.output_item.done", "item": {"type": "reasoning", "encrypted_content": str()} as item}:
            return _delta({REASONING: [item]})
        case {"type": "response.completed" | "response.incomplete" as kind, "response": response}:
            used = response.get("usage") or {}
            usage = {
                "prompt_tokens": used.get("input_tokens"),
                "completion_tokens": used.get("output_tokens"),
                "prompt_tokens_details": used.get("input_tokens_details"),
            }
            reason = "stop" if kind == "response.completed" else "length"
            return {"choices": [{"finish_reason": reason}], "usage": usage if used else None}
        case {"type": "error", "message": said} | {"type": "response.failed", "response": {"error": {"message": said}}}:
            raise Unfinished(said)
    return {}


def _delta(delta: dict[str, Any]) -> dict[str, Any]:
    return {"choices": [{"delta": delta}]}
