"""A bad turn's trace, with those before it, as a file of one eval case (docs/evals.md). No I/O."""

import json
import re
from collections.abc import Sequence
from typing import Any, get_args

import yaml

from router.records.traces import Outcome, Trace

MAX_TURNS = 60
_MASK = r"\[[A-Z]+_\d+\]"
_UNSTEADY = re.compile(rf"{_MASK}|\||\n|\d{{4}}-\d\d-\d\d|https?://\S+")


class Unplayable(Exception):
    """The message says why."""


def as_case(traces: Sequence[Trace]) -> str:
    """The last is the bad one. What staff did, and work outside a turn, is not the customer's to repeat."""
    bad = traces[-1]
    if not _is_customers(bad):
        raise Unplayable("Only a customer's message or decision can become a case.")
    kept = [trace for trace in traces if _is_customers(trace)]
    turns = [_action(trace) for trace in kept]
    turns[-1] |= _expectation(bad)
    case: dict[str, Any] = {"about": f"Made from trace {bad.head.trace_id}.", "customer": bad.head.customer}
    if roles := _turn(bad, "input").get("roles"):
        case["roles"] = roles
    case["turns"] = turns
    if any(span.attributes.get("action") == "write" for t in kept for span in t.spans) or turns[-1].get("press"):
        case["changes"] = "*"
    notes = [
        "Save this in contracts/evals/. Its last turn fails while the desk does what it did in the trace.",
        "Add what should happen instead. Cases run on fresh data, so use a customer and ids that it has.",
    ]
    if any(re.search(_MASK, turn.get("say", "")) for turn in turns):
        notes.append("Personal details were masked: put invented ones in their place.")
    if len({trace.head.number for trace in traces}) < bad.head.number:
        notes.append("Some earlier turns are missing.")
    file = {"evals": 1, "set": "regression", "cases": {f"trace-{bad.head.trace_id[:12]}": case}}
    return "".join(f"# {note}\n" for note in notes) + yaml.safe_dump(file, allow_unicode=True, sort_keys=False)


def _is_customers(trace: Trace) -> bool:
    return trace.head.number > 0 and trace.head.kind in ("message", "confirm", "reject")


def _action(trace: Trace) -> dict[str, Any]:
    if trace.head.kind != "message":
        return {"press": trace.head.kind}
    if not (text := _turn(trace, "input").get("text")):
        raise Unplayable(f"The words of turn {trace.head.number} were not kept, so it cannot be played again.")
    return {"say": text}


def _expectation(trace: Trace) -> dict[str, Any]:
    """A tool's error if there was one, else a failure, else the reply itself is what was wrong."""
    tools = [s.name for s in trace.spans if s.kind == "tool" and (s.status == "error" or "http_status" in s.attributes)]
    if tools:
        return {"calls": list(dict.fromkeys(tools)), "works": list(dict.fromkeys(tools))}
    passage = max(map(str.strip, _UNSTEADY.split(_turn(trace, "output").get("reply", ""))), key=len)
    if passage and trace.head.outcome != "failed":
        return {"lacks": passage}
    return {"outcome": [outcome for outcome in get_args(Outcome) if outcome != trace.head.outcome]}


def _turn(trace: Trace, side: str) -> dict[str, Any]:
    text = next((getattr(span, side) for span in trace.spans if span.kind == "turn"), "")
    try:
        return dict(json.loads(text))
    except ValueError:  # it was cut short, or withheld
        return {}
