"""Recording what a turn or a task does, as spans. What they hold is masked before it is stored."""

import os
import re
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_json

from router.errors import Refusal
from router.messages import MAX_SPAN_CHARS, MAX_SPANS, Attribute, Span, SpanKind, SpanStatus


@dataclass(slots=True)
class OpenSpan:
    """`input` and `output` take anything that pydantic can write as JSON, and are read when the trace closes."""

    id: str
    parent: str | None
    kind: SpanKind
    name: str
    start: float
    attributes: dict[str, Attribute]
    input: Any = None
    output: Any = None
    status: SpanStatus = "ok"
    error: str = ""
    seconds: float = 0

    def closed(self) -> Span:
        return Span(
            id=self.id,
            parent=self.parent,
            kind=self.kind,
            name=self.name[:100],
            start=self.start,
            seconds=self.seconds,
            status=self.status,
            attributes=self.attributes,
            input=_as_json(self.input),
            output=_as_json(self.output),
            error=_last_lines(self.error),
        )


@dataclass(slots=True)
class Recording:
    """The spans of one trace in this process, and those that specialists sent for it."""

    trace_id: str
    own: list[OpenSpan] = field(default_factory=list)
    received: list[Span] = field(default_factory=list)

    def spans(self) -> list[Span]:
        return [*(span.closed() for span in self.own), *self.received][:MAX_SPANS]


_TRACEPARENT = re.compile(r"00-[0-9a-f]{32}-([0-9a-f]{16})-[0-9a-f]{2}")
_current = ContextVar[tuple[Recording | None, str | None]]("span", default=(None, None))


@contextmanager
def recording(trace_id: str, parent: str | None = None) -> Iterator[Recording]:
    """Spans opened in the block, and in tasks that it starts, join this recording."""
    with resuming(Recording(trace_id), parent) as trace:
        yield trace


@contextmanager
def resuming(trace: Recording, parent: str | None) -> Iterator[Recording]:
    token = _current.set((trace, parent))
    try:
        yield trace
    finally:
        _current.reset(token)


@contextmanager
def span(kind: SpanKind, name: str, given: Any = None, /, **attributes: Attribute) -> Iterator[OpenSpan]:
    """Outside a recording, nothing is kept. Attributes are not masked, so they hold nothing of a customer's."""
    trace, parent = _current.get()
    opened = OpenSpan(os.urandom(8).hex(), parent, kind, name, time.time(), attributes, given)
    if trace and len(trace.own) < MAX_SPANS:
        trace.own.append(opened)
    token = _current.set((trace, opened.id))
    try:
        yield opened
    except Refusal as refusal:
        opened.status, opened.output = "refused", refusal.text
        raise
    except BaseException as error:
        opened.status, opened.error = "error", "".join(traceback.format_exception(error, limit=-8))
        raise
    finally:
        opened.seconds = max(time.time() - opened.start, 0)
        _current.reset(token)


def current_recording() -> Recording | None:
    return _current.get()[0]


def traceparent() -> dict[str, str] | None:
    """The W3C header that makes another process's spans children of the open one."""
    trace, parent = _current.get()
    return {"traceparent": f"00-{trace.trace_id}-{parent}-01"} if trace and parent else None


def parent_in(headers: dict[str, str] | None) -> str | None:
    found = _TRACEPARENT.fullmatch((headers or {}).get("traceparent", ""))
    return found[1] if found else None


def _last_lines(text: str) -> str:
    return text if len(text) <= MAX_SPAN_CHARS else text[-MAX_SPAN_CHARS:].partition("\n")[2]


def _as_json(value: Any) -> str:
    """A long one is cut between two strings, since half of a personal value would not be recognised."""
    if value is None:
        return ""
    try:
        text = value.model_dump_json(exclude_defaults=True) if isinstance(value, BaseModel) else to_json(value).decode()
    except ValueError:  # such as a lone surrogate from a backend, which must not cost the task its answer
        return "…"
    return text if len(text) <= MAX_SPAN_CHARS else text[: MAX_SPAN_CHARS - 1].rpartition('"')[0] + "…"
