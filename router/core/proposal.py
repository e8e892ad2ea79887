"""A proposal is a write that waits for the customer's word. `MOVES` is the whole of its life.

pending ─ confirm → [awaiting_approval ─ approve →] executing → done | refused | failed | needs_person
   │                       └ denied                     └ unknown ─ the reconciler ─┘
   └ rejected | expired | superseded | refused
"""

from datetime import datetime
from typing import Final, Literal

from router.core.form import EDITABLE
from router.core.tickets import is_ticket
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
Decision = Literal["confirm", "reject", "approve", "deny"]
Trigger = Decision | Literal["replace", "settle"]

_STOPPED: Final = ("refused", "expired", "superseded")
_OUTCOMES: Final = ("done", "refused", "failed", "unknown", "needs_person")

MOVES: Final[dict[ProposalState, dict[Trigger, tuple[ProposalState, ...]]]] = {
    "pending": {
        "confirm": ("executing", "awaiting_approval", *_STOPPED),
        "reject": ("rejected",),
        "replace": ("superseded",),
    },
    "awaiting_approval": {"approve": ("executing", *_STOPPED), "reject": ("rejected",), "deny": ("denied",)},
    "executing": {"settle": _OUTCOMES},
    "unknown": {"settle": _OUTCOMES},
}
"""For each state, this gives what can happen in it and where that may lead. A state with no row is final."""


class IllegalMove(Exception):
    """The code asked for a move that `MOVES` does not have."""


def allows(state: ProposalState, trigger: Trigger) -> bool:
    return trigger in MOVES.get(state, {})


def check_move(old: ProposalState, new: ProposalState) -> None:
    """Raise `IllegalMove` unless the table has this move. Staying in a state is always legal."""
    if new != old and not any(new in targets for targets in MOVES.get(old, {}).values()):
        raise IllegalMove(f"a proposal cannot go from {old} to {new}")


class ShownProposal(Strict):
    id: str
    tool: str
    arguments: Values
    text: str
    expires_at: datetime
    state: ProposalState = "pending"
    editable: bool = False
    ticket: bool = False
    """Confirming it only asks staff, so `done` means that they have the request."""


class Proposal(Strict):
    """A proposal is bound for good to one id, customer, tool version and argument set."""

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
            editable=EDITABLE in draft.slots,
            ticket=is_ticket(draft),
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
