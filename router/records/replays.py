"""What is made from a stored trace: how a replay differs from it, and an eval case. No I/O."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any, Literal, get_args

import yaml
from pydantic import Field

from router.messages import Span, Strict
from router.records.traces import COORDINATOR, Trace, TurnOutcome, is_lookup, task_of

PLACEHOLDER = re.compile(r"\[(NAME|ADDRESS|PHONE|EMAIL|CARD|ID|SECRET|TEXT)_(\d{1,6})\]")

Aspect = Literal["route", "model", "tool", "arguments", "reply", "choices"]
MAX_TURNS = 60
_MASK = r"\[[A-Z]+_\d+\]"
_ADDRESS_PARTS = re.compile(r"\[ADDRESS\](?:[, ]*\[ADDRESS\])+")
_UNSTEADY = re.compile(rf"{_MASK}|\||\n|\d{{4}}-\d\d-\d\d|https?://\S+")


class Departure(Strict):
    what: Aspect
    where: str = ""
    recorded: str
    replayed: str


class Replay(Strict):
    trace_id: str
    impossible: str = Field("", description="Why the turn cannot be replayed, if it cannot.")
    departures: tuple[Departure, ...] = ()
    unrecorded: tuple[str, ...] = Field((), description="Calls that the trace has no result for. They failed.")
    reply: str = ""


def parsed(text: str) -> Any:
    """None for a span's text that is empty or was cut short."""
    try:
        return json.loads(text)
    except ValueError:
        return None


def calls(spans: Sequence[Span], kind: str) -> dict[str, list[Span]]:
    """By who made them, in order. Lookups for masking and embeddings are not replayed."""
    by_id, made = {span.id: span for span in spans}, defaultdict[str, list[Span]](list)
    for span in sorted(spans, key=lambda span: span.start):
        if span.kind == kind and not is_lookup(span, by_id) and (kind, span.name) != ("model", "embed"):
            made[task.name if (task := task_of(span, by_id)) else COORDINATOR].append(span)
    return made


def comparable(value: Any) -> str:
    """Placeholders lose their numbers, which depend on the order of masking. An address is one, whole or in parts."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)
    return _ADDRESS_PARTS.sub("[ADDRESS]", PLACEHOLDER.sub(r"[\1]", text))


def departures(recorded: Sequence[Span], replayed: Sequence[Span]) -> tuple[Departure, ...]:
    """In the order of a turn, so that the first is the likeliest cause of the rest."""
    return tuple(
        Departure(what=what, where=where, recorded=old, replayed=new)
        for what, where, old, new in _pairs(recorded, replayed)
        if comparable(old) != comparable(new)
    )


def _pairs(recorded: Sequence[Span], replayed: Sequence[Span]) -> Iterator[tuple[Aspect, str, str, str]]:
    yield "route", "", _route(recorded), _route(replayed)
    before, after = calls(recorded, "model"), calls(replayed, "model")
    for who in sorted(before.keys() | after.keys()):
        yield "model", who, _steps(before[who]), _steps(after[who])
    before, after = calls(recorded, "tool"), calls(replayed, "tool")
    for who in sorted(before.keys() | after.keys()):
        left, extra = list(before[who]), []
        for call in after[who]:  # calls made at once have no order
            if twin := next((old for old in left if comparable(_call(old)) == comparable(_call(call))), None):
                left.remove(twin)
            else:
                extra.append(call)
        for old, new in zip_longest(left, extra):
            yield "arguments" if old and new and old.name == new.name else "tool", who, _call(old), _call(new)
    was, now = output_of(recorded, "turn"), output_of(replayed, "turn")
    yield "reply", "", was.get("reply", ""), now.get("reply", "")
    yield "choices", "", _labels(was), _labels(now)


def output_of(spans: Sequence[Span], kind: str) -> dict[str, Any]:
    return next((parsed(span.output) or {} for span in spans if span.kind == kind), {})


def _route(spans: Sequence[Span]) -> str:
    decision = output_of(spans, "route")
    routes, intents = ", ".join(decision.get("routes", ())), ", ".join(decision.get("intents", ()))
    return f"{routes}: {intents}" if intents else routes


def _steps(spans: Sequence[Span]) -> str:
    return ", ".join(sorted(span.name for span in without_fallen(spans)))


def without_fallen(spans: Sequence[Span]) -> list[Span]:
    """A model call that failed and went on to its fallback is one call."""
    return [
        span
        for span, after in zip_longest(spans, spans[1:])
        if not (span.status == "error" and after and after.name == span.name and _model(after) != _model(span))
    ]


def _model(span: Span) -> object:
    return span.attributes.get("model")


def _call(span: Span | None) -> str:
    if span is None:
        return ""
    return f"{span.name} ({span.attributes.get('action')}) {comparable(parsed(span.input) or {})}"


def _labels(answer: dict[str, Any]) -> str:
    return "\n".join(choice["label"] for choice in answer.get("choices", ()))


class Unplayable(Exception):
    """The message says why."""


def as_case(traces: Sequence[Trace]) -> str:
    """The last is the bad one. What staff did, and work outside a turn, is not the customer's to repeat."""
    bad = traces[-1]
    if not _is_customers(bad):
        raise Unplayable("Only a customer's message or decision can become a case.")
    kept = [trace for trace in traces if _is_customers(trace)]
    turns = [_action(trace, traces) for trace in kept]
    turns[-1] |= _expectation(bad)
    case: dict[str, Any] = {"about": f"Made from trace {bad.head.trace_id}.", "customer": bad.head.customer}
    if roles := _turn(bad, "input").get("roles"):
        case["roles"] = roles
    case["turns"] = turns
    if any(span.attributes.get("action") == "write" for t in kept for span in t.spans) or bad.head.kind != "message":
        case["changes"] = "*"
    notes = [
        "Save this in contracts/evals/. It has not been run: check that its last turn fails before you fix anything.",
        "Add what should happen instead. Cases run on fresh data, so use a customer and ids that it has.",
    ]
    if any(re.search(_MASK, str(turn.get("say") or turn.get("fill"))) for turn in turns):
        notes.append("Personal details were masked: put invented ones in their place.")
    if any(trace.head.usage.model_calls for trace in kept):
        notes.append("A model took part. Without that model the case can pass with nothing fixed, so run it first.")
    if pinned := next((span.attributes["pinned"] for span in bad.spans if "pinned" in span.attributes), None):
        notes.append(f"The level was pinned to {pinned}. A case pins nothing, so it can pass with nothing fixed.")
    if "works" in turns[-1] or bad.head.outcome == "refused":
        notes.append("If the desk was right to refuse, this can never pass: expect `outcome: refused` instead.")
    if len({trace.head.number for trace in traces}) < bad.head.number:
        notes.append("Some earlier turns are missing.")
    file = {"evals": 1, "set": "regression", "cases": {f"trace-{bad.head.trace_id[:12]}": case}}
    return "".join(f"# {note}\n" for note in notes) + yaml.safe_dump(file, allow_unicode=True, sort_keys=False)


def _is_customers(trace: Trace) -> bool:
    return trace.head.number > 0 and trace.head.kind in ("message", "confirm", "reject")


def _action(trace: Trace, conversation: Sequence[Trace]) -> dict[str, Any]:
    given = _turn(trace, "input")
    if trace.head.kind != "message":
        return {"press": trace.head.kind} | _card(given.get("proposal_id"), trace.head.number, conversation)
    if given.get("form"):
        return {"fill": given["form"]["values"]}
    if given.get("edits"):
        return {"press": "edit"} | _card(given["edits"], trace.head.number, conversation)
    if not (text := given.get("text")):
        raise Unplayable(f"The words of turn {trace.head.number} were not kept, so it cannot be played again.")
    return {"say": text}


def _card(proposal_id: str | None, number: int, conversation: Sequence[Trace]) -> dict[str, str]:
    """Name the card that a turn pressed, unless it was the latest. A case can tell cards apart only by their tool."""
    answers = (_turn(trace, "output") for trace in conversation if trace.head.number < number and _is_customers(trace))
    shown = [card for answer in answers for card in answer.get("proposals", ())]
    tool = next((card["tool"] for card in shown if card["id"] == proposal_id), None)
    if tool is None or shown[-1]["id"] == proposal_id:
        return {}
    if [card["id"] for card in shown if card["tool"] == tool][-1] != proposal_id:
        raise Unplayable(f"Turn {number} pressed an earlier card of `{tool}`, and a case can press only the latest.")
    return {"proposal": tool}


def _expectation(trace: Trace) -> dict[str, Any]:
    """A tool's error if there was one, else a failure, else the reply itself is what was wrong."""
    tools = [s.name for s in trace.spans if s.kind == "tool" and (s.status == "error" or "http_status" in s.attributes)]
    if tools:
        return {"calls": list(dict.fromkeys(tools)), "works": list(dict.fromkeys(tools))}
    passage = max(map(str.strip, _UNSTEADY.split(_turn(trace, "output").get("reply", ""))), key=len)
    if passage and trace.head.outcome != "failed":
        return {"lacks": passage}
    return {"outcome": [outcome for outcome in get_args(TurnOutcome) if outcome != trace.head.outcome]}


def _turn(trace: Trace, side: str) -> dict[str, Any]:
    text = next((getattr(span, side) for span in trace.spans if span.kind == "turn"), "")
    try:
        return dict(json.loads(text))
    except ValueError:  # it was cut short, or withheld
        return {}
