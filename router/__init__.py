"""Switchdesk. docs/reference/python.md lists its public surface: the names below, and a few for tests and evals."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from router.core.form import FormField
    from router.core.mail import Smtp
    from router.embedded.proposals import Answer, Proposal
    from router.embedded.specialist import EmbeddedSpecialist, open_specialist
    from router.errors import BackendStatus, BadArguments, Refusal, ResultMismatch, SetupError, ToolError, ToolFailure
    from router.memory.facts import Fact, FactStore
    from router.messages import Summary, Text
    from router.slots.base import Flaw, Parsed, SlotType
    from router.slots.postal.regions import may_lie_in
    from router.specialist.skill import Skill
    from router.tools.call import Call

__all__ = [
    "Answer",
    "BackendStatus",
    "BadArguments",
    "Call",
    "EmbeddedSpecialist",
    "Fact",
    "FactStore",
    "Flaw",
    "FormField",
    "Parsed",
    "Proposal",
    "Refusal",
    "ResultMismatch",
    "SetupError",
    "Skill",
    "SlotType",
    "Smtp",
    "Summary",
    "Text",
    "ToolError",
    "ToolFailure",
    "may_lie_in",
    "open_specialist",
]

_HOMES = {
    "Answer": "embedded.proposals",
    "BackendStatus": "errors",
    "BadArguments": "errors",
    "Call": "tools.call",
    "EmbeddedSpecialist": "embedded.specialist",
    "Fact": "memory.facts",
    "FactStore": "memory.facts",
    "Flaw": "slots.base",
    "FormField": "core.form",
    "Parsed": "slots.base",
    "Proposal": "embedded.proposals",
    "Refusal": "errors",
    "ResultMismatch": "errors",
    "SetupError": "errors",
    "Skill": "specialist.skill",
    "SlotType": "slots.base",
    "Smtp": "core.mail",
    "Summary": "messages",
    "Text": "messages",
    "ToolError": "errors",
    "ToolFailure": "errors",
    "may_lie_in": "slots.postal.regions",
    "open_specialist": "embedded.specialist",
}


def __getattr__(name: str) -> Any:
    """Imported on first use, so that the command line starts at once."""
    if name not in _HOMES:
        raise AttributeError(f"module 'router' has no attribute {name!r}")
    return getattr(import_module(f"router.{_HOMES[name]}"), name)
