"""Finding the regular expressions that one message can keep busy for ever.

`nested_repeat` checks the shape, and so misses others, such as alternatives that overlap. `runaway` times a trial.
"""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from router.language.lexicon import entries
from router.language.patterns import BAD_PATTERN, contract_pattern

_TOKEN = re.compile(
    r"(?P<open>\((?:\?(?:P<\w+>|<?[=!]|>|[a-zA-Z-]*:))?)|(?P<bar>\|)"
    r"|(?:(?P<close>\))|\[\^?\]?(?:\\.|[^\]\\])*\]?|\\.|.)"
    r"(?:(?P<count>[*+?]|\{\d*,?\d*\})(?P<manner>[?+])?)?",
    re.S,
)
_BRACKET = re.compile(
    r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|(?P<open>\()|(?P<close>\))(?P<repeat>(?:[*+]|\{\d*,\})(?!\+)\??)?", re.S
)
_TRIAL_CHARS = 20_000  # longer than any message, so that a sound repeat and a runaway are far apart in time
_TRIAL_SECONDS = 0.05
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


def runaway(pattern: str) -> str | None:
    """Try each repeated group on long runs of one character or word, and return the first that its repeat makes slow.

    A possessive repeat needs no trial. A group that is slow only on other texts is cut off when it runs.
    """
    starts = []
    for token in _BRACKET.finditer(pattern):
        if token["open"]:
            starts.append(token.start())
        elif token["close"] and starts:
            group = pattern[starts.pop() : token.end("close")]
            if token["repeat"]:
                units = {*"aA1 ", *entries("script.sample"), *re.findall(r"(?<!\\)[^\W_]+", group)}
                if any(_times_out(group + token["repeat"], unit) and not _times_out(group, unit) for unit in units):
                    return group + token["repeat"]
    return None


def _times_out(part: str, unit: str) -> bool:
    nearly_matching = unit * (_TRIAL_CHARS // len(unit)) + "\n\0"
    try:
        contract_pattern(part).compiled.fullmatch(nearly_matching, concurrent=False, timeout=_TRIAL_SECONDS)
    except TimeoutError:
        return True
    except BAD_PATTERN:  # it is reported elsewhere, or refers to a group outside this part
        pass
    return False
