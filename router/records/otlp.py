"""Exporting masked traces over OTLP/HTTP. Only a coordinator that is given an endpoint imports this."""

import json
import os
import threading
from collections.abc import Iterator, Sequence
from functools import lru_cache
from importlib.metadata import version
from typing import Any

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import Event, ReadableSpan
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.sdk.util.instrumentation import InstrumentationScope
from opentelemetry.trace import SpanContext, SpanKind, Status, StatusCode, TraceFlags

from router.messages import Attribute, Span
from router.records.traces import COORDINATOR, Head, Trace, task_of

_RENAMED = {
    ("model", "model"): "gen_ai.request.model",
    ("model", "input_tokens"): "gen_ai.usage.input_tokens",
    ("model", "output_tokens"): "gen_ai.usage.output_tokens",
    ("request", "version"): "gen_ai.agent.version",
    ("task", "version"): "gen_ai.agent.version",
    ("tool", "http_status"): "http.response.status_code",
}
_CLOSE_SECONDS = 2
_KINDS = {"turn": SpanKind.SERVER, "request": SpanKind.CLIENT, "task": SpanKind.SERVER, "model": SpanKind.CLIENT}
_SAMPLED = TraceFlags(TraceFlags.SAMPLED)


def described(span: Span, head: Head, *, content: bool) -> tuple[str, dict[str, Attribute]]:
    """What the conventions have no name for goes under `switchdesk.`."""
    notes = {_RENAMED.get((span.kind, name), f"switchdesk.{name}"): value for name, value in span.attributes.items()}
    notes |= {"gen_ai.conversation.id": head.conversation_id, "switchdesk.status": span.status}
    operation, subject = "", span.name
    match span.kind:
        case "turn":
            operation, notes["gen_ai.workflow.name"] = "invoke_workflow", span.name
            notes["switchdesk.outcome"] = head.outcome
        case "request" | "task":
            operation, notes["gen_ai.agent.name"] = "invoke_agent", span.name
        case "tool":
            operation, notes["gen_ai.tool.name"], notes["gen_ai.tool.type"] = "execute_tool", span.name, "function"
        case "model":
            operation = "embeddings" if span.attributes.get("tier") == "embedding" else "chat"
            subject = str(span.attributes.get("model", ""))
            notes |= {"gen_ai.provider.name": "openai", "switchdesk.step": span.name}  # the protocol that it speaks
    if operation:
        notes["gen_ai.operation.name"] = operation
    if span.status == "error":
        notes["error.type"] = str(span.attributes.get("http_status", "_OTHER"))
    if content:
        notes |= {name: text for name, text in _content(span, operation).items() if text}
    return f"{operation} {subject}".strip(), notes


def _content(span: Span, operation: str) -> dict[str, str]:
    if operation == "execute_tool":
        return {"gen_ai.tool.call.arguments": span.input, "gen_ai.tool.call.result": span.output}
    if operation == "chat":
        try:
            asked = [_asked(message) for message in json.loads(span.input or "[]")]
            answered = [_answered(json.loads(span.output))] if span.output else []
        except (ValueError, LookupError, TypeError, AttributeError):  # it was cut short, and so goes as it is
            pass
        else:
            return {"gen_ai.input.messages": _json(asked), "gen_ai.output.messages": _json(answered)}
    return {"switchdesk.input": span.input, "switchdesk.output": span.output}


def _asked(message: dict[str, Any]) -> dict[str, Any]:
    if message["role"] == "tool":
        result = {"type": "tool_call_response", "id": message.get("tool_call_id"), "response": message["content"]}
        return {"role": "tool", "parts": [result]}
    calls = [call | call["function"] for call in message.get("tool_calls") or ()]
    return {"role": message["role"], "parts": _parts(message.get("content"), calls)}


def _answered(completion: dict[str, Any]) -> dict[str, Any]:
    parts = _parts(completion.get("content"), completion.get("calls", []))
    return {"role": "assistant", "parts": parts, "finish_reason": completion.get("finish_reason") or "stop"}


def _parts(text: str | None, calls: list[dict[str, Any]]) -> list[dict[str, Any]]:
    said = [{"type": "text", "content": text}] if text else []
    return said + [
        {"type": "tool_call"} | {key: call.get(key) for key in ("id", "name", "arguments")} for call in calls
    ]


def _json(messages: list[dict[str, Any]]) -> str:
    return json.dumps(messages, ensure_ascii=False) if messages else ""


class Exporter:
    """The SDK's own thread sends, from a bounded queue, so a dead collector costs spans and nothing else."""

    def __init__(self) -> None:
        self._sender = OTLPSpanExporter()
        self._processor = BatchSpanProcessor(self._sender)
        self._scope = InstrumentationScope("switchdesk", version("switchdesk"))
        capture = os.environ.get("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "")
        self._content = capture.lower() in ("true", "span_only", "span_and_event")
        self._shared, self._prefix = Resource.create(), os.environ.get("OTEL_SERVICE_NAME") or "switchdesk"
        self._resource = lru_cache(maxsize=256)(self._resource_of)

    def hear(self, traces: Sequence[Trace]) -> None:
        for trace in traces:
            for span in self._spans(trace):
                self._processor.on_end(span)

    def close(self) -> None:
        """The SDK would wait half a minute for a dead collector."""
        closing = threading.Thread(target=self._processor.shutdown, daemon=True)
        closing.start()
        closing.join(_CLOSE_SECONDS)
        if closing.is_alive():
            self._sender.shutdown()  # type: ignore[no-untyped-call]

    def _resource_of(self, service: str, release: str) -> Resource:
        return self._shared.merge(Resource({"service.name": f"{self._prefix}-{service}", "service.version": release}))

    def _spans(self, trace: Trace) -> Iterator[ReadableSpan]:
        """They are built whole and not through a tracer, since their ids and times are other processes'."""
        trace_id, by_id = int(trace.head.trace_id, 16), {span.id: span for span in trace.spans}

        def context(span_id: str) -> SpanContext:
            return SpanContext(trace_id, int(span_id, 16), is_remote=False, trace_flags=_SAMPLED)

        for span in trace.spans:
            task = task_of(span, by_id)
            service = (task.name, task.attributes.get("version")) if task else (COORDINATOR, self._scope.version)
            name, attributes = described(span, trace.head, content=self._content)
            start = int(span.start * 1e9)
            end = start + int(span.seconds * 1e9)
            stack = span.error if self._content else ""
            yield ReadableSpan(
                name,
                context(span.id),
                context(span.parent) if span.parent else None,
                self._resource(service[0], str(service[1])),
                attributes,
                events=[Event("exception", {"exception.stacktrace": stack}, end)] if stack else (),
                kind=_KINDS.get(span.kind, SpanKind.INTERNAL),
                status=Status(StatusCode.ERROR if span.status == "error" else StatusCode.UNSET),
                start_time=start,
                end_time=end,
                instrumentation_scope=self._scope,
            )
