"""`switchdesk up` and `switchdesk serve`. Imports are most of what a start costs, so each is made when needed."""

import sys
from contextlib import suppress
from typing import Annotated

import typer
from typer import Argument, Option

from router.cli import DataDir, Host, Port, Workspace

app = typer.Typer()

SHARED_MODULES = ("router.cli.attach", "router.cli.serve", "router.specialist.service", "fastapi", "uvicorn")
"""What several of `up`'s services need, and so is imported once before they are forked. None may start a thread."""


def import_structlog_without_rich() -> None:
    """structlog imports Rich if it can, for a console format that services do not use. It takes a tenth of a second."""
    sys.modules["rich"] = None  # type: ignore[assignment]
    try:
        import structlog  # noqa: F401
    finally:
        del sys.modules["rich"]


@app.command()
def up(
    context: typer.Context,
    port: Port = 8000,
    host: Host = "127.0.0.1",
    data_dir: DataDir = None,
    workspace: Workspace = None,
    scale: Annotated[
        list[str] | None, Option(metavar="NAME=COUNT", help="Replicas of a specialist. May be repeated.")
    ] = None,
) -> None:
    import_structlog_without_rich()
    from setproctitle import setproctitle

    from router.records.logs import configure_logs
    from router.settings import load_settings, setting_warnings
    from router.up.forks import forking
    from router.up.specialists import read_scale
    from router.up.supervisor import run_desk

    def on_ready(url: str) -> None:
        print(f"Switchdesk is ready. Chat at {url}", flush=True)

    setproctitle(" ".join(["switchdesk", *sys.argv[1:]]))  # titles work only if one is set before any variable is
    settings = load_settings(workspace, data_dir)
    for warning in setting_warnings(settings.workspace):
        _say(f"Warning: {warning}")
    shared = (*SHARED_MODULES, "router.models.client") if settings.model_for("main") else SHARED_MODULES
    with forking(shared, context.find_root().command.main) as parent:
        configure_logs("up", "error")
        run_desk(settings, host, port, read_scale(scale or (), settings), parent, say=_say, on_ready=on_ready)


@app.command()
def serve(
    service: Annotated[
        str, Argument(help="desk, gateway, coordinator, a backend's name, or a contract's name or path.")
    ],
    port: Port = 8000,
    host: Host = "127.0.0.1",
    data_dir: DataDir = None,
    workspace: Workspace = None,
    fd: Annotated[int | None, Option(hidden=True)] = None,
    demo: Annotated[bool, Option(hidden=True)] = False,
    expect: Annotated[list[str] | None, Option(hidden=True)] = None,
) -> None:
    import_structlog_without_rich()
    from router.cli.attach import attached_settings
    from router.cli.serve import Listening, serve_one

    serve_one(service, attached_settings(workspace, data_dir), Listening(host, port, fd, demo), frozenset(expect or ()))


def _say(message: str) -> None:
    with suppress(OSError):  # the terminal may have been closed
        print(message, file=sys.stderr, flush=True)
