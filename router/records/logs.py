"""JSON log lines on standard error.

The desk logs no customer's words, arguments or results. An exception or a library may quote them, so lines are masked.
"""

import json
import logging
import sys
import threading
from contextvars import ContextVar
from types import TracebackType

import structlog
from structlog.typing import EventDict

from router.guards.masking import Masker

_MASKER = ContextVar[Masker | None]("masker", default=None)
_OUR_OWN = frozenset(
    ("level", "timestamp", "service", "trace_id", "conversation_id", "turn_id", "proposal_id", "routes")
)
_ROUTINE = frozenset(("accepted", "answered", "finished", "task", "done"))
"""What every turn logs. These words hold nothing to look for."""
_JSON = json.JSONEncoder(ensure_ascii=False, default=repr)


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
