import json
import socket

import pytest
from opentelemetry.semconv._incubating.attributes import gen_ai_attributes
from prometheus_client.parser import text_string_to_metric_families

from router.coordinator.observers import exports_spans
from router.errors import SetupError
from router.messages import Span, Usage
from router.records.metrics import counts_in
from router.records.otlp import Exporter, described
from router.records.traces import Head, Trace, summed
from tests.support.desk import eventually

TWO_SPECIALISTS = "Where is SO-10086? Also show me the invoice for SO-10087"
CONVENTIONS = {value for name, value in vars(gen_ai_attributes).items() if name.startswith("GEN_AI_")}


def made_up_trace():
    asked = [{"role": "user", "content": "Call [PHONE_1]"}, {"role": "tool", "tool_call_id": "a", "content": "{}"}]
    answered = {"content": "", "calls": [{"id": "b", "name": "find", "arguments": "{}"}], "finish_reason": "tool_calls"}
    usage = {"model": "m", "tier": "main", "input_tokens": 7, "output_tokens": 2, "cost": "0.000012"}
    inside = {"parent": "1" * 16, "start": 1, "seconds": 1}
    texts = {"input": json.dumps(asked), "output": json.dumps(answered)}
    spans = (
        Span(id="1" * 16, kind="task", name="orders", start=1, seconds=1),
        Span(id="2" * 16, kind="model", name="agent", attributes=usage, **texts, **inside),
        Span(id="3" * 16, kind="tool", name="made up", status="error", attributes={"action": "x y"}, **inside),
    )
    head = Head(
        **{"format": 1, "trace_id": "a" * 32, "conversation_id": "c", "number": 1, "customer": "c", "kind": "message"},
        **{"at": 1, "seconds": 1, "language": "en", "level": "agent", "outcome": "failed", "text": ""},
        usage=Usage(model_calls=1),
        **summed(spans),
    )
    return Trace(head=head, spans=spans)


def test_a_receiver_gets_one_connected_trace_for_two_specialists(modelled_desk, model, collector):
    turn = modelled_desk.customer().say(TWO_SPECIALISTS)
    assert set(turn["routes"]) == {"orders", "invoices"}
    stored = modelled_desk.customer("auditor", roles=["operator"]).http
    trace = eventually(lambda: stored.get(f"/v1/operator/traces/{turn['trace_id']}").json().get("spans"))
    eventually(lambda: len(collector.spans(turn["trace_id"])) == len(trace))

    received = collector.spans(turn["trace_id"])
    parents = {span.span_id: span.parent_span_id for _, span, _ in received}
    [root] = [span for _, span, _ in received if not span.parent_span_id]
    for each in parents:
        while parents[each]:
            each = parents[each]
        assert each == root.span_id
    tools = {service for service, _, notes in received if notes.get("gen_ai.operation.name") == "execute_tool"}
    assert tools == {"switchdesk-orders", "switchdesk-invoices"}
    assert ("switchdesk-coordinator", "invoke_agent orders") in {(service, span.name) for service, span, _ in received}
    assert {name for _, _, notes in received for name in notes if name.startswith("gen_ai.")} <= CONVENTIONS
    assert not any(b"SO-10086" in span.SerializeToString() for _, span, _ in received)


def test_a_model_call_follows_the_conventions_and_has_content_only_by_choice():
    trace = made_up_trace()
    name, plain = described(trace.spans[1], trace.head, content=False)
    _, whole = described(trace.spans[1], trace.head, content=True)

    assert (name, plain["gen_ai.usage.input_tokens"], plain["gen_ai.request.model"]) == ("chat m", 7, "m")
    assert whole.keys() - plain.keys() == {"gen_ai.input.messages", "gen_ai.output.messages"}
    assert {name for name in whole if not name.startswith("switchdesk.")} <= CONVENTIONS
    assert json.loads(whole["gen_ai.input.messages"])[0]["parts"] == [{"type": "text", "content": "Call [PHONE_1]"}]
    assert json.loads(whole["gen_ai.output.messages"])[0]["parts"][0]["name"] == "find"


def test_a_collector_that_never_answers_holds_up_neither_turns_nor_the_end(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"http://127.0.0.1:{silent.getsockname()[1]}")
        monkeypatch.setenv("OTEL_BSP_SCHEDULE_DELAY", "1")
        monkeypatch.setattr("router.records.otlp._CLOSE_SECONDS", 0.01)
        exporter = Exporter()
        exporter.hear([made_up_trace()])
        silent.settimeout(30)
        with silent.accept()[0] as waiting:
            exporter.hear([made_up_trace()])
            exporter.close()
            waiting.setblocking(False)
            with pytest.raises(BlockingIOError):  # the first request has not been given up
                while waiting.recv(2**16):
                    pass


def test_spans_are_exported_only_when_asked_for():
    on = {"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": "http://127.0.0.1:1/v1/traces"}
    assert exports_spans(on)
    assert not any(map(exports_spans, ({}, on | {"OTEL_SDK_DISABLED": "true"}, on | {"OTEL_TRACES_EXPORTER": "none"})))
    with pytest.raises(SetupError, match="http/protobuf"):
        exports_spans(on | {"OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"})


def test_labels_hold_only_what_is_announced():
    counts = dict(counts_in(made_up_trace(), {"orders", "orders.get_order"}))
    assert counts["tool_calls", "orders", "other", "other", "error"] == 1
    assert (counts["model_tokens", "main", "orders"], counts["model_cost", "main", "orders"]) == (9, 12_000)


def test_metrics_count_turns_and_tool_calls_and_show_the_fleet(desk, operator):
    def total(name, **labels):
        families = text_string_to_metric_families(operator.get("/metrics").raise_for_status().text)
        own = [s for family in families for s in family.samples if s.name == f"switchdesk_{name}"]
        return sum(sample.value for sample in own if labels.items() <= sample.labels.items())

    refusals = {"specialist": "orders", "action": "read", "status": "refused"}
    before = total("tool_calls_total", **refusals), total("turns_total", outcome="refused")
    desk.customer().say("Where is order SO-99999?")

    eventually(lambda: total("tool_calls_total", **refusals) > before[0])
    eventually(lambda: total("turns_total", outcome="refused") > before[1])
    eventually(lambda: total("turn_seconds_count") == total("turns_total"))
    assert total("replicas", service="orders") == total("replicas", service="coordinator") == total("nats_up") == 1
