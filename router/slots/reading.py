"""What the one-line slot types share: their expressions, and the choice among several values in a message."""

import re
from dataclasses import dataclass
from functools import cache

from router.language.lexicon import expression
from router.slots.base import Parsed

_NEARBY = 40


@dataclass(frozen=True, slots=True)
class Candidate:
    value: str
    start: int
    end: int
    sure: bool = True


@cache
def pattern(key: str, template: str = "%s", flags: int = re.I) -> re.Pattern[str]:
    """Compile an expression of the `slots` section, in every language, within a template."""
    return re.compile(template.replace("%s", f"(?:{expression(f'slots.{key}')})"), flags)


def before(key: str, folded: str, position: int) -> bool:
    return bool(pattern(key, r"%s[ :]*\Z").search(folded, max(position - _NEARBY, 0), position))


def after(key: str, folded: str, position: int) -> bool:
    return bool(pattern(key, " *%s").match(folded, position))


def choose(candidates: list[Candidate], folded: str) -> Parsed | None:
    """Take B from "not A but B" and "from A to B". Different values that both stand make the first one unsure."""
    standing = [
        found
        for found in candidates
        if not before("refused_before", folded, found.start) and not after("refused_after", folded, found.end)
    ]
    standing = [found for found in standing if not before("former_before", folded, found.start)] or standing
    if not standing:
        return None
    best = next((found for found in standing if found.sure), standing[0])
    return Parsed(best.value, best.sure and all(found.value == best.value for found in standing))
