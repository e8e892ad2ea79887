"""A document as passages: the plain text under each heading, with the roles that may read it."""

import difflib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import PurePath

import yaml

from router.knowledge.faq import faq_blocks
from router.knowledge.html import Block, blocks_of
from router.knowledge.markdown import as_html
from router.language.text import clip, detect_language, fold, tidy
from router.messages import Language

MAX_PASSAGE_CHARS = 1_200

_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?\n)(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.S)
_NOTE = re.compile(r"^[ \t]*(\w+)[ \t]*[:=](.*)$", re.M)
_ROLES = re.compile(r"\broles\b", re.I)
_LOOSE_LABEL = re.compile(r"(?:^|<!\W*)roles ?:")
_PAGE = re.compile(r"\s*(?:<!--.*?-->\s*)?<(?:!doctype\s+html|html|head|body)\b", re.I | re.S)
_LABEL_LIKE = ("roles", "permissions", "labels", "audience", "access", "visibility")


@dataclass(frozen=True, slots=True)
class Passage:
    headings: tuple[str, ...]
    """The document's title first."""
    text: str
    keywords: str
    roles: frozenset[str]
    language: Language

    @property
    def source(self) -> str:
        return clip(" › ".join(self.headings), 200)

    def open_to(self, roles: Iterable[str]) -> bool:
        return self.roles.issubset(roles)


@dataclass
class _Section:
    level: int
    headings: tuple[str, ...]
    roles: set[str]
    keywords: str = ""
    lines: list[Block] = field(default_factory=list)
    labelled_at: int = 0


def passages_of(path: str, content: str) -> list[Passage]:
    """Raises `ValueError`. A label that might not do what its writer meant is an error, never a guess."""
    try:
        sections = _sections(PurePath(path), content.replace("\r\n", "\n"))
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    passages = [
        Passage(each.headings, text, each.keywords, frozenset(each.roles), detect_language(text, "en"))
        for each in sections
        for piece in _pieces(each.lines)
        if (text := tidy(piece))
    ]
    if not passages:
        raise ValueError(f"{path} has no text")
    return passages


def _pieces(blocks: list[Block]) -> Iterator[str]:
    """A table is split between rows, and each piece of it starts with its header."""
    piece = ""
    for block in blocks:
        header = f"{block.header}\n" if 0 < len(block.header) <= MAX_PASSAGE_CHARS // 2 else ""
        most = MAX_PASSAGE_CHARS - len(header)
        parts = re.findall(rf"(?s).{{1,{most}}}(?:\Z|(?=\n)|(?<=[。！？])|(?<=[.!?])(?= ))|.{{1,{most}}}", block.text)
        for part in parts:
            if piece and len(piece) + 1 + len(part) > MAX_PASSAGE_CHARS:
                yield piece.removesuffix(block.header)
                piece = header + part
            else:
                piece += f"\n{part}" if piece else part
    yield piece


def _blocks(suffix: str, content: str, whole: _Section) -> Iterable[Block]:
    if suffix in (".csv", ".tsv"):
        return faq_blocks(content)
    if front := _FRONT_MATTER.match(content):
        _read_front_matter(front[1], whole)
        content = "\n" * front[0].count("\n") + content[front.end() :]
    elif content.lstrip().startswith("---"):
        raise ValueError("the front matter is not closed by a line of `---`")
    if suffix in (".html", ".htm", ".xhtml") or _PAGE.match(content):
        return blocks_of(content, whole_page=True)
    return blocks_of(as_html(content), whole_page=False)


def _sections(path: PurePath, content: str) -> list[_Section]:
    name = path.stem
    whole = _Section(0, (name,), set())
    sections, above = [whole], [whole]
    for block in _blocks(path.suffix.lower(), content, whole):
        line, level, text, comments = block.line, block.level, block.text, block.comments
        if level:
            if level <= sections[-1].level:
                _check_label_is_used(sections[-1])
            above = [section for section in above if section.level < level]
            parents = () if level == 1 and whole.headings == (name,) else above[-1].headings
            headings = parents if parents[-1:] == (text,) else (*parents, text) if text else above[-1].headings
            above.append(_Section(level, headings, set(above[-1].roles)))
            sections.append(above[-1])
        notes = [note for comment in comments for note in _NOTE.findall(fold(comment))]
        labels = sum(key.lower() == "roles" for key, _ in notes)
        if _LOOSE_LABEL.search(fold(text)) or sum(len(_ROLES.findall(comment)) for comment in comments) > labels:
            raise ValueError(f"line {line}: write a label as <!-- roles: NAME -->, on a line of its own")
        for key, value in notes:
            _take_note(key, value, sections[-1], line)
        if text and not level:
            sections[-1].lines.append(block)
    _check_label_is_used(sections[-1])
    return sections


def _check_label_is_used(section: _Section) -> None:
    if section.labelled_at and not section.lines:
        raise ValueError(f"line {section.labelled_at}: `roles` covers no text; put it directly under its heading")


def _read_front_matter(text: str, whole: _Section) -> None:
    try:
        front = yaml.load(text, yaml.BaseLoader)  # every value stays text
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError("the front matter is not valid YAML") from error
    if not isinstance(front, dict):
        raise ValueError("the front matter must be `key: value` lines")
    for key, value in front.items():
        items = value if isinstance(value, list) else [value]
        _take_note(key, ",".join(item for item in items if isinstance(item, str)), whole, 1)
    if isinstance(title := front.get("title"), str) and title:
        whole.headings = (title,)


def _take_note(key: str, value: str, section: _Section, line: int) -> None:
    if key.lower() == "keywords":
        section.keywords += f" {value}"
    elif key.lower() == "roles":
        if section.lines:
            raise ValueError(f"line {line}: put `roles` directly under its heading, before any text")
        if not (roles := re.findall(r"[^\s,、\[\]\"']+", value)):
            raise ValueError(f"line {line}: `roles` names no role")
        section.roles.update(roles)
        section.labelled_at = line
    elif difflib.get_close_matches(key.lower(), _LABEL_LIKE, cutoff=0.8):
        raise ValueError(f"line {line}: `{key}` restricts nothing; did you mean `roles`?")
