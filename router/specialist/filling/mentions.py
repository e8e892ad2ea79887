"""Finding a slot's values in the customer's words. It changes no slot."""

from router.contract.model import Slot
from router.dialogue import cues
from router.dialogue.choices import Pick, mentioned
from router.language.entities import without
from router.language.text import fold
from router.messages import Choice, Values
from router.specialist.filling import extraction
from router.specialist.filling.state import REQUEST_CLAUSE, USED_LABELS, SlotState
from router.tools.validation import json_type


class Mentions:
    def __init__(self, state: SlotState) -> None:
        self._state, self._work, self._intent, self._task = state, state.work, state.intent, state.work.task
        self._language = self._task.language

    def texts(self, answering: bool) -> list[str]:
        """A value is looked for in this message, then in the clause that carried the request, then round that."""
        task = self._task
        texts = (
            [task.text]
            if answering or self._state.amending
            else [task.text, str(self._state.filled.get(REQUEST_CLAUSE, "")), task.request]
        )
        return [text for text in dict.fromkeys(texts) if text]

    def without_ids(self, text: str) -> str:
        """Bare digits stay, as they may be a postcode, unless they are the id of the record in hand."""
        found = self._work.registry.entities.find(text)
        return without(
            text, [m for m in found if not text[m.start : m.end].isdecimal() or m.value in self._state.filled.values()]
        )

    def spelled_out(self, name: str, slot: Slot, texts: list[str], *, asked: bool = False) -> list[str]:
        entities = self._work.registry.entities
        if slot.entity:
            # In a correction, bare digits are an id only if the coordinator read them as one.
            first = [(m, text[m.start : m.end]) for text in texts[:1] for m in entities.find(text)]
            spelled = [
                m.value
                for m, typed in first
                if m.entity == slot.entity and not (self._state.amending and typed.isdecimal())
            ]
            named = self._task.named.get(slot.entity)
            if not (named or spelled or self._state.amending) and REQUEST_CLAUSE not in self._state.filled:
                spelled = [m.value for text in texts for m in entities.find(text) if m.entity == slot.entity]
            return [named] if named and not (slot.many and spelled) else list(dict.fromkeys(spelled))
        numeric = json_type(self._state.parameter(name)) in ("integer", "number")
        found = next(filter(None, (extraction.by_pattern(slot, text, entities, numeric=numeric) for text in texts)), [])
        # "3" answers a slot whose pattern is "for (\d+)".
        if not found and asked and numeric and slot.pattern and texts:
            numbers = extraction.by_pattern(Slot(pattern=[r"\d+"]), texts[0], entities, numeric=True)
            return numbers if len(numbers) == 1 else []
        return found

    def mentioned(self, slot: Slot, choices: list[Choice], text: str) -> Pick:
        """A word inside a value that was typed, as "Special" in a company's name, picks nothing."""
        used = "" if self._state.amending or slot.options else str(self._state.filled.get(USED_LABELS, ""))
        if slot.many and not slot.entity:  # the order's own number, as #1003, is not a copy's, as in "mug #2"
            text = without(
                text, [m for m in self._work.registry.entities.find(text) if m.value in self._state.filled.values()]
            )
        for name, other in self._intent.slots.items():
            if other.takes_any_text and isinstance(typed := self._state.filled.get(name), str):
                text = text.replace(typed, " ")
            parsed = kind.parse(text, asked=False) if slot.choices and (kind := self._work.slot_type(other)) else None
            for part in (parsed.value.values() if isinstance(parsed.value, dict) else [parsed.value]) if parsed else ():
                text = text.replace(str(part), " ")
        return mentioned(text, choices, many=slot.many, ignore=used) if choices and text else Pick(())

    def said(self, slot: Slot, choices: list[Choice], texts: list[str]) -> Pick:
        """Items that come from the background, or from clauses that say different things, are only a reading."""
        for text in texts:
            read = self.mentioned(slot, choices, text)
            if read.values or not read.sure:
                behind = (
                    text == self._task.request
                    and REQUEST_CLAUSE in self._state.filled
                    and text != self._state.filled[REQUEST_CLAUSE]
                )
                if (
                    slot.many
                    and len(read.values) > 1
                    and (behind or extraction.scattered(text, choices, self._options()))
                ):
                    return Pick(read.values, sure=False)
                return read
        return Pick(())

    def implied(self, name: str, texts: list[str]) -> list[str]:
        """A value that only one option has a slot for, such as a company's name, picks that option."""
        options = {
            str(slot.when[name])
            for slot in self._intent.slots.values()
            if name in slot.when and (kind := self._work.slot_type(slot))
            if any((parsed := kind.parse(self.without_ids(text), asked=False)) and parsed.sure for text in texts)
        }
        return list(options) if len(options) == 1 and options <= self._intent.slots[name].options.keys() else []

    async def named_elsewhere(self, slot: Slot, scope: Values, texts: list[str]) -> list[str]:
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
            self.said(slot, await self._state.choices(slot.model_copy(update={"choices": wider}), scope), texts).values
        )

    def _options(self) -> list[Choice]:
        return [c for slot in self._intent.slots.values() for c in extraction.from_options(slot, self._language)]
