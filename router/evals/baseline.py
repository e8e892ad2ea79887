"""Which cases passed in an earlier run, and how this one differs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from router.errors import SetupError, causes
from router.evals.results import Run
from router.messages import Strict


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
