"""A table as a spreadsheet saves it in CSV or TSV, with any delimiter and any title above its header."""

import csv
import io
import re
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import dataclass

_NO_DELIMITER = "\x1f"


@dataclass(frozen=True, slots=True)
class Table:
    line: int
    """The header's line."""
    headings: list[str]
    """Each is a `plain_name`."""
    rows: list[tuple[int, list[str]]]
    """Each has its line, and one cell for each heading."""

    def column(self, name: str, *spellings: Collection[str]) -> int | None:
        """Return the place of a column. Later spellings count only if no heading has an earlier one."""
        for spelt in spellings:
            found = [at for at, heading in enumerate(self.headings) if heading in spelt]
            if len(found) > 1:
                raise ValueError(f"line {self.line} has two columns for the {name}; rename one")
            if found:
                return found[0]
        return None


def plain_name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", unicodedata.normalize("NFKC", cell).strip().rstrip(".。:").lower())


def read_table(content: str, *needed: Collection[str]) -> Table | None:
    """The header is the first line with a heading of each `needed` kind. Raises `ValueError`, naming the line."""
    lines = io.StringIO(content, newline="").readlines()
    for number, line in enumerate(lines[:20], 1):
        for delimiter in (_NO_DELIMITER, ",", ";", "\t", "|"):  # a single column needs none
            header = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), [])
            if all(any(plain_name(heading) in spelt for heading in header) for spelt in needed):
                return Table(number, list(map(plain_name, header)), list(_rows(lines, number, delimiter, header)))
    return None


def _rows(lines: list[str], above: int, delimiter: str, header: list[str]) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines[above:], delimiter=delimiter, strict=True, skipinitialspace=True)
    line, width = above + 1, len(header)
    try:
        for cells in reader:
            if any(map(str.strip, cells[width:])):
                raise ValueError(f"line {line} has more cells than the header; quote a text that holds `{delimiter}`")
            if cells != header and any(map(str.strip, cells)):
                yield line, [*cells, *[""] * width][:width]
            line = above + reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {line} has a quotation mark out of place ({error})") from error
