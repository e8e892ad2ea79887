"""Commands for finding out what a turn did."""

from typing import Annotated

import typer
from typer import Argument, Option

from router.cli.commands.options import DataDir, TokenOption, Url, Workspace

app = typer.Typer()


@app.command()
def trace(
    id: Annotated[str, Argument(help="A trace's id, or a turn's.", show_default=False)],
    as_json: Annotated[bool, Option("--json", help="All of it, as JSON.")] = False,
    full: Annotated[bool, Option("--full", help="Each span's whole input, output and error.")] = False,
    replay: Annotated[
        bool, Option("--replay", help="Run it again on its recorded results. Exits with 1 if it departs.")
    ] = False,
    workspace: Workspace = None,
    url: Url = None,
    token: TokenOption = None,
    data_dir: DataDir = None,
) -> None:
    """Show a turn as a waterfall, or replay it through today's code."""
    from router.cli import operate, traces

    found = traces.fetch(operate.connect(url, token, data_dir), id)
    if not replay:
        traces.show(found, as_json=as_json, full=full)
    elif not traces.replay(found, workspace, data_dir, as_json=as_json):
        raise typer.Exit(1)
