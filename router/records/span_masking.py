"""The masking of a trace's spans, before anything stores or exports them."""

import re

from pydantic import JsonValue
from pydantic_core import from_json, to_json

from router.guards.masking import Masker
from router.messages import Span

_IMPERSONAL = re.compile(
    r'  File ".*", line \d+, in \S+$'
    r"|router\.bus\.dispatch\.\w+: .*"
    r"|router\.errors\.ToolFailure: (?:no answer|cannot connect|the connection failed|the circuit|the tool raised).*"
    r"|router\.[\w.]+|[\w.]+(?:Error|Exception|Timeout)\b"
)


def withheld(span: Span) -> Span:
    """For when the customer's name is unknown, and for the lookup of it. An error keeps its frames and its type."""
    kept = {"input": span.input if span.kind == "model" else "", "output": span.output if span.kind == "route" else ""}
    lines = (found[0] for line in span.error.splitlines() if (found := _IMPERSONAL.match(line)))
    return span.model_copy(update=kept | {"error": "\n".join(lines)})


def masked(span: Span, masker: Masker) -> Span:
    """A model's input was masked when it was sent, and a route holds only labels unless lessons decided it."""
    if span.kind == "route" and not (span.error or span.input):
        return span
    sent = span.input if span.kind == "model" else ""
    texts = {"input": sent or _json(span.input, masker), "output": _json(span.output, masker)}
    texts["error"] = span.error and masker.mask(span.error)
    unchanged = (texts["input"], texts["output"], texts["error"]) == (span.input, span.output, span.error)
    return span if unchanged else span.model_copy(update=texts)


def _json(text: str, masker: Masker) -> str:
    """Masking the whole text is quickest, but leaves broken JSON if it hits a bare number or an escape."""
    if not text or (whole := masker.mask(text)) == text:
        return text
    try:
        from_json(whole)
    except ValueError:
        try:
            return to_json(_value(from_json(text), masker)).decode()
        except ValueError:  # it was cut short
            pass
    return whole


def _value(value: JsonValue, masker: Masker) -> JsonValue:
    if isinstance(value, dict):
        return {masker.mask(key): _value(item, masker) for key, item in value.items()}
    if isinstance(value, list):
        return [_value(item, masker) for item in value]
    return value if (hidden := masker.mask(str(value))) == str(value) else hidden
