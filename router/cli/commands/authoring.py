"""Commands that work on a workspace and need no servers."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from router.cli.commands.options import DataDir, Workspace

app = typer.Typer()


@app.command()
def init(directory: Annotated[Path, Argument(help="Where to put it. It is created if need be.")]) -> None:
    """Start a workspace from the bundled starter. Never overwrites a file."""
    from router.cli.scaffold import init_workspace

    init_workspace(directory)
    print(f"Created a workspace in {directory}. From there, run: switchdesk up")


@app.command()
def new(
    name: Annotated[str, Argument(help="The specialist's name, such as warranty.")],
    workspace: Annotated[
        Path | None, Option(help="The directory that holds contracts/.", show_default="this one")
    ] = None,
) -> None:
    """Write a commented contract for a new specialist."""
    from router.cli.scaffold import new_contract

    print(f"Wrote {new_contract(name, workspace)}. Edit it, then run: switchdesk check")


@app.command()
def check(
    workspace: Workspace = None,
    against: Annotated[
        Path | None, Option(help="An earlier workspace or contract file. A breaking change needs a major version.")
    ] = None,
) -> None:
    """Validate a workspace's settings and contracts. Exits with status 1 if there is an error."""
    from router.cli.check import check_workspace

    if not check_workspace(workspace, against):
        raise typer.Exit(1)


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
