"""Filling a skill's slots from the message, a form, the conversation and the tools, and correcting them.

A value is taken only if it was said, picked or remembered. A reading that is unsure is shown in a form.
"""

from pydantic import JsonValue

from router.contract.model import Slot
from router.contract.templates import holds
from router.dialogue import cues
from router.dialogue.choices import ENOUGH, MORE, Pick, amended, pick, ruled_out
from router.errors import Refusal
from router.language.text import fold
from router.memory.facts import recalled_slots
from router.messages import Choice, Values
from router.slots import Flaw, Parsed, SlotType
from router.specialist.filling import defaults, extraction, forms
from router.specialist.filling.mentions import Mentions
from router.specialist.filling.paging import Page
from router.specialist.filling.questions import NeedsInput, Questions
from router.specialist.filling.state import PAGE, REQUEST_CLAUSE, USED_LABELS, SlotState


class Slots:
    def __init__(self, state: SlotState) -> None:
        self._state, self._work, self._intent, self._task = state, state.work, state.intent, state.work.task
        self._mentions, self._questions = Mentions(state), Questions(state)

    async def fill(self, name: str, *, ask: bool = True) -> JsonValue:
        """Raises `NeedsInput` when the customer must be asked, and `Refusal` when there is nothing to choose."""
        slot = self._intent.slots[name]
        if not holds(slot.when, self._state.values):
            self._state.set(name, None)
            return None
        if not ask:
            slot = slot.model_copy(update={"unsaid": "skip", "remember": None})
        if slot.each:
            await self._fill_each(name, slot, slot.each)
        elif kind := self._work.slot_type(slot):
            self._fill_typed(name, slot, kind)
        elif name in self._state.submitted:
            await self._fill_submitted(name, slot)
        elif name not in self._state.filled:
            if (value := await self._first_value(name, slot, self._state.values)) is not None:
                self._state.filled[name] = value
                self._state.changed |= slot.unsaid != "first"
        elif self._state.amending:
            await self._correct(name, slot)
        return self._state.values[name]

    async def split_by_option(self, name: str) -> list[Values]:
        """If the request gives this slot a different option for different items, the filled slots of each write."""
        slots, tool = self._intent.slots, self._work.registry.tools.get(self._intent.tool or "")
        listed = next((n for n, slot in slots.items() if slot.many and slot.choices), "")
        items = self._state.filled.get(listed)
        if not (tool and tool.writes and slots[name].options and isinstance(items, list)) or name in self._state.filled:
            return []
        offered, options = (
            await self._state.choices(slots[listed], self._state.values),
            await self._state.choices(slots[name], {}),
        )
        groups = extraction.grouped(self._task.request or self._task.text, offered, options)
        if len(groups) < 2 or sorted(item for group in groups.values() for item in group) != sorted(map(str, items)):
            return []
        return [self._state.filled | {name: option, listed: list(group)} for option, group in groups.items()]

    def _fill_typed(self, name: str, slot: Slot, kind: SlotType) -> None:
        answering, current, parsed = self._state.answers(name), self._state.filled.get(name), None
        texts = [self._mentions.without_ids(text) for text in self._mentions.texts(answering)]
        reading = self._state.readings.get(name)
        if (fields := forms.submitted_fields(name, self._state.submitted)) is not None:
            self._state.drop_submitted(name)
            if (value := kind.from_fields(fields)) is None:
                self._state.set(name, None)
            parsed, current = None if value is None else Parsed(value), None
        elif current is not None:
            said = self._task.text and (self._state.amending or self._task.asked)
            parsed = kind.merge(current, texts[0]) if said else None
        elif answering and reading is not None and texts:
            field = next((flaw.field for flaw in kind.check(reading) if flaw.blocking), "")
            parsed = Parsed(reading) if cues.is_yes(fold(texts[0])) else kind.merge(reading, texts[0], field=field)
        else:
            found = [kind.parse(text, asked=answering) for text in texts]
            parsed = next(filter(None, found), None)
            if parsed and REQUEST_CLAUSE in self._state.filled and not any(found[:-1]) and len(found) > 1:
                parsed = Parsed(parsed.value, sure=False)  # it stands only in the background
        if parsed is None and current is not None:
            if (
                self._state.amending
                and name in recalled_slots(self._state.filled)
                and cues.OTHER.search(fold(self._task.text))
            ):
                self._state.stop_recalling()
                raise self._questions.ask(name, slot, [], self._state.values, again=False)
            parsed = Parsed(current)
        elif parsed is None and not answering and fields is None and (known := self._state.recall(name, [])):
            return self._state.set(name, known, recalled=True)
        elif parsed is None:
            if slot.unsaid == "skip" and (not answering or fields is not None):
                return None
            raise self._questions.ask(name, slot, [], self._state.values, again=answering, reading=reading)
        flaws = kind.check(parsed.value)
        if not parsed.sure or any(flaw.blocking for flaw in flaws):
            self._state.set(name, None)
            raise self._questions.ask(
                name, slot, [], self._state.values, again=False, reading=parsed.value, flaws=flaws
            )
        self._state.remarks += [
            flaw.text[self._task.language]
            for flaw in flaws
            if flaw.text[self._task.language] not in self._state.remarks
        ]
        if parsed.value != current:
            self._state.changed = True
            self._state.set(name, parsed.value)
        return None

    async def _fill_submitted(self, name: str, slot: Slot) -> None:
        """An element that stays in a list keeps what was chosen for it, so only new ones are asked about."""
        try:
            value = await self._from_form(name, slot, self._state.values, self._state.submitted.pop(name))
        except NeedsInput:
            self._state.set(name, None)  # or the old value would stand, whatever the answer
            raise
        kept: Values = {}
        if isinstance(old := self._state.filled.get(name), list) and isinstance(value, list):
            value, places = forms.staying_first(old, value)
            for later, spec in self._intent.slots.items():
                if spec.each == name and isinstance(chosen := self._state.filled.get(later), list):
                    given = [self._state.submitted.pop(f"{later}.{i}", None) or one for i, one in enumerate(chosen)]
                    kept |= {f"{later}.{i}": given[place] for i, place in enumerate(places) if place < len(given)}
        self._state.set(name, value)
        self._state.submitted |= {key: extraction.real_values(each) for key, each in kept.items()}

    async def _from_form(self, name: str, slot: Slot, scope: Values, given: JsonValue) -> JsonValue:
        self._state.answers(name)  # the form uses up the slot's question, so the text cannot answer it too
        choices = await self._state.choices(slot, scope)
        if slot.choices or slot.options:
            found = forms.submitted_choices(given, choices)
        elif typed := " ".join(str(given).split()) if given else "":
            found = [typed] if slot.takes_any_text else self._mentions.spelled_out(name, slot, [typed], asked=True)
        else:
            found = []
        if not found and (given or slot.unsaid != "skip"):
            raise self._questions.ask(
                name, slot, choices, scope, again=True, flaws=[Flaw(self._work.wording.unusable_value)]
            )
        return None if not found else list(found) if slot.many else found[0]

    async def _fill_each(self, name: str, slot: Slot, each: str) -> None:
        elements, chosen = self._state.values[each], self._state.filled.get(name)
        elements = elements if isinstance(elements, list) else [elements]
        chosen = self._state.filled[name] = list(chosen) if isinstance(chosen, list) else []
        for index, element in enumerate(elements):
            scope = self._state.values | {each: element}
            if given := self._state.submitted.pop(f"{name}.{index}", None):
                self._state.submitted = {
                    f"{name}.{i}": v for i, v in enumerate(chosen) if i > index
                } | self._state.submitted
                del chosen[index:]  # if this one is refused, it is the next to be asked for
                chosen.append(await self._from_form(name, slot, scope, given))
            elif index >= len(chosen):
                chosen.append(await self._first_value(name, slot, scope))
                self._state.changed = True
            elif self._state.amending:
                found = self._mentions.mentioned(slot, await self._state.choices(slot, scope), self._task.text).values
                if found and found[0] != chosen[index]:
                    chosen[index], self._state.changed = found[0], True

    async def _first_value(self, name: str, slot: Slot, scope: Values) -> JsonValue:
        value = await self._find_value(name, slot, scope)
        if self._state.page(name) != Page(slot=name):
            del self._state.filled[PAGE]
        return value

    async def _find_value(self, name: str, slot: Slot, scope: Values) -> JsonValue:
        task, answering = self._task, self._state.answers(name)
        texts = self._mentions.texts(answering)
        if answering and slot.takes_any_text:
            others = [other for other in self._intent.slots.values() if other is not self._intent.slots[name]]
            if answer := extraction.whole_answer(task.text, others):
                return answer
        if not (answering and task.picked) and (
            typed := self._mentions.spelled_out(name, slot, texts, asked=answering)
        ):
            return list(typed) if slot.many else typed[0]
        choices = await self._state.choices(slot, scope)
        if slot.entity and self._state.mistyped and slot.unsaid != "skip":
            need = self._questions.ask(name, slot, choices, scope, again=False)
            need.text = self._work.say(
                self._work.wording.mistyped, {"value": self._state.mistyped, "question": need.text}
            )
            raise need
        read = self._answered(name, slot, choices) if answering else self._mentions.said(slot, choices, texts)
        if not read.sure and slot.many:
            raise self._questions.ask(name, slot, choices, scope, again=False, reading=list(read.values))
        found = list(read.values)
        if not found and not answering:
            if (known := self._state.recall(name, choices)) is not None:
                self._state.set(name, known, recalled=slot.remember is not None)
                return known
            found = self._mentions.implied(name, texts) or await self._mentions.named_elsewhere(slot, scope, texts)
            words = str(self._state.filled.get(REQUEST_CLAUSE, ""))
            found = found or defaults.assumed(task, words, slot, choices, sure=read.sure)
        if found:
            used = " ".join(choice.label for choice in choices if choice.value in found and not slot.entity)
            self._state.filled[USED_LABELS] = f"{self._state.filled.get(USED_LABELS, '')} {used}".strip()[-1_000:]
            return list(found) if slot.many else found[0]
        if slot.unsaid == "skip" and not answering:
            return None
        if slot.choices and not choices:
            raise Refusal(self._work.say(slot.choices.none or self._work.wording.no_choices, scope))
        raise self._questions.ask(name, slot, choices, scope, again=answering)

    def _answered(self, name: str, slot: Slot, choices: list[Choice]) -> Pick:
        task = self._task
        picked = tuple(value for value in task.picked if any(choice.value == value for choice in choices))
        if MORE in task.picked and ENOUGH not in task.picked:
            self._state.filled[PAGE] = self._state.page(name).turned(len(choices), picked).model_dump(mode="json")
            raise self._questions.ask(name, slot, choices, self._state.values, again=False)
        reading = self._state.readings.get(name)
        if isinstance(reading, list) and cues.is_yes(fold(task.text)):
            return Pick(tuple(map(str, reading)))
        read = Pick(picked)
        if not task.picked:  # only here are all the pages known
            read = pick(task.text, choices, many=slot.many) or self._mentions.mentioned(slot, choices, task.text)
        if (earlier := self._state.page(name).picked) and (read.values or ENOUGH in task.picked):
            wanted = {*read.values, *set(earlier).difference(ruled_out(task.text, choices))}
            return Pick(tuple(choice.value for choice in choices if choice.value in wanted), sure=read.sure)
        return read

    async def _correct(self, name: str, slot: Slot) -> None:
        text, current = self._task.text, self._state.filled[name]
        choices = await self._state.choices(slot, self._state.values)
        others = extraction.the_others(text, choices, current) if not slot.many else []
        read = self._mentions.mentioned(slot, choices, text)
        found = (
            self._mentions.spelled_out(name, slot, [text]) or [choice.value for choice in others] or list(read.values)
        )
        if slot.takes_any_text and isinstance(current, str):
            found = extraction.corrected_text(slot, current, text, self._work.registry.entities)
        if isinstance(current, list) and choices:
            read = amended(text, choices, [str(value) for value in current])
            found, plain = list(read.values), ruled_out(text, choices) or not extraction.scattered(text, choices, [])
            read = Pick(read.values, sure=read.sure and bool(plain))
        elif isinstance(current, list) and found and cues.ADDITION.search(fold(text)):
            found = list(dict.fromkeys(map(str, (*current, *found))))
        elif (
            not found
            and name in recalled_slots(self._state.filled)
            and not self._state.changed
            and cues.OTHER.search(fold(text))
        ):
            self._state.stop_recalling()
        elif not found:
            return
        if slot.options and found and found != [current]:
            self._leave_out_earlier_items()
        if not found or len(others) > 1 or (slot.many and not read.sure):
            self._state.changed = True
            self._state.set(name, None)
            raise self._questions.ask(
                name, slot, others or choices, self._state.values, again=False, reading=list(found)
            )
        self._state.set(
            name,
            list(found) if slot.many else found[0],
            recalled=found == [current] and name in recalled_slots(self._state.filled),
        )

    def _leave_out_earlier_items(self) -> None:
        """ "And the lamp is cracked too" says nothing new of the shirt, so the shirt keeps its own proposal."""
        for name, before in self._task.slots.items():
            if (
                isinstance(before, list)
                and name in self._intent.slots
                and isinstance(now := self._state.filled.get(name), list)
            ):
                self._state.filled[name] = [value for value in now if value not in before] or now
