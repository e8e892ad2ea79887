"""Putting a streamed answer together, the way real endpoints send it."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from router.messages import Values
from router.settings import Tier

_HIDDEN = re.compile(r"<(think|thinking|tool_call|function_call)\b[^>]*>.*?(?:</\1>|\Z)|\A.*?</think>", re.S | re.I)
_FENCE = re.compile(r"\A\s*```\w*\s*(.*?)\s*```\s*\Z", re.S)
_DELTA_KEYS = frozenset({"role", "content", "tool_calls", "refusal"})
_CALL_KEYS = frozenset({"index", "id", "type", "function"})


def parse_object(text: str) -> Values:
    """A JSON object, fenced or not. Raises ValueError."""

    def refuse(constant: str) -> None:
        raise ValueError(f"{constant} is not a number")

    value = json.loads(_FENCE.sub(r"\1", text).strip() or "{}", parse_constant=refuse)
    if not isinstance(value, dict):
        raise ValueError("expected a JSON object")
    json.dumps(value, ensure_ascii=False).encode()  # a lone surrogate raises here and not on the wire
    return value


@dataclass(frozen=True)
class Prompt:
    tier: Tier
    messages: list[dict[str, Any]]
    options: dict[str, Any] = field(default_factory=dict)


@dataclass
class ToolCall:
    id: str
    index: int | None
    name: str = ""
    arguments: str = ""
    extra: dict[str, Any] = field(default_factory=dict)


@dataclass
class Completion:
    content: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    finish_reason: str | None = None
    usage: dict[str, Any] | None = None
    extra: dict[str, Any] = field(default_factory=dict)
    """Provider fields such as `reasoning_content`, which some endpoints want sent back."""

    @property
    def text(self) -> str:
        """The content, without reasoning or tool calls that were sent as text."""
        return _HIDDEN.sub("", self.content).strip()

    def add(self, chunk: dict[str, Any]) -> None:
        self.usage = chunk.get("usage") or self.usage
        for choice in (chunk.get("choices") or [])[:1]:
            delta = choice.get("delta") or {}
            self.finish_reason = choice.get("finish_reason") or self.finish_reason
            self.content += delta.get("content") or ""
            for piece in delta.get("tool_calls") or []:
                self._add_to_call(piece)
            for key in delta.keys() - _DELTA_KEYS:
                if isinstance(delta[key], str | list) and key in self.extra:
                    self.extra[key] += delta[key]
                elif delta[key] is not None:
                    self.extra[key] = delta[key]

    def as_message(self) -> dict[str, Any]:
        message = {"role": "assistant", "content": self.text or None, **self.extra}
        if self.calls:
            message["tool_calls"] = [
                {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": _replayable(c)}, **c.extra}
                for c in self.calls
            ]
        return message

    def _add_to_call(self, piece: dict[str, Any]) -> None:
        """An id decides which call a piece belongs to; without one, its index does, and a name starts a new call."""
        function, index = piece.get("function") or {}, piece.get("index")
        if piece.get("id"):
            call = next((call for call in self.calls if call.id == piece["id"]), None)
        else:
            call = next((call for call in reversed(self.calls) if index in (None, call.index)), None)
            if call and call.name and function.get("name"):
                call = None
        if call is None:
            call = ToolCall(piece.get("id") or f"call_{len(self.calls)}", index)
            self.calls.append(call)
        call.name = str(function.get("name") or call.name)
        arguments = function.get("arguments") or ""
        call.arguments += arguments if isinstance(arguments, str) else json.dumps(arguments)
        call.extra |= {key: piece[key] for key in piece.keys() - _CALL_KEYS}


def _replayable(call: ToolCall) -> str:
    """Endpoints reject a history whose arguments are not JSON."""
    try:
        return json.dumps(parse_object(call.arguments), ensure_ascii=False)
    except ValueError:
        return "{}"
