"""Slot types. Each is one module with a `TYPE`, imported only by a specialist whose contract names it."""

from importlib import import_module
from typing import Final

from router.slots.base import Flaw, Parsed, SlotType

__all__ = ["BUILT_IN", "Flaw", "Parsed", "SlotType", "built_in"]

BUILT_IN: Final = ("address", "organisation", "person", "tax_id", "email", "phone", "quantity")


def built_in(name: str) -> SlotType:
    kind: SlotType = import_module(f"router.slots.{name}").TYPE
    return kind
