"""A prompt, and its answer as put together from the stream that real endpoints send."""

import json
import re
import secrets
import time
from dataclasses import dataclass, field
from typing import Any

from router.guards.masking import Masker
from router.messages import Values
from router.settings.models import ModelUse, Tier

_HIDDEN = re.compile(r"<(think|thinking|tool_call|function_call)\b[^>]*>.*?(?:</\1>|\Z)|\A.*?</think>", re.S | re.I)
_CALL_AS_TEXT = re.compile(r"<(?:tool_call|function_call|function=)|\[TOOL_CALLS\]", re.I)
_FENCE = re.compile(r"```\w*(.*)```", re.S)
_DELTA_KEYS = frozenset({"role", "content", "tool_calls", "refusal"})
_CALL_KEYS = frozenset({"index", "id", "type", "function"})


def parse_object(text: str) -> Values:
    """A JSON object, fenced or not. Raises ValueError."""
    text = text.strip()
    try:
        value = json.loads((fenced[1] if (fenced := _FENCE.fullmatch(text)) else text) or "{}")
        json.dumps(value, ensure_ascii=False, allow_nan=False).encode()  # NaN and lone surrogates raise here
    except RecursionError:
        raise ValueError("the JSON is nested too deeply") from None
    if not isinstance(value, dict):
        raise ValueError("expected a JSON object")
    return value


def strict_object(name: str, fields: dict[str, Any]) -> dict[str, Any]:
    """Return the options of a prompt whose answer must be a JSON object with just these fields."""
    schema = {"type": "object", "properties": fields, "required": [*fields], "additionalProperties": False}
    return {"response_format": {"type": "json_schema", "json_schema": {"name": name, "strict": True, "schema": schema}}}


def share_of_time(deadline: float, share: float) -> float:
    """Return the Unix time by which that share of what is left until the deadline has gone."""
    now = time.time()
    return now + (deadline - now) * share


@dataclass(frozen=True)
class Prompt:
    """The messages are in the clear: they are masked as they leave, and the answer is restored as it returns."""

    step: ModelUse
    messages: list[dict[str, Any]]
    masker: Masker
    options: dict[str, Any] = field(default_factory=dict)
    tier: Tier | None = None
    """It is used in place of the step's own tier."""


@dataclass
class ToolCall:
    id: str
    """Unique, even when the endpoint sent no id or the same one twice."""
    sent_id: str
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

    @property
    def written(self) -> str:
        """Return all that the model wrote, which is what is paid for."""
        reasoning = "".join(value for value in self.extra.values() if isinstance(value, str))
        return reasoning + self.content + "".join(call.name + call.arguments for call in self.calls)

    @property
    def answer(self) -> str:
        """The text if it is a whole answer: not cut short, and not the lead-in to a call that was sent as text."""
        cut_short = self.finish_reason in ("length", "content_filter")
        return "" if cut_short or _CALL_AS_TEXT.search(self.content) else self.text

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
        """A piece continues the latest call that its id and index fit, unless it names a tool of its own."""
        function, index, sent_id = piece.get("function") or {}, piece.get("index"), str(piece.get("id") or "")
        name, arguments = str(function.get("name") or ""), function.get("arguments") or ""
        arguments = arguments if isinstance(arguments, str) else json.dumps(arguments)
        fitting = (c for c in reversed(self.calls) if sent_id in ("", c.sent_id) and index in (None, c.index))
        call = next(fitting, None)
        if call is None or (name and call.name and (name != call.name or _begins_again(call, arguments, sent_id))):
            unused = sent_id and all(other.id != sent_id for other in self.calls)
            call = ToolCall(sent_id if unused else f"call_{secrets.token_hex(8)}", sent_id, index)
            self.calls.append(call)
        call.name = name or call.name
        call.arguments += arguments
        call.extra |= {key: piece[key] for key in piece.keys() - _CALL_KEYS}


def _begins_again(call: ToolCall, arguments: str, sent_id: str) -> bool:
    """Some endpoints repeat the name in every piece, so the same name is a new call only after whole arguments."""
    if sent_id and not arguments.strip():
        return False
    try:
        return isinstance(json.loads(call.arguments), dict)
    except (ValueError, RecursionError):
        return False


def _replayable(call: ToolCall) -> str:
    """Endpoints reject a history whose arguments are not JSON."""
    try:
        return json.dumps(parse_object(call.arguments), ensure_ascii=False)
    except ValueError:
        return "{}"
