"""Reading a running desk's traces, as an operator."""

from router.records.traces import Trace
from tests.support.desk import eventually


def operator(desk):
    return desk.customer("tracer", roles=["operator"]).http


def trace_of(desk, turn):
    with operator(desk) as http:
        path = f"/v1/operator/traces/{turn['trace_id']}"
        return Trace.model_validate_json(eventually(lambda: (got := http.get(path)).is_success and got.text))


def spans_of(trace, kind, name=None):
    return [span for span in trace.spans if span.kind == kind and name in (None, span.name)]
