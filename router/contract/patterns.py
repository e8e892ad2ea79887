"""Finding the commonest regular expression that one message can keep busy for ever: a repeat of a repeat.

It is a check of shape, and so misses others, such as alternatives that overlap.
"""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

_TOKEN = re.compile(
    r"(?P<open>\((?:\?(?:P<\w+>|<?[=!]|>|[a-zA-Z-]*:))?)|(?P<bar>\|)"
    r"|(?:(?P<close>\))|\[\^?\]?(?:\\.|[^\]\\])*\]?|\\.|.)"
    r"(?:(?P<count>[*+?]|\{\d*,?\d*\})(?P<manner>[?+])?)?",
    re.S,
)
_GIVES_NOTHING_BACK = ("?>", "=", "!")


class _Piece(NamedTuple):
    optional: bool
    stretches: bool


@dataclass
class _Group:
    start: int
    atomic: bool = False
    branches: list[list[_Piece]] = field(default_factory=lambda: [[]])

    @property
    def stretches(self) -> bool:
        """Whether one endless repeat can be the whole of it."""
        for branch in self.branches:
            needed = [piece for piece in branch if not piece.optional]
            if len(needed) < 2 and any(piece.stretches for piece in needed or branch):
                return not self.atomic
        return False


def nested_repeat(pattern: str) -> str | None:
    """Return the part, such as `(\\w+ ?)+`, that can split a run of characters in exponentially many ways."""
    groups = [_Group(0)]
    for token in _TOKEN.finditer(pattern):
        if token["open"]:
            groups.append(_Group(token.start(), token["open"].endswith(_GIVES_NOTHING_BACK)))
        elif token["bar"]:
            groups[-1].branches.append([])
        else:
            count, gives_back = token["count"] or "", token["manner"] != "+"
            endless = count.endswith(("*", "+", ",}"))
            closed = groups.pop() if token["close"] and len(groups) > 1 else None
            inner = closed is not None and closed.stretches
            if closed and inner and endless and gives_back:
                return pattern[closed.start : token.end()]
            optional = count.startswith(("*", "?", "{0", "{,"))
            groups[-1].branches[-1].append(_Piece(optional, gives_back and (endless or inner)))
    return None
