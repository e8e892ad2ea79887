"""Markdown as HTML, so that one reader serves both, and the HTML inside Markdown is parsed as a browser would."""

import re
from collections.abc import Iterable

from markdown_it import MarkdownIt
from markdown_it.common.html_blocks import block_names
from markdown_it.token import Token

from router.knowledge.html import LINE, STRUCK

# CommonMark wants a plain space after the marks. `#1003` and `#sale` are left as they are.
_UNSPACED_HEADING = re.compile(r"^(?:[#＃]{2,6}(?=[^#＃])|[#＃](?=[^\x00-\x7f]| |[A-Z][a-z]))(?![#＃])")
_TAG_NAME = re.compile(r"<(/?)([A-Za-z][\w-]*)")
_INLINE = "a abbr b big br button cite code em font i img ins kbd mark q small span strong sub sup time tt u wbr"
_ELEMENTS = frozenset((*block_names, *STRUCK, *_INLINE.split(), "pre", "script", "style", "svg")) - {"title"}


def as_html(markdown: str) -> str:
    """Raises `ValueError`, naming the line."""
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    tokens = parser.parse(_with_spaced_headings(markdown, parser))
    line, struck = 1, list[int]()
    for token in tokens:
        line = token.map[0] + 1 if token.map else line
        if token.type == "html_block":
            token.content = f'<meta {LINE}="{line}">{token.content}'
        elif token.nesting == 1:
            token.attrSet(LINE, line)
        for part in token.children or [token]:
            if part.type == "text" and "<!--" in part.content:
                raise ValueError(f"line {line}: a comment is not closed")
            if part.type in ("html_inline", "html_block") and not part.content.startswith("<!--"):
                _follow_strikes(part.content, line, struck)
        _keep_placeholders(token.children or ())
    if struck:
        raise ValueError(f"line {struck[0]}: a tag that strikes text out is not closed")
    html: str = parser.renderer.render(tokens, parser.options, {})
    return html


def cell_as_html(text: str) -> str:
    """A spreadsheet's cell is plain text with its line breaks, or the HTML that a help centre exports."""
    parser = MarkdownIt("zero", {"html": True, "breaks": True}).enable(["html_inline", "entity", "newline"])
    tokens = parser.parseInline(text)
    _keep_placeholders(part for token in tokens for part in token.children or ())
    html: str = parser.renderer.render(tokens, parser.options, {})
    return html


def _with_spaced_headings(markdown: str, parser: MarkdownIt) -> str:
    fences = (token.map for token in parser.parse(markdown) if token.type == "fence" and token.map)
    code = {at for start, end in fences for at in range(start, end)}
    return "\n".join(
        line if at in code else _UNSPACED_HEADING.sub(lambda marks: "#" * len(marks[0]) + " ", line)
        for at, line in enumerate(markdown.split("\n"))
    )


def _follow_strikes(html: str, line: int, open_at: list[int]) -> None:
    """One that is never closed would take the rest of the document with it."""
    for closes, name in _TAG_NAME.findall(html):
        if name.lower() in STRUCK:
            open_at[:] = open_at[:-1] if closes else [*open_at, line]


def _keep_placeholders(inline: Iterable[Token]) -> None:
    """`<your order number>` looks like a tag, and is text."""
    for token in inline:
        tag = _TAG_NAME.match(token.content) if token.type == "html_inline" else None
        if tag and tag[2].lower() not in _ELEMENTS and "=" not in token.content and not tag[1]:
            token.type = "text"
