"""The commands that a workspace's backends bring, such as `switchdesk shop`. Listing them imports none."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import typer
from typer.core import TyperGroup

from router.cli.commands.options import DataDir, Workspace

_PASS_ON = {"allow_extra_args": True, "ignore_unknown_options": True}


class WithBackends(TyperGroup):
    """The program's own commands, and one more for each backend that has `commands`."""

    def list_commands(self, ctx: Any) -> list[str]:
        self._mount(None)
        return super().list_commands(ctx)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] not in self.commands:
            words = [part for word in args for part in word.split("=", 1)]
            self._mount(words[words.index("--workspace") + 1] if "--workspace" in words[:-1] else None)
        return super().resolve_command(ctx, args)

    def _mount(self, workspace: str | None) -> None:
        for name in _declared(workspace):
            self.commands.setdefault(name, _command(name))


def _declared(workspace: str | None) -> list[str]:
    """Looks where the settings will, without the time it takes to import them. They report a broken file."""
    import tomllib

    package = Path(__file__).resolve().parents[2]
    places = (workspace, os.environ.get("SWITCHDESK_WORKSPACE"), Path(), package / "starter", package.parent)
    for place in (Path(place) for place in places if place and Path(place, "contracts").is_dir()):
        with suppress(OSError, ValueError, TypeError, AttributeError):
            backends = tomllib.loads((place / "switchdesk.toml").read_text("utf-8-sig")).get("backends", {})
            return [name for name, backend in backends.items() if "commands" in backend]
    return []


def _command(name: str) -> Any:
    app = typer.Typer(add_completion=False)

    @app.command(name, help=f"Commands of the backend `{name}`.", add_help_option=False, context_settings=_PASS_ON)
    def run(context: typer.Context, data_dir: DataDir = None, workspace: Workspace = None) -> None:
        from router.cli.backend_commands import run_backend_command

        run_backend_command(name, context.args, workspace, data_dir)

    return typer.main.get_command(app)
