"""`switchdesk eval`: choosing the cases, showing the run, and saying whether it is good enough."""

import asyncio
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from typer import Argument, Option

from router.cli import Workspace
from router.cli.api import printable
from router.contract.loading import contract_paths, load_contract
from router.core.process import exit_on_sigterm
from router.errors import SetupError
from router.evals.loading import Entry, cases_directory, load_cases, model_variables, names_of
from router.evals.report import conditions_of, counted, junit, report
from router.evals.results import Run, baseline_of, compare, pass_share, read_baseline, score
from router.evals.running import Conditions, run_cases
from router.models.steps import chat_models
from router.settings import environment, load_settings

app = typer.Typer()


@app.command("eval")
def evaluate(
    files: Annotated[list[Path] | None, Argument(help="Of cases.", show_default="contracts/evals/")] = None,
    sets: Annotated[list[str] | None, Option("--set", help="Only this set. May be repeated.")] = None,
    only: Annotated[list[str] | None, Option(help="Only this case; * matches anything. May be repeated.")] = None,
    repeat: Annotated[int, Option(min=1, max=20, help="Run each case this often; it must pass every time.")] = 1,
    threshold: Annotated[float, Option(min=0, max=1, help="Exit with 1 if a smaller share of cases passes.")] = 1,
    baseline: Annotated[Path | None, Option(help="Exit with 1 if a case that passed in this baseline fails.")] = None,
    save_baseline: Annotated[Path | None, Option(help="Write this run's baseline here.")] = None,
    out: Annotated[Path | None, Option(help="For the report and JUnit.", show_default=".switchdesk/evals")] = None,
    model: Annotated[bool, Option("--model", help="Use the configured model, at its price.")] = False,
    judge: Annotated[str | None, Option(help="Another model, to flag replies for a person to review.")] = None,
    judge_url: Annotated[str | None, Option(help="The judge's endpoint. Its key is JUDGE_API_KEY.")] = None,
    desks: Annotated[int, Option(min=1, max=16, help="How many desks share the cases.")] = 1,
    tool_seconds: Annotated[float, Option(min=0.1, max=300, help="Tools' timeout, if a case has one time out.")] = 1,
    workspace: Workspace = None,
) -> None:
    # Whatever can be refused is refused before a desk starts.
    settings = load_settings(workspace)
    exit_on_sigterm()
    entries = _chosen(settings.workspace, files or (), sets or (), only or ())
    out = out or settings.data_dir / "evals"
    earlier = read_baseline(baseline) if baseline else None
    variables = model_variables(settings, wanted=model)
    if judge:
        from router.evals.judge import choose_judge, review

        key = environment(settings.workspace).get("JUDGE_API_KEY", "")
        reviewer = choose_judge(judge, judge_url, key, chat_models(settings) if variables else ())
    for name in ("results.json", "junit.xml", "report.html"):
        _write(out / name, "")  # an earlier run's must not pass for this one's
    conditions = Conditions(repeat, desks, tool_seconds, variables, out)
    columns = (TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), refresh_per_second=4) as bar:
        task = bar.add_task("Starting", total=len(entries) * repeat)
        run = run_cases(entries, settings, conditions, lambda: bar.update(task, advance=1, description="Cases"))
        if judge:
            bar.add_task("Judging", total=None)
            run = asyncio.run(review(run, {entry.id: entry.case.rubric for entry in entries}, reviewer))

    comparison = compare(earlier, run) if earlier else None
    notes = comparison.lines() if comparison else []
    if earlier and earlier.model != run.model:
        notes.append(f"The baseline ran with {earlier.model or 'no model'}.")
    if run.judge:
        flagged = counted(sum(bool(result.flags) for result in run.results))
        notes.append(f"{run.judge} flagged {flagged} for a person to review.")
    if short := pass_share(run.results) < threshold:
        notes.append(f"That is below the threshold of {threshold * 100:g}%.")
    _show(run, notes)
    _write(out / "results.json", run.model_dump_json())
    _write(out / "junit.xml", junit(run))
    _write(out / "report.html", report(run, notes))
    if save_baseline:
        _write(save_baseline, baseline_of(run).model_dump_json(indent=1) + "\n")
    print(f"Report: {out / 'report.html'}")
    raise typer.Exit(1 if short or (comparison and comparison.broken) else 0)


def _chosen(workspace: Path, files: Sequence[Path], sets: Sequence[str], only: Sequence[str]) -> list[Entry]:
    places = files or [cases_directory(workspace)]
    if missing := next((place for place in places if not place.exists()), None):
        raise SetupError(f"There is no {missing}. docs/testing.md shows a file of cases.")
    names = names_of(load_contract(path, example_files=False).contract for path in contract_paths(workspace))
    entries = load_cases(*places, names=names)
    if unknown := set(sets) - (known := {entry.set for entry in entries}):
        raise SetupError(f"No case is in the set {min(unknown)}. There are: {', '.join(sorted(known))}.")
    entries = [entry for entry in entries if not sets or entry.set in sets]
    for pattern in only or "*":
        if not any(fnmatchcase(entry.id, pattern) for entry in entries):
            raise SetupError(f"No case in {', '.join(map(str, places))} matches {pattern}.")
    return [entry for entry in entries if any(fnmatchcase(entry.id, pattern) for pattern in only or "*")]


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
