"""What a slot's type does: find a value in words, check it, take a correction, and lay it out as a form."""

from collections.abc import Mapping
from dataclasses import dataclass

from pydantic import JsonValue

from router.core.form import FormField
from router.messages import Language, Text


@dataclass(frozen=True, slots=True)
class Parsed:
    value: JsonValue
    sure: bool = True
    """An unsure value is shown in a form, and used only once the customer agrees to it."""


@dataclass(frozen=True, slots=True)
class Flaw:
    text: Text
    """A whole sentence for the customer. For a missing field it is the question that asks for it."""
    field: str = ""
    blocking: bool = True
    """One that does not block is said above the proposal."""


class SlotType:
    """Subclass this and override `parse`. The rest suits a value that is one line of text.

    Text comes as it was typed, with the shop's ids blanked out. A value with several fields is a dict of strings,
    and each field fills the tool's parameter of the same name.
    """

    label: Text = Text(en="Value")
    autocomplete: str = ""
    names: frozenset[str] = frozenset()
    """What customers call it, in lower case, so that "the tax id is wrong" asks for this slot again."""

    def parse(self, text: str, *, asked: bool) -> Parsed | None:
        """Find a value. With `asked` the text answers this slot's question; without, it may be about anything."""
        raise NotImplementedError

    def merge(self, current: JsonValue, text: str, *, field: str | None = None) -> Parsed | None:
        """Apply a correction, or return None if the text holds none. `field` is the one that was just asked for."""
        return self.parse(text, asked=field is not None)

    def check(self, value: JsonValue) -> list[Flaw]:
        return []

    def fields(self, value: JsonValue, language: Language) -> list[FormField]:
        """Lay out a value, or None, as a form. A lone field has no name of its own."""
        shown = "" if value is None else str(value)
        return [FormField(name="", label=self.label[language], value=shown, autocomplete=self.autocomplete)]

    def from_fields(self, values: Mapping[str, str]) -> JsonValue:
        """Make a value of what was typed in the form, by each field's name. `check` follows."""
        return values.get("", "").strip() or None
