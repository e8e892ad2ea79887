"""The routes by which operators take a conversation, read a briefing of it, talk in it and hand it back."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Response
from pydantic import AfterValidator, BaseModel, Field

from router.bus import subjects
from router.bus.connection import BUS_ERRORS
from router.core.conversation import RULINGS, Notice
from router.core.photos import Photo
from router.core.proposal import ShownProposal
from router.core.tickets import Conflict, StaffNote, Ticket, TicketState
from router.dialogue import cues
from router.gateway import shapes
from router.gateway.auth import Operator, UnrecordedOperator
from router.gateway.events import EventStream
from router.gateway.problems import Problem, key_reused
from router.gateway.routes import Backend
from router.gateway.routes.parameters import After, Before, Key, PageSize
from router.gateway.shapes import Turn
from router.language.text import clip, fold
from router.memory.customers import FactsUnavailable
from router.memory.facts import Fact
from router.messages import Identity, Language, Strict
from router.records import traces
from router.store import keys
from router.store.mails import MailState
from router.store.tickets import MAX_NOTES, MAX_NOTICES, TicketRow

_REQUESTS = 4
_PROPOSALS = 5
_QUOTE_CHARS = 200
_NOTE_CHARS = 2_000
_CONFLICTS = {
    "claimed": ("claimed_by_another", "Another operator has this conversation."),
    "not_yours": ("not_claimed", "You do not have this conversation. Claim it first."),
    "full": ("conversation_full", f"A conversation holds {MAX_NOTICES:,} messages from staff."),
    "notes_full": ("notes_full", f"A conversation holds {MAX_NOTES} internal notes."),
}


class Asked(BaseModel):
    text: str
    reply: str
    to_staff: bool = Field(description="An operator had the conversation, so the bot gave no reply.")
    routes: tuple[str, ...]
    trace_id: str


class Briefing(BaseModel):
    turns: int
    requests: list[Asked] = Field(description="The latest, to the bot or to staff, oldest first, each cut short.")
    proposals: list[ShownProposal] = Field(description="The latest, with what has become of each.")
    rated_down: int = Field(description="Replies that the customer rated down.")


class ListedTicket(Ticket):
    title: str = Field(description="The start of the conversation's first message.")
    unanswered: bool = Field(description="The customer is waiting for the operator who has claimed it.")
    unanswered_since: datetime | None = Field(None, description="Since their message, or since the claim.")


class TicketList(BaseModel):
    tickets: list[ListedTicket]
    total: int


class StaffRequest(BaseModel):
    proposal: ShownProposal = Field(description="What the customer confirmed. Nothing was done about it.")
    said: str = Field(description="The words with which they asked.")


class Reach(BaseModel):
    unread: bool = Field(description="The customer has not seen the latest answer, decision or outcome.")
    mail: MailState | Literal["off"] = Field(description="`ready` means that what they miss will be mailed.")
    mailed_at: datetime | None = Field(description="When the mail server last took a mail about this conversation.")


class Dossier(BaseModel):
    ticket: Ticket | None = Field(description="The latest, which may be closed.")
    requests: list[StaffRequest] = Field([], description="One for each of the ticket's causes that is a `request`.")
    photos: list[Photo] = Field([], description="Those that the customer sent in this conversation, oldest first.")
    customer: str
    language: Language
    summary: Briefing
    facts: dict[str, str] = Field(description="What is in play in this conversation, such as an order's id.")
    remembered: list[Fact] | None = Field(description="From any conversation. Null if the store of facts is away.")
    writes_stopped: bool
    reach: Reach
    decided_by: dict[int, str] = Field({}, description="The operator who approved or denied, by the turn's number.")
    written_by: dict[int, str] = Field({}, description="The operator who wrote a message, by the notice's number.")
    notes: list[StaffNote] = Field([], description="All of the conversation's internal notes, oldest first.")


class NewNote(Strict):
    text: Annotated[str, Field(max_length=_NOTE_CHARS, examples=["Called the carrier."]), AfterValidator(shapes.said)]


class Release(Strict):
    to: str | None = Field(None, description="A colleague on duty, who gets the conversation in place of the queue.")


class Duty(BaseModel):
    on_duty: bool = Field(True, description="False keeps the operator's conversations, and promises no new ones.")
    signing_out: bool = Field(False, description="True returns the operator's conversations to the queue at once.")


class Staffing(BaseModel):
    on_duty: list[str]
    waiting: int
    approvals: int
    unanswered: int = Field(0, description="This operator's conversations in which the customer waits for them.")
    again_seconds: float = Field(description="When to call again.")


def add_ticket_routes(api: APIRouter, backend: Backend) -> None:
    tickets, conversations, turns = backend.tickets, backend.conversations, backend.turns

    @api.put("/v1/operator/presence", tags=["handoff"])
    async def report_presence(operator: UnrecordedOperator, duty: Duty) -> Staffing:
        """An operator who stops calling this goes off duty, and their conversations go back to the queue."""
        if duty.signing_out:
            await tickets.sign_out(operator.customer)
        else:
            await tickets.presence.heard(operator.customer, on_duty=duty.on_duty)
        return Staffing(
            on_duty=await tickets.presence.on_duty(),
            waiting=await tickets.count("waiting"),
            approvals=await backend.database.redis.zcard(keys.APPROVALS),
            unanswered=sum(row.unanswered_ms is not None for row in await tickets.claimed_by(operator.customer)),
            again_seconds=min(backend.settings.handoff.away_seconds / 3, 5),
        )

    @api.get("/v1/operator/tickets", tags=["handoff"])
    async def list_tickets(_: Operator, state: TicketState = "waiting", limit: PageSize = 100) -> TicketList:
        """Open ones come oldest first, and closed ones latest first."""
        listed = [_listed(row) for row in await tickets.listed(state, limit)]
        return TicketList(tickets=listed, total=await tickets.count(state))

    @api.get("/v1/operator/conversations/{id}", tags=["operators"])
    async def read_conversation(_: Operator, id: str, before: Before = None) -> shapes.Conversation:
        """Any customer's conversation."""
        return await turns.history(id, await conversations.owner(id), before)

    @api.get("/v1/operator/conversations/{id}/ticket", tags=["handoff"])
    async def read_ticket(_: Operator, id: str, before: Before = None) -> Dossier:
        """Any conversation's ticket, if it has one. The summary and the operators' names cover a page of 50 turns."""
        customer = await conversations.owner(id)
        memory, remembered = await conversations.memory(id), None
        with suppress(FactsUnavailable):
            remembered = await backend.customers.facts(customer)
        ticket = await tickets.latest(id)
        asked = [cause.proposal_id or "" for cause in (ticket.causes if ticket else ()) if cause.reason == "request"]
        found = filter(None, [await backend.proposals.get(proposal_id) for proposal_id in asked])
        page = await turns.history(id, customer, before)
        ruled = [turn.number for turn in page.turns if turn.kind in RULINGS]
        rulings = await conversations.turns(id, customer, ruled) if ruled else []
        contact = await backend.mails.contact(id)
        mail: MailState | Literal["off"] = contact.state if backend.sends_mail else "off"
        return Dossier(
            ticket=ticket,
            requests=[StaffRequest(proposal=each.shown(status.state), said=each.request) for each, status in found],
            photos=await backend.photos.listed(id, customer),
            customer=customer,
            language=memory.language,
            summary=brief(page.turns),
            facts=memory.facts,
            remembered=remembered,
            reach=Reach(unread=contact.unread, mail=mail, mailed_at=contact.mailed_at),
            writes_stopped=await backend.controls.writes_stopped(id),
            decided_by={turn.inbound.number: turn.inbound.actor.customer for turn in rulings},
            written_by=await tickets.authors(id, list(page.notices)),
            notes=await tickets.notes(id),
        )

    @api.get("/v1/operator/conversations/{id}/events", tags=["handoff"], response_class=EventStream)
    async def watch_conversation(operator: Operator, id: str, after: After = None) -> Response:
        """The events that its customer gets."""
        as_customer = replace(operator, identity=Identity(customer=await conversations.owner(id)))
        return await backend.streams.of_conversation(id, as_customer, after, by_staff=True)

    @api.post("/v1/operator/conversations/{id}/claim", tags=["handoff"])
    async def claim_conversation(operator: Operator, id: str) -> Ticket:
        """The bot falls silent. Of operators who claim at once, one succeeds. It needs no earlier ticket."""
        with _as_problems():
            ticket = await tickets.claim(id, operator.customer)
        trace = traces.takeover(ticket, (await conversations.memory(id)).language)
        with suppress(*BUS_ERRORS):  # staff must be able to take over while NATS is away
            await backend.bus.client.publish(subjects.TRACE, traces.packed(trace))
        return ticket

    @api.post("/v1/operator/conversations/{id}/messages", tags=["handoff"], status_code=201)
    async def message_customer(operator: Operator, id: str, body: shapes.NewTurn, key: Key = None) -> Notice:
        """From the operator who has claimed it. The customer gets a notice of the kind `staff`."""
        await conversations.owner(id)
        with _as_problems():
            said = await tickets.say(id, operator.customer, body.text, key)
        if said.text != body.text:
            raise key_reused()
        return said

    @api.post("/v1/operator/conversations/{id}/notes", tags=["handoff"], status_code=201)
    async def add_note(operator: Operator, id: str, body: NewNote, key: Key = None) -> StaffNote:
        """An internal note, from any operator. It is read with the ticket, and the customer hears nothing of it."""
        await conversations.owner(id)
        with _as_problems():
            note = await tickets.add_note(id, operator.customer, body.text, key)
        if note.text != body.text:
            raise key_reused()
        return note

    @api.post("/v1/operator/conversations/{id}/release", tags=["handoff"])
    async def release_conversation(operator: Operator, id: str, body: Release | None = None) -> Ticket:
        """The bot answers again, and the ticket waits in its old place."""
        with _as_problems():
            if body is None or body.to is None:
                return await tickets.release(id, operator.customer)
            if body.to not in await tickets.presence.on_duty():
                raise Problem(409, "not_on_duty", "That colleague is not on duty.")
            return await tickets.pass_on(id, operator.customer, body.to)

    @api.post("/v1/operator/conversations/{id}/close", tags=["handoff"])
    async def close_ticket(operator: Operator, id: str) -> Ticket:
        """Hand the conversation back to the bot, and close its ticket. One that waits can be closed unclaimed."""
        with _as_problems():
            return await tickets.close(id, operator.customer)


def _listed(row: TicketRow) -> ListedTicket:
    since = datetime.fromtimestamp(row.unanswered_ms / 1000, UTC) if row.unanswered_ms else None
    return ListedTicket(**dict(row.ticket), title=row.title, unanswered=since is not None, unanswered_since=since)


@contextmanager
def _as_problems() -> Iterator[None]:
    try:
        yield
    except Conflict as conflict:
        raise Problem(409, *_CONFLICTS[conflict.what]) from conflict


def brief(turns: Sequence[Turn]) -> Briefing:
    """Small talk, picks from a list and a yes or no to a proposal are no requests."""
    requests = [turn for before, turn in zip([None, *turns], turns, strict=False) if _is_request(turn, before)]
    proposals = {proposal.id: proposal for turn in turns for proposal in turn.proposals}
    return Briefing(
        turns=turns[-1].number if turns else 0,
        requests=[
            Asked(
                text=_quoted(turn.text),
                reply=_quoted(turn.reply),
                to_staff=turn.silent,
                routes=turn.routes,
                trace_id=turn.trace_id,
            )
            for turn in requests[-_REQUESTS:]
        ],
        proposals=[proposal for proposal in proposals.values() if proposal.state != "superseded"][-_PROPOSALS:],
        rated_down=sum(turn.rating == "down" for turn in turns),
    )


def _is_request(turn: Turn, before: Turn | None) -> bool:
    verdict = not cues.residue(cues.NO.sub(" ", cues.YES.sub(" ", fold(turn.text))))
    picked = before and any(turn.text in (choice.label, choice.value) for choice in before.choices)
    return turn.kind == "message" and not (verdict or picked) and bool(turn.routes or turn.silent or turn.choices)


def _quoted(text: str) -> str:
    return clip(" ".join(text.split()), _QUOTE_CHARS)
