"""Reading a contract file, with every problem reported by line."""

import difflib
import importlib
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails
from yaml.reader import ReaderError

from router.contract.checks import Location, Mistake, find_problems
from router.contract.examples import OUT_OF_SCOPE, ExampleRow, by_intent, read_rows
from router.contract.model import Contract
from router.errors import ContractError
from router.messages import IntentCard, Manifest, ToolCard, encode


def named_documents(data: dict[str, Any]) -> Iterator[tuple[dict[str, Any], str, Location]]:
    """Turns each path under `knowledge` into a document whose `text` is still that path, for the loader to read."""
    tools = data.get("tools")
    for name, tool in tools.items() if isinstance(tools, dict) else ():
        if not isinstance(tool, dict):
            continue
        if isinstance(tool.get("knowledge"), str):
            tool["knowledge"] = [tool["knowledge"]]
        listed = tool.get("knowledge")
        for at, path in enumerate(listed) if isinstance(listed, list) else ():
            if isinstance(path, str):
                tool["knowledge"][at] = document = {"path": path, "text": path}
                yield document, "text", ("tools", name, "knowledge", at)


MAX_FILE_BYTES = 900_000  # a manifest must fit in one NATS message
_MAX_NODES = 50_000
_MAX_EXPANDED_CHARS = 2 * MAX_FILE_BYTES
_MAX_NUMBER_CHARS = 100
_MAX_PROBLEMS = 50
_SURROGATE = re.compile(r"[\ud800-\udfff]")


@dataclass(frozen=True)
class ContractFile:
    path: Path
    contract: Contract
    files: tuple[Path, ...] = ()
    """The contract and the example files that it names."""
    tree: yaml.Node | None = None

    def error(self, problems: list[Mistake]) -> ContractError:
        return located(self.path, self.tree, problems)

    def line(self, place: Location) -> int:
        return line_of(self.tree, place)


def contract_paths(workspace: Path) -> list[Path]:
    """Editors' hidden and lock files are not contracts."""
    paths = (workspace / "contracts").iterdir()
    return sorted(p for p in paths if p.suffix.lower() in (".yaml", ".yml") and not p.name.startswith((".", "~", "#")))


def load_contract(path: Path | str, *, example_files: bool = True) -> ContractFile:
    """Raises `ContractError`. Handlers and variables are checked later, when a specialist is built from it.

    Without `example_files`, each such file's name stands in for its examples.
    """
    path = Path(path)
    tree, data = _parse(path)
    files = [path]
    problems: list[Mistake] = []
    for holder, key, place in _naming_files(data):
        files.append(path.parent / holder[key])
        try:
            holder[key] = _read_examples(files[-1], data, place) if example_files else [holder[key]]
        except (OSError, ValueError) as error:
            problems.append((place, f"cannot read {holder[key]}: {_cause(error)}"))
            holder[key] = ["unread"]
    for document, key, place in named_documents(data):
        files.append(path.parent / document[key])
        try:
            document[key] = _read(files[-1]) if example_files else ""
        except (OSError, ValueError) as error:
            problems.append((place, f"cannot read {document[key]}: {_cause(error)}"))
    try:
        contract = Contract.model_validate(data)
    except ValidationError as error:
        problems += [(e["loc"], _explain(e)) for e in error.errors()[:_MAX_PROBLEMS]]
        raise located(path, tree, problems) from error
    for index, name in enumerate(contract.more_examples):
        files.append(path.parent / name)
        try:
            contract = _with_more_examples(contract, files[-1]) if example_files else contract
        except (OSError, ValueError) as error:
            problems.append((("more_examples", index), f"cannot read {name}: {_cause(error)}"))
    if problems := problems + find_problems(contract):
        raise located(path, tree, problems)
    if len(encode(manifest_of(contract))) > MAX_FILE_BYTES:
        raise located(path, tree, [(("intents",), f"the examples come to more than {MAX_FILE_BYTES:,} bytes")])
    return ContractFile(path, contract, tuple(files), tree)


def example_paths(path: Path) -> list[Path]:
    """The example files that a contract names, even a broken one, whose cure may lie in them."""
    try:
        data = _parse(path)[1]
    except ContractError:
        return []
    more = data["more_examples"] if isinstance(data.get("more_examples"), list) else []
    names = [holder[key] for holder, key, _ in (*_naming_files(data), *named_documents(data))]
    return [path.parent / name for name in (*names, *more) if isinstance(name, str)]


def _naming_files(data: dict[str, Any]) -> Iterator[tuple[dict[str, Any], str, Location]]:
    """Lazily, since through a YAML alias two intents can be one mapping."""
    holders: list[tuple[object, str, Location]] = [(data, "out_of_scope", ("out_of_scope",))]
    if isinstance(intents := data.get("intents"), dict):
        holders += [(intent, "examples", ("intents", name, "examples")) for name, intent in intents.items()]
    for holder, key, place in holders:
        if isinstance(holder, dict) and isinstance(holder.get(key), str):
            yield holder, key, place


def manifest_of(contract: Contract) -> Manifest:
    writes = {name for name, tool in contract.tools.items() if tool.permission == "write"}
    return Manifest(
        name=contract.name,
        version=contract.version,
        description=contract.description,
        title=contract.title,
        traffic=contract.traffic,
        entities=contract.entities,
        remember=contract.remember,
        out_of_scope=tuple(contract.out_of_scope),
        knows_customers=contract.personal.lookup is not None,
        tools={name: ToolCard(version=t.version, permission=t.permission) for name, t in contract.tools.items()},
        intents={
            name: IntentCard(
                examples=tuple(intent.examples),
                title=intent.title,
                writes=intent.tool in writes,
                explain=intent.explain,
                entities=tuple(slot.entity for slot in intent.slots.values() if slot.entity),
                recalls=tuple(slot.remember for slot in intent.slots.values() if slot.remember),
            )
            for name, intent in contract.intents.items()
        },
    )


def _read(path: Path) -> str:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"it is larger than {MAX_FILE_BYTES:,} bytes")
    if not (path.is_file() or path.is_dir()):  # a pipe would be waited for, and a directory has its own error
        raise ValueError("it is not a regular file")
    return path.read_text("utf-8-sig")


def _read_rows(path: Path) -> list[ExampleRow]:
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise ValueError("save the sheet as CSV UTF-8")
    return read_rows(_read(path), path.suffix.lower())


def _read_examples(path: Path, data: dict[str, Any], place: Location) -> list[str]:
    """Of a table with labels, only the rows for the intent that names it."""
    rows = _read_rows(path)
    if not any(row.labelled for row in rows):
        return [row.text for row in rows]
    wanted = str(place[1]) if place[0] == "intents" else OUT_OF_SCOPE
    intents = [str(name) for name in data["intents"]] if isinstance(data.get("intents"), dict) else []
    found = by_intent(rows, str(data.get("name")), intents).get(wanted, [])
    if not found and wanted != OUT_OF_SCOPE:
        raise ValueError(f"no row has the intent `{wanted}`")
    return found


def _with_more_examples(contract: Contract, path: Path) -> Contract:
    rows = _read_rows(path)
    if rows and not any(row.labelled for row in rows):
        raise ValueError("it must be CSV or JSON Lines with an `intent` beside each `text`")
    more = by_intent(rows, contract.name, contract.intents)
    intents = {
        name: intent.model_copy(update={"examples": [*intent.examples, *more.get(name, ())]})
        for name, intent in contract.intents.items()
    }
    out_of_scope = [*contract.out_of_scope, *more.get(OUT_OF_SCOPE, ())]
    return contract.model_copy(update={"intents": intents, "out_of_scope": out_of_scope})


def _cause(error: Exception) -> str:
    if isinstance(error, UnicodeDecodeError):
        return "it is not UTF-8; save it as UTF-8 (from a spreadsheet, as CSV UTF-8)"
    return (error.strerror if isinstance(error, OSError) else None) or str(error)


class StrictLoader(yaml.SafeLoader):
    """PyYAML lets Python's own errors out for a value that it cannot build. Give each its place in the file."""

    def get_single_node(self) -> yaml.Node | None:
        try:
            return super().get_single_node()
        except (ValueError, OverflowError) as error:
            raise _marked("an escape names no character", self.get_mark()) from error

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        try:
            if node.tag.endswith((":int", ":float")) and len(node.value) > _MAX_NUMBER_CHARS:
                raise OverflowError  # `1:1:1…` takes quadratic work, and a huge number cannot be printed
            value = super().construct_object(node, deep)
        except (ValueError, LookupError, AttributeError, TypeError, OverflowError) as error:
            kind = node.tag.rpartition(":")[2]
            raise _marked(f"this is not a valid {kind}; if it is text, put it in quotes", node.start_mark) from error
        if isinstance(value, str) and _SURROGATE.search(value):
            raise _marked("an escape names half of a surrogate pair; write the character itself", node.start_mark)
        return value


def _marked(problem: str, mark: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=mark)


def _parse(path: Path) -> tuple[yaml.Node, dict[str, Any]]:
    return parse_yaml(path, StrictLoader, "a contract is a YAML mapping that begins with `contract: 1`")


def parse_yaml(path: Path, kind: type[StrictLoader], expected: str) -> tuple[yaml.Node, dict[str, Any]]:
    try:
        text = _read(path)
        loader = kind(text)
        tree = loader.get_single_node()
        if not isinstance(tree, yaml.MappingNode) or tree.tag != loader.DEFAULT_MAPPING_TAG:
            raise ValueError(expected)
        _check_keys(tree)
        return tree, loader.construct_document(tree)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        start = f" ({error.context}, from line {error.context_mark.line + 1})" if error.context_mark else ""
        near = "\n".join(text.split("\n")[max(line - 2, 0) : line])
        if re.search(r"(?m)(?:^ *|[:-])[\xa0\u3000]", near):
            start += "; this line or the one above has a no-break or full-width space where YAML needs a plain one"
        raise ContractError(path, [(line, f"{error.problem}{start}")]) from error
    except ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise ContractError(path, [(line, f"YAML does not allow the character U+{error.character:04X}")]) from error
    except RecursionError as error:
        raise ContractError(path, [(1, "it is nested too deeply")]) from error
    except (OSError, ValueError) as error:
        raise ContractError(path, [(1, _cause(error))]) from error


def _check_keys(tree: yaml.Node) -> None:
    """YAML would let a repeated key silently win, and aliases expand without end."""
    waiting, seen, chars = [tree], 0, 0
    while waiting:
        node = waiting.pop()
        if (seen := seen + 1) + len(waiting) > _MAX_NODES:
            raise ValueError(f"it has more than {_MAX_NODES:,} values; put examples in files of their own")
        if chars > _MAX_EXPANDED_CHARS:
            raise ValueError(f"its aliases expand to more than {_MAX_EXPANDED_CHARS:,} characters")
        if isinstance(node, yaml.ScalarNode):
            chars += len(node.value)
        elif isinstance(node, yaml.SequenceNode):
            waiting += node.value
        elif isinstance(node, yaml.MappingNode):
            keys = set()
            for key, value in node.value:
                if not isinstance(key, yaml.ScalarNode):
                    raise _marked("a key must be a plain value; quote a text that starts with { or [", key.start_mark)
                if key.value in keys:
                    raise _marked(f"`{key.value}` is given twice", key.start_mark)
                keys.add(key.value)
                chars += len(key.value)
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


def located(path: Path, tree: yaml.Node | None, problems: list[Mistake]) -> ContractError:
    return ContractError(path, [(line_of(tree, at), f"{'.'.join(map(str, at))}: {why}") for at, why in problems])


def line_of(node: yaml.Node | None, place: Location) -> int:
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


def import_from(workspace: Path, reference: str) -> Any:
    """Import `module:name` with the workspace first on the path, as uvicorn imports an app. Raises ValueError."""
    if sys.path[0] != str(workspace):
        sys.path.insert(0, str(workspace))
    module, _, name = reference.partition(":")
    importlib.invalidate_caches()
    try:
        return getattr(importlib.import_module(module), name)
    except Exception as error:
        raise ValueError(f"cannot import {reference}: {type(error).__name__}: {error}") from error
