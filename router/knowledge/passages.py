"""A Markdown document as passages: the plain text under each heading, with the roles that may read it."""

import difflib
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath

import yaml
from markdown_it import MarkdownIt
from markdown_it.token import Token

from router.language.text import clip, detect_language, fold, tidy
from router.messages import Language

MAX_PASSAGE_CHARS = 1_200

_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?\n)(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.S)
_HEADING_MARK = re.compile(r"^(#{1,6})[\xa0\u3000]", re.M)
_COMMENT = re.compile(r"<!--(.*?)(?:-->|\Z)", re.S)
_NOTE = re.compile(r"^[ \t]*(\w+)[ \t]*[:=](.*)$", re.M)
_ROLES = re.compile(r"\broles\b", re.I)
_LOOSE_LABEL = re.compile(r"(?:^|<!\W*)roles ?:")
_TAG = re.compile(r"</?[A-Za-z][^<>]*>")
_PIECE = re.compile(
    rf".{{1,{MAX_PASSAGE_CHARS}}}(?:\Z|\n|(?<=[。！？])|(?<=[.!?])(?= ))|.{{1,{MAX_PASSAGE_CHARS}}}", re.S
)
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
    lines: list[str] = field(default_factory=list)
    labelled_at: int = 0


def passages_of(path: str, markdown: str) -> list[Passage]:
    """Raises `ValueError`. A label that might not do what its writer meant is an error, never a guess."""
    try:
        sections = _sections(PurePath(path).stem, _HEADING_MARK.sub(r"\1 ", markdown.replace("\r\n", "\n")))
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    passages = [
        Passage(each.headings, text, each.keywords, frozenset(each.roles), detect_language(text, "en"))
        for each in sections
        for piece in _PIECE.findall("\n".join(each.lines))
        if (text := tidy(piece))
    ]
    if not passages:
        raise ValueError(f"{path} has no text")
    return passages


def _sections(name: str, markdown: str) -> list[_Section]:
    whole = _Section(0, (name,), set())
    if front := _FRONT_MATTER.match(markdown):
        _read_front_matter(front[1], whole)
        markdown = "\n" * front[0].count("\n") + markdown[front.end() :]
    elif markdown.lstrip().startswith("---"):
        raise ValueError("the front matter is not closed by a line of `---`")
    sections, above = [whole], [whole]
    for line, level, text, comments in _blocks(MarkdownIt("commonmark").enable("table").parse(markdown)):
        if level:
            if level <= sections[-1].level:
                _check_label_is_used(sections[-1])
            above = [section for section in above if section.level < level]
            parents = () if level == 1 and whole.headings == (name,) else above[-1].headings
            headings = parents if parents[-1:] == (text,) else (*parents, text)
            above.append(_Section(level, headings, set(above[-1].roles)))
            sections.append(above[-1])
        notes = [note for comment in comments for note in _NOTE.findall(fold(comment))]
        labels = sum(key.lower() == "roles" for key, _ in notes)
        if _LOOSE_LABEL.search(fold(text)) or sum(len(_ROLES.findall(comment)) for comment in comments) > labels:
            raise ValueError(f"line {line}: write a label as <!-- roles: NAME -->, on a line of its own")
        for key, value in notes:
            _take_note(key, value, sections[-1], line)
        if text and not level:
            sections[-1].lines.append(text)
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


def _blocks(tokens: Sequence[Token]) -> Iterator[tuple[int, int, str, list[str]]]:
    """Each block's line, heading level or 0, plain text and comments."""
    line, mark, cells = 1, "", list[str]()
    for before, token in zip([None, *tokens], tokens, strict=False):
        line = token.map[0] + 1 if token.map else line
        if token.type == "list_item_open":
            mark = f"{token.info}. " if token.info else "• "
        elif token.type == "tr_close":
            yield line, 0, " | ".join(cells), []
            cells = []
        elif token.type in ("fence", "code_block"):
            yield line, 0, token.content.strip(), []
        elif token.type == "html_block":
            yield line, 0, _TAG.sub("", _COMMENT.sub("", token.content)).strip(), _COMMENT.findall(token.content)
        elif token.type == "inline" and before:
            children = token.children or []
            comments = [c for child in children if child.type == "html_inline" for c in _COMMENT.findall(child.content)]
            text = _plain(children)
            if "<!--" in text:
                raise ValueError(f"line {line}: a comment is not closed")
            if before.type in ("th_open", "td_open"):
                cells.append(text)
                text = ""
            level = int(before.tag[1]) if before.type == "heading_open" else 0
            yield line, level, text if level or not text else mark + text, comments
            mark = ""


def _plain(inline: Sequence[Token]) -> str:
    text, link = "", ""
    for token in inline:
        if token.type in ("text", "code_inline"):
            text += token.content
        elif token.type in ("softbreak", "hardbreak"):
            text += "\n" if token.type == "hardbreak" else " " if text[-1:].isascii() else ""
        elif token.type == "link_open":
            link = str(token.attrs["href"])
        elif token.type == "link_close" and link.startswith("http") and not text.endswith(link):
            text += f" ({link})"
    return text.strip()
