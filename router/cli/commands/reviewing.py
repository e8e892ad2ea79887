"""Commands for improving the router from a desk's own traffic."""

from typing import Annotated

import typer
from typer import Option

from router.cli.commands.options import DataDir, TokenOption, Url

app = typer.Typer()


@app.command()
def unsure(
    jsonl: Annotated[bool, Option("--jsonl", help="JSON Lines in place of CSV.")] = False,
    limit: Annotated[int, Option(min=1, max=20_000, help="How many, the latest first.")] = 5_000,
    url: Url = None,
    token: TokenOption = None,
    data_dir: DataDir = None,
) -> None:
    """Print the messages that the router was unsure of, masked, as CSV to review and load as examples."""
    from router.cli import operate
    from router.cli.unsure import export

    export(operate.connect(url, token, data_dir), limit, as_jsonl=jsonl)
