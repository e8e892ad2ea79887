"""A table of questions and answers, in CSV or TSV. Each row is a section, headed by its question."""

from collections.abc import Iterator
from dataclasses import replace

from router.contract.tables import read_table
from router.knowledge.html import Block, blocks_of
from router.knowledge.markdown import cell_as_html
from router.language.lexicon import word_set

_QUESTION, _ANSWER, _KEYWORDS = (word_set(f"columns.{name}") for name in ("question", "answer", "keywords"))
_ROLES = word_set("columns.roles")
_NEEDS = "it needs a header row with the columns `question` and `answer`; write any other table in Markdown"


def faq_blocks(content: str) -> Iterator[Block]:
    """Every other column becomes a note, as in a comment, so `roles` and `keywords` work. Raises `ValueError`."""
    if (table := read_table(content, _QUESTION, _ANSWER)) is None:
        raise ValueError(_NEEDS)
    question, answer = table.column("question", _QUESTION), table.column("answer", _ANSWER)
    assert question is not None and answer is not None
    keys = ["keywords" if name in _KEYWORDS else "roles" if name in _ROLES else name for name in table.headings]
    for line, cells in table.rows:
        said = blocks_of(cell_as_html(cells[answer]), whole_page=False)
        if not cells[question].strip() or not any(block.text for block in said):
            raise ValueError(f"line {line} needs both a question and an answer")
        others = (at for at, cell in enumerate(cells) if at not in (question, answer) and cell.strip())
        notes = tuple(f"{keys[at]}: {' '.join(cells[at].split())}" for at in others)
        yield Block(line, " ".join(cells[question].split()), 2, notes)
        yield from (replace(block, line=line, level=0) for block in said)
