"""`switchdesk shop`, in a workspace whose backend is a connector."""

import typer

from ..shop.conformance import check

app = typer.Typer(
    callback=lambda: None,  # without one, Typer makes no group of a single command
    help="The shop's connector. Each command also takes --data-dir and --workspace.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(check)
