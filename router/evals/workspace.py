"""What evals need to know of a workspace."""

import tomllib
from collections.abc import Iterable
from pathlib import Path

from router.contract.model import Contract
from router.errors import SetupError
from router.evals.loading import Names
from router.settings import Settings, environment

_TIERS = ("model", "model_small", "model_medium", "model_main")


def cases_directory(workspace: Path) -> Path:
    return workspace / "contracts" / "evals"


def names_of(contracts: Iterable[Contract]) -> Names:
    routes, tools = {"human", "out_of_scope"}, set[str]()
    for contract in contracts:
        routes.add(contract.name)
        tools.update(contract.tools)
    return Names(routes, tools)


def model_variables(settings: Settings, *, wanted: bool) -> dict[str, str]:
    """A real model costs money, so none is called unless it is asked for."""
    if not wanted:
        path = settings.workspace / "switchdesk.toml"
        written = tomllib.loads(path.read_text("utf-8-sig")) if path.exists() else {}
        if key := next((key for key in _TIERS if key in written), None):
            raise SetupError(f"The run would call the {key} of {path}. Add --model, or move it to a variable.")
        return {}
    if settings.model_for("main") is None:
        raise SetupError("--model needs a model. Set OPENAI_API_KEY, or OPENAI_BASE_URL and SWITCHDESK_MODEL.")
    prefixes = (
        "OPENAI_",
        "SWITCHDESK_MODEL",
        "SWITCHDESK_PRICES",
        "SWITCHDESK_SKILLS_FIRST",
        "SWITCHDESK_LOCAL_ROUTING",
    )
    given = {name: value for name, value in environment(settings.workspace).items() if name.startswith(prefixes)}
    return given | {"SWITCHDESK_MODEL_MAIN": settings.model_for("main") or ""}
