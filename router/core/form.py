"""A form asks for values as data, so that what is hard to read from words costs the customer one tap.

Wire version 1 has no field for a form. It travels among a task's and a summary's `slots`, under the keys below, which
a specialist that knows nothing of forms hands back untouched.
"""

from typing import Annotated, Final, Literal

from pydantic import Field

from router.messages import MAX_LABEL_CHARS, Strict

FORM: Final = "_form"
"""In a summary: the form that goes with its question."""
VALUES: Final = "_values"
"""In a task: what the customer submitted."""
EDITABLE: Final = "_editable"
"""In a draft: the specialist can give a form for it."""
EDIT: Final = "_edit"
"""In a task: the customer wants that form."""
MISTYPED: Final = "_mistyped"
"""In a task: words that look like an id and are none, so no record may be assumed."""

MAX_CHARS: Final = 500
MAX_FIELDS: Final = 200
MAX_PICKED: Final = 1_000

_Text = Annotated[str, Field(max_length=MAX_CHARS)]
FormValue = _Text | Annotated[list[_Text], Field(max_length=MAX_PICKED)]
FormValues = Annotated[dict[Annotated[str, Field(max_length=100)], FormValue], Field(max_length=MAX_FIELDS)]


class FormOption(Strict):
    value: str
    label: str = Field(max_length=MAX_LABEL_CHARS)
    most: int = Field(1, description="How many of it may be picked.")


class FormField(Strict):
    name: str
    label: str
    kind: Literal["text", "choice", "choices"] = Field(
        "text", description="`choices` takes a list, with a value repeated for each unit. The others take a string."
    )
    value: FormValue = Field("", description="The desk's best reading.")
    options: tuple[FormOption, ...] = ()
    required: bool = True
    error: str = Field("", description="What is wrong with `value`.")
    autocomplete: str = Field("", description="An HTML autofill token, such as `postal-code`.")


class Form(Strict):
    id: str = ""
    fields: tuple[FormField, ...] = Field(min_length=1, max_length=MAX_FIELDS)


class FilledForm(Strict):
    """A customer's answer to a form. It is data, and passes no reader."""

    id: str
    values: FormValues
