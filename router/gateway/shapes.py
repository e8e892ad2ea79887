"""What the API takes and gives. These models are its OpenAPI document."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field

from router.core.conversation import Answer, Notice, ShownChoice, TurnKind
from router.core.form import Form, FormValues
from router.core.proposal import ProposalState, ShownProposal
from router.language.text import tidy
from router.messages import MAX_MESSAGE_CHARS, Language, Level, Text, Usage
from router.store import keys
from router.store.conversations import Rating, StoredTurn

_NO_ANSWER = Answer()
_UNREAD = "The customer has not seen an answer from staff, a decision or a write's outcome."


def said(text: str) -> str:
    if not (text := tidy(text)):
        raise ValueError("the message is empty")
    return text


class NewTurn(BaseModel):
    text: Annotated[str, Field(max_length=MAX_MESSAGE_CHARS, examples=["Where is my order?"]), AfterValidator(said)]


class NewValues(BaseModel):
    values: FormValues = Field(description="By field name. A field that is left out keeps the value it was shown with.")


class NewRating(BaseModel):
    rating: Rating | None = Field(description="Null takes the rating back.")


class Turn(BaseModel):
    id: str
    conversation_id: str
    number: int
    kind: TurnKind = Field(description="A message, or a decision on a proposal.")
    text: str
    idempotency_key: str | None
    status: Literal["queued", "running", "done"]
    reply: str = Field(description="Plain text. Empty until the turn is done, and in a silent one.")
    silent: bool = Field(False, description="The message went to an operator, whose answers come as notices.")
    language: Language
    routes: tuple[str, ...] = Field(description="Specialists' names, `human` or `out_of_scope`, in the order asked.")
    choices: tuple[ShownChoice, ...] = Field(description="To pick one, send its `label` or `value` as a message.")
    many: bool = Field(description="Several choices may be picked, one on each line.")
    form: Form | None = Field(None, description="The same question as fields. Show it in place of `choices`.")
    proposals: tuple[ShownProposal, ...]
    level: Level | None
    usage: Usage
    rating: Rating | None
    trace_id: str
    created_at: datetime


class Created(BaseModel):
    id: str


class ConversationEntry(BaseModel):
    id: str
    title: str
    updated_at: datetime
    unread: bool = Field(False, description=_UNREAD)


class ConversationList(BaseModel):
    conversations: list[ConversationEntry]
    next_cursor: str | None


class Conversation(BaseModel):
    id: str
    turns: list[Turn] = Field(description="The latest 50, oldest first.")
    earlier: int | None = Field(description="Pass as `before` for the page before this one.")
    proposals: list[ShownProposal] = Field(description="Those that can still be confirmed.")
    notices: list[Notice] = Field(description="What the desk or an operator said outside a turn, oldest first.")
    with_staff: bool = Field(False, description="An operator has the conversation, and the bot is silent.")
    unread: bool = Field(False, description=_UNREAD)
    last_event_id: int = Field(description="Pass as `Last-Event-ID` to follow on from this page.")


GuestsMode = Literal["off", "demo", "on"]


class DeskInfo(BaseModel):
    name: str
    demo: bool
    guests: GuestsMode = Field("off", description="With `demo`, only the demo's own chat serves guests.")
    max_message_chars: int = MAX_MESSAGE_CHARS
    suggestions: list[Text]


def turn_view(conversation_id: str, stored: StoredTurn, states: Mapping[str, ProposalState]) -> Turn:
    inbound, answer = stored.inbound, stored.answer or _NO_ANSWER
    return Turn(
        id=keys.turn_id(conversation_id, inbound.number),
        conversation_id=conversation_id,
        number=inbound.number,
        kind=inbound.kind,
        text=inbound.text,
        idempotency_key=inbound.idempotency_key,
        status="done" if stored.answer else "running" if stored.running else "queued",
        reply=answer.reply,
        silent=inbound.for_staff,
        language=answer.language,
        routes=answer.routes,
        choices=answer.choices,
        many=answer.many,
        form=answer.form,
        proposals=tuple(as_it_stands(proposal, states) for proposal in answer.proposals),
        level=answer.level,
        usage=answer.usage,
        rating=stored.rating,
        trace_id=inbound.trace_id,
        created_at=datetime.fromtimestamp(inbound.accepted_ms / 1000, UTC),
    )


def as_it_stands(proposal: ShownProposal, states: Mapping[str, ProposalState]) -> ShownProposal:
    state = states.get(proposal.id, proposal.state)
    lapsed = state == "pending" and proposal.expires_at <= datetime.now(UTC)
    return proposal.model_copy(update={"state": "expired" if lapsed else state})
