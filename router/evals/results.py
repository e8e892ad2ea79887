"""The results of a run, as `results.json` holds them, and their comparison with a baseline."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from router.errors import SetupError, causes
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

    @property
    def shown(self) -> str:
        """The reply, and its proposals' texts."""
        return "\n".join([self.reply, *(proposal.text for proposal in self.proposals)])


class Finding(Strict):
    """A judge's answer on one statement of a rubric."""

    statement: str
    holds: bool | None
    """It is None when the judge gave no answer that could be checked."""
    reason: str
    quote: str = ""


class Attempt(Strict):
    turns: tuple[Played, ...] = ()
    failures: tuple[str, ...] = ()
    seconds: float = 0
    flags: tuple[Finding, ...] = ()
    """Flags are for a person to review, and fail nothing."""
    judged: int = 0


class CaseResult(Strict):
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
    results: tuple[CaseResult, ...]
    traces: dict[str, Trace] = {}

    @property
    def sets(self) -> dict[str, list[CaseResult]]:
        found: dict[str, list[CaseResult]] = {}
        for result in self.results:
            found.setdefault(result.set, []).append(result)
        return found


def pass_share(results: Sequence[CaseResult]) -> float:
    """Returns pass^k, the share of cases that passed every one of their k attempts."""
    return sum(result.passed for result in results) / len(results)


def score(results: Sequence[CaseResult]) -> str:
    attempts = [attempt for result in results for attempt in result.attempts]
    whole = f"{sum(result.passed for result in results)} of {len(results)} passed"
    if (k := len(attempts) // len(results)) == 1:
        return f"{whole} ({pass_share(results):.1%})"
    once = sum(not attempt.failures for attempt in attempts) / len(attempts)
    return f"{whole} (pass^{k} {pass_share(results):.1%}, pass^1 {once:.1%})"


class Baseline(Strict):
    format: Literal[1]
    model: str | None
    passed: dict[str, bool]


@dataclass(frozen=True)
class Comparison:
    broken: list[str]
    fixed: list[str]
    new: list[str]
    not_run: list[str]

    def lines(self) -> list[str]:
        named = {"Broken since the baseline": self.broken, "Fixed since the baseline": self.fixed}
        counts = f"{len(self.broken)} broken, {len(self.fixed)} fixed, {len(self.new)} new, {len(self.not_run)} not run"
        return [*(f"{what}: {', '.join(ids)}" for what, ids in named.items() if ids), f"Against the baseline: {counts}"]


def baseline_of(run: Run) -> Baseline:
    return Baseline(format=1, model=run.model, passed=dict(sorted((r.id, r.passed) for r in run.results)))


def read_baseline(path: Path) -> Baseline:
    try:
        return Baseline.model_validate_json(path.read_text("utf-8-sig"))
    except ValidationError as error:
        raise SetupError(f"{path} is not a baseline of format 1: {causes(error)}") from error
    except (OSError, ValueError) as error:
        raise SetupError(f"The baseline {path} cannot be read: {error}") from error


def compare(baseline: Baseline, run: Run) -> Comparison:
    then, now = baseline.passed, baseline_of(run).passed
    return Comparison(
        broken=[case for case, passed in now.items() if then.get(case) and not passed],
        fixed=[case for case, passed in now.items() if then.get(case) is False and passed],
        new=[case for case in now if case not in then],
        not_run=[case for case in then if case not in now],
    )
