"""What a request's slots hold so far, which travels with the task from one turn to the next."""

from collections.abc import Awaitable, Callable

from pydantic import JsonValue

from router.contract.model import Intent, Slot
from router.contract.templates import bind, holds
from router.core.form import EDIT, EDITABLE, MISTYPED, VALUES
from router.memory.facts import RECALLED, recalled_slots
from router.messages import Choice, Values
from router.specialist.filling import defaults, extraction
from router.specialist.filling.paging import Page
from router.specialist.work import Work

USED_LABELS = "_spent"
"""Kept among the slots: the labels picked so far, whose words must not pick anything else."""
_NO_RECALL = "_no_recall"
PAGE = "_page"
"""Kept among the slots while the customer leafs through a long list of choices."""
REJECTED = "_rejected"
"""Kept among the slots: the last id that a tool would not take."""
REQUEST_CLAUSE = "_words"
"""Kept among the slots: the clause that carried the request, when the request also has background."""
READING = "_reading"
"""Kept among the slots while a form shows a value that is unsure or incomplete."""
_WAITING = "_waiting"
"""Kept among the slots: what a form held for later slots, while an earlier one is asked about."""


class SlotState:
    def __init__(self, work: Work, intent: Intent, read: Callable[[str, Values], Awaitable[Values]]) -> None:
        self.work, self.intent, self._read, self._task = work, intent, read, work.task
        self._asked, self._language = work.task.asked, work.task.language
        self.filled: Values = dict(work.task.slots)
        submitted, readings = self.filled.pop(VALUES, None), self.filled.pop(READING, None)
        self.readings = readings if isinstance(readings, dict) else {}
        """By slot, the unsure value that the last question showed."""
        waiting = self.filled.pop(_WAITING, None)
        self.submitted = {k: v for form in (waiting, submitted) if isinstance(form, dict) for k, v in form.items()}
        self.mistyped, self.editing = self.filled.pop(MISTYPED, ""), bool(self.filled.pop(EDIT, False))
        self.filled.pop(EDITABLE, None)
        self.amending = work.task.correcting or work.task.asked == EDIT
        if work.task.request and not (self.filled or self._asked):
            self.filled[REQUEST_CLAUSE] = work.task.text[:1_000]
        self.looked_up: Values = {}
        self.changed = bool(self.submitted)
        self.remarks: list[str] = []
        """These are doubts about a value that do not stop it being used."""
        self._follow_named_entities()
        if not self.amending:  # recalled afresh, so that what has been said or erased since counts
            self._drop_recalled()

    @property
    def values(self) -> Values:
        """Return everything that a template or a condition can name. A value's fields stand beside it."""
        slots = self.intent.slots
        own = {k: extraction.real_values(v) if slots[k].choices else v for k, v in self.filled.items() if k in slots}
        return dict.fromkeys(slots) | self.looked_up | self.fields | own

    @property
    def fields(self) -> Values:
        whole = (value for name, value in self.filled.items() if name in self.intent.slots and isinstance(value, dict))
        return {name: part for value in whole for name, part in value.items() if part}

    @property
    def unfinished(self) -> Values:
        """Return what to keep while a question is open."""
        return self.filled | {_WAITING: self.submitted} if self.submitted else self.filled

    @property
    def editable(self) -> bool:
        return any(not slot.entity and holds(slot.when, self.values) for slot in self.intent.slots.values())

    def stop_recalling(self) -> None:
        """For the rest of this request, ask."""
        self._drop_recalled()
        self.filled[_NO_RECALL] = True

    def set(self, name: str, value: JsonValue, *, recalled: bool = False) -> None:
        """What was chosen out of the old value, or remembered with it, no longer applies."""
        slot, old = self.intent.slots[name], self.filled.pop(name, None)
        names = [other for other in recalled_slots(self.filled) if other != name] + [name] * recalled
        self.filled.pop(RECALLED, None)
        self.filled |= ({RECALLED: names} if names else {}) | ({name: value} if value is not None else {})
        if old is None or old == value:
            return
        self.changed |= value is not None
        if slot.remember:
            self._drop_recalled(belonging_to=slot.remember)
        order = list(self.intent.slots)
        for later in order[order.index(name) + 1 :]:
            if (spec := self.intent.slots[later]).each == name or (slot.entity and spec.choices):
                self.filled.pop(later, None)
                self.filled.pop(PAGE, None)
                self.drop_submitted(later)

    def drop_submitted(self, name: str) -> None:
        self.submitted = {k: v for k, v in self.submitted.items() if k.partition(".")[0] != name}

    def _follow_named_entities(self) -> None:
        """Naming another order starts again from it."""
        asked = self.intent.slots.get(self._asked or "")
        for name, slot in self.intent.slots.items():
            value = self._task.named.get(slot.entity or "")
            if (
                value
                and not slot.many
                and self.filled.get(name, value) != value
                and not (asked and asked.takes_any_text)
            ):
                self.set(name, value)
                self._asked = None

    def answers(self, name: str) -> bool:
        """Whether this task answers the slot's question, which it does only once."""
        if answering := self._asked == name:
            self._asked = None
        return answering

    def recall(self, name: str, choices: list[Choice]) -> str | None:
        if _NO_RECALL in self.filled:
            return None
        return defaults.recalled(self.work, self.intent, self.filled, name, choices)

    def _drop_recalled(self, belonging_to: str | None = None) -> None:
        for name in map(str, recalled_slots(self.filled)):
            slot = self.intent.slots.get(name)
            fact = self.work.contract.remember.get(slot.remember or "") if slot else None
            if slot and (belonging_to is None or (fact and fact.of == belonging_to)):
                self.set(name, None)

    def page(self, name: str) -> Page:
        kept = self.filled.get(PAGE)
        return Page.model_validate(kept) if isinstance(kept, dict) and kept.get("slot") == name else Page(slot=name)

    async def choices(self, slot: Slot, scope: Values) -> list[Choice]:
        if slot.choices is None:
            return extraction.from_options(slot, self._language)
        tool = self.work.registry.tools[slot.choices.tool]
        own = {name: scope[name] for name in tool.parameters if name in self.filled and name in scope}
        result = await self._read(tool.name, own | {k: bind(v, scope) for k, v in slot.choices.arguments.items()})
        words, shop = self.work.contract.words, self.work.registry.shop
        return extraction.from_result(slot.choices, result, scope, self._language, words, shop)

    def parameter(self, name: str) -> JsonValue:
        tool = self.work.registry.tools.get(self.intent.tool or "")
        return tool.parameters.get(name) if tool else None
