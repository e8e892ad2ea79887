"""A skill's slots as a form's fields, and a submitted form as their values. No I/O."""

from collections import Counter
from collections.abc import Sequence

from pydantic import JsonValue

from router.core.form import FormField, FormOption
from router.dialogue.choices import real_value
from router.messages import Choice, Language, Values
from router.slots import Flaw, SlotType


def typed_fields(
    name: str, kind: SlotType, value: JsonValue, flaws: Sequence[Flaw], language: Language, *, required: bool
) -> list[FormField]:
    errors = {flaw.field: flaw.text[language] for flaw in reversed(flaws)}
    return [
        field.model_copy(
            update={
                "name": f"{name}.{field.name}" if field.name else name,
                "error": errors.get(field.name, "" if at else errors.get("", "")),
                "required": field.required and required,
            }
        )
        for at, field in enumerate(kind.fields(value, language))
    ]


def choice_field(
    name: str, label: str, choices: Sequence[Choice], picked: JsonValue, *, many: bool, required: bool = True
) -> FormField:
    """Copies of one item become one option with a quantity."""
    most = Counter(real_value(choice.value) for choice in choices)
    options = tuple(
        FormOption(value=c.value, label=c.label, most=most[c.value] if many else 1) for c in choices if c.value in most
    )
    values = [real_value(str(each)) for each in (picked if isinstance(picked, list) else [picked] if picked else [])]
    value = values if many else "".join(values[:1])
    kind = "choices" if many else "choice"
    return FormField(name=name, label=label, kind=kind, value=value, options=options, required=required)


def submitted_fields(name: str, values: Values) -> dict[str, str] | None:
    """Return what a form holds for one slot, by the names of its type's fields, or None if it did not ask for it."""
    own = {key[len(name) + 1 :]: value for key, value in values.items() if key.partition(".")[0] == name}
    return {key: " ".join(value.split()) for key, value in own.items() if isinstance(value, str)} if own else None


def submitted_choices(given: JsonValue, choices: Sequence[Choice]) -> list[str]:
    """Return the choices that were ticked. If any is not on offer, or not so many times, none counts."""
    wanted = Counter(map(str, given if isinstance(given, list) else [given] if given else []))
    picked = []
    for choice in choices:
        if wanted[value := real_value(choice.value)] > 0:
            wanted[value] -= 1
            picked.append(choice.value)
    return [] if wanted.total() else picked


def staying_first(old: Sequence[JsonValue], new: Sequence[JsonValue]) -> tuple[list[JsonValue], list[int]]:
    """Return the new list, led by the elements that the old one also had, and the places that those had in it."""
    added, staying, places = list(new), [], []
    for place, element in enumerate(old):
        if same := next((each for each in added if real_value(str(each)) == real_value(str(element))), None):
            added.remove(same)
            staying.append(same)
            places.append(place)
    return staying + added, places
