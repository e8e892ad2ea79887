"""Asking the customer for a slot, with its choices or its form, and showing the form of a whole request."""

from collections.abc import Sequence
from operator import gt, lt

from pydantic import JsonValue

from router.contract.model import Slot
from router.contract.templates import holds, render
from router.core.form import EDIT, FORM, MAX_FIELDS, Form, FormField
from router.dialogue import cues
from router.errors import Refusal
from router.language.text import fold
from router.messages import Choice, Question, Text, Values
from router.slots import Flaw
from router.specialist.filling import forms
from router.specialist.filling.mentions import Mentions
from router.specialist.filling.paging import page_of
from router.specialist.filling.state import READING, REJECTED, SlotState


class NeedsInput(Exception):
    def __init__(self, text: str, question: Question, fields: Sequence[FormField] = (), *, again: bool) -> None:
        self.text, self.question, self.fields, self.again = text, question, list(fields), again

    def slots(self, filled: Values) -> Values:
        form = Form(fields=tuple(self.fields[:MAX_FIELDS])).model_dump(mode="json") if self.fields else None
        return filled | {FORM: form} if form else filled


class Questions:
    def __init__(self, state: SlotState) -> None:
        self._state, self._work, self._intent, self._task = state, state.work, state.intent, state.work.task
        self._language = self._task.language
        self._mentions = Mentions(state)

    def ask(
        self,
        name: str,
        slot: Slot,
        choices: list[Choice],
        scope: Values,
        *,
        again: bool,
        reading: JsonValue = None,
        flaws: Sequence[Flaw] = (),
    ) -> NeedsInput:
        language, wording, fields = self._language, self._work.wording, []
        text = self._work.say(slot.ask or wording.ask, scope | {"slot": name.replace("_", " ")})
        if reading and (slot.type or slot.many):
            self._state.filled[READING] = {name: reading}
        if kind := self._work.slot_type(slot):
            fields = forms.typed_fields(name, kind, reading, flaws, language, required=True)
            if reading is not None and not again:
                shown_as = ", ".join(str(field.value) for field in fields if field.value)
                asks = next((flaw.text for flaw in flaws if flaw.blocking), wording.is_that_right)[language]
                text = self._work.say(wording.read_as, {"value": shown_as, "question": asks})
            fields += self._later_fields(name)
        elif slot.many and choices:
            field = forms.choice_field(name, self._label(name, slot), choices, reading, many=True)
            fields = [field.model_copy(update={"error": flaws[0].text[language] if flaws else ""})]
        text, offered = page_of(text, choices, self._state.page(name), wording, language)
        if again:
            text = render(wording.ask_again[language], {"question": text}, language)
        return NeedsInput(
            text, Question(slot=name, choices=offered, many=slot.many, free=slot.takes_any_text), fields, again=again
        )

    async def edit(self) -> NeedsInput | None:
        """Return the form of the whole request, if the customer asked for it or said only that something is wrong."""
        heard, unchanged = fold(self._task.text).lower(), self._state.amending and not self._state.changed
        types = {name: kind for name, slot in self._intent.slots.items() if (kind := self._work.slot_type(slot))}
        named = [
            name for name, kind in types.items() if name in self._state.filled and any(n in heard for n in kind.names)
        ]
        if not unchanged or cues.is_yes(heard) or not (self._state.editing or named or self._task.asked == EDIT):
            return None
        fields = [field for name, slot in self._intent.slots.items() for field in await self._fields(name, slot)]
        if named:
            name, self._state.filled[READING] = named[0], {named[0]: self._state.filled.pop(named[0])}
            text = self._work.say(self._intent.slots[name].ask or self._work.wording.what_to_change, self._state.values)
            return NeedsInput(text, Question(slot=name, free=True), fields, again=False)
        text = self._work.wording.what_to_change[self._language]
        return NeedsInput(text, Question(slot=EDIT, free=True), fields, again=False) if fields else None

    async def ask_again(self, parameter: str) -> NeedsInput | None:
        """Ask for the slot behind an argument that a tool would not take.

        Raises `Refusal` when asking could only bring the same id again: it was offered, or was rejected before.
        """
        wholes = (n for n, value in self._state.filled.items() if isinstance(value, dict) and parameter in value)
        if (name := parameter if parameter in self._intent.slots else next(wholes, "")) not in self._intent.slots:
            return None
        slot, value, wording = self._intent.slots[name], self._state.filled.get(name), self._work.wording
        self._state.set(name, None)
        given, choices = str(value or ""), await self._state.choices(slot, self._state.values)
        if given and (slot.entity or slot.choices) and not (slot.many or slot.each or slot.free):
            label = next((choice.label for choice in choices if choice.value == given), None)
            if label or self._state.filled.get(REJECTED) == given:
                raise Refusal(self._work.say(wording.unusable_choice, {"value": given if slot.entity else label}))
            self._state.filled[REJECTED] = given
        if value is None and slot.unsaid == "skip":  # it was never asked for, and the tool cannot do without it
            return self.ask(name, slot, choices, self._state.values, again=False)
        flaw = Flaw(wording.unusable_value, parameter if parameter != name else "")
        need = self.ask(name, slot, choices, self._state.values, again=True, reading=value, flaws=[flaw])
        if isinstance(schema := self._state.parameter(name), dict) and given.isdecimal():
            for key, text, beyond in (("maximum", wording.at_most, gt), ("minimum", wording.at_least, lt)):
                if isinstance(limit := schema.get(key), int | float) and beyond(int(given[:30]), limit):
                    need.text += " " + render(text[self._language], {"limit": limit}, self._language)
        return need

    def _label(self, name: str, slot: Slot) -> str:
        return self._work.say(
            slot.label or slot.ask or Text(en=name.replace("_", " ").capitalize()), self._state.values
        )

    async def _fields(self, name: str, slot: Slot) -> list[FormField]:
        """Return a slot as it stands in the form of the whole request."""
        value, label, required = self._state.filled.get(name), self._label(name, slot), slot.unsaid != "skip"
        if slot.entity or not holds(slot.when, self._state.values) or (value is None and required):
            return []
        if kind := self._work.slot_type(slot):
            return forms.typed_fields(name, kind, value, [], self._language, required=required)
        if slot.each and isinstance(value, list) and isinstance(elements := self._state.values[slot.each], list):
            offers = [
                await self._state.choices(slot, self._state.values | {slot.each: element}) for element in elements
            ]
            names = {
                c.value: c.label for c in await self._state.choices(self._intent.slots[slot.each], self._state.values)
            }
            return [
                forms.choice_field(f"{name}.{i}", f"{names.get(str(e), e)}: {label}", offers[i], value[i], many=False)
                for i, e in enumerate(elements)
            ]
        if slot.choices or slot.options:
            choices = await self._state.choices(slot, self._state.values)
            return [forms.choice_field(name, label, choices, value, many=slot.many, required=required)]
        return [FormField(name=name, label=label, value=str(value or ""), required=required)]

    def _later_fields(self, name: str) -> list[FormField]:
        """One form asks for all that is still to be typed, such as a title and its tax id."""
        names, fields = list(self._intent.slots), []
        for later in names[names.index(name) + 1 :] if not self._intent.skill else ():
            slot = self._intent.slots[later]
            if (kind := self._work.slot_type(slot)) and slot.unsaid != "skip" and holds(slot.when, self._state.values):
                typed = forms.submitted_fields(later, self._state.submitted)
                heard = next(
                    filter(None, (kind.parse(text, asked=False) for text in self._mentions.texts(False))), None
                )
                value = (
                    kind.from_fields(typed)
                    if typed
                    else self._state.filled.get(later) or (heard.value if heard else None)
                )
                fields += forms.typed_fields(later, kind, value, [], self._language, required=True)
        return fields
