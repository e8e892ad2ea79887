"""The `switchdesk` program. A command's module is imported only when it is chosen, so that `--help` is instant."""

import atexit
import gc
import os
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

from router.cli import DataDir, Workspace

COMMANDS = {
    "running": {
        "up": "Run everything on this machine, and print the chat's address.",
        "serve": "Run one service. SIGTERM lets it finish the work in hand.",
    },
    "chat": {
        "token": "Print a bearer token for the HTTP API.",
        "chat": "Talk to a running desk in the terminal.",
    },
    "workspace": {
        "init": "Start a workspace from the bundled starter. Never overwrites a file.",
        "new": "Write a commented contract for a new specialist.",
        "credentials": "Add a deployment's missing secrets to .env, and write a NATS account for each specialist.",
        "route": "Say where each line of standard input would be routed. Needs no servers and no model.",
    },
    "check": {
        "check": "Validate a workspace's settings and contracts. Exits with status 1 if there is an error.",
    },
    "doctor": {
        "doctor": "Say what each model's endpoint supports and how well each tier routes. "
        "Exits with status 1 on a problem.",
    },
    "evaluate": {
        "eval": "Play the workspace's cases to a throwaway desk on fresh data, and judge what it does.",
    },
    "operate": {
        "status": "Show each specialist's versions, replicas and backlog, and the coordinators.",
        "switch": "Switch one tool, or all writes, on or off. With no arguments, list the switches.",
        "resume-writes": "Lift the stop that a burst of write attempts put on a conversation.",
        "approvals": "List the proposals that wait for staff approval.",
        "approve": "Approve a proposal, which carries it out.",
        "deny": "Deny a proposal. The customer is told.",
        "level": "Show the desk's level, pin it, or undo an automatic descent.",
        "spend": "Show what models have cost today and this week.",
    },
    "records": {
        "trace": "Show a turn as a waterfall, or replay it through today's code.",
        "case": "Print a turn, with those before it, as an eval case, and say whether it reproduces the reply.",
        "audit": "Show or export who did what: tool calls, decisions on proposals, and operators' actions.",
        "unsure": "Print the messages that the router was unsure of, masked, as CSV to review and load as examples.",
        "lessons": "List what operators have taught, or export it to the workspace's files.",
    },
}
"""Each module of this package that has commands, with their names and help."""

_MODULES = {name: module for module, commands in COMMANDS.items() for name in commands}
_PASS_ON = {"allow_extra_args": True, "ignore_unknown_options": True}


class _Commands(TyperGroup):
    """The program's own commands, and one more for each backend that has `commands`, such as `switchdesk shop`."""

    def __init__(self, **attributes: Any) -> None:
        super().__init__(**attributes)
        self._listing = False
        for name, module in _MODULES.items():
            self.commands[name] = TyperCommand(name, help=COMMANDS[module][name])

    def format_help(self, ctx: Any, formatter: Any) -> None:
        self._listing = True
        try:
            super().format_help(ctx, formatter)
        finally:
            self._listing = False

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if self._listing or cmd_name not in _MODULES:
            return super().get_command(ctx, cmd_name)
        module = import_module(f"router.cli.{_MODULES[cmd_name]}")
        command = typer.main.get_group(module.app).commands[cmd_name]
        command.help = self.commands[cmd_name].help
        return command

    def list_commands(self, ctx: Any) -> list[str]:
        self._mount(None)
        return super().list_commands(ctx)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] not in self.commands:
            words = [part for word in args for part in word.split("=", 1)]
            self._mount(words[words.index("--workspace") + 1] if "--workspace" in words[:-1] else None)
        return super().resolve_command(ctx, args)

    def _mount(self, workspace: str | None) -> None:
        for name in _backends_with_commands(workspace):
            self.commands.setdefault(name, _backend_command(name))


def _backends_with_commands(workspace: str | None) -> list[str]:
    """Looks where the settings will, without the time it takes to import them. They report a broken file."""
    import tomllib

    package = Path(__file__).resolve().parents[1]
    places = (workspace, os.environ.get("SWITCHDESK_WORKSPACE"), Path(), package / "starter", package.parent)
    for place in (Path(place) for place in places if place and Path(place, "contracts").is_dir()):
        with suppress(OSError, ValueError, TypeError, AttributeError):
            backends = tomllib.loads((place / "switchdesk.toml").read_text("utf-8-sig")).get("backends", {})
            return [name for name, backend in backends.items() if "commands" in backend]
    return []


def _backend_command(name: str) -> Any:
    app = typer.Typer(add_completion=False)

    @app.command(name, help=f"Commands of the backend `{name}`.", add_help_option=False, context_settings=_PASS_ON)
    def run(context: typer.Context, data_dir: DataDir = None, workspace: Workspace = None) -> None:
        from router.cli.attach import run_backend_command

        run_backend_command(name, context.args, workspace, data_dir)

    return typer.main.get_command(app)


app = typer.Typer(
    cls=_Commands,
    callback=lambda: None,  # without one, Typer makes no group of an app that has no commands yet
    help="A customer-service desk for English and Chinese. Start with: switchdesk up",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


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
