"""The value that a slot takes when the customer names none: a remembered one, or the obvious choice. No I/O."""

from router.contract.model import Intent, Slot
from router.dialogue import cues
from router.language.text import fold, terms
from router.messages import Choice, Task, Values
from router.specialist.filling import extraction
from router.specialist.work import Work


def recalled(work: Work, intent: Intent, filled: Values, name: str, choices: list[Choice]) -> str | None:
    """Return a remembered value, or the one option under which the later slots are all remembered."""
    task, slot = work.task, intent.slots[name]
    if not task.recalled or slot.unsaid == "always_ask":
        return None
    if cues.OTHER.search(fold(f"{task.request} {task.text}")):
        return None
    if slot.remember is None:
        later = [other for other in intent.slots.values() if other.remember and name in other.when]
        implied = [option for option in slot.options if all(other.when[name] == option for other in later)]
        return implied[0] if later and implied and all(o.remember in task.recalled for o in later) else None
    value, owner = task.recalled.get(slot.remember), work.contract.remember[slot.remember].of
    owners = [n for n, other in intent.slots.items() if owner and other.remember == owner]
    if any(filled.get(n) != task.recalled.get(owner or "") for n in owners):
        return None
    return value if not (slot.choices or slot.options) or any(c.value == value for c in choices) else None


def assumed(task: Task, words: str, slot: Slot, choices: list[Choice], *, sure: bool) -> list[str]:
    """Return the value to take when the customer named none. Goods that fit no choice rule that out."""
    text = fold(words or task.text or task.request)
    if slot.unsaid == "first":
        others = extraction.the_others(text, choices, choices[0].value) if choices else []
        return [] if len(others) > 1 else [choice.value for choice in (others or choices)[:1]]
    remembered = task.facts.get(slot.entity or "")
    offered = terms(
        " ".join(fold(c.label) for c in choices if c.value == remembered or not remembered), characters=False
    )
    if (
        choices
        and (slot.entity or slot.many)
        and any(not terms(g, characters=False) & offered for g in cues.goods(text))
    ):
        return []
    if remembered:
        fits = not slot.choices or any(choice.value == remembered for choice in choices)
        return [remembered] if not cues.OTHER.search(text) and (fits or cues.PRONOUN.search(text)) else []
    if slot.many and not slot.entity and cues.NAMES_A_PART.search(text):
        return []
    return [choices[0].value] if len(choices) == 1 and slot.unsaid == "ask" and sure else []
