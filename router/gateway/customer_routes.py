"""The routes that a customer's token opens."""

from typing import Annotated, Any

from fastapi import APIRouter, Header, Query, Response

from router.gateway import shapes
from router.gateway.access import Customer
from router.gateway.streams import EventStream, Streams
from router.gateway.tokens import Caller
from router.gateway.turns import Turns, located, new_trace_id
from router.store import keys
from router.store.conversations import Conversations
from router.store.records import Submission, TurnKind

MAX_WAIT_SECONDS = 120

Wait = Annotated[
    float,
    Query(
        ge=0, allow_inf_nan=False, description=f"Seconds to wait for the turn to finish; {MAX_WAIT_SECONDS} at most."
    ),
]
Key = Annotated[
    str | None, Header(alias="Idempotency-Key", max_length=200, description="A repeat gives the same turn.")
]
After = Annotated[int | None, Header(alias="Last-Event-ID", ge=0, lt=2**53)]

STARTS_A_TURN: dict[str, Any] = {
    "response_model": shapes.Turn,
    "response_description": "The finished turn.",
    "responses": {202: {"model": shapes.Turn, "description": "Accepted, and not finished within `wait`."}},
}


def started(turn: shapes.Turn, wait: float) -> Response:
    return Response(turn.model_dump_json(), 200 if wait and turn.status == "done" else 202, None, "application/json")


async def decision(
    turns: Turns, kind: TurnKind, proposal_id: str, caller: Caller, customer: str, wait: float
) -> Response:
    submission = Submission(kind=kind, proposal_id=proposal_id, actor=caller.identity, trace_id=new_trace_id())
    conversation_id = keys.conversation_of_proposal(proposal_id)
    return started(await turns.submit(conversation_id, customer, submission, min(wait, MAX_WAIT_SECONDS)), wait)


def add_customer_routes(api: APIRouter, conversations: Conversations, turns: Turns, streams: Streams) -> None:
    @api.post("/v1/conversations/{id}/turns", tags=["turns"], **STARTS_A_TURN)
    async def send_message(
        caller: Customer, id: str, body: shapes.NewTurn, wait: Wait = 0, key: Key = None
    ) -> Response:
        """Once accepted, a turn is stored and will be answered, after any that came before it."""
        submission = Submission(text=body.text, actor=caller.identity, idempotency_key=key, trace_id=new_trace_id())
        return started(await turns.submit(id, caller.customer, submission, min(wait, MAX_WAIT_SECONDS)), wait)

    @api.post("/v1/conversations", tags=["conversations"], status_code=201)
    async def start_conversation(caller: Customer) -> shapes.Created:
        return shapes.Created(id=await conversations.create(caller.customer))

    @api.get("/v1/turns/{id}", tags=["turns"])
    async def get_turn(caller: Customer, id: str, wait: Wait = 0) -> shapes.Turn:
        return await turns.get(id, caller.customer, min(wait, MAX_WAIT_SECONDS))

    @api.get("/v1/turns/{id}/events", tags=["turns"], response_class=EventStream)
    async def follow_turn(caller: Customer, id: str, after: After = None) -> Response:
        """`accepted`, `routing`, `tool`, `text` and `proposal` events, ending with `finished`."""
        return await streams.of_turn(*located(id), caller, after)

    @api.post("/v1/proposals/{id}/confirm", tags=["proposals"], **STARTS_A_TURN)
    async def confirm_proposal(caller: Customer, id: str, wait: Wait = 0) -> Response:
        """Starts the turn that carries the proposal out. A repeat gives the same turn."""
        return await decision(turns, "confirm", id, caller, caller.customer, wait)

    @api.post("/v1/proposals/{id}/reject", tags=["proposals"], **STARTS_A_TURN)
    async def reject_proposal(caller: Customer, id: str, wait: Wait = 0) -> Response:
        """Starts the turn that drops the proposal, even one that waits for staff. A repeat gives the same turn."""
        return await decision(turns, "reject", id, caller, caller.customer, wait)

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
        caller: Customer, id: str, before: Annotated[int | None, Query(ge=1)] = None
    ) -> shapes.Conversation:
        """Its history and open proposals."""
        return await turns.history(id, caller.customer, before)

    @api.get("/v1/conversations/{id}/events", tags=["conversations"], response_class=EventStream)
    async def follow_conversation(caller: Customer, id: str, after: After = None) -> Response:
        """Every turn's events, with `proposal_state` and `notice`. After `reset`, load the conversation again."""
        return await streams.of_conversation(id, caller, after)
