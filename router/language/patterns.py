"""Running the regular expressions that a contract gives, under a time limit."""

import re
from functools import lru_cache

import regex
import structlog

log = structlog.get_logger()

BAD_PATTERN = (re.error, regex.error, IndexError, OverflowError, RecursionError, ValueError)
"""These are raised for an expression or a template that cannot be used."""

_SEARCH_SECONDS = 0.25  # of CPU time, so a busy machine cuts nothing off
_HUGE_COUNT = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|(?P<count>\{0*[1-9][0-9]{4,})(?=\}|,[0-9]*\})", re.S)
_MOST_COPIES = 9_999  # more than a message has characters
_LEADING_FLAGS = re.compile(r"(?:\(\?[aimsux]+\))*")


class ContractPattern:
    """A regular expression from a contract. A search that runs away is cut off and logged, and finds nothing.

    It is written in the syntax of `re`, and run by `regex`, which can be given a time limit.
    """

    def __init__(self, pattern: str, *, any_case: bool = False) -> None:
        self._pattern = pattern = f"(?ai){pattern}" if any_case else pattern
        self.groups = re.compile(pattern).groups
        self.compiled = regex.compile(pattern)

    def matches(self, text: str) -> list[regex.Match[str]]:
        try:
            return list(self.compiled.finditer(text, concurrent=False, timeout=_SEARCH_SECONDS))
        except TimeoutError:
            self._log_cut_off(text)
            return []

    def is_all_of(self, text: str) -> bool:
        try:
            return self.compiled.fullmatch(text, concurrent=False, timeout=_SEARCH_SECONDS) is not None
        except TimeoutError:
            self._log_cut_off(text)
            return False

    def _log_cut_off(self, text: str) -> None:
        log.error(
            "a contract's regular expression ran too long and was cut off", pattern=self._pattern, chars=len(text)
        )


@lru_cache(maxsize=1_024)
def contract_pattern(pattern: str, *, any_case: bool = False) -> ContractPattern:
    """Compile an expression once. A count of repeats that no message could reach is lowered to one that compiles."""
    if (clamped := _clamped(pattern)) != pattern:
        re.compile(pattern)  # clamping must not mend a count that `re` refuses
    return ContractPattern(clamped, any_case=any_case)


def _clamped(pattern: str) -> str:
    return _HUGE_COUNT.sub(lambda token: f"{{{_MOST_COPIES}" if token["count"] else token[0], pattern)


def whole_token(pattern: str) -> ContractPattern:
    """Match only where no ASCII letter or digit touches: `\\b` fails next to Chinese."""
    leading = found[0] if (found := _LEADING_FLAGS.match(pattern)) else ""
    flags = re.sub(r"\W", "", leading)  # `(?i)` may only open a whole expression, so it becomes `(?i:…)`
    body = pattern.removeprefix(leading) + ("\n" if "x" in flags else "")  # a verbose one may end in a comment
    return contract_pattern(rf"(?<![A-Za-z0-9])(?{flags}:{body})(?![A-Za-z0-9])", any_case=True)
