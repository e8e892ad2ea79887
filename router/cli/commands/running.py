"""Commands that run the desk."""

import sys
from contextlib import suppress
from typing import Annotated

import typer
from typer import Argument, Option

from router.cli.commands.options import DataDir, Host, Port, Workspace
from router.cli.starting import SHARED_MODULES, import_structlog_without_rich

app = typer.Typer()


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
    """Run everything on this machine, and print the chat's address."""
    import_structlog_without_rich()
    from setproctitle import setproctitle

    from router.records.logs import configure_logs
    from router.settings import load_settings
    from router.up.forks import forking
    from router.up.specialists import read_scale
    from router.up.supervisor import run_desk

    def on_ready(url: str) -> None:
        print(f"Switchdesk is ready. Chat at {url}", flush=True)

    setproctitle(" ".join(["switchdesk", *sys.argv[1:]]))  # titles work only if one is set before any variable is
    settings = load_settings(workspace, data_dir)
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
    """Run one service. SIGTERM lets it finish the work in hand."""
    import_structlog_without_rich()
    from router.cli.attach import attached_settings
    from router.cli.serve import Listening, serve_one

    serve_one(service, attached_settings(workspace, data_dir), Listening(host, port, fd, demo), frozenset(expect or ()))


@app.command()
def status(
    as_json: Annotated[bool, Option("--json", help="Print one JSON document.")] = False,
    data_dir: DataDir = None,
    workspace: Workspace = None,
) -> None:
    """Show each specialist's versions, replicas and backlog, and the coordinators."""
    from router.cli.attach import attached_settings
    from router.cli.status import show_status
    from router.records.logs import configure_logs

    configure_logs("status", "error")
    show_status(attached_settings(workspace, data_dir), as_json=as_json)


def _say(message: str) -> None:
    with suppress(OSError):  # the terminal may have been closed
        print(message, file=sys.stderr, flush=True)
