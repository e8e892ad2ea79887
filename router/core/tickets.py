"""A ticket asks for a person. This module holds its states and the moves between them, and does no I/O.

waiting ─ claim → claimed ─ close → closed
       │ └─ release ────┘                 ↑
       └──────────── close ───────────────┘

Each function takes the conversation's latest ticket, and gives None where there is nothing to change.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Final, Literal

from pydantic import Field

from router.messages import Draft, Strict

MAX_CAUSES = 20
"""A ticket holds this many requests, and as many other causes."""
TICKET: Final = "_ticket"
"""Among a draft's `slots`, since wire version 1 has no field for it: confirming opens a ticket and writes nothing."""

TicketState = Literal["waiting", "claimed", "closed"]
Reason = Literal["asked", "specialist", "level", "outcome_unknown", "write_burst", "taken_over", "request", "photos"]
TicketEvent = Literal["opened", "updated", "claimed", "released", "closed"]
TicketNotice = Literal["staff_joined", "staff_left", "staff_away", "ticket_closed"]


class Handoff(Strict):
    conversation_id: str
    customer: str
    reason: Reason
    proposal_id: str | None = None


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


class StaffNote(Strict):
    """What an operator wrote for colleagues alone. It is stored in the conversation, and outlasts the ticket."""

    number: int = Field(description="It counts a conversation's notes from 1.")
    operator: str
    text: str
    at: datetime
    after_turn: int
    after_notice: int


class Conflict(Exception):
    def __init__(self, what: Literal["claimed", "not_yours", "full", "notes_full"]) -> None:
        self.what = what


@dataclass(frozen=True, slots=True)
class Move:
    ticket: Ticket
    events: tuple[TicketEvent, ...]
    told: TicketNotice | None = None
    """The entry of the wording that the customer is sent."""


@dataclass(frozen=True, slots=True)
class TicketContext:
    conversation_id: str
    customer: str
    latest: Ticket | None
    now: datetime

    @property
    def open(self) -> Ticket | None:
        return self.latest if self.latest and self.latest.state != "closed" else None


def is_ticket(draft: Draft) -> bool:
    return draft.slots.get(TICKET) is True


def ask(context: TicketContext, cause: Cause) -> Move | None:
    """A conversation has one open ticket, which gathers every reason."""
    request = cause.reason == "request"
    if request and context.latest and cause in context.latest.causes:  # staff may have closed it before a retry
        return None
    if (ticket := context.open) is None:
        return Move(_new(context, cause), ("opened",))
    if cause in ticket.causes or sum((each.reason == "request") == request for each in ticket.causes) >= MAX_CAUSES:
        return None
    return Move(ticket.model_copy(update={"causes": (*ticket.causes, cause), "changed_at": context.now}), ("updated",))


def claim(context: TicketContext, operator: str) -> Move | None:
    ticket = context.open or _new(context, Cause(reason="taken_over"))
    if ticket.operator == operator:
        return None
    if ticket.operator:
        raise Conflict("claimed")
    events: tuple[TicketEvent, ...] = ("claimed",) if context.open else ("opened", "claimed")
    return Move(_in(ticket, "claimed", operator, context.now), events, "staff_joined")


def release(context: TicketContext, operator: str) -> Move | None:
    if (ticket := context.open) is None or ticket.operator is None:
        return None
    if ticket.operator != operator:
        raise Conflict("claimed")
    return Move(_in(ticket, "waiting", None, context.now), ("released",), "staff_away")


def pass_on(context: TicketContext, operator: str, colleague: str) -> Move | None:
    """The customer stays with staff, so they are told nothing."""
    if (ticket := context.open) is None or ticket.operator not in (operator, colleague):
        raise Conflict("not_yours")
    if ticket.operator == colleague:
        return None
    return Move(_in(ticket, "claimed", colleague, context.now), ("claimed",))


def close(context: TicketContext, operator: str) -> Move | None:
    if (ticket := context.open) is None:
        return None
    if ticket.operator not in (None, operator):
        raise Conflict("claimed")
    told: TicketNotice = "staff_left" if ticket.operator else "ticket_closed"
    return Move(_in(ticket, "closed", operator, context.now), ("closed",), told)


def _new(context: TicketContext, cause: Cause) -> Ticket:
    number = int(context.latest.id.rpartition("-h")[2]) + 1 if context.latest else 1
    return Ticket(
        id=f"{context.conversation_id}-h{number}",
        conversation_id=context.conversation_id,
        customer=context.customer,
        causes=(cause,),
        opened_at=context.now,
        changed_at=context.now,
    )


def _in(ticket: Ticket, state: TicketState, operator: str | None, now: datetime) -> Ticket:
    return ticket.model_copy(update={"state": state, "operator": operator, "changed_at": now})
