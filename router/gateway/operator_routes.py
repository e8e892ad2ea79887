"""The routes that need the operator role."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel

from router.gateway import shapes
from router.gateway.access import Operator
from router.gateway.turns import Turns
from router.store.controls import Controls
from router.store.conversations import Conversations

Limit = Annotated[int, Query(ge=1, le=500)]


class Resumed(BaseModel):
    was_stopped: bool


def add_operator_routes(api: APIRouter, conversations: Conversations, turns: Turns, controls: Controls) -> None:
    @api.post("/v1/operator/conversations/{id}/resume-writes", tags=["operators"])
    async def resume_writes(_: Operator, id: str) -> Resumed:
        """Lift the stop that a burst of write attempts put on a conversation."""
        await conversations.owner(id)
        return Resumed(was_stopped=await controls.resume_writes(id))

    @api.get("/v1/operator/conversations/{id}", tags=["operators"])
    async def read_conversation(
        _: Operator, id: str, before: Annotated[int | None, Query(ge=1)] = None
    ) -> shapes.Conversation:
        """Any customer's conversation."""
        return await turns.history(id, await conversations.owner(id), before)
