"""Filling in a form at a terminal, one field at a time."""

import re
from collections.abc import Callable

from router.core.form import MAX_CHARS, MAX_PICKED, Form, FormField, FormValue
from router.gateway.form_text import readable_value
from router.language.lexicon import sentence
from router.language.text import fold
from router.messages import Language

_HOW = sentence("forms.how")
_ONE = sentence("forms.one")
_SEVERAL = sentence("forms.several")
_QUANTITIES = sentence("forms.quantities")
_UP_TO = sentence("forms.up_to")
_TOO_LONG = sentence("forms.too_long")
_PICK = re.compile(r"([0-9]{1,4})(?:x([0-9]{1,4}))?")


def fill_in(
    form: Form, language: Language, ask: Callable[[str], str], show: Callable[[str, str], None]
) -> dict[str, FormValue]:
    """Return the values that were changed. `ask` takes a prompt, and `show` a line and its style."""
    show(_HOW[language], "dim")
    values = {}
    for field in form.fields:
        for number, option in enumerate(field.options, 1):
            most = _UP_TO[language].format(most=option.most) if option.most > 1 else ""
            show(f"  {number}. {option.label}{most}", "cyan")
        if field.options:
            show(_rule(field, language), "dim")
        if field.error:
            show(field.error, "red")
        current = readable_value(field, field.value, language)
        while line := ask(f"{field.label} [{current}]: " if current else f"{field.label}: ").strip():
            if (value := read_value(field, line)) is not None:
                values[field.name] = value
                break
            show(_rule(field, language), "red")
    return values


def read_value(field: FormField, line: str) -> FormValue | None:
    """Return None for a line that the field cannot take."""
    if line == "-":
        return [] if field.kind == "choices" else ""
    if field.kind == "text":
        return line if len(line) <= MAX_CHARS else None
    named = [
        option.value
        for option in field.options
        if line.casefold() in (option.label.casefold(), option.value.casefold())
    ]
    picked = _numbered(field, line) or named[:1]
    if field.kind == "choices":
        return picked or None
    return picked[0] if len(picked) == 1 else None


def _numbered(field: FormField, line: str) -> list[str]:
    picked: list[str] = []
    for word in re.findall(r"[^\s,、]+", re.sub(r"\s*[x×*]\s*", "x", fold(line).lower())):
        if not (found := _PICK.fullmatch(word)) or not 1 <= int(found[1]) <= len(field.options):
            return []
        option = field.options[int(found[1]) - 1]
        picked += [option.value] * int(found[2] or 1)
        if picked.count(option.value) > option.most or len(picked) > MAX_PICKED:
            return []
    return picked


def _rule(field: FormField, language: Language) -> str:
    if field.kind == "text":
        return _TOO_LONG[language].format(most=MAX_CHARS)
    if field.kind == "choice":
        return _ONE[language]
    counted = any(option.most > 1 for option in field.options)
    return f"{_SEVERAL[language]} {_QUANTITIES[language]}" if counted else _SEVERAL[language]
