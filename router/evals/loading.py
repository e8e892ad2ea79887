"""Reading what an eval run needs: its cases, with every problem reported by line, and its model's variables."""

import tomllib
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from router.classifier import HUMAN, OUT_OF_SCOPE
from router.contract.checks import Location, Mistake
from router.contract.loading import MAX_PROBLEMS, StrictLoader, read_yaml, suggestion, yaml_paths
from router.contract.model import Contract
from router.errors import SetupError
from router.evals.cases import ANY, Case, CaseFile, CaseTurn, Scripted
from router.settings import Settings, environment

_TIERS = ("model", "model_small", "model_medium", "model_main")
_KEYS = {key for model in (CaseFile, Case, CaseTurn, Scripted) for key in model.model_fields}


@dataclass(frozen=True)
class Entry:
    """An entry is a case with the file and line that it came from."""

    id: str
    set: str
    customer: str
    case: Case
    path: Path
    line: int

    @property
    def customers(self) -> frozenset[str]:
        return frozenset(step.customer or self.customer for step in self.case.turns)


@dataclass(frozen=True)
class WorkspaceNames:
    """Cases are checked against these names, since a misspelt name in `never` would otherwise pass for ever."""

    routes: Collection[str]
    tools: Collection[str]


class _TextLoader(StrictLoader):
    """`yes`, `10088` and `199.00` are what a customer types, so they stay as they were written."""

    yaml_implicit_resolvers = {
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


def case_paths(place: Path) -> list[Path]:
    return yaml_paths(place.rglob("*")) if place.is_dir() else [place]


def load_cases(*places: Path, names: WorkspaceNames | None = None) -> list[Entry]:
    """Reads the cases of files and directories. Raises `SetupError` with the problems of them all."""
    entries: dict[str, Entry] = {}
    problems = []
    for path in dict.fromkeys(path for place in places for path in case_paths(place)):
        try:
            for entry in _load_file(path, names):
                if (first := entries.setdefault(entry.id, entry)) is not entry:
                    problems.append(f"{path}:{entry.line}: {first.path}:{first.line} is called {entry.id} too")
        except SetupError as error:
            problems.append(str(error))
    if problems:
        raise SetupError("\n".join(problems))
    return list(entries.values())


def cases_directory(workspace: Path) -> Path:
    return workspace / "contracts" / "evals"


def names_of(contracts: Iterable[Contract]) -> WorkspaceNames:
    routes, tools = {HUMAN, OUT_OF_SCOPE}, set[str]()
    for contract in contracts:
        routes.add(contract.name)
        tools.update(contract.tools)
    return WorkspaceNames(routes, tools)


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


def _load_file(path: Path, names: WorkspaceNames | None) -> list[Entry]:
    source = read_yaml(path, _TextLoader, "a file of cases is a YAML mapping that begins with `evals: 1`")
    try:
        file = CaseFile.model_validate(source.data)
    except ValidationError as error:
        raise source.error(_explained(error.errors())) from error
    if problems := list(_problems(file, names)):
        raise source.error(problems)
    return [
        Entry(name, file.set, case.customer or file.customer or "", case, path, source.line(("cases", name)))
        for name, case in file.cases.items()
    ]


def _explained(errors: Sequence[ErrorDetails]) -> list[Mistake]:
    problems: list[Mistake] = []
    for error in errors[:MAX_PROBLEMS]:
        place, why = error["loc"], error["msg"].removeprefix("Value error, ")
        if error["type"] == "too_short" and error["input"]:
            continue  # its items are wrong, and each says so
        if error["type"] == "extra_forbidden":
            why = f"unknown key{suggestion(str(place[-1]), _KEYS)}"
        elif place == ("evals",):
            why = "this release reads `evals: 1`"
        elif "faults" in place[2:]:
            place = place[: place.index("faults", 2) + 2]
            why = "write `METHOD /path: FAULT`, with timeout, drop, lost, garbage or a status from 400 to 599"
        problems.append((place, why))
    return list(dict.fromkeys(problems))


def _problems(file: CaseFile, names: WorkspaceNames | None) -> Iterator[Mistake]:
    for name, case in file.cases.items():
        if not (case.customer or file.customer):
            yield ("cases", name), "name a `customer`, here or at the top of the file"
        for index, step in enumerate(case.turns):
            place: Location = ("cases", name, "turns", index)
            for key in ("has", "lacks", "choices"):
                if any(not part.strip() for fact in getattr(step, key) or () for part in fact.split("|")):
                    yield (*place, key), "an empty text is in every reply"
            if names:
                yield from _unknown_names(step, names, place)


def _unknown_names(step: CaseTurn, names: WorkspaceNames, place: Location) -> Iterator[Mistake]:
    tools = {ANY, *names.tools}
    used = {
        "routes": (step.routes or (), names.routes),
        "calls": ([tool for call in step.calls for tool in call], tools),
        "proposes": ([tool for call in step.proposes or () for tool in call], tools),
        "never": (step.never, tools),
        "writes": (step.writes or (), tools),
        "works": (step.works, tools),
    }
    for key, (given, known) in used.items():
        for name in given:
            if name not in known:
                yield (*place, key), f"no contract has `{name}`{suggestion(name, known)}"
