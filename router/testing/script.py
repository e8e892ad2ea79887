"""What a script is given, and what it answers."""

import json
import math
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from router.guards.injection import unfenced

Arguments = Mapping[str, Any] | str
"""A string is sent as it is, so that it can be bad JSON."""


@dataclass(frozen=True)
class ModelRequest:
    """One request for a chat completion."""

    body: dict[str, Any]
    headers: Mapping[str, str] = field(default_factory=dict)
    """By lower-case name."""

    @property
    def step(self) -> str:
        """Which of the desk's steps asks: `route`, `extract`, `summarise`, `agent`, `plan`, `reflect` or `judge`."""
        return self.headers.get("x-switchdesk-step", "")

    @property
    def model(self) -> str:
        return str(self.body["model"])

    @property
    def messages(self) -> list[dict[str, Any]]:
        return list(self.body["messages"])

    @property
    def tools(self) -> list[str]:
        """The names of the tools on offer."""
        return [tool["function"]["name"] for tool in self.body.get("tools") or ()]

    @property
    def text(self) -> str:
        """The last user message."""
        return next((str(m["content"]) for m in reversed(self.messages) if m["role"] == "user"), "")

    @property
    def results(self) -> list[Any]:
        """The tool results so far, oldest first: parsed when they are JSON, else text such as `Refused: …`."""
        return [_parsed(unfenced(message["content"])) for message in self.messages if message["role"] == "tool"]

    @property
    def routing(self) -> bool:
        """Whether the coordinator is asking for a route. Answer it with `Reply.route`."""
        return self.step == "route"


@dataclass(frozen=True)
class Reply:
    """One answer of the model. In a script, a plain string stands for `Reply(text)`."""

    text: str = ""
    tool_calls: tuple[tuple[str, Arguments], ...] = ()
    finish_reason: str | None = None
    """By default `tool_calls` or `stop`, whichever fits."""
    status: int = 200
    retry_after: float | None = None
    chunks: tuple[Mapping[str, Any] | str, ...] | None = None
    stalls: bool = False
    delay: float = 0

    @classmethod
    def route(cls, label: str) -> "Reply":
        """`specialist.intent`, `human`, `out_of_scope`, `unclear`, or `more` for the agent loop."""
        return cls.json(intent=label)

    @classmethod
    def json(cls, value: Mapping[str, Any] | None = None, /, **fields: Any) -> "Reply":
        """An answer that is one JSON object, given whole or field by field."""
        return cls(json.dumps({**(value or {}), **fields}, ensure_ascii=False))

    @classmethod
    def call(cls, tool: str, /, **arguments: Any) -> "Reply":
        return cls.calls((tool, arguments))

    @classmethod
    def calls(cls, *calls: tuple[str, Arguments]) -> "Reply":
        """Several tool calls in one answer, each a name and its arguments."""
        return cls(tool_calls=calls)

    @classmethod
    def error(cls, status: int, *, retry_after: float | None = None) -> "Reply":
        return cls(status=status, retry_after=retry_after)

    @classmethod
    def raw(cls, *chunks: Mapping[str, Any] | str, stalls: bool = False) -> "Reply":
        """Stream exactly these chunks, to play an odd endpoint. With `stalls`, the stream then stays open for ever."""
        return cls(chunks=chunks, stalls=stalls)

    def after(self, seconds: float) -> "Reply":
        """The same reply, that much later. Other requests are served meanwhile."""
        return replace(self, delay=seconds)


Script = Sequence[Reply | str] | Callable[[ModelRequest], Reply | str]

EmbeddingScript = Callable[[str], Sequence[float] | Reply]
"""A text's vector, or a `Reply.error` that fails the whole request."""

_DIMENSIONS = 256


def ngram_vector(text: str) -> list[float]:
    """A unit vector of hashed character pairs and triples: near for texts spelt alike, and blind to meaning."""
    padded, vector = f" {text.casefold()} ", [0.0] * _DIMENSIONS
    for size in (2, 3):
        for start in range(len(padded) - size + 1):
            digest = zlib.crc32(padded[start : start + size].encode(errors="replace"))
            vector[digest % _DIMENSIONS] += 1 if digest >> 31 else -1
    length = math.hypot(*vector) or 1
    return [value / length for value in vector]


def _parsed(content: Any) -> Any:
    try:
        return json.loads(content)
    except (ValueError, TypeError):
        return content
