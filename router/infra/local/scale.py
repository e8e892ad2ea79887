"""`up --scale NAME=COUNT`: how many replicas each specialist gets."""

import re
from collections.abc import Iterable
from pathlib import Path

from router.contract.following import kept_contracts
from router.contract.loading import contract_paths, load_contract
from router.errors import ContractError, SetupError
from router.settings import Settings

MAX_REPLICAS = 64


def read_scale(wishes: Iterable[str], settings: Settings) -> dict[str, int]:
    scale: dict[str, int] = {}
    for wish in wishes:
        if not (found := re.fullmatch(r"\s*([^=\s]+)\s*=\s*(-?[0-9]{1,9})\s*", wish)):
            raise SetupError(f"--scale {wish}: write a specialist's name and a number of replicas, as NAME=3.")
        name, count = found[1], int(found[2])
        if not 1 <= count <= MAX_REPLICAS:
            raise SetupError(f"--scale {wish}: the number of replicas must be from 1 to {MAX_REPLICAS}.")
        if name in scale:
            raise SetupError(f"--scale names {name} twice.")
        scale[name] = count
    if scale:
        known = {name_in(path, settings) or path.stem for path in contract_paths(settings.workspace)}
        if unknown := scale.keys() - known:
            names = ", ".join(sorted(known)) or "none"
            raise SetupError(f"--scale: there is no specialist called {min(unknown)}. The workspace has: {names}.")
    return scale


def name_in(path: Path, settings: Settings) -> str | None:
    """The specialist that a file holds or, if it is broken, last held."""
    try:
        return load_contract(path).contract.name
    except ContractError:  # its own process reports the problem
        return next((kept.contract.name for kept in kept_contracts(settings) if kept.path == path), None)
