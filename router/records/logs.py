"""JSON log lines on standard error, and the masking of a trace's spans before anything stores or exports them.

The desk logs no customer's words, arguments or results. An exception or a library may quote them, so lines are masked.
"""

import json
import logging
import re
import sys
import threading
from contextvars import ContextVar
from types import TracebackType

import structlog
from pydantic import JsonValue
from pydantic_core import from_json, to_json
from structlog.typing import EventDict

from router.guards.masking import Masker
from router.messages import Span

_IMPERSONAL = re.compile(
    r'  File ".*", line \d+, in \S+$'
    r"|router\.bus\.dispatch\.\w+: .*"
    r"|router\.errors\.ToolFailure: (?:no answer|cannot connect|the connection failed|the circuit|the tool raised).*"
    r"|router\.[\w.]+|[\w.]+(?:Error|Exception|Timeout)\b"
)
_MASKER = ContextVar[Masker | None]("masker", default=None)
_OUR_OWN = frozenset(
    ("level", "timestamp", "service", "trace_id", "conversation_id", "turn_id", "proposal_id", "routes")
)
_ROUTINE = frozenset(("accepted", "answered", "finished", "task", "done"))
"""What every turn logs. These words hold nothing to look for."""
_JSON = json.JSONEncoder(ensure_ascii=False, default=repr)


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


def configure_logs(service: str, level: str) -> None:
    structlog.configure(
        processors=[
            structlog.contextvars.merge_contextvars,
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.processors.format_exc_info,
            _masked,
            lambda _logger, _method, line: _JSON.encode(line),
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
        cache_logger_on_first_use=True,
    )
    structlog.contextvars.bind_contextvars(service=service)
    logging.basicConfig(handlers=[_Libraries()], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    sys.excepthook = _uncaught
    threading.excepthook = lambda raised: _uncaught(raised.exc_type, raised.exc_value, raised.exc_traceback)


def mask_in_logs(masker: Masker) -> None:
    """From here on, this task's lines are also rid of the names and addresses that the masker knows."""
    _MASKER.set(masker)


def _masked(_logger: object, _method: str, line: EventDict) -> EventDict:
    masker = _MASKER.get() or Masker()
    return {key: value if key in _OUR_OWN else _redacted(value, masker) for key, value in line.items()}


def _redacted(value: object, masker: Masker) -> object:
    if value is None or isinstance(value, int | float) or (isinstance(value, str) and value in _ROUTINE):
        return value
    if isinstance(value, dict):
        return {masker.redact(str(key)): _redacted(item, masker) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_redacted(item, masker) for item in value]
    return masker.redact(value if isinstance(value, str) else repr(value))


def _uncaught(kind: type[BaseException], error: BaseException | None, traceback: TracebackType | None) -> None:
    structlog.get_logger().error("an exception was not caught", exc_info=(kind, error, traceback))


class _Libraries(logging.Handler):
    """Puts what libraries log into the same lines."""

    def emit(self, record: logging.LogRecord) -> None:
        structlog.get_logger().warning(record.getMessage(), logger=record.name, exc_info=record.exc_info)
