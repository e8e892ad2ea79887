"""Example files: plain lines, JSON, or a table as a spreadsheet saves it."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from router.contract.tables import Table, plain_name, read_table
from router.language.lexicon import word_set

OUT_OF_SCOPE = "out_of_scope"
MAX_EXAMPLE_CHARS = 500
SURROGATE = re.compile(r"[\ud800-\udfff]")

_COLUMNS = {
    "text": (word_set("columns.text"), word_set("columns.text_else")),
    "intent": (word_set("columns.intent"), word_set("columns.intent_else")),
    "route": (word_set("columns.route"),),
}
_TEXT = frozenset[str]().union(*_COLUMNS["text"])
_LABEL = frozenset[str]().union(*_COLUMNS["intent"], *_COLUMNS["route"])
_JSON_START = re.compile(r'\s*(?:\[\s*[{"]|\{\s*")')
_RASA = re.compile(r'^(?:nlu:\s*$|\s*- intent:|## intent:)|"rasa_nlu_data"', re.M)
_FORMULA = re.compile(r"'*[=+\-@＝＋－＠]")
_PLACEHOLDER = re.compile(r"\{([A-Za-z]\w*)\}", re.ASCII)


@dataclass(frozen=True, slots=True)
class ExampleRow:
    line: int
    text: str
    route: str = ""
    intent: str = ""
    labelled: bool = False
    """Its file has a place for a route or an intent, so a row with neither is yet to be reviewed."""
    unread: Mapping[str, str] = field(default_factory=dict)
    """These are its other cells, by their headings."""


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
    if suffix not in (".csv", ".tsv") and _RASA.search(content):
        raise ValueError("it is Rasa's training data; save its examples as CSV with the columns `text` and `intent`")
    if suffix in (".csv", ".tsv") or _starts_with_header(content):
        usual, other = _COLUMNS["text"]  # a title above the header may be a word such as "Questions"
        table = read_table(content, usual) or read_table(content, other, _LABEL) or read_table(content, other)
        if table is None:
            raise ValueError("it needs a header row with a column named `text`")
        rows = list(_rows(table))
    elif suffix in (".json", ".jsonl", ".ndjson") or _JSON_START.match(content):
        rows = [row for line, value in _json_values(content) for row in _rows(_as_table(line, value))]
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


def unread_columns(rows: Iterable[ExampleRow], intents: Collection[str]) -> list[str]:
    """Return the other columns of a table without labels. Raises `ValueError` if one of them seems to hold labels."""
    headings: dict[str, None] = {}
    for row in rows:
        for heading, cell in row.unread.items():
            if plain_name(cell).rpartition(".")[2] in (*intents, OUT_OF_SCOPE):
                raise ValueError(f"line {row.line} has `{cell}` in the column `{heading}`; name that column `intent`")
            headings[heading] = None
    return list(headings)


def _starts_with_header(content: str) -> bool:
    """Excel gives the ending `.txt` to a table with tabs."""
    return read_table(content.partition("\n")[0], _TEXT, _LABEL) is not None


def _rows(table: Table) -> Iterator[ExampleRow]:
    places = {name: at for name, spelt in _COLUMNS.items() if (at := table.column(name, *spelt)) is not None}
    for line, cells in table.rows:
        text = " ".join(cells[places["text"]].split())
        route, intent = (plain_name(cells[places[name]]) if name in places else "" for name in ("route", "intent"))
        if "." in intent:
            route, _, intent = intent.partition(".")
        unread = {table.headings[at]: cell for at, cell in enumerate(cells) if cell and at not in places.values()}
        text = text.removeprefix("'") if _FORMULA.match(text) else text
        yield ExampleRow(line, text, route, intent, len(places) > 1, unread)


def _json_values(content: str) -> Iterator[tuple[int, object]]:
    """Yield each item of one array, or else each of the values that follow one another, with its line."""
    decoder, line, at = json.JSONDecoder(), 1, 0
    opening = re.match(r"\s*\[", content)
    between = re.compile(r"[\s,]*" if opening else r"\s*")
    end = opening.end() if opening else 0
    while (gap := between.match(content, end)) and content[gap.end() : gap.end() + 1] != ("]" if opening else ""):
        line, at = line + content.count("\n", at, gap.end()), gap.end()
        try:
            value, end = decoder.raw_decode(content, at)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"line {line} is not JSON; write one array, or one object on each line") from error
        yield line, value
    if opening and content[end:].partition("]")[2].strip():
        raise ValueError(f"line {line} is followed by more than one array; write one, or one object on each line")


def _as_table(line: int, value: object) -> Table:
    fields = value if isinstance(value, dict) else {"text": value}
    table = Table(line, list(map(plain_name, fields)), [])
    cells = ["" if cell is None else cell for cell in fields.values()]
    places = [table.column(name, *spelt) for name, spelt in _COLUMNS.items()]
    if places[0] is None or not all(isinstance(cells[at], str | int) for at in places if at is not None):
        raise ValueError(f"line {line} needs a `text`, and it and any `route` or `intent` must be strings")
    if SURROGATE.search(str(cells[places[0]])):
        raise ValueError(f"line {line} has an escape that names half of a surrogate pair")
    return Table(line, table.headings, [(line, list(map(str, cells)))])
