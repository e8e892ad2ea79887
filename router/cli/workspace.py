"""Commands that set up a workspace or try its routing. They need no servers."""

import asyncio
import io
import json
import os
import re
import secrets
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer
from dotenv import dotenv_values
from pydantic import TypeAdapter, ValidationError
from typer import Argument, Option

from router.bus.accounts import DESK, accounts_config, password_variable
from router.classifier import OUT_OF_SCOPE
from router.cli import DataDir, Workspace
from router.cli.schemas import documents
from router.cli.shop_workspace import ENV, ShopSystem, for_shop, next_steps
from router.contract.checks import RESERVED_NAMES
from router.contract.loading import contract_paths, load_contract, manifest_of
from router.dialogue.catalog import Catalog, build_catalog
from router.dialogue.reducer import steps_for
from router.dialogue.steps import Unsure, routing_of
from router.errors import ContractError, SetupError
from router.language.text import tidy
from router.messages import Name, Strict
from router.settings import Settings, find_workspace, load_settings, starter_workspace
from router.settings.wording import Wording
from router.up.data_dir import write_private

app = typer.Typer()

_STARTER_DIRECTORIES = ("contracts", "agents", "examples/loyalty")
_IGNORED = b".env\n.switchdesk/\n__pycache__/\n"
_EDITOR_SCHEMA = "contract.schema.json"
ACCOUNTS = Path("deploy/nats-accounts.conf")


@app.command()
def init(
    directory: Annotated[Path, Argument(help="Where to put it. It is created if need be.")],
    shop: Annotated[ShopSystem | None, Option(help="The shop system to connect to, in place of the demo.")] = None,
) -> None:
    init_workspace(directory, shop)
    print(
        next_steps(directory, shop) if shop else f"Created a workspace in {directory}. From there, run: switchdesk up"
    )


@app.command()
def new(
    name: Annotated[str, Argument(help="The specialist's name, such as warranty.")],
    workspace: Annotated[
        Path | None, Option(help="The directory that holds contracts/.", show_default="this one")
    ] = None,
) -> None:
    print(f"Wrote {new_contract(name, workspace)}. Edit it, then run: switchdesk check")


def init_workspace(target: Path, shop: ShopSystem | None = None) -> None:
    starter = starter_workspace()
    found = [starter / "switchdesk.toml", *(p for name in _STARTER_DIRECTORIES for p in (starter / name).rglob("*"))]
    sources = [path for path in found if path.is_file() and path.parent.name != "__pycache__"]
    demo = {path.relative_to(starter): path.read_bytes() for path in sources}
    contents = {target / path: content for path, content in (for_shop(demo, shop) if shop else demo).items()}
    _create(contents | _unless_there(target / ".gitignore", _IGNORED))


def new_contract(name: str, workspace: Path | None) -> Path:
    try:
        TypeAdapter(Name).validate_python(name)
    except ValidationError:
        raise SetupError("A name is a lower-case letter, then up to 47 more letters, digits, _ or -.") from None
    if name in RESERVED_NAMES:
        raise SetupError(f"`{name}` is reserved. Choose another name.")
    if not (workspace or os.environ.get("SWITCHDESK_WORKSPACE") or Path("contracts").is_dir()):
        raise SetupError("This is not a workspace. Give --workspace, or start one with: switchdesk init DIRECTORY")
    root = find_workspace(workspace)
    for other in contract_paths(root):
        with suppress(ContractError):
            if load_contract(other).contract.name == name:
                raise SetupError(f"{other} is already called {name}. Nothing was written.")
    words = {"NAME": name, "TOPIC": re.sub("[_-]", " ", name), "VARIABLE": name.upper().replace("-", "_")}
    template = (files(__package__) / "new_contract.yaml").read_text("utf-8")
    text = re.sub("__(NAME|TOPIC|VARIABLE)__", lambda match: words[match[1]], template)
    path = root / "contracts" / f"{name}.yaml"
    schema = _unless_there(path.parent / "schemas" / _EDITOR_SCHEMA, documents()[_EDITOR_SCHEMA].encode())
    _create(schema | {path: text.encode()})
    return path


def _unless_there(path: Path, content: bytes) -> dict[Path, bytes]:
    return {} if os.path.lexists(path) else {path: content}


def _create(contents: Mapping[Path, bytes]) -> None:
    if taken := [path for path in contents if os.path.lexists(path)]:
        raise SetupError(f"{taken[0]} already exists. Nothing was written.")
    try:
        for path in contents:
            path.parent.mkdir(parents=True, exist_ok=True)
        for path, content in contents.items():
            mode = 0o600 if path.name == ENV.name else 0o666
            with open(path, "xb", opener=partial(os.open, mode=mode)) as file:
                file.write(content)
    except OSError as error:
        raise SetupError(f"Cannot create {error.filename}: {error.strerror}.") from error


@app.command()
def credentials(
    also: Annotated[
        list[str] | None, Option(help="A specialist whose contract is not in the workspace. May be repeated.")
    ] = None,
    workspace: Annotated[Path, Option(help="The directory that holds contracts/.")] = Path(),
) -> None:
    added = write_credentials(load_settings(workspace), also or [])
    print(f"Added to {workspace / ENV}: {', '.join(added) or 'nothing'}.\nWrote {workspace / ACCOUNTS}.")


def write_credentials(settings: Settings, others: list[str]) -> list[str]:
    """The variables that were added to `.env`. One that has a value there is never changed."""
    workspace = settings.workspace
    specialists = sorted({load_contract(path).contract.name for path in contract_paths(workspace)} | set(others))
    _check_names(specialists)
    wanted = [
        "JWT_SECRET",
        "REDIS_PASSWORD",
        *(f"{backend.upper()}_TOKEN" for backend in settings.backends),
        *map(password_variable, [DESK, *specialists]),
    ]
    env = (workspace / ENV).resolve()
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


def _check_names(specialists: list[str]) -> None:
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


class Routing(Strict):
    routes: list[str]
    intents: list[str]
    confident: bool

    def __str__(self) -> str:
        intents = f": {', '.join(self.intents)}" if self.intents else ""
        return f"{', '.join(self.routes)}{intents}{'' if self.confident else ' (unsure)'}"


@app.command()
def route(
    as_json: Annotated[bool, Option("--json", help="Print each decision as a JSON object.")] = False,
    workspace: Workspace = None,
    data_dir: DataDir = None,
) -> None:
    settings = load_settings(workspace, data_dir)
    manifests = [manifest_of(load_contract(path).contract) for path in contract_paths(settings.workspace)]
    if not manifests:
        raise SetupError(f"{settings.workspace / 'contracts'} holds no contract file, so there is nowhere to route.")
    catalog = asyncio.run(build_catalog(manifests, cache_dir(settings)))
    for line in sys.stdin.buffer:
        decision = decide(line.decode("utf-8-sig", errors="replace"), catalog, settings.wording)
        print(json.dumps(decision.model_dump()) if as_json else decision, flush=True)


def decide(line: str, catalog: Catalog, wording: Wording) -> Routing:
    text = tidy(line)
    steps = steps_for(text, catalog, wording) if text else []
    routing = routing_of(steps)
    confident = not any(isinstance(step, Unsure) for step in steps)
    return Routing.model_validate(routing | {"routes": routing["routes"] or [OUT_OF_SCOPE], "confident": confident})


def cache_dir(settings: Settings) -> Path:
    """Routing a line must not leave a data directory behind."""
    if settings.data_dir.is_dir():
        return settings.data_dir / "cache"
    usual = Path.home() / ("Library/Caches" if sys.platform == "darwin" else ".cache")
    return Path(os.environ.get("XDG_CACHE_HOME") or usual) / "switchdesk"
