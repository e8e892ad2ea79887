"""Filling a skill's slots from the message, a form, the conversation and the tools, or asking for them.

A value is taken only if it was said, picked or remembered. A reading that is unsure is shown in a form.
"""

from collections.abc import Awaitable, Callable, Sequence
from operator import gt, lt

from pydantic import JsonValue

from router.contract.model import Intent, Slot
from router.contract.templates import bind, holds, render
from router.core.form import EDIT, EDITABLE, FORM, MAX_FIELDS, MISTYPED, VALUES, Form, FormField
from router.dialogue import cues
from router.dialogue.choices import ENOUGH, MORE, Pick, amended, mentioned, pick, ruled_out
from router.errors import Refusal
from router.language.entities import without
from router.language.text import fold
from router.messages import Choice, Question, Text, Values
from router.slots import Flaw, Parsed, SlotType
from router.specialist import defaults, extraction, forms
from router.specialist.extraction import Page, shown
from router.specialist.work import Work
from router.tools.validation import json_type

_SPENT = "_spent"
"""Kept among the slots: the labels picked so far, whose words must not pick anything else."""
_RECALLED = "_recalled"
"""Kept among the slots: the names of those that were filled from what is remembered of the customer."""
_NO_RECALL = "_no_recall"
_PAGE = "_page"
"""Kept among the slots while the customer leafs through a long list of choices."""
_REJECTED = "_rejected"
"""Kept among the slots: the last id that a tool would not take."""
_WORDS = "_words"
"""Kept among the slots: the clause that carried the request, when the request also has background."""
_READING = "_reading"
"""Kept among the slots while a form shows a value that is unsure or incomplete."""
_WAITING = "_waiting"
"""Kept among the slots: what a form held for later slots, while an earlier one is asked about."""


def recalled_slots(filled: Values) -> list[JsonValue]:
    return list(names) if isinstance(names := filled.get(_RECALLED), list) else []


class NeedsInput(Exception):
    def __init__(self, text: str, question: Question, fields: Sequence[FormField] = (), *, again: bool) -> None:
        self.text, self.question, self.fields, self.again = text, question, list(fields), again

    def slots(self, filled: Values) -> Values:
        form = Form(fields=tuple(self.fields[:MAX_FIELDS])).model_dump(mode="json") if self.fields else None
        return filled | {FORM: form} if form else filled


class Slots:
    def __init__(self, work: Work, intent: Intent, read: Callable[[str, Values], Awaitable[Values]]) -> None:
        self._work, self._intent, self._read, self._task = work, intent, read, work.task
        self._asked, self._language = work.task.asked, work.task.language
        self.filled: Values = dict(work.task.slots)
        submitted, self._reading = self.filled.pop(VALUES, None), self.filled.pop(_READING, None)
        waiting = self.filled.pop(_WAITING, None)
        self._submitted = {k: v for form in (waiting, submitted) if isinstance(form, dict) for k, v in form.items()}
        self._mistyped, self.editing = self.filled.pop(MISTYPED, ""), bool(self.filled.pop(EDIT, False))
        self.filled.pop(EDITABLE, None)
        self._amending = work.task.correcting or work.task.asked == EDIT
        if work.task.request and not (self.filled or self._asked):
            self.filled[_WORDS] = work.task.text[:1_000]
        self.looked_up: Values = {}
        self.changed = bool(self._submitted)
        self.remarks: list[str] = []
        """These are doubts about a value that do not stop it being used."""
        self._follow_named_entities()
        if not self._amending:  # recalled afresh, so that what has been said or erased since counts
            self._drop_recalled()

    @property
    def values(self) -> Values:
        """Return everything that a template or a condition can name. A value's fields stand beside it."""
        slots = self._intent.slots
        own = {k: extraction.real_values(v) if slots[k].choices else v for k, v in self.filled.items() if k in slots}
        return dict.fromkeys(slots) | self.looked_up | self.fields | own

    @property
    def fields(self) -> Values:
        whole = (value for name, value in self.filled.items() if name in self._intent.slots and isinstance(value, dict))
        return {name: part for value in whole for name, part in value.items() if part}

    @property
    def unfinished(self) -> Values:
        """Return what to keep while a question is open."""
        return self.filled | {_WAITING: self._submitted} if self._submitted else self.filled

    @property
    def editable(self) -> bool:
        return any(not slot.entity and holds(slot.when, self.values) for slot in self._intent.slots.values())

    async def fill(self, name: str, *, ask: bool = True) -> JsonValue:
        """Raises `NeedsInput` when the customer must be asked, and `Refusal` when there is nothing to choose."""
        slot = self._intent.slots[name]
        if not holds(slot.when, self.values):
            self._set(name, None)
            return None
        if not ask:
            slot = slot.model_copy(update={"unsaid": "skip", "remember": None})
        if slot.each:
            await self._fill_each(name, slot, slot.each)
        elif kind := self._work.slot_type(slot):
            self._fill_typed(name, slot, kind)
        elif name in self._submitted:
            await self._fill_submitted(name, slot)
        elif name not in self.filled:
            if (value := await self._first_value(name, slot, self.values)) is not None:
                self.filled[name] = value
                self.changed |= slot.unsaid != "first"
        elif self._amending:
            await self._correct(name, slot)
        return self.values[name]

    async def apart(self, name: str) -> list[Values]:
        """If the request gives this slot a different option for different items, the filled slots of each write."""
        slots, tool = self._intent.slots, self._work.registry.tools.get(self._intent.tool or "")
        listed = next((n for n, slot in slots.items() if slot.many and slot.choices), "")
        items = self.filled.get(listed)
        if not (tool and tool.writes and slots[name].options and isinstance(items, list)) or name in self.filled:
            return []
        offered, options = await self._choices(slots[listed], self.values), await self._choices(slots[name], {})
        groups = extraction.grouped(self._task.request or self._task.text, offered, options)
        if len(groups) < 2 or sorted(item for group in groups.values() for item in group) != sorted(map(str, items)):
            return []
        return [self.filled | {name: option, listed: list(group)} for option, group in groups.items()]

    async def edit(self) -> NeedsInput | None:
        """Return the form of the whole request, if the customer asked for it or said only that something is wrong."""
        heard, unchanged = fold(self._task.text).lower(), self._amending and not self.changed
        types = {name: kind for name, slot in self._intent.slots.items() if (kind := self._work.slot_type(slot))}
        named = [name for name, kind in types.items() if name in self.filled and any(n in heard for n in kind.names)]
        if not unchanged or cues.is_yes(heard) or not (self.editing or named or self._task.asked == EDIT):
            return None
        fields = [field for name, slot in self._intent.slots.items() for field in await self._fields(name, slot)]
        if named:
            name, self.filled[_READING] = named[0], {named[0]: self.filled.pop(named[0])}
            text = self._work.say(self._intent.slots[name].ask or self._work.wording.what_to_change, self.values)
            return NeedsInput(text, Question(slot=name, free=True), fields, again=False)
        text = self._work.wording.what_to_change[self._language]
        return NeedsInput(text, Question(slot=EDIT, free=True), fields, again=False) if fields else None

    def stop_recalling(self) -> None:
        """For the rest of this request, ask."""
        self._drop_recalled()
        self.filled[_NO_RECALL] = True

    async def ask_again(self, parameter: str) -> NeedsInput | None:
        """Ask for the slot behind an argument that a tool would not take.

        Raises `Refusal` when asking could only bring the same id again: it was offered, or was rejected before.
        """
        wholes = (n for n, value in self.filled.items() if isinstance(value, dict) and parameter in value)
        if (name := parameter if parameter in self._intent.slots else next(wholes, "")) not in self._intent.slots:
            return None
        slot, value, wording = self._intent.slots[name], self.filled.get(name), self._work.wording
        self._set(name, None)
        given, choices = str(value or ""), await self._choices(slot, self.values)
        if given and (slot.entity or slot.choices) and not (slot.many or slot.each or slot.free):
            label = next((choice.label for choice in choices if choice.value == given), None)
            if label or self.filled.get(_REJECTED) == given:
                raise Refusal(self._work.say(wording.unusable_choice, {"value": given if slot.entity else label}))
            self.filled[_REJECTED] = given
        if value is None and slot.unsaid == "skip":  # it was never asked for, and the tool cannot do without it
            return self._question(name, slot, choices, self.values, again=False)
        flaw = Flaw(wording.unusable_value, parameter if parameter != name else "")
        need = self._question(name, slot, choices, self.values, again=True, reading=value, flaws=[flaw])
        if isinstance(schema := self._parameter(name), dict) and given.isdecimal():
            for key, text, beyond in (("maximum", wording.at_most, gt), ("minimum", wording.at_least, lt)):
                if isinstance(limit := schema.get(key), int | float) and beyond(int(given[:30]), limit):
                    need.text += " " + render(text[self._language], {"limit": limit}, self._language)
        return need

    def _set(self, name: str, value: JsonValue, *, recalled: bool = False) -> None:
        """What was chosen out of the old value, or remembered with it, no longer applies."""
        slot, old = self._intent.slots[name], self.filled.pop(name, None)
        names = [other for other in recalled_slots(self.filled) if other != name] + [name] * recalled
        self.filled.pop(_RECALLED, None)
        self.filled |= ({_RECALLED: names} if names else {}) | ({name: value} if value is not None else {})
        if old is None or old == value:
            return
        self.changed |= value is not None
        if slot.remember:
            self._drop_recalled(belonging_to=slot.remember)
        order = list(self._intent.slots)
        for later in order[order.index(name) + 1 :]:
            if (spec := self._intent.slots[later]).each == name or (slot.entity and spec.choices):
                self.filled.pop(later, None)
                self.filled.pop(_PAGE, None)
                self._submitted = {k: v for k, v in self._submitted.items() if k.partition(".")[0] != later}

    def _follow_named_entities(self) -> None:
        """Naming another order starts again from it."""
        asked = self._intent.slots.get(self._asked or "")
        for name, slot in self._intent.slots.items():
            value = self._task.named.get(slot.entity or "")
            if (
                value
                and not slot.many
                and self.filled.get(name, value) != value
                and not (asked and asked.takes_any_text)
            ):
                self._set(name, value)
                self._asked = None

    def _answers(self, name: str) -> bool:
        """Whether this task answers the slot's question, which it does only once."""
        if answering := self._asked == name:
            self._asked = None
        return answering

    def _texts(self, answering: bool) -> list[str]:
        """A value is looked for in this message, then in the clause that carried the request, then round that."""
        task = self._task
        texts = (
            [task.text] if answering or self._amending else [task.text, str(self.filled.get(_WORDS, "")), task.request]
        )
        return [text for text in dict.fromkeys(texts) if text]

    def _without_ids(self, text: str) -> str:
        """Bare digits stay, as they may be a postcode, unless they are the id of the record in hand."""
        found = self._work.registry.entities.find(text)
        return without(
            text, [m for m in found if not text[m.start : m.end].isdecimal() or m.value in self.filled.values()]
        )

    def _fill_typed(self, name: str, slot: Slot, kind: SlotType) -> None:
        answering, current, parsed = self._answers(name), self.filled.get(name), None
        texts = [self._without_ids(text) for text in self._texts(answering)]
        reading = self._reading.get(name) if isinstance(self._reading, dict) else None
        if (fields := forms.submitted_fields(name, self._submitted)) is not None:
            self._submitted = {k: v for k, v in self._submitted.items() if k.partition(".")[0] != name}
            if (value := kind.from_fields(fields)) is None:
                self._set(name, None)
            parsed, current = None if value is None else Parsed(value), None
        elif current is not None:
            said = self._task.text and (self._amending or self._task.asked)
            parsed = kind.merge(current, texts[0]) if said else None
        elif answering and reading is not None and texts:
            field = next((flaw.field for flaw in kind.check(reading) if flaw.blocking), "")
            parsed = Parsed(reading) if cues.is_yes(fold(texts[0])) else kind.merge(reading, texts[0], field=field)
        else:
            found = [kind.parse(text, asked=answering) for text in texts]
            parsed = next(filter(None, found), None)
            if parsed and _WORDS in self.filled and not any(found[:-1]) and len(found) > 1:
                parsed = Parsed(parsed.value, sure=False)  # it stands only in the background
        if parsed is None and current is not None:
            if self._amending and name in recalled_slots(self.filled) and cues.OTHER.search(fold(self._task.text)):
                self.stop_recalling()
                raise self._question(name, slot, [], self.values, again=False)
            parsed = Parsed(current)
        elif parsed is None and not answering and fields is None and (known := self._recall(name, [])):
            return self._set(name, known, recalled=True)
        elif parsed is None:
            if slot.unsaid == "skip" and (not answering or fields is not None):
                return None
            raise self._question(name, slot, [], self.values, again=answering, reading=reading)
        flaws = kind.check(parsed.value)
        if not parsed.sure or any(flaw.blocking for flaw in flaws):
            self._set(name, None)
            raise self._question(name, slot, [], self.values, again=False, reading=parsed.value, flaws=flaws)
        self.remarks += [flaw.text[self._language] for flaw in flaws if flaw.text[self._language] not in self.remarks]
        if parsed.value != current:
            self.changed = True
            self._set(name, parsed.value)
        return None

    async def _fill_submitted(self, name: str, slot: Slot) -> None:
        """An element that stays in a list keeps what was chosen for it, so only new ones are asked about."""
        try:
            value = await self._from_form(name, slot, self.values, self._submitted.pop(name))
        except NeedsInput:
            self._set(name, None)  # or the old value would stand, whatever the answer
            raise
        kept: Values = {}
        if isinstance(old := self.filled.get(name), list) and isinstance(value, list):
            value, places = forms.staying_first(old, value)
            for later, spec in self._intent.slots.items():
                if spec.each == name and isinstance(chosen := self.filled.get(later), list):
                    given = [self._submitted.pop(f"{later}.{i}", None) or pick for i, pick in enumerate(chosen)]
                    kept |= {f"{later}.{i}": given[place] for i, place in enumerate(places) if place < len(given)}
        self._set(name, value)
        self._submitted |= {key: extraction.real_values(each) for key, each in kept.items()}

    async def _from_form(self, name: str, slot: Slot, scope: Values, given: JsonValue) -> JsonValue:
        self._answers(name)
        choices = await self._choices(slot, scope)
        if slot.choices or slot.options:
            found = forms.submitted_choices(given, choices)
        elif typed := " ".join(str(given).split()) if given else "":
            found = [typed] if slot.takes_any_text else self._typed(name, slot, [typed], asked=True)
        else:
            found = []
        if not found and (given or slot.unsaid != "skip"):
            raise self._question(
                name, slot, choices, scope, again=True, flaws=[Flaw(self._work.wording.unusable_value)]
            )
        return None if not found else list(found) if slot.many else found[0]

    async def _fill_each(self, name: str, slot: Slot, each: str) -> None:
        elements, chosen = self.values[each], self.filled.get(name)
        elements = elements if isinstance(elements, list) else [elements]
        chosen = self.filled[name] = list(chosen) if isinstance(chosen, list) else []
        for index, element in enumerate(elements):
            scope = self.values | {each: element}
            if given := self._submitted.pop(f"{name}.{index}", None):
                self._submitted = {f"{name}.{i}": v for i, v in enumerate(chosen) if i > index} | self._submitted
                del chosen[index:]  # if this one is refused, it is the next to be asked for
                chosen.append(await self._from_form(name, slot, scope, given))
            elif index >= len(chosen):
                chosen.append(await self._first_value(name, slot, scope))
                self.changed = True
            elif self._amending:
                found = self._mentioned(slot, await self._choices(slot, scope), self._task.text).values
                if found and found[0] != chosen[index]:
                    chosen[index], self.changed = found[0], True

    async def _first_value(self, name: str, slot: Slot, scope: Values) -> JsonValue:
        value = await self._heard(name, slot, scope)
        if self._page(name) != Page(slot=name):
            del self.filled[_PAGE]
        return value

    async def _heard(self, name: str, slot: Slot, scope: Values) -> JsonValue:
        task, answering = self._task, self._answers(name)
        texts = self._texts(answering)
        if answering and slot.takes_any_text:
            others = [other for other in self._intent.slots.values() if other is not self._intent.slots[name]]
            if answer := extraction.whole_answer(task.text, others):
                return answer
        if not (answering and task.picked) and (typed := self._typed(name, slot, texts, asked=answering)):
            return list(typed) if slot.many else typed[0]
        choices = await self._choices(slot, scope)
        if slot.entity and self._mistyped and slot.unsaid != "skip":
            need = self._question(name, slot, choices, scope, again=False)
            need.text = self._work.say(self._work.wording.mistyped, {"value": self._mistyped, "question": need.text})
            raise need
        read = self._answered(name, slot, choices) if answering else self._said(slot, choices, texts)
        if not read.sure and slot.many:
            raise self._question(name, slot, choices, scope, again=False, reading=list(read.values))
        found = list(read.values)
        if not found and not answering:
            if (known := self._recall(name, choices)) is not None:
                self._set(name, known, recalled=slot.remember is not None)
                return known
            found = self._implied(name, texts) or await self._named_elsewhere(slot, scope, texts)
            words = str(self.filled.get(_WORDS, ""))
            found = found or defaults.assumed(task, words, slot, choices, sure=read.sure)
        if found:
            spent = " ".join(choice.label for choice in choices if choice.value in found and not slot.entity)
            self.filled[_SPENT] = f"{self.filled.get(_SPENT, '')} {spent}".strip()[-1_000:]
            return list(found) if slot.many else found[0]
        if slot.unsaid == "skip" and not answering:
            return None
        if slot.choices and not choices:
            raise Refusal(self._work.say(slot.choices.none or self._work.wording.no_choices, scope))
        raise self._question(name, slot, choices, scope, again=answering)

    def _answered(self, name: str, slot: Slot, choices: list[Choice]) -> Pick:
        task = self._task
        picked = tuple(value for value in task.picked if any(choice.value == value for choice in choices))
        if MORE in task.picked and ENOUGH not in task.picked:
            self.filled[_PAGE] = self._page(name).turned(len(choices), picked).model_dump(mode="json")
            raise self._question(name, slot, choices, self.values, again=False)
        reading = self._reading.get(name) if isinstance(self._reading, dict) else None
        if isinstance(reading, list) and cues.is_yes(fold(task.text)):
            return Pick(tuple(map(str, reading)))
        read = Pick(picked)
        if not task.picked:  # only here are all the pages known
            read = pick(task.text, choices, many=slot.many) or self._mentioned(slot, choices, task.text)
        if (earlier := self._page(name).picked) and (read.values or ENOUGH in task.picked):
            wanted = {*read.values, *set(earlier).difference(ruled_out(task.text, choices))}
            return Pick(tuple(choice.value for choice in choices if choice.value in wanted), sure=read.sure)
        return read

    def _said(self, slot: Slot, choices: list[Choice], texts: list[str]) -> Pick:
        """Items that come from the background, or from clauses that say different things, are only a reading."""
        for text in texts:
            read = self._mentioned(slot, choices, text)
            if read.values or not read.sure:
                behind = text == self._task.request and _WORDS in self.filled and text != self.filled[_WORDS]
                if (
                    slot.many
                    and len(read.values) > 1
                    and (behind or extraction.scattered(text, choices, self._options()))
                ):
                    return Pick(read.values, sure=False)
                return read
        return Pick(())

    def _implied(self, name: str, texts: list[str]) -> list[str]:
        """A value that only one option has a slot for, such as a company's name, picks that option."""
        options = {
            str(slot.when[name])
            for slot in self._intent.slots.values()
            if name in slot.when and (kind := self._work.slot_type(slot))
            if any((parsed := kind.parse(self._without_ids(text), asked=False)) and parsed.sure for text in texts)
        }
        return list(options) if len(options) == 1 and options <= self._intent.slots[name].options.keys() else []

    def _options(self) -> list[Choice]:
        return [c for slot in self._intent.slots.values() for c in extraction.from_options(slot, self._language)]

    async def _named_elsewhere(self, slot: Slot, scope: Values, texts: list[str]) -> list[str]:
        """A record that the customer describes is the one meant, even if the request cannot apply to it."""
        if not (slot.entity and slot.choices) or not any(cues.residue(fold(text)) for text in texts):
            return []
        arguments = {name: value for name, value in slot.choices.arguments.items() if not isinstance(value, list)}
        if arguments == slot.choices.arguments and not slot.choices.where:
            return []
        if self._task.facts.get(slot.entity) and not any(cues.goods(fold(text)) for text in texts):
            return []
        wider = slot.choices.model_copy(update={"arguments": arguments, "where": {}})
        return list(
            self._said(slot, await self._choices(slot.model_copy(update={"choices": wider}), scope), texts).values
        )

    def _page(self, name: str) -> Page:
        kept = self.filled.get(_PAGE)
        return Page.model_validate(kept) if isinstance(kept, dict) and kept.get("slot") == name else Page(slot=name)

    def _typed(self, name: str, slot: Slot, texts: list[str], *, asked: bool = False) -> list[str]:
        entities = self._work.registry.entities
        if slot.entity:
            # In a correction, bare digits are an id only if the coordinator read them as one.
            first = [(m, text[m.start : m.end]) for text in texts[:1] for m in entities.find(text)]
            spelled = [
                m.value for m, typed in first if m.entity == slot.entity and not (self._amending and typed.isdecimal())
            ]
            named = self._task.named.get(slot.entity)
            if not (named or spelled or self._amending) and _WORDS not in self.filled:
                spelled = [m.value for text in texts for m in entities.find(text) if m.entity == slot.entity]
            return [named] if named and not (slot.many and spelled) else list(dict.fromkeys(spelled))
        numeric = json_type(self._parameter(name)) in ("integer", "number")
        found = next(filter(None, (extraction.by_pattern(slot, text, entities, numeric=numeric) for text in texts)), [])
        if (
            not found and asked and numeric and slot.pattern and texts
        ):  # "3" answers a slot whose pattern is "for (\d+)"
            numbers = extraction.by_pattern(Slot(pattern=[r"\d+"]), texts[0], entities, numeric=True)
            return numbers if len(numbers) == 1 else []
        return found

    def _parameter(self, name: str) -> JsonValue:
        tool = self._work.registry.tools.get(self._intent.tool or "")
        return tool.parameters.get(name) if tool else None

    def _mentioned(self, slot: Slot, choices: list[Choice], text: str) -> Pick:
        """A word inside a value that was typed, as "Special" in a company's name, picks nothing."""
        spent = "" if self._amending or slot.options else str(self.filled.get(_SPENT, ""))
        if slot.many and not slot.entity:  # the order's own number, as #1003, is not a copy's, as in "mug #2"
            text = without(
                text, [m for m in self._work.registry.entities.find(text) if m.value in self.filled.values()]
            )
        for name, other in self._intent.slots.items():
            if other.takes_any_text and isinstance(typed := self.filled.get(name), str):
                text = text.replace(typed, " ")
            parsed = kind.parse(text, asked=False) if slot.choices and (kind := self._work.slot_type(other)) else None
            for part in (parsed.value.values() if isinstance(parsed.value, dict) else [parsed.value]) if parsed else ():
                text = text.replace(str(part), " ")
        return mentioned(text, choices, many=slot.many, ignore=spent) if choices and text else Pick(())

    def _recall(self, name: str, choices: list[Choice]) -> str | None:
        if _NO_RECALL in self.filled:
            return None
        return defaults.recalled(self._work, self._intent, self.filled, name, choices)

    def _drop_recalled(self, belonging_to: str | None = None) -> None:
        for name in map(str, recalled_slots(self.filled)):
            slot = self._intent.slots.get(name)
            fact = self._work.contract.remember.get(slot.remember or "") if slot else None
            if slot and (belonging_to is None or (fact and fact.of == belonging_to)):
                self._set(name, None)

    async def _correct(self, name: str, slot: Slot) -> None:
        text, current = self._task.text, self.filled[name]
        choices = await self._choices(slot, self.values)
        others = extraction.the_others(text, choices, current) if not slot.many else []
        read = self._mentioned(slot, choices, text)
        found = self._typed(name, slot, [text]) or [choice.value for choice in others] or list(read.values)
        if slot.takes_any_text and isinstance(current, str):
            found = extraction.corrected_text(slot, current, text, self._work.registry.entities)
        if isinstance(current, list) and choices:
            read = amended(text, choices, [str(value) for value in current])
            found, plain = list(read.values), ruled_out(text, choices) or not extraction.scattered(text, choices, [])
            read = Pick(read.values, sure=read.sure and bool(plain))
        elif isinstance(current, list) and found and cues.ADDITION.search(fold(text)):
            found = list(dict.fromkeys(map(str, (*current, *found))))
        elif not found and name in recalled_slots(self.filled) and not self.changed and cues.OTHER.search(fold(text)):
            self.stop_recalling()
        elif not found:
            return
        if slot.options and found and found != [current]:
            self._leave_out_earlier_items()
        if not found or len(others) > 1 or (slot.many and not read.sure):
            self.changed = True
            self._set(name, None)
            raise self._question(name, slot, others or choices, self.values, again=False, reading=list(found))
        self._set(
            name,
            list(found) if slot.many else found[0],
            recalled=found == [current] and name in recalled_slots(self.filled),
        )

    def _leave_out_earlier_items(self) -> None:
        """ "And the lamp is cracked too" says nothing new of the shirt, so the shirt keeps its own proposal."""
        for name, before in self._task.slots.items():
            if (
                isinstance(before, list)
                and name in self._intent.slots
                and isinstance(now := self.filled.get(name), list)
            ):
                self.filled[name] = [value for value in now if value not in before] or now

    async def _choices(self, slot: Slot, scope: Values) -> list[Choice]:
        if slot.choices is None:
            return extraction.from_options(slot, self._language)
        tool = self._work.registry.tools[slot.choices.tool]
        own = {name: scope[name] for name in tool.parameters if name in self.filled and name in scope}
        result = await self._read(tool.name, own | {k: bind(v, scope) for k, v in slot.choices.arguments.items()})
        words, shop = self._work.contract.words, self._work.registry.shop
        return extraction.from_result(slot.choices, result, scope, self._language, words, shop)

    def _label(self, name: str, slot: Slot) -> str:
        return self._work.say(slot.label or slot.ask or Text(en=name.replace("_", " ").capitalize()), self.values)

    async def _fields(self, name: str, slot: Slot) -> list[FormField]:
        """Return a slot as it stands in the form of the whole request."""
        value, label, required = self.filled.get(name), self._label(name, slot), slot.unsaid != "skip"
        if slot.entity or not holds(slot.when, self.values) or (value is None and required):
            return []
        if kind := self._work.slot_type(slot):
            return forms.typed_fields(name, kind, value, [], self._language, required=required)
        if slot.each and isinstance(value, list) and isinstance(elements := self.values[slot.each], list):
            offers = [await self._choices(slot, self.values | {slot.each: element}) for element in elements]
            names = {c.value: c.label for c in await self._choices(self._intent.slots[slot.each], self.values)}
            return [
                forms.choice_field(f"{name}.{i}", f"{names.get(str(e), e)}: {label}", offers[i], value[i], many=False)
                for i, e in enumerate(elements)
            ]
        if slot.choices or slot.options:
            choices = await self._choices(slot, self.values)
            return [forms.choice_field(name, label, choices, value, many=slot.many, required=required)]
        return [FormField(name=name, label=label, value=str(value or ""), required=required)]

    def _question(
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
            self.filled[_READING] = {name: reading}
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
        text, offered = shown(text, choices, self._page(name), wording, language)
        if again:
            text = render(wording.ask_again[language], {"question": text}, language)
        return NeedsInput(
            text, Question(slot=name, choices=offered, many=slot.many, free=slot.takes_any_text), fields, again=again
        )

    def _later_fields(self, name: str) -> list[FormField]:
        """One form asks for all that is still to be typed, such as a title and its tax id."""
        names, fields = list(self._intent.slots), []
        for later in names[names.index(name) + 1 :] if not self._intent.skill else ():
            slot = self._intent.slots[later]
            if (kind := self._work.slot_type(slot)) and slot.unsaid != "skip" and holds(slot.when, self.values):
                typed = forms.submitted_fields(later, self._submitted)
                heard = next(filter(None, (kind.parse(text, asked=False) for text in self._texts(False))), None)
                value = kind.from_fields(typed) if typed else self.filled.get(later) or (heard.value if heard else None)
                fields += forms.typed_fields(later, kind, value, [], self._language, required=True)
        return fields
