"""Commands that watch and steer a running desk: its fleet, switches, approvals, level and spend."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Literal
from urllib.parse import quote, urlencode

import typer
from nats.js.errors import NotFoundError
from typer import Argument, Option

from router.bus import subjects
from router.bus.connection import BUS_ERRORS, open_bus
from router.bus.discovery import HEARTBEAT_SECONDS, Directory, Fleet, survey
from router.cli import DataDir, TokenOption, Url, Workspace
from router.cli.api import WAIT_SECONDS, Api, as_operator, in_columns, printable
from router.cli.attach import attached_settings
from router.errors import SetupError
from router.gateway.routes.operator import Approvals, DeskLevel, Pin, Position, Resumed, Spend, Switchboard
from router.gateway.shapes import Turn
from router.levels.budget import Period
from router.levels.descent import MODEL_LEVELS
from router.records.logs import configure_logs
from router.settings import Settings
from router.up.data_dir import read_state
from router.up.servers import NATS

app = typer.Typer()

ProposalId = Annotated[str, Argument(metavar="ID", help="As `switchdesk approvals` lists it.")]
_LEVEL = "/v1/operator/level"
_APPROVALS = "/v1/operator/approvals"
_LISTEN_SECONDS = HEARTBEAT_SECONDS * 1.5


@app.command()
def status(
    as_json: Annotated[bool, Option("--json", help="Print one JSON document.")] = False,
    data_dir: DataDir = None,
    workspace: Workspace = None,
) -> None:
    configure_logs("status", "error")
    settings = attached_settings(workspace, data_dir)
    state = read_state(settings.data_dir)
    own_password = state.secrets.get(NATS.name)
    if own_password and settings.nats_url and own_password in settings.nats_url.get_secret_value() and not state.pids:
        raise SetupError(f"No desk is running on {settings.data_dir}. Start one with: switchdesk up")
    fleet = asyncio.run(_listen(settings))
    print(fleet.model_dump_json(indent=2) if as_json else as_text(fleet))


async def _listen(settings: Settings) -> Fleet:
    """It connects under the coordinator's name, so that a coordinator's NATS user may hear the answers."""
    async with open_bus(settings, subjects.COORDINATOR) as bus:
        directory = Directory(bus)
        try:
            await directory.replicas.listen()
            await asyncio.sleep(_LISTEN_SECONDS)
            with suppress(NotFoundError):  # no coordinator has ever run here
                await directory.read()
            return await survey(bus, directory)
        except BUS_ERRORS as error:
            cause = bus.last_error or repr(error)
            raise SetupError(f"NATS did not answer: {cause}. It needs JetStream, and a coordinator's user.") from error


def as_text(fleet: Fleet) -> str:
    specialists = [
        (s.name, v.version, v.state, len(v.replicas), f"{v.traffic}%", f"{v.busy}/{v.slots}", v.backlog)
        for s in fleet.specialists
        for v in s.versions
    ]
    coordinators = [(c.id, c.release, f"{c.busy}/{c.slots}", ", ".join(c.routes)) for c in fleet.coordinators]
    notes = [
        f"{specialist.name} has no live replica: its customers are told to try again later."
        for specialist in fleet.specialists
        if specialist.state == "down"
    ]
    if not specialists:
        notes.append("No specialist is announced.")
    if not coordinators:
        notes.append("No coordinator is live: turns wait until one is.")
    if fleet.waiting_turns:
        notes.append(f"Turns waiting for a coordinator: {fleet.waiting_turns}.")
    blocks = [
        _table(("SPECIALIST", "VERSION", "STATE", "REPLICAS", "TRAFFIC", "BUSY", "BACKLOG"), specialists),
        _table(("COORDINATOR", "RELEASE", "BUSY", "ROUTES"), coordinators),
        "\n".join(notes),
    ]
    return "\n\n".join(filter(None, blocks))


def _table(heading: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    lines = [heading, *([str(cell) for cell in row] for row in rows)]
    return in_columns(lines) if rows else ""


@app.command()
def switch(
    name: Annotated[str | None, Argument(help="`writes`, or a tool such as orders.cancel_order.")] = None,
    position: Annotated[Literal["on", "off"] | None, Argument()] = None,
    url: Url = None,
    token: TokenOption = None,
    data_dir: DataDir = None,
) -> None:
    if name and not position:
        raise typer.BadParameter("say on or off.", param_hint="POSITION")
    api = as_operator(url, token, data_dir)
    if name:
        api.request(Switchboard, "PUT", f"/v1/operator/switches/{quote(name, safe='')}", Position(on=position == "on"))
        print(f"{name} is {position}.")
    else:
        for each, on in api.request(Switchboard, "GET", "/v1/operator/switches").switches.items():
            print(f"{'on ' if on else 'off'}  {each}")


@app.command()
def resume_writes(
    conversation: Annotated[str, Argument(help="The conversation's id, as its handoff gives it.")],
    url: Url = None,
    token: TokenOption = None,
    data_dir: DataDir = None,
) -> None:
    api = as_operator(url, token, data_dir)
    path = f"/v1/operator/conversations/{quote(conversation, safe='')}/resume-writes"
    print("Its writes are on again." if api.request(Resumed, "POST", path).was_stopped else "It was not stopped.")


@app.command()
def approvals(url: Url = None, token: TokenOption = None, data_dir: DataDir = None) -> None:
    api = as_operator(url, token, data_dir)
    waiting = _waiting(api).approvals
    for approval in waiting:
        proposal = approval.proposal
        print(printable(f"{proposal.id}  {approval.customer}  {approval.specialist}.{proposal.tool}"))
        print(printable(f"    {' '.join(proposal.text.split())}"))
    if not waiting:
        print("Nothing waits for approval.")


@app.command()
def approve(proposal: ProposalId, url: Url = None, token: TokenOption = None, data_dir: DataDir = None) -> None:
    _decide(as_operator(url, token, data_dir), proposal, "approve")


@app.command()
def deny(proposal: ProposalId, url: Url = None, token: TokenOption = None, data_dir: DataDir = None) -> None:
    _decide(as_operator(url, token, data_dir), proposal, "deny")


def _waiting(api: Api) -> Approvals:
    return api.request(Approvals, "GET", f"{_APPROVALS}?limit=500")


def _decide(api: Api, proposal_id: str, ruling: Literal["approve", "deny"]) -> None:
    path = f"{_APPROVALS}/{quote(proposal_id, safe='')}/{ruling}?wait={WAIT_SECONDS}"
    turn = api.request(Turn, "POST", path)
    if turn.status != "done":
        raise SetupError("The decision is stored, and the desk has not finished with it yet. Run this again to see.")
    print(printable(f"The customer was told: {turn.reply}"))
    waiting = _waiting(api).approvals
    if any(approval.proposal.id == proposal_id for approval in waiting):
        raise SetupError("Its specialist or backend did not answer, so it still waits. Try again later.")


@app.command()
def level(
    change: Annotated[
        Literal["agent", "single_step", "rules", "human", "unpin", "recover"] | None,
        Argument(metavar="[CHANGE]", help="agent, single_step, rules or human pins that level; or unpin, or recover."),
    ] = None,
    url: Url = None,
    token: TokenOption = None,
    data_dir: DataDir = None,
) -> None:
    api = as_operator(url, token, data_dir)
    if change is None:
        show_level(api)
    elif change == "recover":
        _print_level(api.request(DeskLevel, "POST", f"{_LEVEL}/recover"))
    else:
        _print_level(api.request(DeskLevel, "PUT", _LEVEL, Pin(pinned=None if change == "unpin" else change)))


def show_level(api: Api) -> None:
    _print_level(desk := api.request(DeskLevel, "GET", _LEVEL))
    if desk.level in MODEL_LEVELS and api.request(Spend, "GET", "/v1/operator/spend").day.percent >= 100:
        print("Today's budget is spent, so turns run at `rules` until tomorrow. See: switchdesk spend")


def _print_level(desk: DeskLevel) -> None:
    if desk.pinned:
        print(f"{desk.level}: pinned. Release it with: switchdesk level unpin")
    elif desk.cause:
        way_back = "It waits for" if desk.recovery == "operator" else "It recovers by itself, or with"
        print(f"{desk.level}: lowered by {desk.cause}. {way_back}: switchdesk level recover")
    else:
        print(desk.level if desk.top == "agent" else f"{desk.level}: no model is set")
    for name, tally in desk.signals.items():
        print(f"  {name:<15} {tally.troubled} of {tally.customers} customers")


@app.command()
def spend(
    customer: Annotated[str | None, Option(help="Show this customer's day too.")] = None,
    url: Url = None,
    token: TokenOption = None,
    data_dir: DataDir = None,
) -> None:
    api = as_operator(url, token, data_dir)
    spent = api.request(Spend, "GET", f"/v1/operator/spend?{urlencode({'customer': customer} if customer else {})}")
    _print_period("today", spent.day)
    _print_period("this week", spent.week)
    if spent.customer:
        _print_period("customer", spent.customer)
    if spent.day.percent >= 100:
        print("Today's budget is spent, so no model is called until tomorrow.")


def _print_period(name: str, period: Period) -> None:
    tokens, cost = f"{period.tokens:,} of {period.limit.tokens:,} tokens", f"{period.cost:f} of {period.limit.cost:f}"
    print(f"{name:<10} {period.percent:>3}%  {tokens}, cost {cost}")
