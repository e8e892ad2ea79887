"""Reading a contract file, with every problem reported by line."""

import difflib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from router.contract.checks import Place, Problem, find_problems
from router.contract.model import Contract
from router.errors import ContractError
from router.messages import IntentCard, Manifest, ToolCard, encode

MAX_FILE_BYTES = 900_000  # a manifest must fit in one NATS message
_MAX_NODES = 50_000


@dataclass(frozen=True)
class ContractFile:
    path: Path
    contract: Contract
    files: tuple[Path, ...] = ()
    """The contract and the example files that it names."""
    tree: yaml.Node | None = None

    def error(self, problems: list[Problem]) -> ContractError:
        return _located(self.path, self.tree, problems)


def contract_paths(workspace: Path) -> list[Path]:
    """Editors' hidden and lock files are not contracts."""
    paths = (workspace / "contracts").iterdir()
    return sorted(p for p in paths if p.suffix.lower() in (".yaml", ".yml") and not p.name.startswith((".", "~", "#")))


def load_contract(path: Path | str) -> ContractFile:
    """Raises `ContractError`. Handlers and variables are checked later, when a specialist is built from it."""
    path = Path(path)
    tree, data = _parse(path)
    files = [path]
    holders = [(data, "out_of_scope", ("out_of_scope",))]
    if isinstance(intents := data.get("intents"), dict):
        holders += [(intent, "examples", ("intents", name, "examples")) for name, intent in intents.items()]  # type: ignore[misc]
    for holder, key, place in holders:
        if isinstance(holder, dict) and isinstance(holder.get(key), str):
            files.append(path.parent / holder[key])
            try:
                holder[key] = _read_examples(files[-1])
            except (OSError, ValueError) as error:
                raise _located(path, tree, [(place, f"cannot read {holder[key]}: {_cause(error)}")]) from error
    try:
        contract = Contract.model_validate(data)
    except ValidationError as error:
        raise _located(path, tree, [(e["loc"], _explain(e)) for e in error.errors()[:10]]) from error
    if problems := find_problems(contract):
        raise _located(path, tree, problems)
    if len(encode(manifest_of(contract))) > MAX_FILE_BYTES:
        raise _located(path, tree, [(("intents",), f"the examples come to more than {MAX_FILE_BYTES:,} bytes")])
    return ContractFile(path, contract, tuple(files), tree)


def manifest_of(contract: Contract) -> Manifest:
    writes = {name for name, tool in contract.tools.items() if tool.permission == "write"}
    return Manifest(
        name=contract.name,
        version=contract.version,
        description=contract.description,
        title=contract.title,
        traffic=contract.traffic,
        entities=contract.entities,
        out_of_scope=tuple(contract.out_of_scope),
        tools={name: ToolCard(version=t.version, permission=t.permission) for name, t in contract.tools.items()},
        intents={
            name: IntentCard(
                examples=tuple(intent.examples),
                title=intent.title,
                writes=intent.tool in writes,
                explain=intent.explain,
                entities=tuple(slot.entity for slot in intent.slots.values() if slot.entity),
            )
            for name, intent in contract.intents.items()
        },
    )


def _read(path: Path) -> str:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"it is larger than {MAX_FILE_BYTES:,} bytes")
    return path.read_text("utf-8-sig")


def _read_examples(path: Path) -> list[str]:
    lines = (line.strip() for line in _read(path).splitlines())
    return [line for line in lines if line and not line.startswith("# ")]


def _cause(error: Exception) -> str:
    if isinstance(error, UnicodeDecodeError):
        return "it is not UTF-8; save it as UTF-8"
    return (error.strerror if isinstance(error, OSError) else None) or str(error)


def _parse(path: Path) -> tuple[yaml.Node, dict[str, Any]]:
    try:
        loader = yaml.SafeLoader(_read(path))
        tree = loader.get_single_node()
        if not isinstance(tree, yaml.MappingNode):
            raise ValueError("a contract is a YAML mapping that begins with `contract: 1`")
        _check_keys(tree)
        return tree, loader.construct_document(tree)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        start = f" ({error.context}, from line {error.context_mark.line + 1})" if error.context_mark else ""
        raise ContractError(path, [(line, f"{error.problem}{start}")]) from error
    except (OSError, ValueError, RecursionError, yaml.YAMLError) as error:
        raise ContractError(path, [(1, _cause(error))]) from error


def _check_keys(tree: yaml.Node) -> None:
    """YAML would let a repeated key silently win, and aliases expand without end."""
    waiting, seen = [tree], 0
    while waiting:
        node = waiting.pop()
        if (seen := seen + 1) > _MAX_NODES:
            raise ValueError(f"it has more than {_MAX_NODES:,} values; put examples in files of their own")
        if isinstance(node, yaml.SequenceNode):
            waiting += node.value
        elif isinstance(node, yaml.MappingNode):
            keys = set()
            for key, value in node.value:
                if str(key.value) in keys:
                    raise yaml.MarkedYAMLError(problem=f"`{key.value}` is given twice", problem_mark=key.start_mark)
                keys.add(str(key.value))
                waiting.append(value)


def _explain(error: ErrorDetails) -> str:
    if error["type"] == "extra_forbidden":
        known = {key for model in Contract.model_json_schema()["$defs"].values() for key in model.get("properties", ())}
        close = difflib.get_close_matches(str(error["loc"][-1]), known | set(Contract.model_fields), n=1)
        return "unknown key" + (f"; did you mean `{close[0]}`?" if close and close[0] != error["loc"][-1] else " here")
    if error["loc"][-1:] == ("version",) and error["type"] != "missing":
        return "write three numbers, like 1.0.0"
    if error["loc"] == ("contract",):
        return "this release reads `contract: 1`"
    return "is missing" if error["type"] == "missing" else error["msg"].removeprefix("Value error, ")


def _located(path: Path, tree: yaml.Node | None, problems: list[Problem]) -> ContractError:
    return ContractError(path, [(_line(tree, place), f"{'.'.join(map(str, place))}: {why}") for place, why in problems])


def _line(node: yaml.Node | None, place: Place) -> int:
    line = 0
    for step in place:
        if isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                if key.value == str(step):
                    line, node = key.start_mark.line, value
                    break
        elif isinstance(node, yaml.SequenceNode) and isinstance(step, int) and step < len(node.value):
            node = node.value[step]
            line = node.start_mark.line
    return line + 1
