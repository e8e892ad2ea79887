"""Commands that try the configured models."""

from typing import Annotated

import typer
from typer import Option

from router.cli.commands.options import DataDir, Workspace

app = typer.Typer()


@app.command()
def doctor(
    sample: Annotated[int, Option(min=0, max=1_000, help="How many messages each tier routes; 0 skips that.")] = 30,
    workspace: Workspace = None,
    data_dir: DataDir = None,
) -> None:
    """Say what each model's endpoint supports and how well each tier routes. Exits with status 1 on a problem."""
    import asyncio

    from router.cli.doctor import examine
    from router.settings import load_settings

    if not asyncio.run(examine(load_settings(workspace, data_dir), sample)):
        raise typer.Exit(1)
