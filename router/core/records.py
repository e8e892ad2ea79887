"""What is kept in Redis. Changing any of it needs a new `FORMAT` and a migration, unless old values still load."""

from datetime import datetime
from typing import Final, Literal, TypeVar

import structlog
from pydantic import BaseModel, Field, ValidationError
from pydantic_core import from_json, to_json

from router.messages import Draft, Identity, Language, Level, Strict, Usage, Values

log = structlog.get_logger()


FORMAT: Final = 1

Stored = TypeVar("Stored", bound=BaseModel)

TurnKind = Literal["message", "confirm", "reject", "approve", "deny"]
NoticeKind = Literal["update", "staff", "joined", "left"]
TicketState = Literal["waiting", "claimed", "closed"]
Reason = Literal["asked", "specialist", "level", "outcome_unknown", "write_burst", "taken_over"]
ProposalState = Literal[
    "pending",
    "awaiting_approval",
    "executing",
    "unknown",
    "done",
    "refused",
    "failed",
    "needs_person",
    "rejected",
    "denied",
    "expired",
    "superseded",
]


def read_stored(shape: type[Stored], stored: str) -> Stored:
    """Read a record that a later release may have written, as after a rollback.

    A field that this release does not know is left out, and so is an optional one whose value it cannot read.
    """
    try:
        return shape.model_validate_json(stored, extra="ignore")
    except ValidationError as error:
        unreadable = {str(each["loc"][0]) for each in error.errors() if each["loc"]}
        if not unreadable:
            raise
    log.error("part of a stored record cannot be read", record=shape.__name__, fields=sorted(unreadable))
    rest = {name: value for name, value in from_json(stored).items() if name not in unreadable}
    return shape.model_validate_json(to_json(rest), extra="ignore")


class Submission(Strict):
    """What the gateway puts in a conversation's inbox."""

    kind: TurnKind = "message"
    text: str = ""
    proposal_id: str | None = None
    actor: Identity
    idempotency_key: str | None = None
    trace_id: str


class Inbound(Submission):
    """A submission, stamped by Redis as it was accepted."""

    number: int
    seen: int
    """How many turns had finished, and so could have been read, by then. It is 0 if staff have spoken since."""
    accepted_ms: int
    event: int
    for_staff: bool = False
    """An operator had the conversation, so this message is to them."""


class ShownChoice(Strict):
    value: str
    label: str


class ShownProposal(Strict):
    id: str
    tool: str
    arguments: Values
    text: str
    expires_at: datetime
    state: ProposalState = "pending"


class Answer(Strict):
    reply: str = ""
    language: Language = "en"
    routes: tuple[str, ...] = ()
    choices: tuple[ShownChoice, ...] = ()
    many: bool = False
    proposals: tuple[ShownProposal, ...] = ()
    level: Level | None = None
    usage: Usage = Usage()
    silent: bool = False


class Proposal(Strict):
    """Bound for good to one id, customer, tool version and argument set."""

    id: str
    specialist: str
    version: str
    identity: Identity
    language: Language
    draft: Draft
    request: str
    expires_at: datetime
    trace_id: str

    def shown(self, state: ProposalState = "pending") -> ShownProposal:
        draft = self.draft
        return ShownProposal(
            id=self.id,
            tool=draft.tool,
            arguments=draft.arguments,
            text=draft.text,
            expires_at=self.expires_at,
            state=state,
        )


class ProposalStatus(Strict):
    """Where a proposal is now, and what the customer was or is to be told of it."""

    state: ProposalState
    told: str = ""


class Confirmed(Strict):
    """A proposal that the customer has confirmed, and that is not settled or was settled only by the last turn."""

    proposal: Proposal
    standing: ProposalStatus
    number: int = 0
    """The turn that last moved it, or 0 if it belongs to another of the customer's conversations."""


class Notice(Strict):
    number: int = Field(0, description="It counts a conversation's notices from 1.")
    kind: NoticeKind = Field(
        "update", description="`staff` is an operator's own message. The desk says when one has `joined` or `left`."
    )
    text: str
    after_turn: int
    at: datetime


class Handoff(Strict):
    conversation_id: str
    customer: str
    reason: Reason
    proposal_id: str | None = None
    at: datetime


class Cause(Strict):
    reason: Reason
    proposal_id: str | None = None


class Ticket(Strict):
    """A conversation's need of a person. It is stored in the conversation, and goes when that does."""

    id: str
    conversation_id: str
    customer: str
    state: TicketState = "waiting"
    causes: tuple[Cause, ...] = Field(description="Why a person is wanted, the first reason first.")
    operator: str | None = Field(None, description="Who has claimed it, or who closed it.")
    opened_at: datetime
    changed_at: datetime
