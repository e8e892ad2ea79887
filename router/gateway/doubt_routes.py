"""The operators' view of what the local classifier was unsure of."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel

from router.gateway.access import Operator
from router.store.doubts import Doubt, Doubts


class UnsureMessages(BaseModel):
    messages: list[Doubt]


def add_doubt_routes(api: APIRouter, doubts: Doubts) -> None:
    @api.get("/v1/operator/unsure", tags=["operators"])
    async def list_unsure(_: Operator, limit: Annotated[int, Query(ge=1, le=20_000)] = 100) -> UnsureMessages:
        """Messages that the local classifier was unsure of, masked, with where they ended. The latest first."""
        return UnsureMessages(messages=await doubts.latest(limit))
