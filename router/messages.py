"""Every message that crosses NATS. Their subjects are in bus/subjects.py.

Messages are frozen, forbid unknown fields and are checked at both ends. Adding a field is
therefore a new wire version: see docs/reference/wire-and-storage.md.
"""

from decimal import Decimal
from typing import Annotated, Final, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue, TypeAdapter, model_validator

WIRE_VERSIONS: Final = (1,)
MAX_MESSAGE_CHARS: Final = 8_000
MAX_SUMMARY_CHARS: Final = 4_000
MAX_SUMMARY_BYTES: Final = 96 * 1024
MAX_LABEL_CHARS: Final = 300
MAX_CHOICES: Final = 24
MAX_DRAFTS: Final = 5
MAX_PERSONAL: Final = 48
MAX_PERSONAL_CHARS: Final = 500
MAX_FACT_CHARS: Final = 200
MAX_SPANS: Final = 200
MAX_SPAN_CHARS: Final = 32_000

Language = Literal["en", "zh"]
Level = Literal["agent", "single_step", "rules", "human"]
Permission = Literal["read", "write"]
PersonalKind = Literal["name", "address"]
Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_-]{0,47}$")]
FieldName = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_-]{0,63}$")]
Version = Annotated[str, Field(pattern=r"^[0-9]{1,6}\.[0-9]{1,6}\.[0-9]{1,6}$")]
Token = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,96}$")]
Prose = Annotated[str, Field(max_length=MAX_SUMMARY_CHARS)]
Facts = Annotated[dict[FieldName, Annotated[str, Field(max_length=MAX_FACT_CHARS)]], Field(max_length=16)]
Values = dict[str, JsonValue]
SpanKind = Literal["turn", "route", "plan", "request", "task", "model", "tool"]
SpanStatus = Literal["ok", "refused", "error"]
SpanId = Annotated[str, Field(pattern=r"^[0-9a-f]{16}$")]
Attribute = Annotated[str, Field(max_length=200)] | bool | int | float


class Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Text(Strict):
    """Something to say in English and Chinese. A missing language falls back to the other."""

    en: str = ""
    zh: str = ""

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.en or self.zh):
            raise ValueError("give the text in `en`, `zh` or both")
        return self

    def __getitem__(self, language: Language) -> str:
        return (self.zh or self.en) if language == "zh" else (self.en or self.zh)


class Identity(Strict):
    """Who is asking, as their token says. It travels beside a tool's arguments, never in them."""

    customer: str = Field(min_length=1, max_length=200)
    roles: tuple[str, ...] = ()


class Personal(Strict):
    """A value that is masked wherever it appears."""

    kind: PersonalKind
    value: str = Field(min_length=1, max_length=MAX_PERSONAL_CHARS)


Personals = Annotated[tuple[Personal, ...], Field(max_length=MAX_PERSONAL)]


class Usage(Strict):
    model_calls: int = Field(0, ge=0)
    tokens: int = Field(0, ge=0)
    cost: Decimal = Field(Decimal(0), ge=0)
    estimated: bool = False

    def __add__(self, other: "Usage") -> "Usage":
        if not other.model_calls:
            return self
        return Usage(
            model_calls=self.model_calls + other.model_calls,
            tokens=self.tokens + other.tokens,
            cost=self.cost + other.cost,
            estimated=self.estimated or other.estimated,
        )


class Health(Strict):
    """How the models and tools behaved, which decides the desk's level. An unusable answer is a failure too."""

    model_calls: int = Field(0, ge=0)
    model_failures: int = Field(0, ge=0)
    model_seconds: float = Field(0, ge=0, allow_inf_nan=False)
    tool_calls: int = Field(0, ge=0)
    tool_failures: int = Field(0, ge=0)


class Budget(Strict):
    """The most that one turn, or one task's share of it, may spend."""

    model_calls: int = Field(12, ge=0, description="Model and embedding calls in one turn.")
    tool_calls: int = Field(40, ge=0, description="Tool calls in one turn.")
    tokens: int = Field(60_000, ge=0, description="Tokens sent and written in one turn.")
    cost: Decimal = Field(Decimal("0.25"), ge=0, description="One turn's cost, in the currency of `prices`.")

    def __mul__(self, times: int) -> "Budget":
        return Budget(**{name: limit * times for name, limit in self})


class Choice(Strict):
    value: str = Field(max_length=200)
    label: str = Field(min_length=1, max_length=MAX_LABEL_CHARS)
    words: tuple[str, ...] = Field((), description="What picks this choice when a request mentions it in passing.")


class Question(Strict):
    """What a specialist needs to hear next. The wording is the summary's text."""

    slot: FieldName | None = None
    choices: tuple[Choice, ...] = Field((), max_length=MAX_CHOICES)
    many: bool = False
    free: bool = Field(False, description="Any text that is not a new request answers it.")


class Exchange(Strict):
    customer: Prose
    desk: Prose


class Draft(Strict):
    """A write that a specialist would like to propose. Only the coordinator makes it a proposal."""

    tool: FieldName
    tool_version: Version
    arguments: Values
    text: str = Field(min_length=1, max_length=MAX_SUMMARY_CHARS)
    preview_digest: str = Field("", max_length=64)
    idempotent: bool = False
    needs_approval: bool = False
    facts: Facts = {}
    intent: FieldName | None = None
    slots: Values = {}


class Message(Strict):
    wire: Literal[1] = 1


class Wake(Message):
    """Gateway to coordinator: this conversation's inbox has a turn. Losing one only delays it."""

    type: Literal["wake"] = "wake"
    conversation_id: Token


class Addressed(Message):
    id: Token
    coordinator: Token
    trace_id: Token
    specialist: Name
    version: Version
    identity: Identity
    language: Language
    deadline: float = Field(description="Unix time after which nobody is waiting: drop the message.")


class Task(Addressed):
    """One part of a turn. A task only reads, so running it twice is harmless."""

    type: Literal["task"] = "task"
    text: str = Field(max_length=MAX_MESSAGE_CHARS)
    intent: FieldName | None = Field(None, description="Set only when the intent is sure.")
    prefer_skill: bool = Field(True, description="The text asks for nothing beyond the intent.")
    level: Level = "rules"
    budget: Budget = Budget()
    facts: Facts = Field({}, description="Entities that the conversation remembers.")
    named: Facts = Field({}, description="Entities that this message gives this part.")
    request: Prose = Field("", description="The words that began this request, when `text` continues it.")
    slots: Values = {}
    asked: FieldName | None = Field(None, description="The slot that `text` answers.")
    picked: tuple[str, ...] = Field((), description="Values of the choices that `text` picked.")
    correcting: bool = Field(False, description="`text` amends a proposal that was made from `slots`.")
    earlier: tuple[Exchange, ...] = Field((), max_length=6)
    recap: Prose = Field("", description="A summary of the turns before `earlier`.")
    recalled: Facts = Field({}, description="What is remembered of the customer from any conversation.")
    personal: Personals = Field((), description="What must be masked before a model sees it.")
    switched_off: tuple[FieldName, ...] = ()


class Lookup(Addressed):
    """Ask for the customer's names and addresses, so that they can be masked. It only reads."""

    type: Literal["lookup"] = "lookup"


class Recheck(Addressed):
    """Run a confirmed proposal's preview again. It only reads."""

    type: Literal["recheck"] = "recheck"
    draft: Draft


class Execute(Addressed):
    """Make a confirmed write, with `proposal_id` as the backend's Idempotency-Key."""

    type: Literal["execute"] = "execute"
    proposal_id: Token
    draft: Draft
    repeat: bool = Field(False, description="An earlier attempt may have reached the backend.")


class Progress(Message):
    type: Literal["progress"] = "progress"
    tool: FieldName
    status: Literal["started", "finished", "failed"]
    label: str = Field("", max_length=MAX_LABEL_CHARS)


class Span(Strict):
    """One timed step of a trace. Its texts are masked before they are stored, and its attributes are not."""

    id: SpanId
    parent: SpanId | None = None
    kind: SpanKind
    name: str = Field(max_length=100)
    start: float = Field(ge=0, lt=2**33, description="Unix time.")
    seconds: float = Field(ge=0, lt=2**20)
    status: SpanStatus = "ok"
    attributes: dict[FieldName, Attribute] = Field({}, max_length=16)
    input: str = Field("", max_length=MAX_SPAN_CHARS, description="JSON, unless it was cut short.")
    output: str = Field("", max_length=MAX_SPAN_CHARS)
    error: str = Field("", max_length=MAX_SPAN_CHARS)


class Spans(Message):
    """What a specialist did for a request, sent just before its answer. It goes to the trace and to no model."""

    type: Literal["spans"] = "spans"
    spans: tuple[Span, ...] = Field(max_length=MAX_SPANS)


class Summary(Message):
    """A specialist's whole answer to a task: no transcript and no tool log."""

    type: Literal["summary"] = "summary"
    status: Literal["done", "needs_input", "proposed", "refused", "failed", "handoff"]
    text: Prose = ""
    facts: Facts = {}
    question: Question | None = None
    slots: Values = {}
    drafts: tuple[Draft, ...] = Field((), max_length=MAX_DRAFTS)
    offers_person: bool = Field(False, description="The text ends by offering a person, so a yes hands over.")
    understood: bool = Field(True, description="False when the text gave the specialist nothing to act on.")
    level: Level | None = Field(None, description="Set when the task was served below the level it asked for.")
    usage: Usage = Usage()
    health: Health = Health()
    write_attempts: int = Field(0, ge=0, le=10_000, description="Calls of write tools, refused ones included.")
    personal: Personals = Field((), description="The names and addresses that the task came across.")
    learned: Facts = Field({}, description="What the message gave that the contract remembers about the customer.")

    @model_validator(mode="after")
    def _matches_its_status(self) -> Self:
        if (self.status == "proposed") != bool(self.drafts):
            raise ValueError("drafts go with the status `proposed`, and only with it")
        if (self.status == "needs_input") != (self.question is not None):
            raise ValueError("a question goes with the status `needs_input`, and only with it")
        if self.status in ("done", "needs_input", "refused") and not self.text.strip():
            raise ValueError(f"the status `{self.status}` needs a text")
        return self


class Outcome(Message):
    """The answer to a recheck (ready, changed, refused, failed) or an execute (done, refused, failed, unknown).

    `refused` and `failed` promise that nothing was written.
    """

    type: Literal["outcome"] = "outcome"
    status: Literal["ready", "changed", "done", "refused", "failed", "unknown"]
    text: Prose = ""
    draft: Draft | None = None


class Known(Message):
    """The answer to a lookup."""

    type: Literal["known"] = "known"
    status: Literal["done", "failed"]
    personal: Personals = ()


class Unreadable(Message):
    """The request broke the wire contract and went to the dead-letter stream."""

    type: Literal["unreadable"] = "unreadable"


class PermitRequest(Message):
    """Specialist to coordinator: may this call be made? Replicas share limits through it."""

    type: Literal["permit_request"] = "permit_request"
    tool: FieldName
    customer: str = Field(max_length=200)
    rate_limit: "RateLimit | None" = None
    proposal_id: Token | None = Field(None, description="Granted once per proposal, for a backend that cannot repeat.")


class Permit(Message):
    type: Literal["permit"] = "permit"
    granted: bool


class RateLimit(Strict):
    calls: int = Field(gt=0, description="Calls allowed in one window.")
    seconds: int = Field(60, gt=0, le=86_400, description="The window's length.")
    per: Literal["desk", "customer"] = Field("desk", description="Whose calls are counted together.")


class Entity(Strict):
    """An identifier that customers type, such as an order number."""

    pattern: str = Field(description="A regular expression for the proper spelling. Case and width do not matter.")
    spellings: dict[str, str] = Field({}, description="Looser expression -> template of the proper spelling.")
    remember: bool = Field(False, description='Shared between specialists: "it" means the last one.')


class FactCard(Strict):
    """Something to remember about a customer, from one conversation to the next."""

    title: Text = Field(description="What the customer sees it called.")
    of: FieldName | None = Field(None, description="The fact that it belongs to, and is dropped with if that changes.")
    stated: tuple[str, ...] = Field((), description="Expressions that find it in any message; a group is the value.")
    days: int | None = Field(None, ge=1, le=3_650, description="How long it is kept; by default `memory.days`.")


class IntentCard(Strict):
    examples: tuple[str, ...] = Field(min_length=1)
    title: Text | None = None
    writes: bool = False
    explain: Text | None = None
    entities: tuple[FieldName, ...] = ()
    recalls: tuple[FieldName, ...] = Field((), description="The facts about a customer that its slots can use.")


class ToolCard(Strict):
    version: Version
    permission: Permission


class Manifest(Message):
    """The public part of a contract: what a coordinator needs, and no address or secret."""

    type: Literal["manifest"] = "manifest"
    name: Name
    version: Version
    wires: tuple[int, ...] = WIRE_VERSIONS
    description: str = Field(max_length=1_000)
    title: Text | None = None
    traffic: int | None = Field(None, ge=0, le=100)
    entities: dict[FieldName, Entity] = {}
    intents: dict[FieldName, IntentCard] = Field(min_length=1)
    tools: dict[FieldName, ToolCard] = {}
    out_of_scope: tuple[str, ...] = ()
    remember: dict[FieldName, FactCard] = {}
    knows_customers: bool = Field(False, description="It answers a lookup.")


class Heartbeat(Message):
    """Sent every second by each replica of a specialist or of the coordinator."""

    type: Literal["heartbeat"] = "heartbeat"
    name: Name
    version: Version
    replica: Token
    slots: int = Field(ge=0)
    busy: int = Field(0, ge=0)
    leaving: bool = False
    routes: tuple[Name, ...] | None = Field(None, description="A coordinator's routable specialists, once trained.")


class DeadLetter(Message):
    type: Literal["dead_letter"] = "dead_letter"
    subject: str
    reason: str
    body: str


Request = Task | Lookup | Recheck | Execute
Response = Progress | Spans | Summary | Known | Outcome | Unreadable
REQUESTS: Final[TypeAdapter[Request]] = TypeAdapter(Annotated[Request, Field(discriminator="type")])
RESPONSES: Final[TypeAdapter[Response]] = TypeAdapter(Annotated[Response, Field(discriminator="type")])


def version_key(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))


def same_major(one: str, other: str) -> bool:
    return version_key(one)[0] == version_key(other)[0]


def encode(message: Message) -> bytes:
    return message.model_dump_json().encode()
