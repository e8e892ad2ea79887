"""Reading a contract and the files that it names, with every problem reported by file and line.

Eval cases are read with the same YAML reader and reported in the same way.
"""

import difflib
import importlib
import io
import re
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from typing import Any

import yaml
from bs4 import UnicodeDammit
from pydantic import ValidationError
from pydantic_core import ErrorDetails
from yaml.reader import ReaderError

from router.contract.checks import Location, Mistake, find_problems
from router.contract.examples import OUT_OF_SCOPE, SURROGATE, ExampleRow, by_intent, read_rows, unread_columns
from router.contract.model import Contract
from router.errors import ContractError
from router.messages import IntentCard, Manifest, ToolCard, encode

MAX_FILE_BYTES = 900_000  # a manifest must fit in one NATS message
MAX_PROBLEMS = 50
_MAX_NODES = 50_000
_MAX_EXPANDED_CHARS = 2 * MAX_FILE_BYTES
_MAX_NUMBER_CHARS = 100
_EXPECTED = "a contract is a YAML mapping that begins with `contract: 1`"
_ENCODINGS = ("utf-", "gb", "cp1252", "windows-1252")
_SHEETS = (".xlsx", ".xls", ".ods", ".numbers")
_NO_DOCUMENTS = (*_SHEETS, ".pdf", ".doc", ".docx", ".odt", ".rtf", ".pages", ".pptx", ".mht", ".mhtml", ".xml")
_DATA = (".json", ".jsonl", ".yaml", ".yml")


@dataclass(frozen=True)
class YamlFile:
    path: Path
    tree: yaml.Node
    data: dict[str, Any]

    def find(self, place: Location) -> tuple[int, int]:
        """Returns how many of the place's keys this file has, and the line of the last of them."""
        node, depth, line = self.tree, 0, 0
        for step in place:
            if isinstance(node, yaml.MappingNode):
                if pair := next((pair for pair in node.value if pair[0].value == str(step)), None):
                    node, depth, line = pair[1], depth + 1, pair[0].start_mark.line
            elif isinstance(node, yaml.SequenceNode) and isinstance(step, int) and step < len(node.value):
                node, depth, line = node.value[step], depth + 1, node.value[step].start_mark.line
        return depth, line + 1

    def line(self, place: Location) -> int:
        return self.find(place)[1]

    def error(self, problems: Iterable[Mistake]) -> ContractError:
        return ContractError(self.path, [(self.line(at), f"{'.'.join(map(str, at))}: {why}") for at, why in problems])


@dataclass
class Remarks:
    """What reading the named files noticed, for `switchdesk check` to say."""

    warnings: list[Mistake] = field(default_factory=list)
    routes: dict[tuple[Path, str], list[int]] = field(default_factory=dict)
    """The lines of each file of examples that name each route. Only the whole workspace can tell an unknown one."""


@dataclass(frozen=True)
class ContractFile:
    path: Path
    contract: Contract
    files: tuple[Path, ...] = ()
    """These are the contract's own file and every file that it names."""
    sources: Sequence[YamlFile] = ()
    """The included files come first and the contract's own last. A last good copy has none."""
    remarks: Remarks = field(default_factory=Remarks)

    def error(self, problems: list[Mistake]) -> ContractError:
        return _located(self.sources or [YamlFile(self.path, yaml.MappingNode("", []), {})], problems)

    def locate(self, place: Location) -> tuple[Path, int]:
        """Returns the file that holds the key, which may be an included one, and its line there."""
        if not self.sources:
            return self.path, 1
        source = _source_of(self.sources, place)
        return source.path, source.line(place)


def contract_paths(workspace: Path) -> list[Path]:
    return yaml_paths((workspace / "contracts").iterdir())


def yaml_paths(paths: Iterable[Path]) -> list[Path]:
    """Returns the YAML files in order, without editors' hidden and lock files."""
    return sorted(p for p in paths if p.suffix.lower() in (".yaml", ".yml") and not p.name.startswith((".", "~", "#")))


def load_contract(path: Path | str, *, example_files: bool = True) -> ContractFile:
    """Raises `ContractError`. Handlers and variables are checked later, when a specialist is built from it.

    Without `example_files`, each such file's name stands in for its examples. Included files are always read.
    """
    path = Path(path)
    files = [path]
    sources = _with_includes(path, files)
    data = reduce(_merged, (source.data for source in sources))
    problems: list[Mistake] = []
    remarks = Remarks()
    for holder, key, place in _named_examples(data):
        files.append(path.parent / holder[key])
        try:
            holder[key] = _read_examples(files[-1], data, place, remarks) if example_files else [holder[key]]
        except (OSError, ValueError) as error:
            problems.append((place, f"cannot read {holder[key]}: {_cause(error)}"))
            holder[key] = ["unread"]
    for document, key, place in _named_documents(data):
        files.append(path.parent / document[key])
        try:
            document[key] = _read_document(files[-1]) if example_files else ""
        except (OSError, ValueError) as error:
            problems.append((place, f"cannot read {document[key]}: {_cause(error)}"))
    try:
        contract = Contract.model_validate(data)
    except ValidationError as error:
        problems += [(e["loc"], _explain(e)) for e in error.errors()[:MAX_PROBLEMS]]
        raise _located(sources, problems) from error
    for index, name in enumerate(contract.more_examples):
        files.append(path.parent / name)
        try:
            contract = _with_more_examples(contract, files[-1], remarks) if example_files else contract
        except (OSError, ValueError) as error:
            problems.append((("more_examples", index), f"cannot read {name}: {_cause(error)}"))
    if problems := problems + find_problems(contract):
        raise _located(sources, problems)
    if len(encode(manifest_of(contract))) > MAX_FILE_BYTES:
        raise _located(sources, [(("intents",), f"the examples come to more than {MAX_FILE_BYTES:,} bytes")])
    return ContractFile(path, contract, tuple(files), sources, remarks)


def named_files(path: Path) -> list[Path]:
    """Lists the files that a contract names, even if it is broken, since the cure may lie in one of them."""
    files: list[Path] = []
    with suppress(ContractError):
        data = reduce(_merged, (source.data for source in _with_includes(path, files)))
        more = data["more_examples"] if isinstance(data.get("more_examples"), list) else []
        names = [holder[key] for holder, key, _ in (*_named_examples(data), *_named_documents(data))]
        files += [path.parent / name for name in (*names, *more) if isinstance(name, str)]
    return files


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


def import_from(workspace: Path, reference: str) -> Any:
    """Imports `module:name` with the workspace first on the path, as uvicorn imports an app. Raises ValueError."""
    if sys.path[0] != str(workspace):
        sys.path.insert(0, str(workspace))
    module, _, name = reference.partition(":")
    importlib.invalidate_caches()
    try:
        return getattr(importlib.import_module(module), name)
    except Exception as error:
        raise ValueError(f"cannot import {reference}: {type(error).__name__}: {error}") from error


def _with_includes(path: Path, named: list[Path], within: tuple[Path, ...] = ()) -> list[YamlFile]:
    """Reads a file and returns it after those that it includes. Each is added to `named`, and is read only once."""
    expected = "an included file is a YAML mapping of a contract's keys" if within else _EXPECTED
    file, chain = read_yaml(path, StrictLoader, expected), (*within, path)
    given, sources = file.data.pop("include", []), []
    for index, name in enumerate(given if isinstance(given, list) else [given]):
        place = ("include", index) if isinstance(given, list) else ("include",)
        if not isinstance(name, str) or not name:
            raise file.error([(place, "give a file's path, or a list of paths")])
        named.append(target := path.parent / name)
        try:
            _read(target)
        except (OSError, ValueError) as error:
            raise file.error([(place, f"cannot read {name}: {_cause(error)}")]) from error
        if target.resolve() in map(Path.resolve, chain):
            raise file.error([(place, f"this makes a cycle: {' -> '.join(p.name for p in (*chain, target))}")])
        if not any(other.exists() and other.samefile(target) for other in named[:-1]):
            sources += _with_includes(target, named, chain)
    return [*sources, file]


def _merged(base: Any, own: Any) -> Any:
    """Mappings are merged key by key, at every depth. Any other value replaces the included one."""
    if isinstance(base, dict) and isinstance(own, dict):
        return base | {key: _merged(base.get(key), value) for key, value in own.items()}
    return own


def _source_of(sources: Sequence[YamlFile], place: Location) -> YamlFile:
    """Returns the file that has the most of the place's keys, and among equals the one whose keys win."""
    return max(reversed(sources), key=lambda source: source.find(place)[0])


def _located(sources: Sequence[YamlFile], problems: list[Mistake]) -> ContractError:
    error = sources[-1].error([])
    error.args = ("\n".join(str(_source_of(sources, at).error([(at, why)])) for at, why in problems),)
    return error


def _named_documents(data: dict[str, Any]) -> Iterator[tuple[dict[str, Any], str, Location]]:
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


def _named_examples(data: dict[str, Any]) -> Iterator[tuple[dict[str, Any], str, Location]]:
    """Yields each key that names a file of examples. It is lazy, since an alias can make two intents one mapping."""
    holders: list[tuple[object, str, Location]] = [(data, "out_of_scope", ("out_of_scope",))]
    if isinstance(intents := data.get("intents"), dict):
        holders += [(intent, "examples", ("intents", name, "examples")) for name, intent in intents.items()]
    for holder, key, place in holders:
        if isinstance(holder, dict) and isinstance(holder.get(key), str):
            yield holder, key, place


def _read(path: Path) -> str:
    _check_readable(path)
    return path.read_text("utf-8-sig")


def _check_readable(path: Path) -> None:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"it is larger than {MAX_FILE_BYTES:,} bytes")
    if not (path.is_file() or path.is_dir()):  # a pipe would be waited for, and a directory has its own error
        raise ValueError("it is not a regular file")


def _read_saved(path: Path) -> str:
    """Reads a file that a spreadsheet or a browser may have saved, and so need not be UTF-8."""
    _check_readable(path)
    decoded = UnicodeDammit(path.read_bytes() or b"\n", user_encodings=["utf-8", "gb2312"])
    text, encoding = decoded.unicode_markup or "", decoded.original_encoding or ""
    if "\0" in text or (text and decoded.contains_replacement_characters) or not encoding.startswith(_ENCODINGS):
        raise ValueError("its encoding is not clear; save it as UTF-8 (from a spreadsheet, as CSV UTF-8)")
    return io.StringIO(text, newline=None).read()


def _read_document(path: Path) -> str:
    if (suffix := path.suffix.lower()) in (*_NO_DOCUMENTS, *_DATA):
        raise ValueError(f"a {suffix} file is not read; save it as Markdown, HTML, or CSV of questions and answers")
    return _read_saved(path)


def _read_rows(path: Path, remarks: Remarks) -> list[ExampleRow]:
    if (suffix := path.suffix.lower()) in _SHEETS:
        raise ValueError("save the sheet as CSV UTF-8")
    if suffix in (*_NO_DOCUMENTS, ".html", ".htm", ".yaml", ".yml"):
        kind = "YAML, such as Rasa's training data," if suffix in _DATA else f"a {suffix} file"
        raise ValueError(f"{kind} is not read; save the examples as CSV with the columns `text` and `intent`")
    rows = read_rows(_read_saved(path), suffix)
    routes: dict[tuple[Path, str], list[int]] = {}
    for row in rows:
        routes.setdefault((path, row.route), []).append(row.line)
    remarks.routes |= routes
    return rows


def _read_examples(path: Path, data: dict[str, Any], place: Location, remarks: Remarks) -> list[str]:
    """From a table with labels, it takes only the rows of the intent that names the file."""
    rows = _read_rows(path, remarks)
    wanted = str(place[1]) if place[0] == "intents" else OUT_OF_SCOPE
    intents = [str(name) for name in data["intents"]] if isinstance(data.get("intents"), dict) else []
    if not any(row.labelled for row in rows):
        if unread := unread_columns(rows, intents):
            why = f"{path.name} has no column `intent`, so every row teaches `{wanted}`"
            remarks.warnings.append((place, f"{why}. Its other columns are not read: {', '.join(unread)}"))
        return [row.text for row in rows]
    found = by_intent(rows, str(data.get("name")), intents).get(wanted, [])
    if not found and wanted != OUT_OF_SCOPE:
        raise ValueError(f"no row has the intent `{wanted}`")
    return found


def _with_more_examples(contract: Contract, path: Path, remarks: Remarks) -> Contract:
    rows = _read_rows(path, remarks)
    if rows and not any(row.labelled for row in rows):
        unread_columns(rows, contract.intents)
        raise ValueError("it must be CSV or JSON with an `intent` beside each `text`")
    more = by_intent(rows, contract.name, contract.intents)
    intents = {
        name: intent.model_copy(update={"examples": [*intent.examples, *more.get(name, ())]})
        for name, intent in contract.intents.items()
    }
    out_of_scope = [*contract.out_of_scope, *more.get(OUT_OF_SCOPE, ())]
    return contract.model_copy(update={"intents": intents, "out_of_scope": out_of_scope})


def _cause(error: Exception) -> str:
    if isinstance(error, UnicodeDecodeError):
        return "it is not UTF-8; save it as UTF-8"
    return (error.strerror if isinstance(error, OSError) else None) or str(error)


class StrictLoader(yaml.SafeLoader):
    """PyYAML lets Python's own errors out for a value that it cannot build. This gives each its place in the file."""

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
        if isinstance(value, str) and SURROGATE.search(value):
            raise _marked("an escape names half of a surrogate pair; write the character itself", node.start_mark)
        return value


def _marked(problem: str, mark: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=mark)


def read_yaml(path: Path, kind: type[StrictLoader], expected: str) -> YamlFile:
    """Raises `ContractError`, which says `expected` if the file is not a mapping."""
    try:
        text = _read(path)
        loader = kind(text)
        tree = loader.get_single_node()
        if not isinstance(tree, yaml.MappingNode) or tree.tag != loader.DEFAULT_MAPPING_TAG:
            raise ValueError(expected)
        _check_keys(tree)
        return YamlFile(path, tree, loader.construct_document(tree))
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
        return "unknown key" + (suggestion(str(error["loc"][-1]), known | set(Contract.model_fields)) or " here")
    if error["loc"][-1:] == ("version",) and error["type"] != "missing":
        return "write three numbers, like 1.0.0"
    if error["loc"][-1:] == ("client_secret",) and error["type"] != "missing":
        return "put the secret in .env, and name its variable here as ${NAME}"
    if error["loc"] == ("contract",):
        return "this release reads `contract: 1`"
    return "is missing" if error["type"] == "missing" else error["msg"].removeprefix("Value error, ")


def suggestion(word: str, known: Collection[str]) -> str:
    """Returns the end of a message that offers the nearest known word, or nothing if none is near."""
    close = difflib.get_close_matches(word, known, n=1)
    return f"; did you mean `{close[0]}`?" if close and close[0] != word else ""
