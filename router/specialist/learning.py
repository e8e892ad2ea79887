"""What a task teaches about its customer: the values of the slots that the contract remembers. No I/O."""

from collections.abc import Iterator

from router.contract.model import Intent, Slot
from router.contract.templates import holds
from router.core.form import VALUES
from router.dialogue import cues
from router.dialogue.choices import mentioned
from router.language.entities import without
from router.language.text import fold
from router.memory.extraction import says
from router.memory.facts import may_keep, recalled_slots
from router.messages import Summary, Values
from router.specialist.filling import extraction
from router.specialist.work import Work


def learned(work: Work, summary: Summary) -> dict[str, str]:
    """Only what this message or form says, so no model or old request can plant a fact or revive an erased one."""
    contract, task = work.contract, work.task
    form = task.slots.get(VALUES)
    message = "\n".join([task.text, *map(str, form.values() if isinstance(form, dict) else ())]).strip()
    if not contract.remember or not message:
        return {}
    drafted = {draft.tool for draft in summary.drafts}
    intents = [i for name, i in contract.intents.items() if task.intent in (name, None) or i.tool in drafted]
    taken: Values = dict(summary.slots)
    for draft in summary.drafts:
        taken |= draft.arguments | draft.slots
    given: dict[str, str] = {}
    ruled_out = {fact for intent in contract.intents.values() for fact in _ruled_out(work, intent, taken)}
    for name, slot in (pair for intent in intents for pair in intent.slots.items()):
        if slot.remember and slot.remember not in ruled_out and name not in recalled_slots(taken):
            asked_for = summary.question is not None and summary.question.slot == name
            value = taken.get(name) or (None if asked_for else _in_passing(work, slot))
            if isinstance(value, str) and may_keep(value):
                given.setdefault(slot.remember, value)
    said = {fact for fact, value in given.items() if says(message, value)}
    found = {fact: value for fact, value in given.items() if fact in said or contract.remember[fact].of in said}
    work.masker.learn(dict(found))
    recalled = {str(name) for name in recalled_slots(task.slots)}
    free = {slot.remember for intent in intents for slot in intent.slots.values() if slot.takes_any_text}
    free -= {name for name, card in contract.remember.items() if card.of}
    found = {fact: value for fact, value in found.items() if fact not in free}
    # A refusal reports no slots, and a tax id typed for a new title must not be left with the saved one.
    typed_earlier = task.slots.keys() - recalled
    unsaved = {s.remember for i in intents for n, s in i.slots.items() if n in typed_earlier} - {*given, None}
    found = {fact: value for fact, value in found.items() if contract.remember[fact].of not in unsaved}
    borne_out = [fact for fact in given if fact in free and _borne_out(work, summary, fact, found, said)]
    return found | {fact: given[fact] for fact in borne_out}


def _borne_out(work: Work, summary: Summary, fact: str, shaped: dict[str, str], said: set[str]) -> bool:
    """A free slot takes any words, so they need more: a title its tax id, anything else a request that went through."""
    if belonging := {name for name, card in work.contract.remember.items() if card.of == fact}:
        return bool(belonging & shaped.keys())
    return fact in said and summary.status in ("proposed", "done")


def mask_what_is_given(work: Work) -> None:
    """A name has no shape, but one that a remembered slot's pattern finds is known before any model reads it."""
    for slot in (slot for intent in work.contract.intents.values() for slot in intent.slots.values()):
        if slot.remember:
            work.masker.learn({slot.remember: _in_passing(work, slot)})


def _ruled_out(work: Work, intent: Intent, taken: Values) -> Iterator[str]:
    """The facts whose slots do not apply to this request: a person's name is not their company's."""
    for slot in intent.slots.values():
        for name in slot.when.keys() & intent.slots.keys() if slot.remember else ():
            options = extraction.from_options(intent.slots[name], work.task.language)
            value = taken.get(name) or next(iter(mentioned(work.task.text, options, many=False).values), None)
            if slot.remember and value and not holds({name: slot.when[name]}, {name: value}):
                yield slot.remember


def _in_passing(work: Work, slot: Slot) -> str | None:
    """A value that came before the skill got as far as its slot."""
    text = work.task.text
    if kind := work.slot_type(slot):
        parsed = kind.parse(without(text, work.registry.entities.find(text)), asked=False)
        return parsed.value if parsed and parsed.sure and isinstance(parsed.value, str) else None
    found = extraction.by_pattern(slot, text, work.registry.entities, numeric=False)
    return next((value for value in found if says(cues.wanted(fold(text)), value)), None)
