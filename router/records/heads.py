"""What a trace's spans come to: the figures that it is searched and counted by. No I/O."""

from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from router.messages import Span, Usage
from router.records.traces import Spend

COORDINATOR = "coordinator"


def summed(spans: Sequence[Span]) -> dict[str, Any]:
    """The `tools`, `loops`, `errors` and `spends` of a head."""
    by_id = {span.id: span for span in spans}
    tools, errors, loops = [], [], defaultdict[str, list[str]](list)
    spends, looping = defaultdict[tuple[str, str], Usage](Usage), set()
    for span in sorted(spans, key=lambda span: span.start):
        task = task_of(span, by_id)
        who, at, notes = task.name if task else COORDINATOR, task.id if task else "", span.attributes
        if is_lookup(span, by_id) and span.status != "error":
            continue
        name = f"{who}.{span.name}" if span.kind in ("tool", "model") else span.name
        if span.kind == "tool" and not is_lookup(span, by_id):
            tools.append(name)
            if at in looping:
                loops[at].append(name)
        elif span.kind == "model":
            looping |= {at} if span.name == "agent" else set()
            spends[str(notes.get("tier", "")), who] += _usage(span)
        if span.status == "error" or "http_status" in notes:
            errors.append(f"{name} {notes.get('http_status', 'error')}")
    return {
        "tools": tools,
        "loops": list(loops.values()),
        "errors": list(dict.fromkeys(errors)),
        "spends": [Spend(tier=tier, specialist=who, usage=usage) for (tier, who), usage in spends.items()],
    }


def is_lookup(span: Span, by_id: dict[str, Span]) -> bool:
    """Whether it is part of finding out what to mask, and so no part of answering."""
    return (task_of(span, by_id) or span).attributes.get("type") == "lookup"


def task_of(span: Span, by_id: dict[str, Span]) -> Span | None:
    """The specialist's own span that this one is inside."""
    above: Span | None = span
    for _ in by_id:  # a specialist could send a cycle
        if above is None or above.kind == "task":
            return above
        above = by_id.get(above.parent or "")
    return None


def _usage(span: Span) -> Usage:
    notes = span.attributes
    try:
        tokens = int(notes.get("input_tokens", 0)) + int(notes.get("output_tokens", 0))
        return Usage(model_calls=int(notes.get("attempts", 1)), tokens=tokens, cost=Decimal(str(notes.get("cost", 0))))
    except (ValueError, ArithmeticError):
        return Usage()
