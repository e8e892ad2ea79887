"""The format of a file of eval cases."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, JsonValue, WithJsonSchema, model_validator

from router.messages import Language, Level, Name, Strict, Token, Values
from router.records.traces import TurnOutcome

ANY = "*"


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _keyed(value: object) -> object:
    names = _listed(value)
    if isinstance(names, list) and all(isinstance(name, str) for name in names):
        return [{name: {}} for name in names]
    return [{name: given} for name, given in value.items()] if isinstance(value, dict) else value


Word = Annotated[str, Field(min_length=1)]
Phrases = Annotated[tuple[Word, ...], BeforeValidator(_listed, json_schema_input_type=str | float | list[str | float])]
Calls = Annotated[
    tuple[Annotated[dict[str, Values], Field(min_length=1, max_length=1)], ...],
    BeforeValidator(_keyed, json_schema_input_type=str | list[str | dict[str, Values]] | dict[str, Values]),
]
"""Tools by name, each with some of its arguments."""
Route = Annotated[str, Field(pattern=r"^(GET|POST|PUT|PATCH|DELETE|\*) [/*]\S*$")]
Fault = Literal["timeout", "drop", "lost", "garbage"] | Annotated[int, Field(ge=400, le=599)]
ModelStep = Literal["route", "extract", "summarise", "agent", "plan", "reflect", "judge"]


class Scripted(Strict):
    """One answer of a scripted model."""

    text: str = Field("", description="The answer's text.")
    call: Calls = Field((), description="The tools that it calls.")
    object: Values | None = Field(None, description="A JSON answer.")
    status: int = Field(200, ge=200, le=599, description="The endpoint's HTTP status.")


class CaseTurn(Strict):
    """What the customer does, and what must come of it. What is left out is not judged."""

    say: Annotated[Word, WithJsonSchema({"type": ["string", "number"]})] | None = Field(
        None, description="The customer's message."
    )
    press: Literal["confirm", "reject", "edit"] | None = Field(None, description="A button of a proposal.")
    fill: dict[Word, str | tuple[str, ...]] | None = Field(
        None, description="Values for the last reply's form, by field name. The other fields keep theirs."
    )
    proposal: str | None = Field(None, description="The tool whose latest proposal is pressed; by default, any tool.")
    back: int = Field(0, ge=0, description="How many later proposals to pass over: 1 presses the last but one.")
    customer: Word | None = Field(None, description="Another customer takes this step, in a conversation of theirs.")
    new_conversation: bool = Field(False, description="Take this step in a new conversation.")

    data: Phrases = Field((), description="Changes to the backend's data, made first by its `change` hook.")
    faults: dict[Route, Fault] = Field({}, description="How the backend misbehaves during this step.")
    model: dict[ModelStep, tuple[str | Scripted, ...]] = Field({}, description="Each answer must be asked for.")
    recorded: dict[ModelStep, tuple[str | Scripted, ...]] = Field(
        {}, description="A model's answers, played if the run has no model. None has to be asked for."
    )
    level: Level | None = Field(None, description="The level that is pinned during this step.")
    switched_off: Phrases = Field((), description="The switches that are off: `writes`, or `specialist.tool`.")

    routes: Phrases | None = Field(None, description="Exactly these, in order.")
    outcome: Annotated[
        tuple[TurnOutcome, ...], BeforeValidator(_listed, json_schema_input_type=TurnOutcome | list[TurnOutcome])
    ] = Field((), description="The outcome, or a list of those allowed.")
    language: Language | None = Field(None, description="The reply's language.")
    calls: Calls = Field((), description="Each was called: read, previewed or written.")
    never: Phrases = Field((), description="None of these was called. `*` is any tool.")
    writes: Phrases | None = Field(None, description="Exactly these writes were sent to the backend.")
    works: Phrases = Field((), description="No call of these met an error or an error status. `*` is any tool.")
    proposes: Calls | None = Field(None, description="Exactly these proposals, in order.")
    has: Phrases = Field((), description="Each is in the reply or its proposals. `a|b` is either.")
    lacks: Phrases = Field((), description="None is in the reply, its proposals or its choices.")
    choices: Phrases | None = Field(None, description="Each is in a choice. An empty list means no choices.")
    status: int | None = Field(None, ge=400, le=499, description="The API refuses the step with this status.")

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        if sum(each is not None for each in (self.say, self.press, self.fill)) != 1:
            raise ValueError("a turn has either `say` or `press`, or else `fill`")
        return self

    @property
    def judged(self) -> bool:
        exact = (self.routes, self.writes, self.proposes, self.choices, self.language, self.status)
        loose = (self.outcome, self.calls, self.never, self.works, self.has, self.lacks)
        return any(loose) or any(each is not None for each in exact)


class Case(Strict):
    about: str = Field("", description="A note for the report.")
    todo: str = Field("", description="What the case still lacks. It fails until this is removed.")
    customer: Word | None = Field(None, description="Who talks.")
    roles: Phrases = Field((), description="Their token's roles.")
    plant: dict[Word, str] = Field({}, description="Text in the backend's answers, and what is put in its place.")
    turns: tuple[CaseTurn, ...] = Field(min_length=1, max_length=60, description="The steps, in order.")
    state: dict[Annotated[str, Field(pattern=r"^/\S*$")], JsonValue] = Field(
        {}, description="Paths to GET from the backend afterwards, and part of what each must answer."
    )
    changes: Phrases | None = Field(None, description="Exactly these kinds of record changed. Without `state`, none.")
    backend: Name | None = Field(None, description="Which of `[backends]` is meant; by default the first.")
    rubric: Phrases = Field((), description="Statements about the conversation, for the optional judge.")

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if not (self.state or self.changes is not None or any(step.judged for step in self.turns)):
            raise ValueError("the case expects nothing; give a turn `routes`, `has` or the like")
        return self

    @property
    def scripted(self) -> bool:
        return any(step.model for step in self.turns)

    @property
    def recorded(self) -> bool:
        return any(step.recorded for step in self.turns)


class CaseFile(Strict):
    evals: Annotated[int, Field(ge=1, le=1, description="The format's version.")]
    set: Name = Field("own", description="Such as golden, boundary or adversarial.")
    customer: Word | None = Field(None, description="For the cases that name none.")
    cases: dict[Token, Case] = Field(min_length=1, description="The cases, by id.")
