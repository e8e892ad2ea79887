"""For `doctor`: sending a model the desk's own schemas and tools through the desk's own client."""

import time
from collections.abc import Iterator
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from router.contract.loading import contract_paths, import_from, load_contract
from router.contract.model import ToolSpec
from router.coordinator.planning import _Steps
from router.errors import ModelError, SetupError
from router.guards.masking import Masker
from router.levels.budget import Meter
from router.memory.extraction import Points, Preferences
from router.messages import Budget
from router.models.client import Models
from router.models.completion import Prompt
from router.models.steps import row_for
from router.settings import Settings
from router.settings.models import ModelUse, Profile
from router.specialist.agent import _Review
from router.specialist.prompt import more_tools, offered
from router.tools.call import Tool
from router.tools.python import PythonHandler
from router.tools.validation import object_schema, without_nulls

_SHAPES: dict[ModelUse, type[BaseModel]] = {
    "extract": Preferences,
    "summarise": Points,
    "plan": _Steps,
    "reflect": _Review,
}
_HELLO = [{"role": "system", "content": "Answer briefly."}, {"role": "user", "content": "Hello."}]
AMPLE_SECONDS = 3_600  # only the step's own timeout is to bind


@dataclass
class Rehearsal:
    profile: Profile
    """The model's profile, once the client has adapted it to what the endpoint refused."""
    learnt: dict[str, Any]
    requests: int
    passed: int
    problem: str


async def rehearse(model: str, settings: Settings) -> Rehearsal:
    """It stops at the first request that fails. No tool is run. The routing sample tries the routing schema."""
    steps = {step: row.model_copy(update={"fallback": None}) for step, row in settings.models.steps.items()}
    alone = dict.fromkeys(("model_small", "model_medium", "model_main"), model)
    table = settings.models.model_copy(update={"steps": steps})
    passed, problem = 0, ""
    async with aclosing(Models(settings.model_copy(update={**alone, "models": table}))) as models:
        before = models.profiles[model]
        requests = list(_requests(model, settings, tools=before.tools))
        for what, step, options in requests:
            try:
                asking = Prompt(step, _HELLO, Masker(), options)
                answer = await models.complete(asking, Meter(Budget()), time.time() + AMPLE_SECONDS)
            except ModelError as error:
                problem = f"fails on {what}: {error}"
                break
            if answer.finish_reason == "length" and not answer.text:
                problem = f"used all its tokens before it answered {what}. Raise answer_tokens, or lower its thinking."
                break
            passed += 1
        after = models.profiles[model]
    learnt = {name: value for name, value in after if value != getattr(before, name)}
    return Rehearsal(after, learnt, len(requests), passed, problem)


def _requests(model: str, settings: Settings, *, tools: bool) -> Iterator[tuple[str, ModelUse, dict[str, Any]]]:
    yield "a plain request", "agent", {}
    for step, shape in _SHAPES.items():
        if model in ((row := row_for(step, settings)).model, row.fallback):
            schema = {"name": step, "schema": shape.model_json_schema()}
            yield f"the {step} schema", step, {"response_format": {"type": "json_schema", "json_schema": schema}}
    for path in contract_paths(settings.workspace) if tools else ():
        contract = load_contract(path).contract
        row = row_for("agent", settings, contract.tier)
        if contract.tools and model in (row.model, row.fallback):
            shown = [_tool(n, spec, settings) for n, spec in contract.tools.items() if n != contract.personal.lookup]
            yield f"the tools of {contract.name}", "agent", {"tools": [*offered(shown), more_tools(shown)]}


def _tool(name: str, spec: ToolSpec, settings: Settings) -> Tool:
    schema = object_schema(spec.parameters)
    if spec.python and not spec.parameters:
        try:
            schema = PythonHandler(import_from(settings.workspace, spec.python)).schema
        except ValueError as error:
            raise SetupError(f"The tool {name} cannot be shown to a model: {error}") from error
    return Tool(name, spec, spec.description or name, schema, without_nulls(schema))
