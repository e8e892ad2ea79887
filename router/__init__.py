"""Switchdesk. The names below, and those of `router.testing`, are its whole public Python surface."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from router.errors import Refusal
    from router.messages import Summary
    from router.specialist.skill import Skill
    from router.tools.call import Call

__all__ = ["Call", "Refusal", "Skill", "Summary"]

_HOMES = {"Call": "tools.call", "Refusal": "errors", "Skill": "specialist.skill", "Summary": "messages"}


def __getattr__(name: str) -> Any:
    """Imported on first use, so that the command line starts at once."""
    if name not in _HOMES:
        raise AttributeError(f"module 'router' has no attribute {name!r}")
    return getattr(import_module(f"router.{_HOMES[name]}"), name)
