"""`switchdesk check`: everything that can be known to be wrong with a workspace before it runs."""

import asyncio
import json
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from jsonschema import Draft202012Validator
from pydantic import JsonValue, ValidationError
from typer import Option

from router.classifier import collisions
from router.cli import Workspace
from router.contract.checks import Location, slow_patterns
from router.contract.compatibility import Interface, Schema, successors, unversioned_breaks
from router.contract.examples import OUT_OF_SCOPE, placeholders
from router.contract.loading import ContractFile, contract_paths, import_from, load_contract, manifest_of, suggestion
from router.contract.model import Contract
from router.dialogue.catalog import entities_of, examples_of
from router.errors import ContractError, SetupError
from router.evals.loading import cases_directory, load_cases, names_of
from router.messages import PermitRequest, same_major
from router.settings import Settings, environment, find_workspace, load_settings, setting_warnings
from router.settings.spelling import nearest_key
from router.settings.wording import Wording
from router.specialist.specialist import Specialist
from router.tools.knowledge import screen_documents
from router.tools.python import PythonHandler
from router.tools.registry import ToolEnvironment
from router.tools.validation import object_schema, required_paths

app = typer.Typer()
_NEEDED_VARIABLE = re.compile(r"\$\{(\w+)\}")


@dataclass
class Findings:
    """Lines of `file:line: cause`, each said once. Only errors fail the check."""

    errors: dict[str, None] = field(default_factory=dict)
    warnings: dict[str, None] = field(default_factory=dict)

    def fail(self, error: SetupError) -> None:
        self.errors.update(dict.fromkeys(str(error).splitlines()))

    def warn(self, file: ContractFile, place: Location, why: str) -> None:
        path, line = file.locate(place)
        self.warnings[f"{path}:{line}: warning: {why}"] = None


def signatures(workspace: Path, references: Iterable[str]) -> dict[str, Schema]:
    """By `module:function`. One that cannot be imported is left out."""
    found: dict[str, Schema] = {}
    for reference in references:
        with suppress(ValueError, TypeError, NameError):
            found[reference] = PythonHandler(import_from(workspace, reference)).schema
    return found


def signatures_in_child(workspace: Path, references: Iterable[str]) -> dict[str, Schema]:
    """In a child process, since two releases of a workspace give their modules the same names."""
    if not (wanted := sorted(references)):
        return {}
    command = [sys.executable, "-P", "-B", "-m", __name__, str(workspace), *wanted]
    found: dict[str, Schema] = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout or "{}")
    return found


def read_old(old: Path) -> list[ContractFile]:
    """Read an earlier workspace or contract. It needs the files that it includes, but no examples or documents."""
    paths = contract_paths(old) if (old / "contracts").is_dir() else [old] if old.is_file() else []
    if not paths:
        raise SetupError(f"--against takes a contract file, or a workspace with one in contracts/. {old} is neither.")
    try:
        return [load_contract(path, example_files=False) for path in paths]
    except ContractError as error:
        raise SetupError(f"{error}\nThe release given to --against is broken, so nothing was compared.") from error


def compare(
    olds: Sequence[ContractFile], news: Sequence[ContractFile], workspace: Path, findings: Findings, *, all_read: bool
) -> None:
    """Unless `all_read`, a contract that seems to be gone may only be in a file that is broken."""
    home = olds[0].path.resolve().parent
    before = signatures_in_child(home.parent, _references(olds)) if home.name == "contracts" else {}
    after = signatures(workspace, _references(news))
    for old in olds:
        name = old.contract.name
        by_version = {new.contract.version: new for new in news if new.contract.name == name}
        if not by_version and all_read:
            findings.fail(old.error([(("name",), f"`{name}` is gone, which strands its proposals and questions")]))
        siblings = [other.contract.version for other in olds if other.contract.name == name]
        for version in successors(old.contract.version, siblings, list(by_version)):
            new = by_version[version]
            was, now = _interface(old.contract, before), _interface(new.contract, after)
            if problems := unversioned_breaks(was, now):
                findings.fail(new.error(problems))
            _warn_of_tool_changes(was, now, new, findings)


def _warn_of_tool_changes(old: Interface, new: Interface, file: ContractFile, findings: Findings) -> None:
    for name, tool in new.contract.tools.items():
        if (was := old.contract.tools.get(name)) is None:
            continue
        if name not in old.schemas:
            why = f"the parameters of `{name}` were not compared: its old handler or schema cannot be read"
            findings.warn(file, ("tools", name), f"{why}. Give --against the whole old workspace")
        if old.contract.version == new.contract.version and not same_major(was.version, tool.version):
            why = f"`{name}` has a new major version; raise the contract's too, or old and new replicas share a queue"
            findings.warn(file, ("version",), why)


def _references(files: Sequence[ContractFile]) -> set[str]:
    return {tool.python for file in files for tool in file.contract.tools.values() if tool.python}


def _interface(contract: Contract, known: Mapping[str, Schema]) -> Interface:
    is_schema = Draft202012Validator(Draft202012Validator.META_SCHEMA).is_valid
    schemas = {
        name: known.get(tool.python) if tool.python and not tool.parameters else object_schema(tool.parameters)
        for name, tool in contract.tools.items()
    }
    return Interface(contract, {name: schema for name, schema in schemas.items() if schema and is_schema(schema)})


@app.command()
def check(
    workspace: Workspace = None,
    against: Annotated[
        Path | None, Option(help="An earlier workspace or contract file. A breaking change needs a major version.")
    ] = None,
) -> None:
    if not check_workspace(workspace, against):
        raise typer.Exit(1)


def check_workspace(given: Path | None, against: Path | None) -> bool:
    """Prints what it finds. It imports the workspace's Python, and calls no backend."""
    workspace, findings = find_workspace(given), Findings()
    olds = read_old(against) if against else []
    settings = _check_settings(workspace, findings)
    paths, files = contract_paths(workspace), []
    if not paths:
        findings.fail(SetupError(f"{workspace / 'contracts'} holds no contract. Start one with: switchdesk new NAME"))
    for path in paths:
        try:
            files.append(load_contract(path))
        except ContractError as error:
            findings.fail(error)
    for file in files:
        asyncio.run(_check_handlers(file, workspace, _variables(file, settings, findings), findings))
        _check_documents(file, findings)
        _check_writes(file, findings)
        for place, why in (*slow_patterns(file.contract), *file.remarks.warnings):
            findings.warn(file, place, why)
    _check_versions(files, findings)
    _check_examples(files, findings)
    all_read = len(files) == len(paths)
    _check_routes(files if all_read else [], findings)
    _check_cases(workspace, files if all_read else [], findings)
    if olds:
        compare(olds, files, workspace, findings, all_read=all_read)
    counts = {"contract": len(paths), "error": len(findings.errors), "warning": len(findings.warnings)}
    total = ", ".join(f"{count} {noun}{'' if count == 1 else 's'}" for noun, count in counts.items())
    print(*findings.errors, *findings.warnings, f"{workspace}: {total}", sep="\n")
    return not findings.errors


def _check_settings(workspace: Path, findings: Findings) -> Settings | None:
    path = workspace / "switchdesk.toml"
    with suppress(UnicodeDecodeError):  # reading the settings reports it
        findings.warnings |= dict.fromkeys(f"variables: warning: {why}" for why in setting_warnings(workspace))
    try:
        settings = load_settings(workspace)
    except SetupError as error:
        if not isinstance(error.__cause__, ValidationError):
            findings.fail(error)
            return None
        for problem in error.__cause__.errors():
            unknown = problem["type"] == "extra_forbidden"
            why = f"unknown key{nearest_key(Settings, problem['loc'])}" if unknown else problem["msg"]
            findings.fail(_setting_error(path, problem["loc"], why))
        return None
    for name, backend in settings.backends.items():
        try:
            import_from(workspace, backend.app)
        except ValueError as error:
            findings.fail(_setting_error(path, ("backends", name, "app"), str(error)))
    return settings


def _setting_error(path: Path, place: Location, why: str) -> SetupError:
    """tomllib keeps no positions, so each key is looked for from its parent's line on."""
    lines = path.read_text("utf-8-sig").splitlines() if path.exists() else []
    found = None
    for key in place:
        setting = re.compile(rf"^[^#]*(?<![\w-]){re.escape(str(key))}\"?\s*[=.\]]")
        found = next((at for at in range(found or 0, len(lines)) if setting.match(lines[at])), found)
    problem = f"{'.'.join(map(str, place))}: {why}"
    return SetupError(f"SWITCHDESK_*: {problem}") if found is None else ContractError(path, [(found + 1, problem)])


def _variables(file: ContractFile, settings: Settings | None, findings: Findings) -> dict[str, str]:
    """The environment, with a stand-in for each variable that it lacks, so that the rest can still be checked."""
    known = (
        {name: value for name, value in environment(settings.workspace).items() if value.strip()} if settings else {}
    )
    backends = [name.upper() for name in settings.backends] if settings else []
    from_up = {f"{b}_{what}" for b in backends if f"{b}_URL" not in known for what in ("URL", "TOKEN", "DATA_DIR")}
    for place, text in _strings(file.contract.model_dump(mode="json", include={"backend", "tools"}), ()):
        for match in _NEEDED_VARIABLE.finditer(text):
            if (name := match[1]) not in known and {"url", "headers", "command", "env", "oauth"} & set(place):
                known[name] = (
                    "http://unset.invalid" if place[-1] in ("url", "token_url") and match.start() == 0 else "1"
                )
                if settings and name not in from_up:
                    findings.warn(file, place, f"{name} is not set; export it, or add it to the workspace's .env")
    return known


def _strings(value: JsonValue, place: Location) -> Iterator[tuple[Location, str]]:
    if isinstance(value, str):
        yield place, value
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _strings(item, (*place, key))


async def _check_handlers(
    file: ContractFile, workspace: Path, variables: Mapping[str, str], findings: Findings
) -> None:
    """Builds what `serve` would. That stops at its first problem, so each tool and each skill is built alone."""

    async def no_permit(_: PermitRequest) -> bool:
        return False

    tool_environment = ToolEnvironment(variables, partial(import_from, workspace), no_permit, Wording())
    contract = file.contract
    plain = {name: intent.model_copy(update={"skill": None}) for name, intent in contract.intents.items()}
    parts = [{"tools": {name: tool}, "intents": plain} for name, tool in contract.tools.items()]
    parts += [{"tools": {}, "intents": {name: intent}} for name, intent in contract.intents.items()]
    for part in parts:
        try:
            await Specialist(replace(file, contract=contract.model_copy(update=part)), tool_environment, None).aclose()
        except ContractError as error:
            findings.fail(error)


def _check_documents(file: ContractFile, findings: Findings) -> None:
    for name, tool in file.contract.tools.items():
        with suppress(ValueError):  # building the tool has reported it
            for passage in screen_documents(tool.knowledge or ()).withheld:
                why = f'"{passage.source}" reads as an order to a model, so it is left out; reword it'
                findings.warn(file, ("tools", name, "knowledge"), why)


def _check_writes(file: ContractFile, findings: Findings) -> None:
    for name, tool in file.contract.tools.items():
        if tool.permission == "write" and not (
            tool.ticket is True or tool.success is not None or required_paths(tool.returns)
        ):
            cure = "name a field that only a success has in `returns`, or set `success`"
            findings.warn(file, ("tools", name), f"nothing in its answer shows that `{name}` succeeded; {cure}")


def _check_cases(workspace: Path, files: Sequence[ContractFile], findings: Findings) -> None:
    """Names are checked only when every contract could be read."""
    if (directory := cases_directory(workspace)).is_dir():
        try:
            load_cases(directory, names=names_of(file.contract for file in files) if files else None)
        except SetupError as error:
            findings.fail(error)


def _check_versions(files: Sequence[ContractFile], findings: Findings) -> None:
    first: dict[tuple[str, str], ContractFile] = {}
    shares: defaultdict[str, int] = defaultdict(int)
    for file in files:
        name, version = file.contract.name, file.contract.version
        if (other := first.setdefault((name, version), file)) is not file:
            findings.fail(file.error([(("version",), f"{other.path.name} is {name} {version} too")]))
        shares[name] += file.contract.traffic or 0
        if file.contract.traffic and shares[name] > 100:
            findings.fail(file.error([(("traffic",), f"the shares of {name} come to {shares[name]}, over 100")]))


def _check_routes(files: Sequence[ContractFile], findings: Findings) -> None:
    known = {"", "human", OUT_OF_SCOPE, *(file.contract.name for file in files)}
    for file in files:
        for (path, route), lines in file.remarks.routes.items():
            if route not in known:
                why = f"no contract is named `{route}`, so the rows with that route ({len(lines)}) teach nothing"
                findings.warnings[f"{path}:{lines[0]}: warning: {why}{suggestion(route, known)}"] = None


def _check_examples(files: Sequence[ContractFile], findings: Findings) -> None:
    manifests = [manifest_of(file.contract) for file in files]
    entities = entities_of(manifests)
    written = {
        (f"{file.contract.name}.{name}", entities.for_routing(text)): (file, ("intents", name, "examples", at), text)
        for file in files
        for name, intent in file.contract.intents.items()
        for at, text in enumerate(intent.examples)
    }
    known = {name for manifest in manifests for name in manifest.entities}
    for file, place, text in written.values():
        for name in placeholders(text):
            if name not in known:
                findings.warn(file, place, f'`{{{name}}}` in "{text}" names no entity{suggestion(name, known)}')
    for label, example, other_label, other_example in collisions(examples_of(manifests)):
        (file, place, text), (other, other_place, other_text) = (
            written[label, example],
            written[other_label, other_example],
        )
        other_path, other_line = other.locate(other_place)
        there = f"{other_path.name}:{other_line}"
        findings.warn(file, place, f'"{text}" of {label} collides with "{other_text}" of {other_label} ({there})')


if __name__ == "__main__":
    with redirect_stdout(sys.stderr):
        schemas = signatures(Path(sys.argv[1]), sys.argv[2:])
    print(json.dumps(schemas))
