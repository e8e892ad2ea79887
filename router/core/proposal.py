"""A proposal is a write that waits for the customer's word."""

from datetime import datetime
from typing import Literal

from router.messages import Draft, Identity, Language, Strict, Values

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


class ShownProposal(Strict):
    id: str
    tool: str
    arguments: Values
    text: str
    expires_at: datetime
    state: ProposalState = "pending"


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
