"""What is kept in Redis. Changing any of it needs a new `FORMAT` and a migration, unless old values still load."""

from datetime import datetime
from typing import Final, Literal

from router.messages import Draft, Identity, Language, Level, Strict, Usage, Values

FORMAT: Final = 1

TurnKind = Literal["message", "confirm", "reject", "approve", "deny"]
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
    """How many turns had finished, and so could have been read, by then."""
    accepted_ms: int
    event: int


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


class Standing(Strict):
    """Where a proposal is now, and what the customer was or is to be told of it."""

    state: ProposalState
    told: str = ""


class Notice(Strict):
    text: str
    after_turn: int
    at: datetime


class Handoff(Strict):
    conversation_id: str
    customer: str
    reason: Literal["asked", "specialist", "level", "outcome_unknown", "write_burst"]
    proposal_id: str | None = None
    at: datetime
