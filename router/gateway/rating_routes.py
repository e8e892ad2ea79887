"""The route by which customers rate a reply."""

from fastapi import APIRouter

from router.gateway import shapes
from router.gateway.access import Customer
from router.gateway.problems import Problem
from router.gateway.turns import Turns, located
from router.store.conversations import Conversations
from router.store.levels import Board
from router.store.ratings import Ratings


def add_rating_routes(
    api: APIRouter, conversations: Conversations, turns: Turns, board: Board, ratings: Ratings
) -> None:
    @api.put("/v1/turns/{id}/rating", tags=["turns"])
    async def rate_turn(caller: Customer, id: str, body: shapes.NewRating) -> shapes.Turn:
        """Rate a finished turn's reply. A later rating replaces it."""
        conversation_id, number = located(id)
        [stored] = await conversations.turns(conversation_id, caller.customer, [number])
        if stored.answer is None:
            raise Problem(409, "not_finished", "That turn has no reply to rate yet.")
        await conversations.rate(conversation_id, number, body.rating)
        await ratings.note(stored.inbound.trace_id, stored.inbound.accepted_ms, body.rating)
        if stored.answer.usage.model_calls:  # a lower level would have given any other reply just the same
            if body.rating is None:
                await board.withdraw("ratings", caller.customer)
            else:
                await board.vote({("ratings", caller.customer): (stored.inbound.accepted_ms, body.rating == "down")})
        return await turns.get(id, caller.customer, 0)
