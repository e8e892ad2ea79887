"""`switchdesk check`: everything that can be known to be wrong with a workspace before it runs."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from pydantic import JsonValue, ValidationError

from router.cli.against import compare, read_old
from router.cli.findings import Findings
from router.contract.checks import Place
from router.contract.loading import ContractFile, contract_paths, load_contract, manifest_of
from router.coordinator.catalog import entities_of, examples_of
from router.coordinator.classifier import collisions
from router.errors import ContractError, SetupError
from router.evals.loading import load_cases
from router.evals.workspace import cases_directory, names_of
from router.language.wording import Wording
from router.memory.knowledge.library import shelve
from router.messages import PermitRequest
from router.settings import Settings, environment, find_workspace, load_settings
from router.specialist.specialist import Specialist
from router.tools.python import import_from
from router.tools.registry import Surroundings
from router.tools.results import required_paths

_NEEDED_VARIABLE = re.compile(r"\$\{(\w+)\}")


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
    _check_versions(files, findings)
    _check_examples(files, findings)
    _check_cases(workspace, files if len(files) == len(paths) else [], findings)
    if olds:
        compare(olds, files, workspace, findings, all_read=len(files) == len(paths))
    counts = {"contract": len(paths), "error": len(findings.errors), "warning": len(findings.warnings)}
    total = ", ".join(f"{count} {noun}{'' if count == 1 else 's'}" for noun, count in counts.items())
    print(*findings.errors, *findings.warnings, f"{workspace}: {total}", sep="\n")
    return not findings.errors


def _check_settings(workspace: Path, findings: Findings) -> Settings | None:
    path = workspace / "switchdesk.toml"
    try:
        settings = load_settings(workspace)
    except SetupError as error:
        if not isinstance(error.__cause__, ValidationError):
            findings.fail(error)
            return None
        for problem in error.__cause__.errors():
            why = "unknown key" if problem["type"] == "extra_forbidden" else problem["msg"]
            findings.fail(_setting_error(path, problem["loc"], why))
        return None
    for name, backend in settings.backends.items():
        try:
            import_from(workspace, backend.app)
        except ValueError as error:
            findings.fail(_setting_error(path, ("backends", name, "app"), str(error)))
    return settings


def _setting_error(path: Path, place: Place, why: str) -> SetupError:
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
            if (name := match[1]) not in known and {"url", "headers", "command", "env"} & set(place):
                known[name] = "http://unset.invalid" if place[-1] == "url" and match.start() == 0 else "1"
                if settings and name not in from_up:
                    findings.warn(file, place, f"{name} is not set; export it, or add it to the workspace's .env")
    return known


def _strings(value: JsonValue, place: Place) -> Iterator[tuple[Place, str]]:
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

    around = Surroundings(variables, partial(import_from, workspace), no_permit, Wording())
    contract = file.contract
    plain = {name: intent.model_copy(update={"skill": None}) for name, intent in contract.intents.items()}
    parts = [{"tools": {name: tool}, "intents": plain} for name, tool in contract.tools.items()]
    parts += [{"tools": {}, "intents": {name: intent}} for name, intent in contract.intents.items()]
    for part in parts:
        try:
            await Specialist(replace(file, contract=contract.model_copy(update=part)), around, None).aclose()
        except ContractError as error:
            findings.fail(error)


def _check_documents(file: ContractFile, findings: Findings) -> None:
    for name, tool in file.contract.tools.items():
        with suppress(ValueError):  # building the tool has reported it
            for passage in shelve(tool.knowledge or ()).withheld:
                why = f'"{passage.source}" reads as an order to a model, so it is left out; reword it'
                findings.warn(file, ("tools", name, "knowledge"), why)


def _check_writes(file: ContractFile, findings: Findings) -> None:
    for name, tool in file.contract.tools.items():
        if tool.permission == "write" and tool.success is None and not required_paths(tool.returns):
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


def _check_examples(files: Sequence[ContractFile], findings: Findings) -> None:
    manifests = [manifest_of(file.contract) for file in files]
    entities = entities_of(manifests)
    written = {
        (f"{file.contract.name}.{name}", entities.for_routing(text)): (file, ("intents", name, "examples", at), text)
        for file in files
        for name, intent in file.contract.intents.items()
        for at, text in enumerate(intent.examples)
    }
    for label, example, other_label, other_example in collisions(examples_of(manifests)):
        (file, place, text), (other, other_place, other_text) = (
            written[label, example],
            written[other_label, other_example],
        )
        there = f"{other.path.name}:{other.line(other_place)}"
        findings.warn(file, place, f'"{text}" of {label} collides with "{other_text}" of {other_label} ({there})')
