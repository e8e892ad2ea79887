"""Filling a skill's slots from the message, the conversation and the tools, or asking for them."""

from collections.abc import Awaitable, Callable
from operator import gt, lt

from pydantic import JsonValue

from router.contract.model import Intent, Slot
from router.contract.templates import bind, holds, render
from router.dialogue import cues, references
from router.dialogue.choices import ENOUGH, MORE, mentioned, pick, ruled_out
from router.errors import Refusal
from router.language.text import fold
from router.messages import Choice, Question, Values
from router.specialist import extraction
from router.specialist.extraction import Page, is_paged, shown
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


def recalled_slots(filled: Values) -> list[JsonValue]:
    return list(names) if isinstance(names := filled.get(_RECALLED), list) else []


class NeedsInput(Exception):
    def __init__(self, text: str, question: Question, *, again: bool) -> None:
        self.text, self.question, self.again = text, question, again


class Slots:
    def __init__(self, work: Work, intent: Intent, read: Callable[[str, Values], Awaitable[Values]]) -> None:
        self._work, self._intent, self._read = work, intent, read
        self._task = work.task
        self._asked = work.task.asked
        self.filled: Values = dict(work.task.slots)
        self.looked_up: Values = {}
        self.changed = False
        self._follow_named_entities()
        if not work.task.correcting:  # recalled afresh, so that what has been said or erased since counts
            self._drop_recalled()

    @property
    def values(self) -> Values:
        """Everything that a template or a condition can name."""
        slots = self._intent.slots
        own = {k: extraction.real_value(v) if slots[k].choices else v for k, v in self.filled.items() if k in slots}
        return dict.fromkeys(slots) | self.looked_up | own

    async def fill(self, name: str, *, ask: bool = True) -> JsonValue:
        """Raises `NeedsInput` when the customer must be asked, and `Refusal` when there is nothing to choose."""
        slot = self._intent.slots[name]
        if not holds(slot.when, self.values):
            self.filled.pop(name, None)
            self._mark(name, recalled=False)
            return None
        if not ask:
            slot = slot.model_copy(update={"unsaid": "skip", "remember": None})
        if slot.each:
            await self._fill_each(name, slot, slot.each)
        elif name not in self.filled:
            if (value := await self._first_value(name, slot, self.values)) is not None:
                self.filled[name] = value
                self.changed |= slot.unsaid != "first"
        elif self._task.correcting:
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

    def stop_recalling(self) -> None:
        """For the rest of this request, ask."""
        self._drop_recalled()
        self.filled[_NO_RECALL] = True

    async def ask_again(self, name: str) -> NeedsInput:
        """Raises `Refusal` when asking could only bring the same id again: it was offered, or was rejected before."""
        slot = self._intent.slots[name]
        self._mark(name, recalled=False)
        given, wording = str(self.filled.pop(name, "")), self._work.wording
        choices = await self._choices(slot, self.values)
        if given and (slot.entity or slot.choices) and not (slot.many or slot.each or slot.free):
            label = next((choice.label for choice in choices if choice.value == given), None)
            if label or self.filled.get(_REJECTED) == given:
                raise Refusal(self._work.say(wording.unusable_choice, {"value": given if slot.entity else label}))
            self.filled[_REJECTED] = given
        need = self._question(name, slot, choices, self.values, again=True)
        schema, language = self._parameter(name), self._task.language
        if isinstance(schema, dict) and given.isdecimal():
            for key, text, beyond in (("maximum", wording.at_most, gt), ("minimum", wording.at_least, lt)):
                if isinstance(limit := schema.get(key), int | float) and beyond(int(given[:30]), limit):
                    need.text += " " + render(text[language], {"limit": limit}, language)
        return need

    def _follow_named_entities(self) -> None:
        """Naming another order starts again from it: what was chosen out of the last one no longer applies."""
        asked = self._intent.slots.get(self._asked or "")
        for name, slot in self._intent.slots.items():
            value = self._task.named.get(slot.entity or "")
            if (
                value
                and not slot.many
                and self.filled.get(name, value) != value
                and not (asked and asked.takes_any_text)
            ):
                self._forget_after(name)
                self.filled[name], self._asked, self.changed = value, None, True

    def _forget_after(self, name: str) -> None:
        names = list(self._intent.slots)
        self.filled.pop(_PAGE, None)
        for later in names[names.index(name) + 1 :]:
            if self._intent.slots[later].choices:
                self.filled.pop(later, None)

    async def _fill_each(self, name: str, slot: Slot, each: str) -> None:
        elements, chosen = self.values[each], self.filled.get(name)
        elements = elements if isinstance(elements, list) else [elements]
        chosen = self.filled[name] = list(chosen) if isinstance(chosen, list) else []
        for index, element in enumerate(elements):
            scope = self.values | {each: element}
            if index >= len(chosen):
                chosen.append(await self._first_value(name, slot, scope))
                self.changed = True
            elif self._task.correcting:
                found = self._mentioned(slot, await self._choices(slot, scope), self._task.text)
                if found and found[0] != chosen[index]:
                    chosen[index], self.changed = found[0], True

    async def _first_value(self, name: str, slot: Slot, scope: Values) -> JsonValue:
        value = await self._heard(name, slot, scope)
        if self._page(name) != Page(slot=name):
            del self.filled[_PAGE]
        return value

    async def _heard(self, name: str, slot: Slot, scope: Values) -> JsonValue:
        task = self._task
        answering = self._asked == name
        if answering:
            self._asked = None
        if answering and MORE in task.picked and ENOUGH not in task.picked:
            choices = await self._choices(slot, scope)
            picked = [choice.value for choice in choices if choice.value in task.picked]
            self.filled[_PAGE] = self._page(name).turned(len(choices), picked).model_dump(mode="json")
            raise self._question(name, slot, choices, scope, again=False)
        if answering and slot.takes_any_text:
            if cues.stalls(fold(task.text)):
                raise self._question(name, slot, await self._choices(slot, scope), scope, again=False)
            others = [other for other in self._intent.slots.values() if other is not self._intent.slots[name]]
            if answer := extraction.whole_answer(task.text, others):
                return answer
        texts = [task.text] if answering or task.correcting else [task.text, task.request]
        if not (answering and task.picked) and (typed := self._typed(name, slot, texts, asked=answering)):
            return list(typed) if slot.many else typed[0]
        choices = await self._choices(slot, scope)
        found = [v for v in task.picked if any(c.value == v for c in choices)] if answering else []
        if not found and answering and is_paged(choices) and not task.picked:  # only here are all the pages known
            found = list(read.values) if (read := pick(task.text, choices, many=slot.many)) else []
        if not found and not (answering and ENOUGH in task.picked):
            found = next(filter(None, (self._mentioned(slot, choices, text) for text in texts)), [])
        if (earlier := self._page(name).picked) and (found or ENOUGH in task.picked):
            wanted = {*found, *set(earlier).difference(ruled_out(task.text, choices))}
            found = [choice.value for choice in choices if choice.value in wanted]
        if not found and not answering:
            if (known := self._recall(name, slot, choices)) is not None:
                self._mark(name, recalled=slot.remember is not None)
                return known
            found = self._unsaid(slot, choices)
        if found:
            spent = " ".join(choice.label for choice in choices if choice.value in found and not slot.entity)
            self.filled[_SPENT] = f"{self.filled.get(_SPENT, '')} {spent}".strip()[-1_000:]
            return list(found) if slot.many else found[0]
        if slot.unsaid == "skip" and not answering:
            return None
        if slot.choices and not choices:
            text = slot.choices.none or self._work.wording.no_choices
            raise Refusal(self._work.say(text, scope))
        raise self._question(name, slot, choices, scope, again=answering)

    def _page(self, name: str) -> Page:
        kept = self.filled.get(_PAGE)
        return Page.model_validate(kept) if isinstance(kept, dict) and kept.get("slot") == name else Page(slot=name)

    def _typed(self, name: str, slot: Slot, texts: list[str], *, asked: bool = False) -> list[str]:
        entities = self._work.registry.entities
        if slot.entity:
            spelled = [m.value for text in texts for m in entities.find(text) if m.entity == slot.entity]
            named = self._task.named.get(slot.entity)
            return [named] if named and not (slot.many and spelled) else list(dict.fromkeys(spelled))
        numeric = json_type(self._parameter(name)) in ("integer", "number")
        found = next(filter(None, (extraction.by_pattern(slot, text, entities, numeric=numeric) for text in texts)), [])
        if not found and asked and numeric and slot.pattern:  # "3" answers a slot whose pattern is "for (\d+)"
            numbers = extraction.by_pattern(Slot(pattern=[r"\d+"]), texts[0], entities, numeric=True)
            return numbers if len(numbers) == 1 else []
        return found

    def _parameter(self, name: str) -> JsonValue:
        tool = self._work.registry.tools.get(self._intent.tool or "")
        return tool.parameters.get(name) if tool else None

    def _mentioned(self, slot: Slot, choices: list[Choice], text: str) -> list[str]:
        spent = "" if self._task.correcting or slot.options else str(self.filled.get(_SPENT, ""))
        return list(mentioned(text, choices, many=slot.many, ignore=spent)) if choices and text else []

    def _unsaid(self, slot: Slot, choices: list[Choice]) -> list[str]:
        """The value to take when the customer named none."""
        text = fold(self._task.text)
        if remembered := self._task.facts.get(slot.entity or ""):
            if cues.OTHER.search(text) or cues.elliptical(text):
                return []
            fits = not slot.choices or any(choice.value == remembered for choice in choices)
            return [remembered] if fits or cues.PRONOUN.search(text) else []
        if slot.unsaid == "first":
            others = extraction.the_others(text, choices, choices[0].value) if choices else []
            return [] if len(others) > 1 else [choice.value for choice in (others or choices)[:1]]
        if slot.many and not slot.entity and cues.NAMES_A_PART.search(text):
            return []
        return [choices[0].value] if len(choices) == 1 and slot.unsaid == "ask" else []

    def _recall(self, name: str, slot: Slot, choices: list[Choice]) -> str | None:
        """A remembered value, or the one option under which the later slots are all remembered."""
        task = self._task
        if not task.recalled or _NO_RECALL in self.filled or slot.unsaid == "always_ask":
            return None
        if cues.OTHER.search(fold(f"{task.request} {task.text}")):
            return None
        if slot.remember is None:
            later = [other for other in self._intent.slots.values() if other.remember and name in other.when]
            implied = [option for option in slot.options if all(other.when[name] == option for other in later)]
            return implied[0] if later and implied and all(o.remember in task.recalled for o in later) else None
        value, owner = task.recalled.get(slot.remember), self._work.contract.remember[slot.remember].of
        owners = [n for n, other in self._intent.slots.items() if owner and other.remember == owner]
        if any(self.filled.get(n) != task.recalled.get(owner or "") for n in owners):
            return None
        return value if not (slot.choices or slot.options) or any(c.value == value for c in choices) else None

    def _mark(self, name: str, *, recalled: bool) -> None:
        names = [other for other in recalled_slots(self.filled) if other != name] + [name] * recalled
        self.filled.pop(_RECALLED, None)
        if names:
            self.filled[_RECALLED] = names

    def _drop_recalled(self, belonging_to: str | None = None) -> None:
        for name in map(str, recalled_slots(self.filled)):
            slot = self._intent.slots.get(name)
            fact = self._work.contract.remember.get(slot.remember or "") if slot else None
            if belonging_to is None or (fact and fact.of == belonging_to):
                self.filled.pop(name, None)
                self._mark(name, recalled=False)

    async def _correct(self, name: str, slot: Slot) -> None:
        text, current = self._task.text, self.filled[name]
        choices = await self._choices(slot, self.values)
        others = extraction.the_others(text, choices, current) if not slot.many else []
        if len(others) > 1:
            self.changed = True
            del self.filled[name]
            raise self._question(name, slot, others, self.values, again=False)
        # "Make it …" was cut off the correction, and a free slot's patterns look for such a lead-in.
        wanted = cues.wanted(text).strip()
        texts = [text, f"to {wanted}", f"改成{wanted}"] if slot.free else [text]
        if (partial := self._in_part(slot, choices, current)) == []:  # the last item was struck out
            self.changed = True
            del self.filled[name]
            raise self._question(name, slot, choices, self.values, again=False)
        found = partial or self._typed(name, slot, texts)
        found = found or [c.value for c in others] or self._mentioned(slot, choices, text)
        wants_another = not found and not self.changed and cues.OTHER.search(fold(text))
        if wants_another and slot.remember and name in recalled_slots(self.filled):
            self._drop_recalled(belonging_to=slot.remember)
            self._mark(name, recalled=False)
            del self.filled[name]
            raise self._question(name, slot, choices, self.values, again=False)
        value: JsonValue = (list(found) if slot.many else found[0]) if found else current
        if isinstance(value, list) and isinstance(current, list) and not partial and cues.ADDITION.search(fold(text)):
            value = current + [item for item in value if item not in current]
        if value != current:
            self.filled[name], self.changed = value, True
            self._mark(name, recalled=False)
            if slot.remember:
                self._drop_recalled(belonging_to=slot.remember)
            for later, spec in self._intent.slots.items():
                if spec.each == name:
                    self.filled.pop(later, None)
            if slot.entity:
                self._forget_after(name)

    def _in_part(self, slot: Slot, choices: list[Choice], current: JsonValue) -> list[str] | None:
        """The value after a correction that names only a part of it."""
        if isinstance(current, list):
            return references.without_struck(self._task.text, choices, [str(value) for value in current])
        mended = references.swapped(self._task.text, current) if slot.free and isinstance(current, str) else None
        return [mended] if mended else None

    async def _choices(self, slot: Slot, scope: Values) -> list[Choice]:
        if slot.choices is None:
            return extraction.from_options(slot, self._task.language)
        tool = self._work.registry.tools[slot.choices.tool]
        own = {name: scope[name] for name in tool.parameters if name in self.filled and name in scope}
        result = await self._read(tool.name, own | {k: bind(v, scope) for k, v in slot.choices.arguments.items()})
        words, shop = self._work.contract.words, self._work.registry.shop
        return extraction.from_result(slot.choices, result, scope, self._task.language, words, shop)

    def _question(self, name: str, slot: Slot, choices: list[Choice], scope: Values, *, again: bool) -> NeedsInput:
        language, wording = self._task.language, self._work.wording
        scope = scope | {"slot": name.replace("_", " ")}
        text = self._work.say(slot.ask or wording.ask, scope)
        text, offered = shown(text, choices, self._page(name), wording, language)
        if again:
            text = render(wording.ask_again[language], {"question": text}, language)
        question = Question(slot=name, choices=offered, many=slot.many, free=slot.takes_any_text)
        return NeedsInput(text, question, again=again)
