"""The routes by which operators run the desk: approvals, switches, the level and spending."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Annotated, Literal
from urllib.parse import quote

import structlog
from fastapi import APIRouter, Depends, Query, Response
from pydantic import BaseModel, Field

from router.core.proposal import ShownProposal
from router.gateway.auth import Caller, Operator, UnrecordedOperator
from router.gateway.problems import Problem
from router.gateway.routes import Backend
from router.gateway.routes.customer import STARTS_A_TURN, submit_decision
from router.gateway.routes.parameters import PageSize, Wait
from router.levels.budget import Period
from router.levels.descent import LevelState, Tally, level_of, lower_of
from router.messages import Level, Strict
from router.settings.sections import SignalName
from router.store import keys
from router.store.controls import WRITES
from router.store.conversations import AlreadyRuled, Missing
from router.store.levels import Ledger

log = structlog.get_logger()


class Approval(BaseModel):
    proposal: ShownProposal
    customer: str
    conversation_id: str
    specialist: str
    since: datetime | None = Field(None, description="When the customer confirmed it.")


class Approvals(BaseModel):
    approvals: list[Approval]


def add_approval_routes(api: APIRouter, backend: Backend) -> None:
    proposals = backend.proposals

    async def rule(kind: Literal["approve", "deny"], proposal_id: str, operator: Caller, wait: float) -> Response:
        if (found := await proposals.get(proposal_id)) is None:
            raise Missing
        proposal, standing = found
        if proposal.identity.customer == operator.customer:
            raise Problem(403, "own_proposal", "Another operator must decide on your own request.")
        if standing.state != "awaiting_approval" and not await proposals.was_ruled(proposal_id, kind):
            raise Problem(409, "not_awaiting_approval", f"That proposal is not awaiting approval: {standing.state}.")
        if kind == "approve" and standing.state == "awaiting_approval":
            off = await backend.controls.switched_off()
            if backend.settings.read_only or off & {WRITES, f"{proposal.specialist}.{proposal.draft.tool}"}:
                raise Problem(409, "switched_off", "That write is switched off, so the proposal still waits.")
        try:
            return await submit_decision(backend.turns, kind, proposal_id, operator, proposal.identity.customer, wait)
        except AlreadyRuled as ruled:
            raise Problem(409, "not_awaiting_approval", "Another operator decided otherwise first.") from ruled

    @api.get("/v1/operator/approvals", tags=["operators"])
    async def list_approvals(_: Operator, limit: PageSize = 100) -> Approvals:
        """Proposals that the customer has confirmed and staff must approve, the oldest first."""
        return Approvals(
            approvals=[
                Approval(
                    proposal=proposal.shown("awaiting_approval"),
                    customer=proposal.identity.customer,
                    conversation_id=keys.conversation_of_proposal(proposal.id),
                    specialist=proposal.specialist,
                    since=since,
                )
                for proposal, since in await proposals.awaiting_approval(limit)
            ]
        )

    @api.post("/v1/operator/approvals/{id}/approve", tags=["operators"], **STARTS_A_TURN)
    async def approve_proposal(operator: Operator, id: str, wait: Wait = 0) -> Response:
        """Starts the turn that carries the proposal out. A repeat gives the same turn."""
        return await rule("approve", id, operator, wait)

    @api.post("/v1/operator/approvals/{id}/deny", tags=["operators"], **STARTS_A_TURN)
    async def deny_proposal(operator: Operator, id: str, wait: Wait = 0) -> Response:
        """Starts the turn that tells the customer no. A repeat gives the same turn."""
        return await rule("deny", id, operator, wait)


class Position(BaseModel):
    on: bool


class Switchboard(BaseModel):
    switches: dict[str, bool] = Field(description="`writes`, and each tool as `specialist.tool`: whether it is on.")


class Resumed(BaseModel):
    was_stopped: bool


def add_switch_routes(api: APIRouter, backend: Backend) -> None:
    controls, directory, read_only = backend.controls, backend.directory, backend.settings.read_only

    @api.get("/v1/operator/switches", tags=["operators"])
    async def list_switches(_: UnrecordedOperator) -> Switchboard:
        """A tool that is off stays listed after its contract has gone."""
        off = await controls.switched_off() | ({WRITES} if read_only else set())
        tools = {f"{manifest.name}.{tool}" for manifest in directory.manifests or () for tool in manifest.tools}
        return Switchboard(switches={name: name not in off for name in (WRITES, *sorted((tools | off) - {WRITES}))})

    @api.put("/v1/operator/switches/{name}", tags=["operators"])
    async def set_switch(operator: Operator, name: str, position: Position) -> Switchboard:
        """No confirmation accepted after this answers can use a tool that is off. Lookups stop within a second."""
        if name not in (await list_switches(operator)).switches:
            detail = f"No specialist has that tool. A switch is `{WRITES}`, or a tool written as `specialist.tool`."
            raise Problem(404, "no_such_switch", detail)
        if read_only and name == WRITES and position.on:
            raise Problem(409, "read_only", "The setting `read_only` keeps writes off. Change it and restart.")
        await controls.switch(name, on=position.on)
        return await list_switches(operator)

    @api.post("/v1/operator/conversations/{id}/resume-writes", tags=["operators"])
    async def resume_writes(_: Operator, id: str) -> Resumed:
        """Lift the stop that a burst of write attempts put on a conversation."""
        await backend.conversations.owner(id)
        return Resumed(was_stopped=await controls.resume_writes(id))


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


async def _name_operator(operator: UnrecordedOperator, response: Response) -> None:
    """The console signs in by reading the level. It cannot tell which claim of its token holds the operator's id."""
    response.headers["Switchdesk-Operator"] = quote(operator.customer)


def add_level_routes(api: APIRouter, backend: Backend) -> None:
    database, levels = backend.database, backend.levels

    async def change(changed: Callable[[LevelState], LevelState]) -> None:
        while True:
            old, now_ms = await levels.position(), await database.now_ms()
            if (new := changed(old)) == old or await levels.move(old, new.model_copy(update={"since_ms": now_ms})):
                return

    @api.get("/v1/operator/level", tags=["operators"], dependencies=[Depends(_name_operator)])
    async def get_level(_: UnrecordedOperator) -> DeskLevel:
        """The level in force, with its pin or cause."""
        charter, position = await levels.charter(), await levels.position()
        level = level_of(position.pinned, position.automatic, charter.top, charter.levels)
        return DeskLevel(
            level=level,
            top=charter.top,
            pinned=position.pinned,
            cause=position.cause if level != charter.top and not position.pinned else None,
            since=datetime.fromtimestamp(position.since_ms / 1000, UTC) if position.since_ms else None,
            recovery=charter.levels.recovery,
            signals=await levels.tallies(position, charter.levels, await database.now_ms()),
        )

    @api.put("/v1/operator/level", tags=["operators"])
    async def pin_level(operator: Operator, pin: Pin) -> DeskLevel:
        """It holds for every turn that starts after this answers, on any replica."""
        if pin.pinned and lower_of(pin.pinned, (await levels.charter()).top) != pin.pinned:
            raise Problem(409, "no_model", f"The level `{pin.pinned}` needs a model, and this desk has none.")
        await change(lambda old: old.model_copy(update={"pinned": pin.pinned}))
        log.warning("an operator set the pin", pinned=pin.pinned, operator=operator.customer)
        return await get_level(operator)

    @api.post("/v1/operator/level/recover", tags=["operators"])
    async def recover_level(operator: Operator) -> DeskLevel:
        """Undo automatic descent. A pin stays."""
        await change(lambda old: old if old.automatic == "agent" else LevelState(pinned=old.pinned))
        log.warning("an operator recovered the level", operator=operator.customer)
        return await get_level(operator)

    @api.get("/v1/operator/spend", tags=["operators"])
    async def get_spend(
        _: Operator, customer: Annotated[str | None, Query(min_length=1, max_length=200)] = None
    ) -> Spend:
        """Today's and this week's, and one customer's day if named."""
        charter = await levels.charter()
        ledger = Ledger(database, charter.spending, charter.turn)
        day, week = await ledger.periods()
        return Spend(day=day, week=week, customer=await ledger.of_customer(customer) if customer else None)
