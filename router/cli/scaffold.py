"""`switchdesk init` and `switchdesk new`. Neither ever overwrites a file."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from router.cli.schemas import documents
from router.contract.checks import RESERVED_NAMES
from router.contract.loading import contract_paths, load_contract
from router.errors import ContractError, SetupError
from router.messages import Name
from router.settings import find_workspace, starter_workspace

_STARTER_DIRECTORIES = ("contracts", "agents", "examples/loyalty")
_IGNORED = b".env\n.switchdesk/\n__pycache__/\n"
_EDITOR_SCHEMA = "contract.schema.json"


def init_workspace(target: Path) -> None:
    starter = starter_workspace()
    found = [starter / "switchdesk.toml", *(p for name in _STARTER_DIRECTORIES for p in (starter / name).rglob("*"))]
    sources = [path for path in found if path.is_file() and path.parent.name != "__pycache__"]
    contents = {target / path.relative_to(starter): path.read_bytes() for path in sources}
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
            with path.open("xb") as file:
                file.write(content)
    except OSError as error:
        raise SetupError(f"Cannot create {error.filename}: {error.strerror}.") from error
