"""Commands for the people who operate a running desk."""

from typing import Annotated, Literal

import typer
from typer import Argument

from router.cli.commands.options import DataDir, TokenOption, Url

app = typer.Typer()

ProposalId = Annotated[str, Argument(metavar="ID", help="As `switchdesk approvals` lists it.")]


@app.command()
def switch(
    name: Annotated[str | None, Argument(help="`writes`, or a tool such as orders.cancel_order.")] = None,
    position: Annotated[Literal["on", "off"] | None, Argument()] = None,
    url: Url = None,
    token: TokenOption = None,
    data_dir: DataDir = None,
) -> None:
    """Switch one tool, or all writes, on or off. With no arguments, list the switches."""
    from router.cli import operate

    if name and not position:
        raise typer.BadParameter("say on or off.", param_hint="POSITION")
    api = operate.connect(url, token, data_dir)
    if name:
        operate.set_switch(api, name, on=position == "on")
    else:
        operate.list_switches(api)


@app.command()
def resume_writes(
    conversation: Annotated[str, Argument(help="The conversation's id, as its handoff gives it.")],
    url: Url = None,
    token: TokenOption = None,
    data_dir: DataDir = None,
) -> None:
    """Lift the stop that a burst of write attempts put on a conversation."""
    from router.cli import operate

    operate.resume_writes(operate.connect(url, token, data_dir), conversation)


@app.command()
def approvals(url: Url = None, token: TokenOption = None, data_dir: DataDir = None) -> None:
    """List the proposals that wait for staff approval."""
    from router.cli import operate

    operate.list_approvals(operate.connect(url, token, data_dir))


@app.command()
def approve(proposal: ProposalId, url: Url = None, token: TokenOption = None, data_dir: DataDir = None) -> None:
    """Approve a proposal, which carries it out."""
    from router.cli import operate

    operate.rule(operate.connect(url, token, data_dir), proposal, "approve")


@app.command()
def deny(proposal: ProposalId, url: Url = None, token: TokenOption = None, data_dir: DataDir = None) -> None:
    """Deny a proposal. The customer is told."""
    from router.cli import operate

    operate.rule(operate.connect(url, token, data_dir), proposal, "deny")
