"""Masking a trace's spans, once, before anything stores or exports them."""

from pydantic import JsonValue
from pydantic_core import from_json, to_json

from router.guards.masking import Masker
from router.messages import Span


def masked(span: Span, masker: Masker | None) -> Span:
    """With no masker the customer's name is unknown, so no text is kept. A model's input was masked when sent."""
    sent = span.input if span.kind == "model" else ""
    if masker is None:
        return span.model_copy(update={"input": sent, "output": "", "error": Masker().redact(span.error)})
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
