"""Commands that work on a workspace and need no servers."""

from typing import Annotated

import typer
from typer import Option

from router.cli.commands.options import DataDir, Workspace

app = typer.Typer()


@app.command()
def route(
    as_json: Annotated[bool, Option("--json", help="Print each decision as a JSON object.")] = False,
    workspace: Workspace = None,
    data_dir: DataDir = None,
) -> None:
    """Say where each line of standard input would be routed. Needs no servers and no model."""
    from router.cli.route import route_lines
    from router.settings import load_settings

    route_lines(load_settings(workspace, data_dir), as_json=as_json)
