"""A scripted reply, in the wire format of OpenAI's chat completions."""

import json
import time
from collections.abc import Iterator
from typing import Any

from router.testing.script import ModelRequest, Reply

_PIECE_CHARS = 16


class Rendering:
    """`number` counts the server's requests, and keeps ids apart."""

    def __init__(self, request: ModelRequest, reply: Reply, number: int) -> None:
        self._request, self._text = request, reply.text
        self._head = {"id": f"chatcmpl-{number}", "created": int(time.time()), "model": request.model}
        self._calls = [
            (f"call_{number}_{index}", name, given if isinstance(given, str) else json.dumps(given, ensure_ascii=False))
            for index, (name, given) in enumerate(reply.tool_calls)
        ]
        self._finish_reason = reply.finish_reason or ("tool_calls" if self._calls else "stop")

    def whole(self) -> dict[str, Any]:
        message: dict[str, Any] = {"role": "assistant", "content": self._text or (None if self._calls else "")}
        if self._calls:
            message["tool_calls"] = [_call(*call) for call in self._calls]
        choice = {"index": 0, "message": message, "finish_reason": self._finish_reason}
        return self._head | {"object": "chat.completion", "choices": [choice], "usage": self._usage()}

    def chunks(self) -> Iterator[dict[str, Any]]:
        head = self._head | {"object": "chat.completion.chunk"}
        for delta in self._deltas():
            yield head | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
        yield head | {"choices": [{"index": 0, "delta": {}, "finish_reason": self._finish_reason}]}
        if (self._request.body.get("stream_options") or {}).get("include_usage"):
            yield head | {"choices": [], "usage": self._usage()}

    def _deltas(self) -> Iterator[dict[str, Any]]:
        yield {"role": "assistant", "content": ""}
        for piece in _pieces(self._text):
            yield {"content": piece}
        for index, (call_id, name, arguments) in enumerate(self._calls):
            yield {"tool_calls": [{"index": index, **_call(call_id, name, "")}]}
            for piece in _pieces(arguments):
                yield {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}

    def _usage(self) -> dict[str, int]:
        """Four bytes to a token: no tokenizer is run."""
        sent = _tokens(json.dumps([self._request.messages, self._request.body.get("tools")], ensure_ascii=False))
        written = _tokens(self._text + "".join(name + arguments for _, name, arguments in self._calls))
        return {"prompt_tokens": sent, "completion_tokens": written, "total_tokens": sent + written}


def embeddings_body(model: str, texts: list[str], vectors: list[list[float]]) -> dict[str, Any]:
    data = [{"object": "embedding", "index": index, "embedding": vector} for index, vector in enumerate(vectors)]
    tokens = sum(map(_tokens, texts))
    return {"object": "list", "model": model, "data": data, "usage": {"prompt_tokens": tokens, "total_tokens": tokens}}


def error_body(message: str) -> dict[str, Any]:
    return {"error": {"message": message, "type": "scripted_error", "param": None, "code": None}}


def check_history(request: ModelRequest) -> None:
    """Raises ValueError where OpenAI answers 400: each tool call needs one result, straight after it."""
    waiting: list[str] = []
    for message in request.messages:
        if message["role"] == "tool":
            if message["tool_call_id"] not in waiting:
                raise ValueError(f"the tool result {message['tool_call_id']} answers no call")
            waiting.remove(message["tool_call_id"])
        elif waiting:
            break
        else:
            waiting = [call["id"] for call in message.get("tool_calls") or ()]
    if waiting:
        raise ValueError(f"the tool call {waiting[0]} has no result")


def _call(call_id: str, name: str, arguments: str) -> dict[str, Any]:
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def _pieces(text: str) -> list[str]:
    return [text[start : start + _PIECE_CHARS] for start in range(0, len(text), _PIECE_CHARS)]


def _tokens(text: str) -> int:
    return len(text.encode(errors="replace")) // 4 + 1
