"""The operators' commands, each a call or two to the gateway's operator routes."""

import getpass
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from router.cli.api import WAIT_SECONDS, Api, printable
from router.cli.attach import attached_settings, gateway_url, token_for
from router.errors import SetupError
from router.gateway.auth import OPERATOR
from router.gateway.routes.operator import Approvals, Position, Resumed, Switchboard
from router.gateway.shapes import Turn


def connect(url: str | None, token: str | None, data_dir: Path | None) -> Api:
    """Without a token, one is signed for the user who runs the command."""
    settings = attached_settings(None, data_dir)
    return Api(url or gateway_url(settings), token or token_for(settings, f"cli:{getpass.getuser()}", (OPERATOR,), 1))


def list_switches(api: Api) -> None:
    for name, on in api.request(Switchboard, "GET", "/v1/operator/switches").switches.items():
        print(f"{'on ' if on else 'off'}  {name}")


def set_switch(api: Api, name: str, *, on: bool) -> None:
    api.request(Switchboard, "PUT", f"/v1/operator/switches/{quote(name, safe='')}", Position(on=on))
    print(f"{name} is {'on' if on else 'off'}.")


def resume_writes(api: Api, conversation_id: str) -> None:
    path = f"/v1/operator/conversations/{quote(conversation_id, safe='')}/resume-writes"
    print("Its writes are on again." if api.request(Resumed, "POST", path).was_stopped else "It was not stopped.")


def list_approvals(api: Api) -> None:
    waiting = api.request(Approvals, "GET", "/v1/operator/approvals?limit=500").approvals
    for approval in waiting:
        proposal = approval.proposal
        print(printable(f"{proposal.id}  {approval.customer}  {approval.specialist}.{proposal.tool}"))
        print(printable(f"    {' '.join(proposal.text.split())}"))
    if not waiting:
        print("Nothing waits for approval.")


def rule(api: Api, proposal_id: str, ruling: Literal["approve", "deny"]) -> None:
    path = f"/v1/operator/approvals/{quote(proposal_id, safe='')}/{ruling}?wait={WAIT_SECONDS}"
    turn = api.request(Turn, "POST", path)
    if turn.status != "done":
        raise SetupError("The decision is stored, and the desk has not finished with it yet. Run this again to see.")
    print(printable(f"The customer was told: {turn.reply}"))
    waiting = api.request(Approvals, "GET", "/v1/operator/approvals?limit=500").approvals
    if any(approval.proposal.id == proposal_id for approval in waiting):
        raise SetupError("Its specialist or backend did not answer, so it still waits. Try again later.")
