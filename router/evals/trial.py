"""Running a case that was just made from a trace, to see whether it reproduces the reply."""

import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from router.contract.loading import contract_paths, load_contract
from router.contract.model import Contract
from router.errors import SetupError
from router.evals.loading import load_cases, model_variables, names_of
from router.evals.playing import Barred
from router.evals.results import Run
from router.evals.running import Conditions, run_cases
from router.records.eval_case import NOT_RUN, NewCase, TriedCase, passages
from router.settings import Settings

_TODO = "It passes with nothing fixed. Make it fail as the trace did, then remove this key."


def try_case(new: NewCase, settings: Settings) -> TriedCase:
    """It runs on a throwaway desk with no real model, and confirms only writes that go to that desk's own backends."""
    try:
        run = _run(new.file, settings)
    except (SetupError, Barred) as error:
        return TriedCase(file=new.file, not_run=str(error))
    return outcome_of(new, run)


def _run(file: str, settings: Settings) -> Run:
    contracts = [load_contract(path, example_files=False).contract for path in contract_paths(settings.workspace)]
    model_variables(settings, wanted=False)
    with tempfile.TemporaryDirectory(prefix="switchdesk-") as scratch:
        kept = Path(scratch)
        (kept / "case.yaml").write_text(file, "utf-8")
        entries = load_cases(kept / "case.yaml", names=names_of(contracts))
        (kept / "classifiers").mkdir()
        for trained in (settings.data_dir / "cache").glob("*.npz"):
            shutil.copy(trained, kept / "classifiers")
        barred = frozenset(outside_writes(contracts, settings.backends))
        return run_cases(entries, settings, Conditions(kept=kept, barred=barred))


def outside_writes(contracts: Iterable[Contract], backends: Collection[str]) -> Iterator[str]:
    """The write tools that may reach something other than those backends. Python and MCP can reach anything."""
    hosted = tuple(f"${{{name.upper()}_URL}}/" for name in backends)
    for contract in contracts:
        for name, tool in contract.tools.items():
            url = tool.http.url if tool.http else ""
            url = contract.backend.url + url if url.startswith("/") else url
            if tool.permission == "write" and tool.ticket is not True and not url.startswith(hosted):
                yield name


def outcome_of(new: NewCase, run: Run) -> TriedCase:
    """A case from a wrong reply that passed gets a `todo`, so that it cannot be kept as if it tested something."""
    [result] = run.results
    [attempt] = result.attempts
    last = attempt.turns[-1] if attempt.turns else None
    said = last.shown if last else ""
    today = run.traces.get(last.trace_id) if last else None
    alike = today is not None and today.head.outcome == new.trace.head.outcome
    reproduces = alike and all(passage in said for passage in passages(new.trace))
    note = f"It was run, and {'reproduces' if reproduces else 'does NOT reproduce'} the reply."
    file, failures = new.file.replace(NOT_RUN, note, 1), attempt.failures
    if new.verdict == "wrong" and result.passed:
        file, failures = file.replace("\n    about: ", f"\n    todo: {_TODO}\n    about: ", 1), (f"todo: {_TODO}",)
    return TriedCase(file=file, reproduces=reproduces, reply=said.strip(), failures=failures)
