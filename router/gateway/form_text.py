"""Forms in words, for transcripts and for clients that show no form."""

from collections import Counter
from collections.abc import Mapping

from router.core.form import Form, FormField, FormValue
from router.language.lexicon import sentence
from router.language.text import clip, join
from router.messages import MAX_MESSAGE_CHARS, Language

EDIT = sentence("forms.edit")
_NOTHING = sentence("forms.nothing")
_COLON = sentence("forms.colon")
_TO_CHANGE = sentence("forms.to_change")
_BETWEEN = sentence("forms.between")


def readable_value(field: FormField, value: FormValue, language: Language) -> str:
    """Options are named by their labels, with a count where there is more than one."""
    labels = {option.value: option.label for option in field.options}
    counts = Counter([value] if isinstance(value, str) else value)
    named = [labels.get(each, each) + (f" × {count}" if count > 1 else "") for each, count in counts.items() if each]
    return " ".join(join(named, language).split())


def _readable_fields(form: Form, values: Mapping[str, FormValue], language: Language) -> list[str]:
    """Each field that has a value, after its label."""
    shown = ((field.label, readable_value(field, values.get(field.name, ""), language)) for field in form.fields)
    return [label + (" " if label.endswith(("?", "？")) else _COLON[language]) + text for label, text in shown if text]


def filled_text(form: Form, values: Mapping[str, FormValue], language: Language) -> str:
    """One line that says what was submitted."""
    return (
        clip(_BETWEEN[language].join(_readable_fields(form, values, language)), MAX_MESSAGE_CHARS) or _NOTHING[language]
    )


def form_text(form: Form, language: Language, reply: str) -> str:
    """For a client that shows no form: what is filled in, errors that the reply leaves out, and how to answer."""
    lines = _readable_fields(form, {field.name: field.value for field in form.fields}, language)
    lines += [field.label + _COLON[language] + field.error for field in form.fields if field.error not in reply]
    typed = [field for field in form.fields if field.value and field.kind == "text"]
    if not typed:
        return "\n".join(lines)
    example = next((field for field in typed if field.error), typed[-1])
    return "\n".join(lines) + "\n\n" + _TO_CHANGE[language].replace("{label}", example.label)
