"""`switchdesk credentials`: the secrets of a deployment, and a NATS account for each specialist."""

import io
import secrets
from pathlib import Path

from dotenv import dotenv_values
from pydantic import TypeAdapter, ValidationError

from router.bus.subjects import DESK, accounts_config, password_variable
from router.contract.checks import RESERVED_NAMES
from router.contract.loading import contract_paths, load_contract
from router.errors import SetupError
from router.messages import Name
from router.settings import Settings
from router.up.data_dir import write_private

ACCOUNTS = Path("deploy/nats-accounts.conf")


def write_credentials(settings: Settings, others: list[str]) -> list[str]:
    """The variables that were added to `.env`. One that has a value there is never changed."""
    workspace = settings.workspace
    specialists = sorted({load_contract(path).contract.name for path in contract_paths(workspace)} | set(others))
    _check(specialists)
    wanted = [
        "JWT_SECRET",
        "REDIS_PASSWORD",
        *(f"{backend.upper()}_TOKEN" for backend in settings.backends),
        *map(password_variable, [DESK, *specialists]),
    ]
    env = (workspace / ".env").resolve()
    try:
        text = env.read_text("utf-8-sig") if env.exists() else ""
        saved = dotenv_values(stream=io.StringIO(text))
        if missing := [variable for variable in wanted if not saved.get(variable)]:
            # nats-server reads a value that starts with a digit as a number.
            added = [f"{variable}=sd{secrets.token_hex(24)}" for variable in missing]
            write_private(env, "\n".join([text.rstrip("\n"), *added, ""]).lstrip("\n"))
        (workspace / ACCOUNTS).parent.mkdir(exist_ok=True)
        (workspace / ACCOUNTS).write_text(accounts_config(specialists), "utf-8")
    except OSError as error:
        raise SetupError(f"Cannot write {error.filename}: {error.strerror}.") from error
    return missing


def _check(specialists: list[str]) -> None:
    owners: dict[str, str] = {}
    for name in specialists:
        try:
            TypeAdapter(Name).validate_python(name)
        except ValidationError:
            raise SetupError(f"{name!r} is not a specialist's name: use a-z, then a-z, 0-9, _ or -.") from None
        if name in RESERVED_NAMES:
            raise SetupError(f"A specialist cannot be called {name}: the desk uses that name.")
        if (owner := owners.setdefault(password_variable(name), name)) != name:
            raise SetupError(f"{owner} and {name} would share {password_variable(name)}. Rename one.")
