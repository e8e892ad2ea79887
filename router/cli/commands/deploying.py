"""Commands for putting a desk on servers."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

app = typer.Typer()


@app.command()
def credentials(
    also: Annotated[
        list[str] | None, Option(help="A specialist whose contract is not in the workspace. May be repeated.")
    ] = None,
    workspace: Annotated[Path, Option(help="The directory that holds contracts/.")] = Path(),
) -> None:
    """Add a deployment's missing secrets to .env, and write a NATS account for each specialist."""
    from router.cli.credentials import ACCOUNTS, write_credentials
    from router.settings import load_settings

    added = write_credentials(load_settings(workspace), also or [])
    print(f"Added to {workspace / '.env'}: {', '.join(added) or 'nothing'}.\nWrote {workspace / ACCOUNTS}.")
