"""What a run of cases came to. `Run` is what `results.json` holds."""

from collections.abc import Sequence
from typing import Literal

from router.messages import Strict, Usage, Values
from router.records.traces import Trace


class Proposed(Strict):
    id: str
    tool: str
    arguments: Values
    text: str


class Played(Strict):
    """One step of a case, as the customer saw it."""

    said: str
    status: int = 200
    reply: str = ""
    language: str = ""
    routes: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()
    proposals: tuple[Proposed, ...] = ()
    usage: Usage = Usage()
    trace_id: str = ""


class Finding(Strict):
    """A judge's answer on one statement of a rubric."""

    statement: str
    holds: bool | None
    """None when the judge gave no answer that could be checked."""
    reason: str
    quote: str = ""


class Attempt(Strict):
    turns: tuple[Played, ...] = ()
    failures: tuple[str, ...] = ()
    seconds: float = 0
    flags: tuple[Finding, ...] = ()
    """For a person to review. They fail nothing."""
    judged: int = 0


class Result(Strict):
    id: str
    set: str
    about: str
    place: str
    scripted: bool
    attempts: tuple[Attempt, ...]

    @property
    def passed(self) -> bool:
        return not self.failures

    @property
    def failures(self) -> list[str]:
        return list(dict.fromkeys(failure for attempt in self.attempts for failure in attempt.failures))

    @property
    def flags(self) -> list[Finding]:
        return [flag for attempt in self.attempts for flag in attempt.flags]


class Run(Strict):
    format: Literal[1] = 1
    model: str | None
    judge: str | None = None
    seconds: float
    results: tuple[Result, ...]
    traces: dict[str, Trace] = {}

    @property
    def sets(self) -> dict[str, list[Result]]:
        found: dict[str, list[Result]] = {}
        for result in self.results:
            found.setdefault(result.set, []).append(result)
        return found


def pass_share(results: Sequence[Result]) -> float:
    """pass^k: the share of cases that passed every one of their k attempts."""
    return sum(result.passed for result in results) / len(results)


def score(results: Sequence[Result]) -> str:
    attempts = [attempt for result in results for attempt in result.attempts]
    whole = f"{sum(result.passed for result in results)} of {len(results)} passed"
    if (k := len(attempts) // len(results)) == 1:
        return f"{whole} ({pass_share(results):.1%})"
    once = sum(not attempt.failures for attempt in attempts) / len(attempts)
    return f"{whole} (pass^{k} {pass_share(results):.1%}, pass^1 {once:.1%})"
