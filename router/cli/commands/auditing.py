"""The command for reading the audit trail."""

from typing import Annotated

import typer
from typer import Option

from router.cli.commands.options import DataDir, TokenOption, Url

app = typer.Typer()

_TIME = "A date or an ISO 8601 time, in UTC unless it has an offset."


@app.command()
def audit(
    actor: Annotated[str | None, Option(help="Who did it.")] = None,
    customer: Annotated[str | None, Option(help="Whom it concerns.")] = None,
    kind: Annotated[str | None, Option(help="tool, proposal or operator.")] = None,
    action: Annotated[str | None, Option(help="Such as write, confirmed or set_switch.")] = None,
    outcome: Annotated[str | None, Option(help="ok, refused, failed, unknown, needs_person or started.")] = None,
    tool: Annotated[str | None, Option(help="A tool's name.")] = None,
    conversation: Annotated[str | None, Option(help="A conversation's id.")] = None,
    proposal: Annotated[str | None, Option(help="A proposal's id.")] = None,
    since: Annotated[str | None, Option(help=_TIME)] = None,
    until: Annotated[str | None, Option(help="As --since, and not included.")] = None,
    limit: Annotated[int, Option(min=1, max=500, help="How many the table shows, the latest first.")] = 50,
    csv: Annotated[bool, Option("--csv", help="Export all that match as CSV.")] = False,
    jsonl: Annotated[bool, Option("--jsonl", help="Export all that match as JSON Lines.")] = False,
    url: Url = None,
    token: TokenOption = None,
    data_dir: DataDir = None,
) -> None:
    """Show or export who did what: tool calls, decisions on proposals, and operators' actions."""
    if csv and jsonl:
        raise typer.BadParameter("Give --csv or --jsonl, not both.")
    from router.cli import operate
    from router.cli.audit import export, show

    given = {"actor": actor, "customer": customer, "kind": kind, "action": action, "outcome": outcome, "tool": tool}
    given |= {"conversation_id": conversation, "proposal_id": proposal, "since": since, "until": until}
    wanted = {name: value for name, value in given.items() if value is not None}
    api = operate.connect(url, token, data_dir)
    if csv or jsonl:
        export(api, wanted, "csv" if csv else "jsonl")
    else:
        show(api, wanted, limit)
