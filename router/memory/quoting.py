"""A model never words a memory. It points at what the customer said, and their own sentence is kept."""

import re

from router.language.text import fold

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z])|(?<=[。！？\n])")
_UP_TO_A_PAUSE = re.compile(r".*(?:[,;.!?]\s|[，；。！？\n])", re.S)
_OPEN_ENDED = re.compile(r"[\w@.+() -]{0,60}\Z")
_SHORTEST_QUOTE = 3


def says(text: str, words: str) -> bool:
    """Case, width, spacing and punctuation aside."""
    return bool(wanted := _squashed(words)) and wanted in _squashed(text)


def sentence_with(quote: str, text: str) -> str | None:
    """The whole sentence, so that a quotation cannot drop its "not". None if the text has no such words."""
    if len(_squashed(quote)) < _SHORTEST_QUOTE:
        return None
    return next((part.strip() for part in (*_SENTENCE_END.split(text), text) if says(part, quote)), None)


def shortened(text: str, limit: int) -> str:
    """Cut at a pause if there is one, since half a phone number or name would get past the masking."""
    if len(text) <= limit:
        return text
    start = text[: limit - 1]
    pause = _UP_TO_A_PAUSE.match(start)
    return (pause[0].rstrip() if pause and pause.end() > limit // 3 else _OPEN_ENDED.sub("", start)) + "…"


def _squashed(text: str) -> str:
    return re.sub(r"[\W_]+", "", fold(text)).casefold()
