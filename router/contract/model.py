"""What a contract file may say. docs/specialists.md is its manual."""

import re
from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, JsonValue, model_validator

from router.contract.examples import MAX_EXAMPLE_CHARS
from router.messages import (
    Entity,
    FactCard,
    FieldName,
    Name,
    Permission,
    PersonalKind,
    RateLimit,
    Strict,
    Text,
    Version,
)

QUERY: dict[str, JsonValue] = {
    "type": "string",
    "minLength": 1,
    "description": "A few words, in the customer's language.",
}

MAX_ANSWER_BYTES = 1_048_576
_PYTHON_NAME = r"^[\w.]+:\w+$"

Scalar = str | int | float | bool | None


def _text(value: Any) -> Any:
    return {"en": value} if isinstance(value, str) else value


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _cases(value: Any) -> Any:
    return [_text(case) for case in _listed(value)]


def _string_keys(value: Any) -> Any:
    return {str(key): item for key, item in value.items()} if isinstance(value, dict) else value


def _named_paths(value: Any) -> Any:
    if isinstance(value, list) and all(isinstance(path, str) for path in value):
        return {path.rstrip("?").rpartition(".")[2]: path for path in value}
    return value


def _may_be_partial(schema: dict[str, Any]) -> None:
    """An editor sees one file, and so must not ask for keys that an included file can give."""
    del schema["required"]


def _compiling(facts: dict[str, FactCard]) -> dict[str, FactCard]:
    for name, pattern in ((name, pattern) for name, fact in facts.items() for pattern in fact.stated):
        try:
            re.compile(pattern)
        except (re.error, OverflowError, RecursionError) as error:
            raise ValueError(f"`{name}` has a bad regular expression: {error}") from error
    return facts


class Range(Strict):
    above: Decimal | None = Field(None, description="The value must be greater.")
    below: Decimal | None = Field(None, description="The value must be less.")

    @model_validator(mode="after")
    def _is_bounded(self) -> Self:
        if self.above is None and self.below is None:
            raise ValueError("give `above`, `below` or both")
        return self


Condition = dict[str, Range | list[Scalar] | Scalar]
Sentence = Annotated[Text, BeforeValidator(_text, json_schema_input_type=Text | str)]
Texts = Annotated[dict[str, Sentence], BeforeValidator(_string_keys)]


class Variant(Text):
    when: Condition = Field({}, description="The condition under which this text is used.")


Variants = Annotated[list[Variant], BeforeValidator(_cases, json_schema_input_type=list[Variant] | Variant | str)]


class Option(Text):
    words: list[str] = Field([], description="What picks this option inside a request.")


class Rows(Strict):
    """A list in a result, with the fields to keep of each row."""

    model_config = ConfigDict(json_schema_extra=_may_be_partial)

    source: str = Field(alias="from", description="The path of the list.")
    fields: "Returns" = Field(description="What to keep of each row, as in `returns`.")


Returns = Annotated[
    dict[str, str | Rows], BeforeValidator(_named_paths, json_schema_input_type=list[str] | dict[str, str | Rows])
]
Rows.model_rebuild()


def path_of(field: str | Rows) -> str:
    """Return where an entry of `returns` is found in a result."""
    return field.source if isinstance(field, Rows) else field


class OAuth(Strict):
    """The client credentials grant. `${NAME}` in any value comes from the environment."""

    token_url: str = Field(description="The token endpoint.")
    client_id: str = Field(description="The client's id.")
    client_secret: str = Field(pattern=r"^\$\{\w+\}$", description="A variable, as `${NAME}`, and never the secret.")
    scope: str = Field("", description="The scopes to ask for, with spaces between them.")
    form: dict[str, str] = Field({}, description="More fields for the request, such as `audience`.")
    send_in: Literal["header", "body"] = Field("header", description="Where the id and the secret go.")


class Backend(Strict):
    url: str = Field("", description="The base of tool URLs that start with `/`.")
    headers: dict[str, str] = Field({}, description="Sent with each of those tools' requests.")
    oauth: OAuth | None = Field(None, description="Gets the bearer token for those requests, and renews it.")
    error_code: str = Field("code", description="Where an error's body holds the code that `errors` is keyed by.")


class Http(Strict):
    method: Annotated[Literal["GET", "POST", "PUT", "PATCH", "DELETE"], BeforeValidator(lambda m: str(m).upper())] = (
        Field("GET", description="The HTTP method.")
    )
    url: str = Field(description="Arguments fill its `{placeholders}`; the rest go in the query or body.")
    headers: dict[str, str] = Field({}, description="`${NAME}` comes from the environment.")


class Mcp(Strict):
    tool: str = Field(description="The server's name for the tool.")
    url: str | None = Field(None, description="A streamable HTTP server.")
    headers: dict[str, str] = Field({}, description="Sent to `url`.")
    command: list[str] | None = Field(None, min_length=1, description="Starts a stdio server.")
    env: dict[str, str] = Field({}, description="Variables for `command`.")

    @model_validator(mode="after")
    def _has_one_transport(self) -> Self:
        if (self.url is None) == (self.command is None):
            raise ValueError("give either `url` or `command`")
        if self.headers if self.command else self.env:
            raise ValueError("`headers` go with `url`, and `env` with `command`")
        return self


class Document(Strict):
    path: str
    text: str


Documents = Annotated[list[Document], BeforeValidator(_listed, json_schema_input_type=list[str] | str)]


class Source(Strict):
    """Where a call goes, and what is kept of its answer."""

    http: Http | None = Field(None, description="An HTTP request.")
    python: str | None = Field(None, pattern=_PYTHON_NAME, description="module:function in the workspace")
    mcp: Mcp | None = Field(None, description="A tool of an MCP server.")
    knowledge: Documents | None = Field(
        None,
        min_length=1,
        description="Markdown, HTML or question-and-answer CSV files, from the contract's directory.",
    )
    returns: Returns | None = Field(None, description="The paths to keep. One that ends in `?` may be missing.")

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self._sources() != 1:
            raise ValueError("give exactly one of `http`, `python`, `mcp` and `knowledge`, or else `ticket: true`")
        return self

    def _sources(self) -> int:
        return sum(source is not None for source in (self.http, self.python, self.mcp, self.knowledge))


class ToolSpec(Source):
    model_config = ConfigDict(json_schema_extra=_may_be_partial)

    version: Version = Field(description="Three numbers.")
    description: str = Field("", description="For the model. A Python tool's is its docstring.")
    permission: Permission = Field(description="A write needs the customer's confirmation.")
    idempotent: bool = Field(False, description="The backend honours `Idempotency-Key`, so it may be repeated.")
    success: Condition | None = Field(None, description="What a write's answer holds when the write was made.")
    parameters: dict[FieldName, dict[str, JsonValue]] = Field(
        {}, description="JSON Schema properties, required unless they have a `default`."
    )
    preview: Source | None = Field(None, description="A write's dry run, whose fields `confirm` can use.")
    confirm: Variants = Field([], description="A write's proposal: a text, or a list with `when`.")
    ticket: bool | Texts = Field(
        False, description="True: confirming opens a ticket. Or the preview's error code -> a ticket's `confirm` text."
    )
    photos: Variants = Field([], description="Asks for photos after `confirm`: a text, or a list with `when`.")
    progress: Sentence | None = Field(None, description="The line that the chat shows meanwhile.")
    errors: Texts = Field({}, description="Error code or status -> refusal.")
    owner: str | None = Field(None, description="The path of the customer's id. Another's record is a 404.")
    guard: FieldName | None = Field(None, description="A read tool that must succeed first, on the same arguments.")
    roles: list[str] = Field([], description="The customer's token must have all of them.")
    forbid: list[Variant] = Field([], description="Refuses with the text of the first rule that holds.")
    approval: Condition | None = Field(None, description="When it holds, staff must agree to a write too.")
    rate_limit: RateLimit | None = Field(None, description="How often it may be called.")
    timeout: float = Field(8, gt=0, le=300, description="In seconds.")
    max_bytes: int = Field(MAX_ANSWER_BYTES, gt=0, description="The largest answer.")

    @model_validator(mode="before")
    @classmethod
    def _searches_by_query(cls, data: Any) -> Any:
        return {"parameters": {"query": QUERY}} | data if isinstance(data, dict) and data.get("knowledge") else data

    def _sources(self) -> int:
        return super()._sources() + (self.ticket is True)


class Choices(Strict):
    tool: FieldName = Field(description="The read tool that lists them.")
    arguments: dict[str, JsonValue] = Field({}, alias="with", description="Its arguments.")
    source: str | None = Field(None, alias="from", description="The path of the rows.")
    where: Condition = Field({}, description="The condition that a row must meet.")
    value: str = Field(description="What a row puts in the slot.")
    label: str = Field(description="How a row is shown.")
    words: str | None = Field(None, description="What picks a row when a request mentions it; by default its label.")
    none: Sentence | None = Field(None, description="What to say when there is no candidate.")


class Slot(Strict):
    ask: Sentence | None = Field(None, description="The question.")
    label: Sentence | None = Field(None, description="Its name in a form; by default the question.")
    type: str | None = Field(
        None,
        pattern=r"^(address|organisation|person|tax_id|email|phone|quantity|[\w.]+:\w+)$",
        description="address, organisation, person, tax_id, email, phone, quantity, or module:name of a `SlotType`.",
    )
    entity: FieldName | None = Field(None, description="Take that kind of id from the message, or from memory.")
    pattern: Annotated[list[str], BeforeValidator(_listed, json_schema_input_type=list[str] | str)] = Field(
        [], description="Regular expressions; the first group, if any, is the value."
    )
    free: bool = Field(False, description="Take a whole answer; `pattern` then only finds it inside a request.")
    options: Annotated[dict[str, Option], BeforeValidator(_string_keys)] = Field(
        {}, description="Value -> its label and `words`."
    )
    choices: Choices | None = Field(None, description="Offer the rows of a read tool.")
    remember: FieldName | None = Field(None, description="The fact that keeps its value, and fills it when unsaid.")
    many: bool = Field(False, description="Take a list.")
    each: FieldName | None = Field(None, description="One value for each value of that earlier slot.")
    when: Condition = Field({}, description="Skip the slot unless this holds.")
    unsaid: Literal["ask", "always_ask", "skip", "first"] = Field("ask", description="When the customer gave none.")

    @property
    def takes_any_text(self) -> bool:
        return self.free or self.type is not None or not (self.entity or self.pattern or self.options or self.choices)


class SkillStep(Strict):
    """A read made as soon as its arguments are known. Its fields join the slots."""

    tool: FieldName = Field(description="The read tool to call.")
    arguments: dict[str, JsonValue] = Field({}, alias="with", description="Its further arguments.")
    require: Condition = Field({}, description="The condition for going on.")
    otherwise: Sentence | None = Field(None, description="What to say when that does not hold.")


Examples = Annotated[
    list[Annotated[str, Field(min_length=1, max_length=MAX_EXAMPLE_CHARS, coerce_numbers_to_str=True)]],
    BeforeValidator(lambda examples: examples, json_schema_input_type=list[str] | str),
]


class Intent(Strict):
    examples: Examples = Field(min_length=1, description="A list, or a file's path from the contract's directory.")
    title: Sentence | None = Field(None, description="Its button when the desk asks what was meant.")
    explain: Sentence | None = Field(None, description='The answer to "how do I …?".')
    slots: dict[FieldName, Slot] = Field({}, description="What to find out, in order.")
    steps: list[SkillStep] = Field([], description="Reads whose fields join the slots.")
    tool: FieldName | None = Field(None, description="What to call on the slots.")
    arguments: dict[str, JsonValue] = Field({}, alias="with", description="Its further arguments.")
    reply: Variants = Field([], description="A text, or a list with `when`.")
    skill: str | None = Field(None, pattern=_PYTHON_NAME, description="module:function, in place of the slot order.")


class Layers(Strict):
    """Each layer of a model's prompt has a limit in characters."""

    instructions: int = Field(4_000, ge=0, description="The contract's own. Longer ones are an error, never cut.")
    input: int = Field(4_000, ge=200, description="The request, and the ids and slots in play.")
    retrieved: int = Field(4_000, ge=200, description="Passages of documents, over one task.")
    history: int = Field(4_000, ge=0, description="What is remembered, the recap and earlier exchanges.")
    results: int = Field(16_000, ge=200, description="Tool results, over one task.")


class Limits(Strict):
    steps: int = Field(6, ge=1, le=30, description="Model calls in one agent loop.")
    repairs: int = Field(2, ge=0, le=10, description="Steps that may go on repairing bad calls.")
    result_chars: int = Field(6_000, ge=200, description="The most of one tool result that a model sees.")
    context: Layers = Field(Layers(), description="The prompt's limits, in characters.")


class PersonalData(Strict):
    fields: dict[FieldName, PersonalKind] = Field({}, description="Arguments and result fields to mask, in any tool.")
    lookup: FieldName | None = Field(None, description="A read tool whose result has the customer's own in `fields`.")


Remembered = Annotated[dict[FieldName, FactCard], AfterValidator(_compiling)]


class Contract(Strict):
    contract: Literal[1] = Field(description="The file's format: 1.")
    include: list[str] | str = Field([], exclude=True, description="Files of shared keys. The contract's own keys win.")
    name: Name = Field(description="The specialist's name.")
    version: Version = Field(description="Three numbers.")
    title: Sentence | None = Field(None, description="What the desk calls it when it lists what it can do.")
    description: str = Field(min_length=1, max_length=1_000, description="What it is for and not for.")
    instructions: str = Field("", description="What the agent loop is told.")
    traffic: int | None = Field(None, ge=0, le=100, description="Percent of new conversations, beside another version.")
    tier: Literal["small", "medium", "main"] = Field("main", description="The agent loop's model.")
    limits: Limits = Field(Limits(), description="The agent loop's limits.")
    reflect: bool = Field(False, description="A second model call reviews each write that the agent loop drafts.")
    backend: Backend = Field(Backend(), description="What its HTTP tools share.")
    personal: PersonalData = Field(PersonalData(), description="What is masked.")
    entities: dict[FieldName, Entity] = Field({}, description="Ids that customers type, shared by name.")
    remember: Remembered = Field({}, max_length=12, description="Facts to keep about a customer.")
    words: dict[str, Texts] = Field({}, description="Field -> value -> how to say it.")
    errors: Texts = Field({}, description="Error code or status -> refusal, for every tool.")
    tools: dict[FieldName, ToolSpec] = Field({}, description="What it can call.")
    intents: dict[FieldName, Intent] = Field(min_length=1, description="What customers can ask of it.")
    out_of_scope: Examples = Field([], description="Examples that sound like this specialist and are not.")
    more_examples: list[str] = Field([], max_length=20, description="CSV or JSON files of `text` and `intent`.")

    @model_validator(mode="after")
    def _instructions_fit(self) -> Self:
        if len(self.instructions) > (most := self.limits.context.instructions):
            raise ValueError(f"`instructions` is over {most:,} characters: cut it or raise limits.context.instructions")
        return self
