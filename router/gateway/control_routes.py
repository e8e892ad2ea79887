"""The routes by which operators approve proposals and switch tools off."""

from typing import Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from router.contract.directory import Directory
from router.gateway.access import Operator, UnrecordedOperator
from router.gateway.customer_routes import STARTS_A_TURN, Wait, decision
from router.gateway.operator_routes import Limit
from router.gateway.problems import Problem
from router.gateway.tokens import Caller
from router.gateway.turns import Turns
from router.store import keys
from router.store.controls import WRITES, Controls
from router.store.conversations import Missing
from router.store.proposals import Proposals
from router.store.records import ShownProposal


class Approval(BaseModel):
    proposal: ShownProposal
    customer: str
    conversation_id: str
    specialist: str


class Approvals(BaseModel):
    approvals: list[Approval]


class Position(BaseModel):
    on: bool


class Switchboard(BaseModel):
    switches: dict[str, bool] = Field(description="`writes`, and each tool as `specialist.tool`: whether it is on.")


def add_approval_routes(api: APIRouter, turns: Turns, proposals: Proposals) -> None:
    async def rule(kind: Literal["approve", "deny"], proposal_id: str, operator: Caller, wait: float) -> Response:
        if (found := await proposals.get(proposal_id)) is None:
            raise Missing
        proposal, standing = found
        if proposal.identity.customer == operator.customer:
            raise Problem(403, "own_proposal", "Another operator must decide on your own request.")
        if standing.state != "awaiting_approval" and not await proposals.was_ruled(proposal_id, kind):
            raise Problem(409, "not_awaiting_approval", f"That proposal is not awaiting approval: {standing.state}.")
        return await decision(turns, kind, proposal_id, operator, proposal.identity.customer, wait)

    @api.get("/v1/operator/approvals", tags=["operators"])
    async def list_approvals(_: Operator, limit: Limit = 100) -> Approvals:
        """Proposals that the customer has confirmed and staff must approve, the oldest first."""
        return Approvals(
            approvals=[
                Approval(
                    proposal=proposal.shown("awaiting_approval"),
                    customer=proposal.identity.customer,
                    conversation_id=keys.conversation_of_proposal(proposal.id),
                    specialist=proposal.specialist,
                )
                for proposal in await proposals.awaiting_approval(limit)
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


def add_switch_routes(api: APIRouter, controls: Controls, directory: Directory, *, read_only: bool) -> None:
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
