"""Reaching the desk that `up` runs on a data directory, with no variables set by hand."""

import os
from pathlib import Path

from router.errors import SetupError
from router.settings import Settings, environment, given_variables, load_settings
from router.up.data_dir import read_state


def attached_settings(workspace: Path | None, data_dir: Path | None) -> Settings:
    """The workspace, servers and secrets that are not set otherwise come from the data directory's `desk.json`."""
    settings = load_settings(workspace, data_dir)
    state = read_state(settings.data_dir)
    named = workspace or os.environ.get("SWITCHDESK_WORKSPACE")
    if not named and state.workspace and (state.workspace / "contracts").is_dir():
        settings = load_settings(state.workspace, settings.data_dir)
    given = set(given_variables(settings.workspace))
    given |= {f"SWITCHDESK_{field.upper()}" for field in settings.model_fields_set}
    if settings.jwks_url:
        given.add("SWITCHDESK_JWT_SECRET")
    os.environ.update({name: value for name, value in state.environment.items() if name not in given})
    return load_settings(settings.workspace, settings.data_dir)


def gateway_url(settings: Settings) -> str:
    if url := read_state(settings.data_dir).url:
        return url
    raise SetupError(
        f"No desk is running on {settings.data_dir}. Run `switchdesk up`, or give its --data-dir or --url."
    )


def token_for(settings: Settings, customer: str, roles: tuple[str, ...], hours: float) -> str:
    from router.gateway.auth import issue_token

    if not customer.strip():
        raise SetupError("The customer's id is empty.")
    if settings.jwt_secret is None:
        raise SetupError(
            f"There is no secret to sign a token with: {settings.data_dir} holds none. "
            "Run `switchdesk up` first, give its --data-dir, or set SWITCHDESK_JWT_SECRET."
        )
    return issue_token(settings, customer, roles, hours * 3600)


def run_backend_command(name: str, arguments: list[str], workspace: Path | None, data_dir: Path | None) -> None:
    """A backend's commands get the variables that `up` gives the backend, and `SWITCHDESK_WORKSPACE`."""
    from router.contract.loading import import_from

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
