"""How a replay differs from its stored trace. No I/O."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any, Literal

from pydantic import Field

from router.guards.personal import ANY_KIND
from router.messages import Span, Strict
from router.records.traces import COORDINATOR, is_lookup, task_of

PLACEHOLDER = re.compile(rf"\[({ANY_KIND})_(\d{{1,6}})\]")

Aspect = Literal["route", "model", "tool", "arguments", "reply", "choices"]
_ADDRESS_PARTS = re.compile(r"\[ADDRESS\](?:[, ]*\[ADDRESS\])+")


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
