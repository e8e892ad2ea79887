"""Commands for a running desk's level and spend."""

from typing import Annotated, Literal

import typer
from typer import Argument, Option

from router.cli.commands.options import DataDir, TokenOption, Url

app = typer.Typer()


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
    """Show the desk's level, pin it, or undo an automatic descent."""
    from router.cli import levels, operate

    api = operate.connect(url, token, data_dir)
    if change is None:
        levels.show_level(api)
    elif change == "recover":
        levels.recover(api)
    else:
        levels.pin(api, None if change == "unpin" else change)


@app.command()
def spend(
    customer: Annotated[str | None, Option(help="Show this customer's day too.")] = None,
    url: Url = None,
    token: TokenOption = None,
    data_dir: DataDir = None,
) -> None:
    """Show what models have cost today and this week."""
    from router.cli import levels, operate

    levels.show_spend(operate.connect(url, token, data_dir), customer)
