"""The routes that a customer's token opens: turns, forms, proposals, ratings and what is kept about them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import structlog
from fastapi import APIRouter, Header, Query, Response
from pydantic import BaseModel, Field

from router.bus.connection import BUS_ERRORS
from router.core.conversation import Submission, TurnKind
from router.dialogue.history import Recap
from router.gateway import shapes
from router.gateway.auth import Caller, Customer
from router.gateway.events import EventStream
from router.gateway.problems import Problem
from router.gateway.routes import Backend
from router.gateway.routes.parameters import After, Before, Key, Wait
from router.gateway.turns import Turns, located, new_trace_id
from router.memory.customers import FactsUnavailable
from router.memory.facts import Fact
from router.store import keys
from router.store.conversations import Missing
from router.store.leases import stored_memory

log = structlog.get_logger()


Receipts = Annotated[
    bool,
    Header(alias="Read-Receipts", description="The client reports what it has shown. Otherwise, sent counts as read."),
]

STARTS_A_TURN: dict[str, Any] = {
    "response_model": shapes.Turn,
    "response_description": "The finished turn.",
    "responses": {202: {"model": shapes.Turn, "description": "Accepted, and not finished within `wait`."}},
}
_BUSY = "a turn is being answered, or a confirmed request is not settled yet"


class Kept(BaseModel):
    facts: list[Fact] = Field(description="The latest first.")
    conversation_days: int = Field(description="How long a conversation is kept after its last turn.")


def _turn_response(turn: shapes.Turn, wait: float) -> Response:
    return Response(turn.model_dump_json(), 200 if wait and turn.status == "done" else 202, None, "application/json")


async def submit_message(
    turns: Turns, caller: Caller, conversation_id: str, body: shapes.NewTurn, wait: float, key: str | None
) -> Response:
    submission = Submission(text=body.text, actor=caller.identity, idempotency_key=key, trace_id=new_trace_id())
    return _turn_response(await turns.submit(conversation_id, caller.customer, submission, wait, caller.email), wait)


async def submit_decision(
    turns: Turns, kind: TurnKind, proposal_id: str, caller: Caller, customer: str, wait: float
) -> Response:
    submission = Submission(kind=kind, proposal_id=proposal_id, actor=caller.identity, trace_id=new_trace_id())
    conversation_id = keys.conversation_of_proposal(proposal_id)
    email = caller.email if caller.customer == customer else None
    return _turn_response(await turns.submit(conversation_id, customer, submission, wait, email), wait)


def add_conversation_routes(api: APIRouter, backend: Backend) -> None:
    conversations, turns, streams = backend.conversations, backend.turns, backend.streams

    # Most messages take `MessageShortcut` instead, so a new parameter or dependency must be added there too.
    @api.post("/v1/conversations/{id}/turns", tags=["turns"], **STARTS_A_TURN)
    async def send_message(
        caller: Customer, id: str, body: shapes.NewTurn, wait: Wait = 0, key: Key = None
    ) -> Response:
        """Once accepted, a turn is stored and will be answered, after any that came before it."""
        return await submit_message(turns, caller, id, body, wait, key)

    @api.get("/v1/turns/{id}", tags=["turns"])
    async def get_turn(caller: Customer, id: str, wait: Wait = 0) -> shapes.Turn:
        """As it stands now, or once it is finished if `wait` allows."""
        return await turns.get(id, caller.customer, wait)

    @api.get("/v1/turns/{id}/events", tags=["turns"], response_class=EventStream)
    async def follow_turn(caller: Customer, id: str, after: After = None) -> Response:
        """`accepted`, `routing`, `tool`, `text` and `proposal` events, ending with `finished`."""
        return await streams.of_turn(*located(id), caller, after)

    @api.put("/v1/turns/{id}/rating", tags=["turns"])
    async def rate_turn(caller: Customer, id: str, body: shapes.NewRating) -> shapes.Turn:
        """Rate a finished turn's reply. A later rating replaces it."""
        conversation_id, number = located(id)
        [stored] = await conversations.turns(conversation_id, caller.customer, [number])
        if stored.answer is None:
            raise Problem(409, "not_finished", "That turn has no reply to rate yet.")
        await conversations.rate(conversation_id, number, body.rating)
        await backend.ratings.note(stored.inbound.trace_id, stored.inbound.accepted_ms, body.rating)
        if stored.answer.usage.model_calls:  # a lower level would have given any other reply just the same
            if body.rating is None:
                await backend.levels.withdraw("ratings", caller.customer)
            else:
                await backend.levels.vote(
                    {("ratings", caller.customer): (stored.inbound.accepted_ms, body.rating == "down")}
                )
        return await turns.get(id, caller.customer, 0)

    @api.post("/v1/proposals/{id}/confirm", tags=["proposals"], **STARTS_A_TURN)
    async def confirm_proposal(caller: Customer, id: str, wait: Wait = 0) -> Response:
        """Starts the turn that carries the proposal out. A repeat gives the same turn."""
        return await submit_decision(turns, "confirm", id, caller, caller.customer, wait)

    @api.post("/v1/proposals/{id}/reject", tags=["proposals"], **STARTS_A_TURN)
    async def reject_proposal(caller: Customer, id: str, wait: Wait = 0) -> Response:
        """Starts the turn that drops the proposal, even one that waits for staff. A repeat gives the same turn."""
        return await submit_decision(turns, "reject", id, caller, caller.customer, wait)

    @api.post("/v1/proposals/{id}/edit", tags=["proposals"], **STARTS_A_TURN)
    async def edit_proposal(caller: Customer, id: str, wait: Wait = 0, key: Key = None) -> Response:
        """Starts the turn that gives an `editable` proposal's form. It stays pending until a new one replaces it."""
        submission = await backend.forms.edit(caller, id, key)
        conversation_id = keys.conversation_of_proposal(id)
        return _turn_response(
            await turns.submit(conversation_id, caller.customer, submission, wait, caller.email), wait
        )

    @api.post("/v1/conversations/{id}/forms/{form_id}", tags=["turns"], **STARTS_A_TURN)
    async def submit_form(
        caller: Customer, id: str, form_id: str, body: shapes.NewValues, wait: Wait = 0, key: Key = None
    ) -> Response:
        """Answers a turn's `form`. Wrong values come back in a new form. One that is no longer open is a 409."""
        submission = await backend.forms.filled(id, caller, form_id, body.values, key)
        return _turn_response(await turns.submit(id, caller.customer, submission, wait, caller.email), wait)

    @api.post("/v1/conversations", tags=["conversations"], status_code=201)
    async def start_conversation(caller: Customer) -> shapes.Created:
        """An empty one, owned by the token's customer."""
        return shapes.Created(id=await conversations.create(caller.customer))

    @api.get("/v1/conversations", tags=["conversations"])
    async def list_conversations(
        caller: Customer,
        cursor: Annotated[str | None, Query(pattern=r"^[0-9]{1,17}$", description="A page's `next_cursor`.")] = None,
        limit: Annotated[int, Query(ge=1, le=100)] = 20,
    ) -> shapes.ConversationList:
        """The customer's own, the latest first."""
        listed, following = await conversations.page(caller.customer, int(cursor) if cursor else None, limit)
        return shapes.ConversationList(
            conversations=[shapes.ConversationEntry.model_validate(entry, from_attributes=True) for entry in listed],
            next_cursor=None if following is None else str(following),
        )

    @api.get("/v1/conversations/{id}", tags=["conversations"])
    async def get_conversation(
        caller: Customer, id: str, before: Before = None, receipts: Receipts = False
    ) -> shapes.Conversation:
        """Its history and open proposals."""
        page = await turns.history(id, caller.customer, before)
        if page.unread and before is None and not receipts:
            await conversations.mark_read(id, caller.customer, page.last_event_id)
        return page

    @api.get("/v1/conversations/{id}/events", tags=["conversations"], response_class=EventStream)
    async def follow_conversation(
        caller: Customer, id: str, after: After = None, receipts: Receipts = False
    ) -> Response:
        """Every turn's events, with `proposal_state` and `notice`. After `reset`, load the conversation again."""
        return await streams.of_conversation(id, caller, after, sent_is_read=not receipts)


def add_memory_routes(api: APIRouter, backend: Backend) -> None:
    customers, eraser = backend.customers, backend.indexes.eraser

    @api.get("/v1/memory", tags=["memory"])
    async def list_facts(caller: Customer) -> Kept:
        """What is remembered of the customer from one conversation to the next."""
        with _reaching_the_store():
            return Kept(facts=await customers.facts(caller.customer), conversation_days=backend.settings.retention_days)

    @api.delete("/v1/memory/facts/{name}", tags=["memory"], status_code=204)
    async def erase_fact(caller: Customer, name: str) -> None:
        """One remembered fact, by its name."""
        with _reaching_the_store():
            if all(fact.name != name for fact in await customers.facts(caller.customer)):
                raise Problem(404, "not_found", "No fact of that name is kept.")
            await customers.erase(caller.customer, name)

    @api.delete("/v1/memory/facts", tags=["memory"], status_code=204)
    async def erase_facts(caller: Customer) -> None:
        """Every remembered fact, leaving the conversations."""
        with _reaching_the_store():
            await customers.erase(caller.customer)

    @api.delete("/v1/memory", tags=["memory"], status_code=204)
    async def erase_everything(caller: Customer) -> None:
        """Every fact and conversation, with their photos, traces, unsure messages and dead letters.

        After a 409, all is erased but the conversations that are still busy.
        """
        left = await eraser.conversations(caller.customer)
        await erase_facts(caller)
        try:
            await eraser.follow_up()
        except BUS_ERRORS as error:
            log.error("an erasure is unfinished", cause=repr(error))
            detail = "Photos, traces or dead letters are not erased yet. The desk keeps trying; ask again to be sure."
            raise Problem(503, "unavailable", detail, retry_after=2) from error
        if left:
            raise Problem(409, "conversation_busy", f"All is erased but {left} conversation(s), where {_BUSY}.")

    @api.get("/v1/conversations/{id}/summary", tags=["memory"])
    async def get_summary(caller: Customer, id: str) -> Recap:
        """What a model is told of the conversation's older turns. It is empty on a desk that has no model."""
        await backend.conversations.head(id, caller.customer)
        stored = await backend.database.redis.hmget(keys.conversation(id), "memory", "recap")
        return stored_memory(*stored).history.recap

    @api.delete("/v1/conversations/{id}", tags=["memory"], status_code=204)
    async def delete_conversation(caller: Customer, id: str) -> None:
        """With its summary, photos and open proposals. It is a 409 while a turn or a confirmed write is under way."""
        match await eraser.conversation(id, caller.customer):
            case "missing":
                raise Missing
            case "busy":
                raise Problem(409, "conversation_busy", f"It cannot be erased while {_BUSY}.")


@contextmanager
def _reaching_the_store() -> Iterator[None]:
    try:
        yield
    except FactsUnavailable as error:
        log.error("the store of facts failed", cause=str(error))
        raise Problem(503, "unavailable", "The store of facts is away. Try again.", retry_after=1) from error
