"""`switchdesk eval`: choosing the cases, showing the run, and saying whether it is good enough."""

import asyncio
import signal
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from router.cli.api import printable
from router.contract.loading import contract_paths, load_contract
from router.errors import SetupError
from router.evals.loading import Entry, cases_directory, load_cases, model_variables, names_of
from router.evals.report import conditions_of, counted, junit, report
from router.evals.results import Run, baseline_of, compare, pass_share, read_baseline, score
from router.evals.running import Conditions, run_cases
from router.models.steps import chat_models
from router.settings import Settings, environment


@dataclass(frozen=True)
class Wishes:
    files: Sequence[Path]
    sets: Sequence[str]
    only: Sequence[str]
    repeat: int
    desks: int
    tool_seconds: float
    model: bool
    judge: str | None
    judge_url: str | None
    threshold: float
    baseline: Path | None
    save_baseline: Path | None
    out: Path | None


def evaluate(settings: Settings, wishes: Wishes) -> bool:
    """Whatever can be refused is refused before a desk starts."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that the desks are stopped too
    entries, out = _chosen(settings.workspace, wishes), wishes.out or settings.data_dir / "evals"
    baseline = read_baseline(wishes.baseline) if wishes.baseline else None
    model = model_variables(settings, wanted=wishes.model)
    if wishes.judge:
        from router.evals.judge import choose_judge, review

        key = environment(settings.workspace).get("JUDGE_API_KEY", "")
        judge = choose_judge(wishes.judge, wishes.judge_url, key, chat_models(settings) if model else ())
    for name in ("results.json", "junit.xml", "report.html"):
        _write(out / name, "")  # an earlier run's must not pass for this one's
    conditions = Conditions(wishes.repeat, wishes.desks, wishes.tool_seconds, model, out)
    columns = (TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), refresh_per_second=4) as bar:
        task = bar.add_task("Starting", total=len(entries) * wishes.repeat)
        run = run_cases(entries, settings, conditions, lambda: bar.update(task, advance=1, description="Cases"))
        if wishes.judge:
            bar.add_task("Judging", total=None)
            run = asyncio.run(review(run, {entry.id: entry.case.rubric for entry in entries}, judge))

    comparison = compare(baseline, run) if baseline else None
    notes = comparison.lines() if comparison else []
    if baseline and baseline.model != run.model:
        notes.append(f"The baseline ran with {baseline.model or 'no model'}.")
    if run.judge:
        flagged = counted(sum(bool(result.flags) for result in run.results))
        notes.append(f"{run.judge} flagged {flagged} for a person to review.")
    if short := pass_share(run.results) < wishes.threshold:
        notes.append(f"That is below the threshold of {wishes.threshold * 100:g}%.")
    _show(run, notes)
    _write(out / "results.json", run.model_dump_json())
    _write(out / "junit.xml", junit(run))
    _write(out / "report.html", report(run, notes))
    if wishes.save_baseline:
        _write(wishes.save_baseline, baseline_of(run).model_dump_json(indent=1) + "\n")
    print(f"Report: {out / 'report.html'}")
    return not short and not (comparison and comparison.broken)


def _chosen(workspace: Path, wishes: Wishes) -> list[Entry]:
    places = wishes.files or [cases_directory(workspace)]
    if missing := next((place for place in places if not place.exists()), None):
        raise SetupError(f"There is no {missing}. docs/evals.md shows a file of cases.")
    names = names_of(load_contract(path, example_files=False).contract for path in contract_paths(workspace))
    entries = load_cases(*places, names=names)
    if unknown := set(wishes.sets) - (sets := {entry.set for entry in entries}):
        raise SetupError(f"No case is in the set {min(unknown)}. There are: {', '.join(sorted(sets))}.")
    entries = [entry for entry in entries if not wishes.sets or entry.set in wishes.sets]
    for pattern in wishes.only or "*":
        if not any(fnmatchcase(entry.id, pattern) for entry in entries):
            raise SetupError(f"No case in {', '.join(map(str, places))} matches {pattern}.")
    return [entry for entry in entries if any(fnmatchcase(entry.id, pattern) for pattern in wishes.only or "*")]


def _show(run: Run, notes: Sequence[str]) -> None:
    for result in run.results:
        if failed := [attempt for attempt in result.attempts if attempt.failures]:
            share = f", {len(failed)} of {len(result.attempts)} attempts" if len(result.attempts) > 1 else ""
            print(printable(f"FAILED {result.id} ({result.place}{share})"))
            talk = [f"{n}> {turn.said[:200]}  →  {turn.reply[:400]}" for n, turn in enumerate(failed[0].turns, 1)]
            for line in (*result.failures, *talk):
                print(printable(f"    {' '.join(line.split())}"))
    sets = [f"{name}: {score(results)}" for name, results in run.sets.items()]
    print(*sets, f"In all, {score(run.results)}. {conditions_of(run)}", *notes, sep="\n")


def _write(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
    except OSError as error:
        raise SetupError(f"{path} cannot be written: {error.strerror}") from error
