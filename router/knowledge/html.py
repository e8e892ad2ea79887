"""HTML as a reader sees it: headings, lines of text and tables, without what is struck out or is the page's frame."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from bs4 import BeautifulSoup
from bs4.element import Comment, NavigableString, Tag
from markdown_it.common.html_blocks import block_names

LINE = "data-source-line"
"""In HTML made from Markdown, this attribute marks what the Markdown wrote, and gives its line there."""
QUESTION = 13
"""The level of a `<summary>` or a `<dt>`, which is below every other heading."""
STRUCK = ("s", "del", "strike")

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCKS = frozenset((*block_names, "pre", "meta", "br"))
_UNREAD = frozenset((*STRUCK, "title", "script", "style", "template", "noscript", "svg", "iframe", "select", "nav"))
_STRUCK_STYLE = re.compile(r"text-decoration[^;]*line-through", re.I)
_HIDDEN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
_SPACE = re.compile(r"[ \t\r\n\f\xa0]+")
_WRAP = re.compile(r"(?<=[\u3000-\u9fff\uff00-\uffef])\n")  # Chinese has no space where a line wraps
_MAX_SPAN = 50
_MAX_CELLS = 50_000


@dataclass(frozen=True, slots=True)
class Block:
    line: int
    text: str
    level: int = 0
    """A heading's level, or 0. A heading with no text goes back to the section above."""
    comments: tuple[str, ...] = ()
    header: str = ""
    """For a table's row, the rows that name its columns."""


def blocks_of(html: str, *, whole_page: bool) -> list[Block]:
    """Only a `whole_page` has a frame to leave out, and a title that stands in for a missing `<h1>`."""
    soup = BeautifulSoup(html if whole_page else f"<body>{html}", "html5lib")
    tags = soup.find_all()  # CSS selectors would take a tenth of a second to compile, in every specialist
    controlled = {name for tag in tags for name in str(tag.get("aria-controls", "")).split()}
    reader = _Reader(whole_page, controlled)
    if whole_page:
        reader.main = next((tag for tag in tags if "main" in (tag.name, tag.get("role"))), None)
        if soup.title and not (reader.main or soup).find("h1"):
            reader.blocks.append(Block(1, " ".join(soup.title.get_text().split()), 1))
    try:
        reader.read(soup, shown=reader.main is None)
    except RecursionError as error:
        raise ValueError("its HTML is nested too deeply") from error
    reader.end_block()
    return reader.blocks


@dataclass
class _Reader:
    """It keeps the comments of what it leaves out, so that no label is lost."""

    whole_page: bool
    controlled: set[str]
    """These are the ids of what a click opens, such as the answers of an accordion."""
    main: Tag | None = None
    blocks: list[Block] = field(default_factory=list)
    line: int = 1
    text: str = ""
    mark: str = ""
    comments: list[str] = field(default_factory=list)
    in_one_line: bool = False
    items: Counter[int] = field(default_factory=Counter)
    """How many items each list has had, by its `id()`."""

    def end_block(self, level: int = 0, header: str = "") -> None:
        if self.in_one_line:
            self.text += "\n"
            return
        text = "\n".join(self._lines(self.text))
        if text and not level:
            text, self.mark = self.mark + text, ""
        if text or level or self.comments:
            self.blocks.append(Block(self.line, text, level, tuple(self.comments), header))
        self.text, self.comments = "", []

    def read(self, parent: Tag, *, shown: bool = True) -> None:
        for node in parent.children:
            if isinstance(node, Comment):
                self.comments.append(str(node))
            elif type(node) is NavigableString and shown:
                self.text += _SPACE.sub(" ", _WRAP.sub("", node))
            elif isinstance(node, Tag):
                if node is self.main or (shown and not self._is_left_out(node)):
                    self._element(node)
                else:
                    self.read(node, shown=False)

    def _is_left_out(self, tag: Tag) -> bool:
        style = str(tag.get("style", ""))
        hidden = tag.has_attr("hidden") or bool(_HIDDEN_STYLE.search(style))
        frame = tag.get("role") in ("navigation", "banner", "contentinfo", "dialog") or (
            tag.name in ("header", "footer", "aside") and not tag.find_parent(["main", "article", "section"])
        )
        return (
            tag.name in _UNREAD
            or bool(_STRUCK_STYLE.search(style))
            or (hidden and tag.get("id") not in self.controlled)
            or (frame and self.whole_page and not tag.find("h1"))
        )

    def _element(self, tag: Tag) -> None:
        name = tag.name
        level = 0 if self.in_one_line else self._level(tag)
        if name == "br":
            self.text += "\n"
        elif name in _BLOCKS or level:
            self.end_block()
            own = str(tag.get(LINE, ""))
            self.line = (tag.sourceline or self.line) if self.whole_page else int(own) if own.isdecimal() else self.line
            self._block(tag, level)
        elif name == "img":
            self.text += f" {tag.get('alt', '')} " if tag.find_parent(["td", "th"]) else ""
        elif name == "sup" and tag.get_text().strip()[:1].isdigit():  # or a footnote's mark would make $5 into $51
            self.text += "^"
            self.read(tag)
        elif name != "button" or self.in_one_line:
            self.read(tag)
            link = str(tag.get("href", ""))
            if link.startswith("http") and self.text.strip() and not self.text.rstrip().endswith(link):
                self.text += f" ({link})"

    def _level(self, tag: Tag) -> int:
        """HTML's headings in Markdown rank below its own, and so never end a section that has a label."""
        if tag.name in _HEADINGS:
            return int(tag.name[1]) + (0 if self.whole_page or tag.has_attr(LINE) else 6)
        asks = tag.name in ("summary", "dt") or (tag.name == "button" and tag.has_attr("aria-controls"))
        return QUESTION if asks else 0

    def _block(self, tag: Tag, level: int) -> None:
        if level:
            self.text = self._one_line(tag, " ")
        elif tag.name == "pre":
            self.text += tag.get_text()
        elif tag.name == "table" and not self.in_one_line and not tag.find(["table", *_HEADINGS]):
            self._table(tag)  # any other table only lays out a page
        else:
            if tag.name == "li" and not self.in_one_line:
                self.mark = self._list_mark(tag.parent)
            self.read(tag)
        self.end_block(level)
        if tag.name == "li":
            self.mark = ""
        elif tag.name in ("details", "dl"):
            self.end_block(QUESTION)

    def _list_mark(self, listing: Tag | None) -> str:
        if listing is None or listing.name != "ol":
            return "• "
        self.items[id(listing)] += 1
        return f"{_number(listing, 'start') + self.items[id(listing)] - 1}. "

    def _one_line(self, tag: Tag, between: str) -> str:
        self.in_one_line = True
        self.read(tag)
        text, self.text, self.in_one_line = self.text, "", False
        return between.join(self._lines(text))

    def _table(self, table: Tag) -> None:
        if table.caption:
            self._block(table.caption, 0)
        rows = [row for row in table.find_all("tr") if not self._is_left_out(row)]
        lines = list(self._rows(rows))
        heads = next((at for at, row in enumerate(rows) if row.td and not row.find_parent("thead")), 0) or 1
        self.comments = [str(node) for node in table.descendants if isinstance(node, Comment)]
        for at, line in enumerate(lines):
            self.text = line if line.strip(" |") else ""
            self.end_block(header="\n".join(lines[:heads]) if at >= heads else "")

    def _rows(self, rows: list[Tag]) -> Iterator[str]:
        """A merged cell is repeated in each place that it covers, so that every row can be read alone."""
        grid: list[dict[int, str]] = [{} for _ in rows]
        filled = 0
        for at, row in enumerate(rows):
            column = 0
            for cell in row.find_all(["td", "th"]):
                while column in grid[at]:
                    column += 1
                text = "" if self._is_left_out(cell) else self._one_line(cell, "; ")
                covered = range(column, column + min(_number(cell, "colspan") or 1, _MAX_SPAN))
                for below in grid[at : at + (_number(cell, "rowspan") or 1)]:
                    below.update(dict.fromkeys(covered, text))
                    if (filled := filled + len(covered)) > _MAX_CELLS:
                        raise ValueError(f"line {self.line}: the table has more than {_MAX_CELLS:,} cells")
            yield " | ".join(grid[at].get(place, "") for place in range(max(grid[at], default=0) + 1))

    @staticmethod
    def _lines(text: str) -> list[str]:
        return [line for each in text.split("\n") if (line := _SPACE.sub(" ", each).strip())]


def _number(tag: Tag, attribute: str) -> int:
    value = str(tag.get(attribute, "")).strip()[:9]
    return int(value) if value.isdecimal() else 1
