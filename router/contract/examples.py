"""Example files: plain lines, or a table as a spreadsheet saves it in CSV, TSV or JSON Lines."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from router.language.lexicon import word_set

OUT_OF_SCOPE = "out_of_scope"
MAX_EXAMPLE_CHARS = 500

_COLUMNS = {heading: name for name in ("text", "intent", "route") for heading in word_set(f"columns.{name}")}
_FORMULA = re.compile(r"'*[=+\-@＝＋－＠]")
_PLACEHOLDER = re.compile(r"\{([A-Za-z]\w*)\}", re.ASCII)
_NO_DELIMITER = "\x1f"


@dataclass(frozen=True, slots=True)
class ExampleRow:
    line: int
    text: str
    route: str = ""
    intent: str = ""
    labelled: bool = False
    """Its file has a place for a route or an intent, so a row with neither is yet to be reviewed."""


def as_cell(text: str) -> str:
    """Text that no spreadsheet runs as a formula. Reading a table undoes this."""
    text = " ".join(text.split())
    return f"'{text}" if _FORMULA.match(text) else text


def placeholders(example: str) -> list[str]:
    """Return the entities that an example names in braces, as in "where is {order_id}"."""
    return _PLACEHOLDER.findall(example)


def as_shown(example: str) -> str:
    """Return an example as a customer may see it, with an ellipsis for each placeholder."""
    return _PLACEHOLDER.sub("…", example)


def read_rows(content: str, suffix: str) -> list[ExampleRow]:
    """Raises `ValueError`, naming the line."""
    if suffix in (".csv", ".tsv"):
        rows = [_row(line, cells) for line, cells in _table(content)]
    elif suffix in (".jsonl", ".ndjson"):
        rows = [_row(line, cells) for line, cells in _objects(content)]
    else:
        lines = enumerate((" ".join(line.split()) for line in content.splitlines()), 1)
        rows = [ExampleRow(number, line) for number, line in lines if not line.startswith("# ")]
    if long := next((row for row in rows if len(row.text) > MAX_EXAMPLE_CHARS), None):
        raise ValueError(f"line {long.line} is longer than {MAX_EXAMPLE_CHARS} characters")
    return [row for row in rows if row.text and not row.text.startswith("```")]


def by_intent(rows: list[ExampleRow], specialist: str, intents: Collection[str]) -> dict[str, list[str]]:
    """This specialist's rows and the out-of-scope ones. Raises `ValueError` for an intent that it does not have."""
    found: dict[str, list[str]] = {}
    for row in rows:
        if OUT_OF_SCOPE in (row.route, row.intent):
            found.setdefault(OUT_OF_SCOPE, []).append(row.text)
        elif row.route in ("", specialist) and row.intent not in ("", "human"):
            if row.intent not in intents:
                raise ValueError(
                    f"line {row.line} names the intent `{row.intent}`, and {specialist} has {', '.join(intents)}; "
                    "if the row is another specialist's, give its route"
                )
            found.setdefault(row.intent, []).append(row.text)
    return found


def _row(line: int, cells: Mapping[str, str]) -> ExampleRow:
    text = " ".join(cells["text"].split())
    route, intent = (_name(cells.get(name, "")) for name in ("route", "intent"))
    if "." in intent:
        route, _, intent = intent.partition(".")
    return ExampleRow(line, text.removeprefix("'") if _FORMULA.match(text) else text, route, intent, len(cells) > 1)


def _name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", unicodedata.normalize("NFKC", cell).strip().rstrip(".。").lower())


def _column(heading: str) -> str | None:
    return _COLUMNS.get(_name(heading))


def _table(content: str) -> Iterator[tuple[int, dict[str, str]]]:
    lines = io.StringIO(content, newline="").readlines()
    above, delimiter, headings = _header(lines)
    columns = [_column(heading) for heading in headings]
    if twice := next((name for name in columns if name and columns.count(name) > 1), None):
        raise ValueError(f"line {above} has two columns for the {twice}; rename one")
    reader = csv.reader(lines[above:], delimiter=delimiter, strict=True, skipinitialspace=True)
    line = above + 1
    try:
        for cells in reader:
            if any(map(str.strip, cells[len(columns) :])):
                raise ValueError(f"line {line} has more cells than the header; quote a text that holds `{delimiter}`")
            if cells != headings:
                padded = [*cells, *[""] * len(columns)]
                yield line, {name: cell for name, cell in zip(columns, padded, strict=False) if name}
            line = above + reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {line} has a quotation mark out of place ({error})") from error


def _header(lines: list[str]) -> tuple[int, str, list[str]]:
    """Its line, below any title, and the delimiter that it uses. A single column needs none."""
    for number, line in enumerate(lines[:20], 1):
        for delimiter in (_NO_DELIMITER, ",", ";", "\t", "|"):
            headings = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), [])
            if "text" in map(_column, headings):
                return number, delimiter, headings
    raise ValueError("it needs a header row with a column named `text`")


def _objects(content: str) -> Iterator[tuple[int, dict[str, str]]]:
    for number, line in enumerate(io.StringIO(content, newline=None), 1):
        if not line.strip():
            continue
        try:
            value = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"line {number} is not JSON; write one object on each line") from error
        fields = value.items() if isinstance(value, dict) else [("text", value)]
        cells = {name: "" if cell is None else cell for key, cell in fields if (name := _column(key))}
        if "text" not in cells or not all(isinstance(cell, str | int) for cell in cells.values()):
            raise ValueError(f"line {number} needs a `text`, and it and any `route` or `intent` must be strings")
        if re.search(r"[\ud800-\udfff]", str(cells["text"])):
            raise ValueError(f"line {number} has an escape that names half of a surrogate pair")
        yield number, {name: str(cell) for name, cell in cells.items()}
