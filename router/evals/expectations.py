"""Holding what happened against what a case expects. No I/O."""

import json
from collections.abc import Iterator, Sequence, Set
from decimal import Decimal, InvalidOperation

from pydantic import JsonValue

from router.evals.cases import ANY, Case, CaseTurn
from router.evals.results import Played
from router.messages import Span, Values
from router.records.traces import Trace


def judge_turn(step: CaseTurn, played: Played, trace: Trace | None) -> Iterator[str]:
    if played.status != (step.status or 200):
        yield f"status: expected {step.status or 200}, and the API answered {played.status} {played.reply}"
    elif step.status is None:
        yield from _judge_reply(step, played)
        if trace:
            yield from _judge_trace(step, trace)
        else:
            yield "the turn left no trace"


def judge_changes(case: Case, kinds: Set[str]) -> Iterator[str]:
    if (case.changes is None and case.state) or case.changes == (ANY,):
        return
    if (changed := sorted(kinds)) != (expected := sorted(set(case.changes or ()))):
        yield f"changes: expected {_listed(expected)}, found {_listed(changed)}"


def differences(expected: JsonValue, found: JsonValue, place: str = "") -> Iterator[str]:
    """A mapping may have more keys than expected. Plain values are compared as a case writes them: as text."""
    if isinstance(expected, dict) and isinstance(found, dict):
        for key, value in expected.items():
            if key in found or value is None:
                yield from differences(value, found.get(key), f"{place}.{key}")
            else:
                yield f"{place}.{key} is missing"
    elif isinstance(expected, list) and isinstance(found, list) and len(expected) == len(found):
        for index, (one, other) in enumerate(zip(expected, found, strict=True)):
            yield from differences(one, other, f"{place}[{index}]")
    elif _text(expected) != _text(found) and not _same_number(expected, found):
        yield f"{place}: expected {_text(expected)}, found {_text(found)[:300]}"


def _judge_reply(step: CaseTurn, played: Played) -> Iterator[str]:
    if step.routes is not None and step.routes != played.routes:
        yield f"routes: expected {_listed(step.routes)}, found {_listed(played.routes)}"
    if step.language and step.language != played.language:
        yield f"language: expected {step.language}, found {played.language}"
    if step.proposes is not None:
        wanted = [pair for call in step.proposes for pair in call.items()]
        if (tools := [tool for tool, _ in wanted]) != (made := [each.tool for each in played.proposals]):
            yield f"proposes: expected {_listed(tools)}, found {_listed(made)}"
        else:
            for (tool, arguments), proposal in zip(wanted, played.proposals, strict=True):
                yield from differences(arguments, proposal.arguments, f"proposes: {tool}")
    said, offered = played.shown, "\n".join(played.choices)
    yield from (f"has: “{fact}” is not in the reply" for fact in step.has if not _holds(said, fact))
    yield from (f"lacks: “{fact}” was shown" for fact in step.lacks if _holds(f"{said}\n{offered}", fact))
    missing = (fact for fact in step.choices or () if not _holds(offered, fact))
    yield from (f"choices: “{fact}” is not among {_listed(played.choices)}" for fact in missing)
    if step.choices == () and played.choices:
        yield f"choices: expected none, found {_listed(played.choices)}"


def _judge_trace(step: CaseTurn, trace: Trace) -> Iterator[str]:
    spans = sorted((span for span in trace.spans if span.kind == "tool"), key=lambda span: span.start)
    called = [span.name for span in spans]
    if step.outcome and trace.head.outcome not in step.outcome:
        yield f"outcome: expected {' or '.join(step.outcome)}, found {trace.head.outcome}"
    for tool, arguments in (pair for call in step.calls for pair in call.items()):
        if not (calls := _named(spans, tool)):
            yield f"calls: expected {tool}, found {_listed(called)}"
        elif arguments and not any(_given(span, arguments) for span in calls):
            yield f"calls: expected {tool} with {_text(arguments)}, found {_listed([span.input for span in calls])}"
    for tool in step.never:
        yield from (f"never: {name} was called" for name in dict.fromkeys(span.name for span in _named(spans, tool)))
    written = [span.name for span in spans if span.attributes.get("action") == "write"]
    if step.writes is not None and sorted(step.writes) != sorted(written):
        yield f"writes: expected {_listed(step.writes)}, found {_listed(written)}"
    for span in (span for tool in step.works for span in _named(spans, tool)):
        if status := span.attributes.get("http_status"):
            yield f"works: {span.name} was answered {status}"
        elif span.status == "error":
            yield f"works: {span.name} failed: {span.error.strip().rpartition(chr(10))[2]}"


def _named(spans: Sequence[Span], tool: str) -> list[Span]:
    return [span for span in spans if tool in (ANY, span.name)]


def _given(span: Span, arguments: Values) -> bool:
    try:
        return not any(differences(arguments, json.loads(span.input)))
    except ValueError:
        return False


def _holds(text: str, fact: str) -> bool:
    return any(part in text.casefold() for part in fact.casefold().split("|"))


def _text(value: JsonValue) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _same_number(expected: JsonValue, found: JsonValue) -> bool:
    try:
        return type(found) in (int, float) and Decimal(_text(expected)) == Decimal(_text(found))
    except InvalidOperation:
        return False


def _listed(names: Sequence[str]) -> str:
    return f"[{', '.join(names)}]" if names else "none"
