"""Writing lessons into a workspace, as a table of examples and tables of questions and answers that its contracts name.

Each row carries its lesson's id. An export replaces the rows of the lessons that it is given, and keeps all others.
Withdrawing a lesson takes its rows out.
"""

import csv
import html
import io
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import yaml

from router.contract.checks import Location
from router.contract.examples import as_cell
from router.contract.loading import ContractFile, contract_paths, load_contract, manifest_of
from router.contract.model import Contract
from router.dialogue.catalog import Catalog, build_catalog
from router.errors import SetupError
from router.guards.injection import planted
from router.knowledge.passages import passages_of
from router.knowledge.ranking import best, indexed
from router.language.text import fold
from router.lessons.lesson import Lesson, language_of
from router.lessons.syllabus import Rule, rules_of
from router.lessons.trial import Classroom
from router.lessons.workspace import EXPORTED, rows_in
from router.settings import Settings

_Row = dict[str, str]


@dataclass(frozen=True)
class Exported:
    changed: list[Path]
    still_needed: dict[str, str]
    """These lessons must stay, since the files alone would not do as they do. Each has the reason."""


async def export(lessons: Sequence[Lesson], settings: Settings, cache_dir: Path) -> Exported:
    """Raises `SetupError`, and then leaves every file as it was."""
    files, catalog = await _loaded(settings.workspace, cache_dir)
    before, edits = Classroom(catalog, settings.wording), _Edits()
    rules = [rule for rule in rules_of(lessons) if not before.asks_for_a_person(rule.question)]
    homes = {lesson.id: _home(lesson, files, catalog) for lesson in lessons}
    try:
        _write(edits, settings.workspace / "contracts", rules, homes, files)
        files, catalog = await _loaded(settings.workspace, cache_dir)
    except (OSError, ValueError, SetupError) as error:
        edits.undo()
        raise SetupError(f"Nothing was exported: {error}") from error
    classroom = Classroom(catalog, settings.wording)
    shortfalls = ((rule.lesson, _shortfall(rule, homes[rule.lesson], files, classroom, settings)) for rule in rules)
    return Exported(list(edits.before), {lesson: why for lesson, why in shortfalls if why})


def withdraw(lesson_id: str, workspace: Path) -> list[Path]:
    """Return the files that changed. Raises `SetupError`, and then leaves every file as it was."""
    folder, edits = workspace / "contracts", _Edits()
    files = [load_contract(path) for path in contract_paths(workspace)]
    try:
        for table in (EXPORTED, *(_faq_of(file.contract.name) for file in files)):
            old = rows_in(folder / table)
            kept = [row for row in old if row.get("lesson") != lesson_id]
            if kept and kept != old:
                edits.write(folder / table, _as_csv(kept))
            elif old and not kept:
                for file in files:
                    _drop_from_contract(edits, file.path, table)
                edits.delete(folder / table)
        for file in files:
            load_contract(file.path)
    except (OSError, ValueError, SetupError) as error:
        edits.undo()
        raise SetupError(f"Nothing was withdrawn: {error}") from error
    if not edits.before:
        raise SetupError(f"{folder / 'taught'} holds no lesson `{lesson_id}`. `switchdesk lessons` lists the ids.")
    return list(edits.before)


async def _loaded(workspace: Path, cache_dir: Path) -> tuple[dict[str, ContractFile], Catalog]:
    files = {file.contract.name: file for file in map(load_contract, contract_paths(workspace))}
    if not files:
        raise SetupError(f"{workspace / 'contracts'} holds no contract file, so there is nowhere to export to.")
    return files, await build_catalog([manifest_of(file.contract) for file in files.values()], cache_dir)


def _home(lesson: Lesson, files: dict[str, ContractFile], catalog: Catalog) -> str | None:
    """Return the intent that gets its questions. An answer's is the likeliest of those that quote documents."""
    if lesson.intent:
        return lesson.intent if lesson.intent in catalog.intents else None
    ranked = (label.partition(".") for label in catalog.guess(lesson.questions[0]).ranked if label in catalog.intents)
    return next((f"{name}.{intent}" for name, _, intent in ranked if _search_of(files[name].contract, intent)), None)


def _search_of(contract: Contract, intent_name: str) -> str | None:
    intent = contract.intents[intent_name]
    quotes = intent.tool in contract.tools and contract.tools[intent.tool].knowledge
    return intent.tool if quotes and not (intent.reply or intent.skill or intent.slots) else None


class _Edits:
    def __init__(self) -> None:
        self.before: dict[Path, bytes | None] = {}

    def write(self, path: Path, text: str) -> None:
        if (old := path.read_bytes() if path.exists() else None) != text.encode():
            path.parent.mkdir(parents=True, exist_ok=True)
            partial = path.with_name(f".{path.name}.partial")  # a running specialist must not read half of it
            partial.write_bytes(text.encode())
            partial.replace(path)
            self.before.setdefault(path, old)

    def delete(self, path: Path) -> None:
        self.before.setdefault(path, path.read_bytes())
        path.unlink()

    def undo(self) -> None:
        for path, old in reversed(self.before.items()):
            path.unlink() if old is None else path.write_bytes(old)


def _write(
    edits: _Edits, folder: Path, rules: list[Rule], homes: dict[str, str | None], files: dict[str, ContractFile]
) -> None:
    tables: dict[str, list[_Row]] = {EXPORTED: [], **{_faq_of(name): [] for name in files}}
    wanted: dict[tuple[str, Location], str] = {}
    for rule in sorted(rules, key=lambda rule: rule.lesson):
        if home := homes[rule.lesson]:
            name, _, intent = home.partition(".")
            question = as_cell(rule.question)
            tables[EXPORTED].append({"text": question, "route": name, "intent": intent, "lesson": rule.lesson})
            wanted[name, ("more_examples",)] = EXPORTED
            if rule.answer and (tool := _search_of(files[name].contract, intent)):
                tables[_faq_of(name)].append(
                    {"question": question, "answer": _as_html(rule.answer), "lesson": rule.lesson}
                )
                wanted[name, ("tools", tool, "knowledge")] = _faq_of(name)
    for table, rows in tables.items():
        old = rows_in(folder / table)
        kept = [row for row in old if not homes.get(row.get("lesson") or "")]
        if rows := sorted([*kept, *rows], key=lambda row: row.get("lesson") or ""):
            edits.write(folder / table, _as_csv(rows))
        elif old:
            raise ValueError(f"{folder / table} would be left empty. Take it out of its contract, and delete it.")
    for (name, place), table in wanted.items():
        _name_in_contract(edits, files[name].path, place, table)


def _faq_of(specialist: str) -> str:
    """A reply names the file as its source."""
    return f"taught/{specialist}/FAQ.csv"


def _as_html(answer: str) -> str:
    """A cell is read as HTML, which also gives a way to keep a spreadsheet from running it."""
    text = html.escape(answer, quote=False)
    return f"&#{ord(text[0])};{text[1:]}" if as_cell(text[0]) != text[0] else text


def _as_csv(rows: list[_Row]) -> str:
    """Excel needs the byte order mark to read Chinese."""
    table = io.StringIO()
    columns = list(dict.fromkeys(name for row in rows for name in row))
    writer = csv.DictWriter(table, columns, quoting=csv.QUOTE_ALL, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return f"\ufeff{table.getvalue()}"


def _name_in_contract(edits: _Edits, path: Path, place: Location, table: str) -> None:
    """Add the table to a list in the contract's YAML, and leave every other character as it is."""
    file = load_contract(path, example_files=False)
    listed = file.contract.more_examples
    if place[0] == "tools":
        listed = [document.path for document in file.contract.tools[str(place[1])].knowledge or ()]
    if table in listed:
        return
    holder = file.locate(place)[0]
    text = holder.read_bytes().decode("utf-8-sig")
    edits.write(holder, with_item(text, place, table))


def _drop_from_contract(edits: _Edits, path: Path, table: str) -> None:
    file = load_contract(path, example_files=False)
    places: list[Location] = [("more_examples",)] if table in file.contract.more_examples else []
    for name, tool in file.contract.tools.items():
        if any(document.path == table for document in tool.knowledge or ()):
            places.append(("tools", name, "knowledge"))
    for place in places:
        holder = file.locate(place)[0]
        edits.write(holder, without_item(holder.read_bytes().decode("utf-8-sig"), place, table))


def _node_at(text: str, place: Location) -> yaml.Node | None:
    node: yaml.Node | None = yaml.compose(text, yaml.SafeLoader)
    for key in place:
        pairs = node.value if isinstance(node, yaml.MappingNode) else ()
        node = next((value for name, value in pairs if name.value == key), None)
    return node


def without_item(text: str, place: Location, item: str) -> str:
    """Return the YAML without that item of the list at that place."""
    node = _node_at(text, place)
    items = node.value if isinstance(node, yaml.SequenceNode) else []
    at = next((at for at, each in enumerate(items) if each.value == item), None)
    if isinstance(node, yaml.SequenceNode) and at is not None:
        start, end = items[at].start_mark.index, items[at].end_mark.index
        if node.flow_style and at:
            return text[: items[at - 1].end_mark.index] + text[end:]
        if node.flow_style:
            return text[:start] + text[items[1].start_mark.index if items[1:] else node.end_mark.index - 1 :]
        if items[1:]:
            return text[: text.rfind("\n", 0, start) + 1] + text[end:].partition("\n")[2]
    raise ValueError(f"take {item} out of `{'.'.join(map(str, place))}` yourself, and withdraw again")


def with_item(text: str, place: Location, item: str) -> str:
    """Return the YAML with one more item in the list at that place. Only a key at the top may be missing."""
    node, newline, item = _node_at(text, place), "\r\n" if "\r\n" in text else "\n", json.dumps(item)
    if node is None and len(place) == 1:
        return f"{text.rstrip()}{newline}{newline}{place[0]}: [{item}]{newline}"
    if isinstance(node, yaml.ScalarNode) and node.value:
        start, end = node.start_mark.index, node.end_mark.index
        return f"{text[:start]}[{text[start:end]}, {item}]{text[end:]}"
    if isinstance(node, yaml.SequenceNode) and node.flow_style:
        at = node.value[-1].end_mark.index if node.value else node.end_mark.index - 1
        return f"{text[:at]}{', ' if node.value else ''}{item}{text[at:]}"
    if isinstance(node, yaml.SequenceNode):
        at = text.rindex("-", 0, node.value[0].start_mark.index)
        indent = " " * (at - text.rfind("\n", 0, at) - 1)
        return f"{text[:at]}- {item}{newline}{indent}{text[at:]}"
    raise ValueError(f"add {item} to `{'.'.join(map(str, place))}` yourself, and export again")


def _shortfall(
    rule: Rule, home: str | None, files: dict[str, ContractFile], classroom: Classroom, settings: Settings
) -> str:
    """Say why the workspace, with no lesson and no model, would not treat the question as the lesson does."""
    if home is None:
        return f"this workspace has no intent {rule.intent or 'that answers from documents'}"
    reactions = classroom.reactions(rule.question, classroom.syllabus([]))
    if [(each.kind, each.value) for each in reactions] != [("intent", home)]:
        return f"the classifier is not sure that “{rule.question}” means {home}; add more ways to ask it"
    name, _, intent = home.partition(".")
    contract = files[name].contract
    if rule.answer and (tool := _search_of(contract, intent)):
        passages = [p for each in contract.tools[tool].knowledge or () for p in passages_of(each.path, each.text)]
        usable = [p for p in passages if p.open_to(()) and not planted("\n".join((*p.headings, p.text)))]
        among = [p for p in usable if p.language == language_of(rule.question)] or usable
        found = best(fold(rule.question), [indexed(passage) for passage in among], {}, settings.knowledge)
        if not found:
            return f"a search of {name}'s documents for “{rule.question}” finds nothing; add more ways to ask it"
        if found[0].text.split() != rule.answer.split():
            return f"“{rule.question}” finds “{found[0].source}” in {name}'s documents first; put the answer there"
    return ""
