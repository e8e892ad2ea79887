"""Exporting masked traces over OTLP/HTTP. Only a coordinator that is given an endpoint imports this."""

import os
import threading
from collections.abc import Iterator, Sequence
from functools import lru_cache
from importlib.metadata import version

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import Event, ReadableSpan
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.sdk.util.instrumentation import InstrumentationScope
from opentelemetry.trace import SpanContext, SpanKind, Status, StatusCode, TraceFlags

from router.records.gen_ai import described
from router.records.heads import COORDINATOR, task_of
from router.records.traces import Trace

_CLOSE_SECONDS = 2
_KINDS = {"turn": SpanKind.SERVER, "request": SpanKind.CLIENT, "task": SpanKind.SERVER, "model": SpanKind.CLIENT}
_SAMPLED = TraceFlags(TraceFlags.SAMPLED)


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
