"""The routes by which operators see and set the level, and see what has been spent."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Annotated, Literal

import structlog
from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from router.gateway.access import Operator, UnrecordedOperator
from router.gateway.problems import Problem
from router.levels.descent import Position, Tally, level_of, lower_of
from router.levels.policy import SignalName
from router.levels.spend import Period
from router.messages import Level, Strict
from router.store.database import Database
from router.store.ledger import Ledger
from router.store.levels import Board

log = structlog.get_logger()


class Pin(Strict):
    pinned: Level | None = Field(description="Null hands the level back to automatic descent.")


class DeskLevel(BaseModel):
    level: Level = Field(description="What a turn gets, unless one of its budgets is spent.")
    top: Level = Field(description="`rules` on a desk with no model.")
    pinned: Level | None
    cause: SignalName | None = Field(description="Set while automatic descent keeps the desk down.")
    since: datetime | None
    recovery: Literal["automatic", "operator"]
    signals: dict[SignalName, Tally] = Field(description="Customers in each window, and for how many it went badly.")


class Spend(BaseModel):
    day: Period
    week: Period
    customer: Period | None = Field(description="Today's, for the customer that was asked about.")


def add_level_routes(api: APIRouter, database: Database, board: Board) -> None:
    async def ledger() -> Ledger:
        charter = await board.charter()
        return Ledger(database, charter.spending, charter.turn)

    async def change(changed: Callable[[Position], Position]) -> None:
        while True:
            old, now_ms = await board.position(), await database.now_ms()
            if (new := changed(old)) == old or await board.move(old, new.model_copy(update={"since_ms": now_ms})):
                return

    @api.get("/v1/operator/level", tags=["operators"])
    async def get_level(_: UnrecordedOperator) -> DeskLevel:
        charter, position = await board.charter(), await board.position()
        level = level_of(position.pinned, position.automatic, charter.top, charter.levels)
        return DeskLevel(
            level=level,
            top=charter.top,
            pinned=position.pinned,
            cause=position.cause if level != charter.top and not position.pinned else None,
            since=datetime.fromtimestamp(position.since_ms / 1000, UTC) if position.since_ms else None,
            recovery=charter.levels.recovery,
            signals=await board.tallies(position, charter.levels, await database.now_ms()),
        )

    @api.put("/v1/operator/level", tags=["operators"])
    async def pin_level(operator: Operator, pin: Pin) -> DeskLevel:
        """It holds for every turn that starts after this answers, on any replica."""
        if pin.pinned and lower_of(pin.pinned, (await board.charter()).top) != pin.pinned:
            raise Problem(409, "no_model", f"The level `{pin.pinned}` needs a model, and this desk has none.")
        await change(lambda old: old.model_copy(update={"pinned": pin.pinned}))
        log.warning("an operator set the pin", pinned=pin.pinned, operator=operator.customer)
        return await get_level(operator)

    @api.post("/v1/operator/level/recover", tags=["operators"])
    async def recover_level(operator: Operator) -> DeskLevel:
        """Undo automatic descent. A pin stays."""
        await change(lambda old: old if old.automatic == "agent" else Position(pinned=old.pinned))
        log.warning("an operator recovered the level", operator=operator.customer)
        return await get_level(operator)

    @api.get("/v1/operator/spend", tags=["operators"])
    async def get_spend(
        _: Operator, customer: Annotated[str | None, Query(min_length=1, max_length=200)] = None
    ) -> Spend:
        accounts = await ledger()
        day, week = await accounts.periods()
        return Spend(day=day, week=week, customer=await accounts.of_customer(customer) if customer else None)
