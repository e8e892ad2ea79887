"""Running cases: the desks that they need, each playing its share while the others play theirs."""

import os
import shutil
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, get_args

import redis

from router.classifier.cache import KEPT_FILES
from router.errors import SetupError
from router.evals.backends import Hosted, Mischief, hosting
from router.evals.cases import ANY, Case, CaseTurn
from router.evals.expectations import judge_changes, judge_turn
from router.evals.loading import Entry
from router.evals.playing import Prompter, Restraints, Visit, read_traces
from router.evals.results import Attempt, CaseResult, Played, Run
from router.records.traces import Trace
from router.settings import Settings
from router.testing import ScriptedModel, ThrowawayDesk

_WARM_TRIES = 12
_NEVER = "1000000000"
# What one case does must not lower the level, open a breaker, use up a budget or fill a cache for the next.
_FORGETFUL = {
    "SWITCHDESK_LEVELS__AUTOMATIC": "false",
    "SWITCHDESK_ADMISSION__PER_MINUTE": "1000000",
    "SWITCHDESK_CACHE__ENABLED": "false",
    "SWITCHDESK_TOOLS__BREAKER_FAILURES": _NEVER,
    "SWITCHDESK_MODELS__BREAKER_FAILURES": _NEVER,
    **{f"SWITCHDESK_SPENDING__{s}__{unit}": _NEVER for s in ("CUSTOMER", "DAY") for unit in ("TOKENS", "COST")},
}
# Nor may it open a real ticket, erase a real customer's facts or join the real traces.
_APART = {"SWITCHDESK_WEBHOOK": '{"url": null}', "SWITCHDESK_MEMORY": '{"store": null}', "OTEL_SDK_DISABLED": "true"}


@dataclass
class EvalDesk:
    """With no `backends`, the desk is someone else's: its data is neither reset nor compared."""

    desk: ThrowawayDesk
    backends: Mapping[str, Hosted] = field(default_factory=dict)
    mischief: Mischief = field(default_factory=Mischief)
    prompter: Prompter = field(default_factory=Prompter)
    store: redis.Redis | None = None
    restraints: Restraints | None = None
    barred: frozenset[str] = frozenset()

    def warm(self, entries: Mapping[str, Entry]) -> None:
        """The desk looks a customer's name up once, to mask it. That must not fall under some case's faults."""
        hello = CaseTurn(say="hello")
        for _ in range(_WARM_TRIES):
            turns = [
                Visit(self.desk, entry).take(hello.model_copy(update={"customer": c})) for c, entry in entries.items()
            ]
            traces = read_traces(self.desk, [turn.trace_id for turn in turns])
            # A backend that has never heard of a customer says so every time, so one answer is enough.
            if any(trace.head.text for trace in traces.values()):
                return

    def play(self, entry: Entry) -> Attempt:
        """Its turns are judged later, by `settled`, when their traces have been stored."""
        started, turns, failures = time.monotonic(), list[Played](), list[str]()
        try:
            for failure in self._play(entry, turns):
                failures.append(failure)
        except SetupError as error:
            failures.append(f"stopped after {len(turns)} turn(s): {error}")
        return Attempt(turns=tuple(turns), failures=tuple(failures), seconds=round(time.monotonic() - started, 3))

    def _play(self, entry: Entry, turns: list[Played]) -> Iterator[str]:
        case, visit, mischief = entry.case, Visit(self.desk, entry, self.barred), self.mischief
        if case.todo:
            yield f"todo: {case.todo}"
        backend = self._backend_of(case)
        mischief.next_case()
        for each in self.backends.values():
            each.hook("reset")
        if self.store and (counted := self.store.keys("sd:rate:*")):
            self.store.delete(*counted)
        visit.forget()
        mischief.plant = case.plant
        before = backend.hook("records") if backend else {}
        own: set[str] = set()  # the kinds of record that the desk has changed
        for number, step in enumerate(case.turns, 1):
            if backend and step.data:
                own |= _changed(before, backend.hook("records"))
                for change in step.data:
                    backend.hook("change", change)
                before = backend.hook("records")
            mischief.faults, mischief.struck = step.faults, mischief.struck - step.faults.keys()
            if self.restraints:
                self.restraints.apply(step.level, step.switched_off)
            elif step.level or step.switched_off:
                raise SetupError("`level` and `switched_off` need a desk that the run itself has started")
            self.prompter.begin(step)
            turns.append(visit.take(step))
            mischief.faults = {}
            unused = [f"faults: no request matched {route}" for route in step.faults if route not in mischief.struck]
            yield from (f"turn {number}: {failure}" for failure in (*unused, *self.prompter.end(turns[-1])))
        mischief.plant = {}
        yield from (f"plant: “{text}” never came up" for text in case.plant if text not in mischief.struck)
        if backend:
            yield from judge_changes(case, own | _changed(before, backend.hook("records")))
            yield from visit.judge_state(backend.url, backend.token)

    def _backend_of(self, case: Case) -> Hosted | None:
        if backend := self.backends.get(case.backend or next(iter(self.backends), "")):
            return backend
        changes = case.changes not in (None, (ANY,))
        if case.backend or case.plant or case.state or changes or any(s.data or s.faults for s in case.turns):
            raise SetupError("the case needs a backend of `[backends]` that the run itself serves")
        return None


def settled(entry: Entry, attempt: Attempt, traces: Mapping[str, Trace]) -> Attempt:
    failures = [
        f"turn {number}: {failure}"
        for number, (step, played) in enumerate(zip(entry.case.turns, attempt.turns, strict=False), 1)
        for failure in judge_turn(step, played, traces.get(played.trace_id))
    ]
    return attempt.model_copy(update={"failures": (*failures, *attempt.failures)})


def _changed(before: Mapping[str, object], after: Mapping[str, object]) -> set[str]:
    return {kind for kind in {*before, *after} if before.get(kind) != after.get(kind)}


@dataclass(frozen=True)
class Conditions:
    repeat: int = 1
    desks: int = 1
    """For the cases with no script. Those with one share a desk of their own."""
    tool_seconds: float = 1
    model: Mapping[str, str] = field(default_factory=dict)
    """The variables that turn a real model on."""
    kept: Path | None = None
    """Where the desks' logs are left, and trained classifiers wait for the next run."""
    barred: frozenset[str] = frozenset()
    """Write tools that no case may confirm. A step that could ends the run with `Barred`."""


_Answers = Literal["model", "script", "recording"]


def _answers(case: Case, conditions: Conditions) -> _Answers:
    """Where its model's answers come from. `model` is the run's own, which may be none."""
    return "script" if case.scripted else "recording" if case.recorded and not conditions.model else "model"


@dataclass
class _Progress:
    on_played: Callable[[], None]
    attempts: list[tuple[Entry, Attempt]] = field(default_factory=list)
    traces: dict[str, Trace] = field(default_factory=dict)
    stopped: threading.Event = field(default_factory=threading.Event)


def run_cases(
    entries: Sequence[Entry], settings: Settings, conditions: Conditions, on_played: Callable[[], None] = lambda: None
) -> Run:
    started, progress = time.monotonic(), _Progress(on_played)
    with ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="switchdesk-")))
        lanes: list[tuple[EvalDesk, deque[Entry]]] = []
        for source in get_args(_Answers):
            waiting = deque(each for each in entries if _answers(each.case, conditions) == source) * conditions.repeat
            for _ in range(min(conditions.desks if source == "model" else 1, len(waiting))):
                lanes.append((_prepare(stack, root / str(len(lanes)), settings, conditions, waiting), waiting))
        with ThreadPoolExecutor(len(lanes)) as pool:
            running = [pool.submit(_run_lane, *lane, conditions.kept, progress) for lane in lanes]
            try:
                wait(running, return_when=FIRST_EXCEPTION)
            finally:
                progress.stopped.set()
        for lane in running:
            lane.result()
    return _gathered(entries, progress, settings.model_for("main") if conditions.model else None, started)


def run_against(desk: ThrowawayDesk, entries: Sequence[Entry]) -> Run:
    """Run cases on a running desk, with its data as it stands: confirmations are real, and no change is judged."""
    started, progress = time.monotonic(), _Progress(lambda: None)
    _play_all(EvalDesk(desk), deque(entries), progress)
    return _gathered(entries, progress, None, started)


def _prepare(
    stack: ExitStack, root: Path, settings: Settings, conditions: Conditions, entries: deque[Entry]
) -> EvalDesk:
    desk = ThrowawayDesk(settings.workspace, _FORGETFUL | _APART, data_dir=root / "data")
    eval_desk = EvalDesk(desk, restraints=Restraints(desk), barred=conditions.barred)
    eval_desk.backends = {
        name: stack.enter_context(hosting(name, settings, root / "backends" / name, eval_desk.mischief, desk.env))
        for name in settings.backends
    }
    for backend in eval_desk.backends.values():
        desk.env |= backend.variables
    if (source := _answers(entries[0].case, conditions)) != "model":
        model = stack.enter_context(ScriptedModel(eval_desk.prompter))
        desk.env |= model.environment | ({"SWITCHDESK_SKILLS_FIRST": "false"} if source == "script" else {})
    else:
        desk.env |= conditions.model
    if any("timeout" in step.faults.values() for entry in entries for step in entry.case.turns):
        desk.env["SWITCHDESK_TOOLS__MAX_SECONDS"] = str(conditions.tool_seconds)
    return eval_desk


def _run_lane(eval_desk: EvalDesk, waiting: deque[Entry], kept: Path | None, progress: _Progress) -> None:
    customers = {customer: entry for entry in waiting.copy() for customer in entry.customers}
    desk, data = eval_desk.desk, eval_desk.desk.data_dir
    if kept and (kept / "classifiers").is_dir():
        shutil.copytree(kept / "classifiers", data / "cache", ignore=shutil.ignore_patterns("*.partial"))
    logs = (kept or data.parent) / "logs" / data.parent.name
    try:
        with desk, closing(redis.Redis.from_url(desk.environment["SWITCHDESK_REDIS_URL"])) as eval_desk.store:
            eval_desk.store.config_set("appendfsync", "no")  # nothing here needs to outlive a power cut
            eval_desk.warm(customers)
            _play_all(eval_desk, waiting, progress)
    except SetupError as error:
        raise SetupError(str(error).replace(str(data / "logs"), str(logs))) from error
    finally:
        if (data / "logs").is_dir():
            shutil.copytree(data / "logs", logs, dirs_exist_ok=True)
    if kept:
        _keep_latest(data / "cache", kept / "classifiers")


def _play_all(eval_desk: EvalDesk, waiting: deque[Entry], progress: _Progress) -> None:
    played = []
    while not progress.stopped.is_set():
        try:
            entry = waiting.popleft()
        except IndexError:  # other desks take from it too, so asking first would not do
            break
        played.append((entry, eval_desk.play(entry)))
        progress.on_played()
    if not progress.stopped.is_set():
        ids = [turn.trace_id for _, attempt in played for turn in attempt.turns if turn.trace_id]
        progress.traces.update(read_traces(eval_desk.desk, ids))
        progress.attempts.extend(played)


def _keep_latest(cache: Path, classifiers: Path) -> None:
    classifiers.mkdir(parents=True, exist_ok=True)
    for trained in cache.glob("*.npz"):
        partial = classifiers / f"{os.getpid()}-{threading.get_ident()}.partial"
        Path(shutil.copy2(trained, partial)).replace(classifiers / trained.name)
    with suppress(FileNotFoundError):  # another desk is tidying too
        for old in sorted(classifiers.glob("*.npz"), key=lambda path: path.stat().st_mtime)[:-KEPT_FILES]:
            old.unlink()


def _gathered(entries: Sequence[Entry], progress: _Progress, model: str | None, started: float) -> Run:
    attempts: dict[str, list[Attempt]] = {entry.id: [] for entry in entries}
    for entry, attempt in progress.attempts:
        attempts[entry.id].append(settled(entry, attempt, progress.traces))
    results = tuple(
        CaseResult(
            id=entry.id,
            set=entry.set,
            about=entry.case.about,
            place=f"{entry.path.name}:{entry.line}",
            scripted=entry.case.scripted,
            attempts=tuple(attempts[entry.id]),
        )
        for entry in entries
    )
    return Run(model=model, seconds=round(time.monotonic() - started, 1), results=results, traces=progress.traces)
