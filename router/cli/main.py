"""The `switchdesk` program."""

import atexit
import gc
import sys

import typer

from router.cli.commands import (
    auditing,
    authoring,
    backends,
    deploying,
    diagnosing,
    evaluating,
    governing,
    operating,
    reviewing,
    running,
    talking,
    tracing,
)

app = typer.Typer(
    cls=backends.WithBackends,
    help="A customer-service desk for English and Chinese. Start with: switchdesk up",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for group in (
    running,
    talking,
    diagnosing,
    authoring,
    evaluating,
    operating,
    tracing,
    reviewing,
    auditing,
    governing,
    deploying,
):
    app.add_typer(group.app)


def main() -> None:
    gc.set_threshold(20_000, 20, 20)  # what imports make stays, and what a turn makes dies by reference count
    atexit.register(gc.freeze)  # or Python spends a fifth of a second taking every module apart
    try:
        app(prog_name="switchdesk")
    except Exception as error:
        from router.errors import SetupError

        if not isinstance(error, SetupError):
            raise
        sys.exit(str(error))
