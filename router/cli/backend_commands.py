"""Running the commands that a backend names in `switchdesk.toml`."""

import os
from pathlib import Path

from router.cli.attach import attached_settings
from router.contract.loading import import_from
from router.errors import SetupError
from router.settings import environment


def run_backend_command(name: str, arguments: list[str], workspace: Path | None, data_dir: Path | None) -> None:
    """They get the variables that `up` gives the backend, and `SWITCHDESK_WORKSPACE`."""
    settings = attached_settings(workspace, data_dir)
    reference = settings.backends[name].commands if name in settings.backends else None
    if reference is None:
        raise SetupError(f"{settings.workspace / 'switchdesk.toml'} has no backends.{name}.commands.")
    os.environ.update(environment(settings.workspace), SWITCHDESK_WORKSPACE=str(settings.workspace))
    data, url = f"{name.upper()}_DATA_DIR", f"{name.upper()}_URL"
    if not os.environ.get(data) and not os.environ.get(url):  # `up` has not run here yet, and will look there
        os.environ[data] = str(settings.data_dir / "backends" / name)
    try:
        commands = import_from(settings.workspace, reference)
    except ValueError as error:
        raise SetupError(f"backends.{name}.commands in switchdesk.toml: {error}") from error
    commands(args=arguments, prog_name=f"switchdesk {name}")
