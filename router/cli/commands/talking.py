"""Commands for speaking to a desk as a customer."""

from typing import Annotated

import typer
from typer import Argument, Option

from router.cli.commands.options import DataDir, TokenOption, Url

app = typer.Typer()


@app.command()
def token(
    customer: Annotated[str, Argument(help="The customer's id, which becomes the token's subject.")],
    role: Annotated[list[str] | None, Option(help="A role to grant, such as operator. May be repeated.")] = None,
    hours: Annotated[float, Option(help="How long the token is valid.")] = 24,
    data_dir: DataDir = None,
) -> None:
    """Print a bearer token for the HTTP API."""
    from router.cli.attach import attached_settings, token_for

    if not 0 < hours <= 24 * 3650:
        raise typer.BadParameter("give more than 0, and ten years at most.", param_hint="--hours")
    print(token_for(attached_settings(None, data_dir), customer, tuple(role or ()), hours))


@app.command()
def chat(
    customer: Annotated[str | None, Argument(help="Whom to speak as.", show_default="the first demo customer")] = None,
    url: Url = None,
    token: TokenOption = None,
    data_dir: DataDir = None,
) -> None:
    """Talk to a running desk in the terminal."""
    from router.cli.chat import connect, converse

    converse(connect(customer, url, token, data_dir))
