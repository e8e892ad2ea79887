"""The commands and their options. Each imports what it needs when it runs, so that `--help` is instant."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

app = typer.Typer(
    help="A customer-service desk for English and Chinese. Start with: switchdesk up",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

Workspace = Annotated[
    Path | None,
    Option(help="The directory that holds contracts/.", show_default="this one if it does, else the bundled starter"),
]
DataDir = Annotated[Path | None, Option(help="Where the desk keeps its data and secrets.", show_default=".switchdesk")]
Host = Annotated[str, Option(help="The address to listen on.")]
Port = Annotated[int, Option(min=0, max=65_535, help="The port to listen on; 0 picks a free one.")]


@app.command()
def up(port: Port = 8000, host: Host = "127.0.0.1", data_dir: DataDir = None, workspace: Workspace = None) -> None:
    """Run everything on this machine, and print the chat's address."""
    from router.infra.local.supervisor import run_desk
    from router.records.logs import configure_logs
    from router.settings import load_settings

    def on_ready(url: str) -> None:
        print(f"Switchdesk is ready. Chat at {url}", flush=True)

    configure_logs("up", "error")
    run_desk(load_settings(workspace, data_dir), host, port, say=_say, on_ready=on_ready)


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
    from router.cli.attach import attached_settings
    from router.cli.serve import Listening, serve_one

    serve_one(service, attached_settings(workspace, data_dir), Listening(host, port, fd, demo), frozenset(expect or ()))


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
def route(
    as_json: Annotated[bool, Option("--json", help="Print each decision as a JSON object.")] = False,
    workspace: Workspace = None,
    data_dir: DataDir = None,
) -> None:
    """Say where each line of standard input would be routed. Needs no servers and no model."""
    from router.cli.route import route_lines
    from router.settings import load_settings

    route_lines(load_settings(workspace, data_dir), as_json=as_json)


@app.command()
def chat(
    customer: Annotated[str | None, Argument(help="Whom to speak as.", show_default="the first demo customer")] = None,
    url: Annotated[str | None, Option(help="The gateway's address.", show_default="that of the local desk")] = None,
    token: Annotated[
        str | None, Option(envvar="SWITCHDESK_TOKEN", help="A bearer token, in place of CUSTOMER.")
    ] = None,
    data_dir: DataDir = None,
) -> None:
    """Talk to a running desk in the terminal."""
    from router.cli.chat import connect, converse

    converse(connect(customer, url, token, data_dir))


def _say(message: str) -> None:
    with suppress(OSError):  # the terminal may have been closed
        print(message, file=sys.stderr, flush=True)


def main() -> None:
    try:
        app(prog_name="switchdesk")
    except Exception as error:
        from router.errors import SetupError

        if not isinstance(error, SetupError):
            raise
        sys.exit(str(error))
