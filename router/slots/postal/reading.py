"""What the readers of every script share: their result, and matching that gives back the typed characters."""

import re
from dataclasses import dataclass, field
from functools import cache

from router.language import lexicon
from router.language.text import fold

Parts = dict[str, str]
LINES = ("address1", "address2")
HAS_DIGIT = re.compile(r"\d")


@dataclass(slots=True)
class Reading:
    parts: Parts = field(default_factory=dict)
    sure: bool = True


@cache
def pattern(name: str) -> re.Pattern[str]:
    return lexicon.pattern(f"address.{name}")


def typed(text: str, match: re.Match[str], group: int | str = 0) -> str:
    """Return what was typed where a match was found in the folded text."""
    return text[match.start(group) : match.end(group)]


def replaced(text: str, match: re.Match[str], new: str, group: int | str = 0) -> str:
    return text[: match.start(group)] + new + text[match.end(group) :]


def key(text: str) -> str:
    return fold(text).casefold().strip(" .")


def is_aside(text: str) -> bool:
    """Tell whether words that follow an address can be left out of it without losing anything."""
    text = fold(text).strip(" ,.;:!?。、\n-\"'()“”")
    if not re.search(r"\w", text):
        return True
    return bool(pattern("aside").search(text)) and not HAS_DIGIT.search(text) and not pattern("doubt").search(text)
