"""Running cases: the desks that they need, each playing its share while the others play theirs."""

import os
import shutil
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

import redis

from router.errors import SetupError
from router.evals.backends import hosting
from router.evals.loading import Entry
from router.evals.playing import read_traces
from router.evals.results import Attempt, Result, Run
from router.evals.stage import Stage, settled
from router.records.traces import Trace
from router.settings import Settings
from router.testing import ScriptedModel, ThrowawayDesk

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
        lanes: list[tuple[Stage, deque[Entry]]] = []
        for scripted in (False, True):
            waiting = deque(entry for entry in entries if entry.case.scripted == scripted) * conditions.repeat
            for _ in range(min(1 if scripted else conditions.desks, len(waiting))):
                lanes.append((_stage(stack, root / str(len(lanes)), settings, conditions, waiting), waiting))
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
    """On a desk that is running, with its data as it stands: confirmations are real, and no change is judged."""
    started, progress = time.monotonic(), _Progress(lambda: None)
    _play_all(Stage(desk), deque(entries), progress)
    return _gathered(entries, progress, None, started)


def _stage(stack: ExitStack, root: Path, settings: Settings, conditions: Conditions, entries: deque[Entry]) -> Stage:
    desk = ThrowawayDesk(settings.workspace, _FORGETFUL | _APART, data_dir=root / "data")
    stage = Stage(desk)
    stage.backends = {
        name: stack.enter_context(hosting(name, settings, root / "backends" / name, stage.mischief, desk.env))
        for name in settings.backends
    }
    for backend in stage.backends.values():
        desk.env |= backend.variables
    if entries[0].case.scripted:
        model = stack.enter_context(ScriptedModel(stage.prompter))
        desk.env |= model.environment | {"SWITCHDESK_SKILLS_FIRST": "false"}
    else:
        desk.env |= conditions.model
    if any("timeout" in step.faults.values() for entry in entries for step in entry.case.turns):
        desk.env["SWITCHDESK_TOOLS__MAX_SECONDS"] = str(conditions.tool_seconds)
    return stage


def _run_lane(stage: Stage, waiting: deque[Entry], kept: Path | None, progress: _Progress) -> None:
    customers = {customer: entry for entry in waiting.copy() for customer in entry.customers}
    desk, data = stage.desk, stage.desk.data_dir
    if kept and (kept / "classifiers").is_dir():
        shutil.copytree(kept / "classifiers", data / "cache", ignore=shutil.ignore_patterns("*.partial"))
    logs = (kept or data.parent) / "logs" / data.parent.name
    try:
        with desk, closing(redis.Redis.from_url(desk.environment["SWITCHDESK_REDIS_URL"])) as stage.store:
            stage.store.config_set("appendfsync", "no")  # nothing here needs to outlive a power cut
            stage.warm(customers)
            _play_all(stage, waiting, progress)
    except SetupError as error:
        raise SetupError(str(error).replace(str(data / "logs"), str(logs))) from error
    finally:
        if (data / "logs").is_dir():
            shutil.copytree(data / "logs", logs, dirs_exist_ok=True)
    if kept:
        _keep_latest(data / "cache", kept / "classifiers")


def _play_all(stage: Stage, waiting: deque[Entry], progress: _Progress) -> None:
    played = []
    while not progress.stopped.is_set():
        try:
            entry = waiting.popleft()
        except IndexError:  # other desks take from it too, so asking first would not do
            break
        played.append((entry, stage.play(entry)))
        progress.on_played()
    if not progress.stopped.is_set():
        ids = [turn.trace_id for _, attempt in played for turn in attempt.turns if turn.trace_id]
        progress.traces.update(read_traces(stage.desk, ids))
        progress.attempts.extend(played)


def _keep_latest(cache: Path, classifiers: Path) -> None:
    classifiers.mkdir(parents=True, exist_ok=True)
    for trained in cache.glob("*.npz"):
        partial = classifiers / f"{os.getpid()}-{threading.get_ident()}.partial"
        Path(shutil.copy2(trained, partial)).replace(classifiers / trained.name)
    with suppress(FileNotFoundError):  # another desk is tidying too
        for old in sorted(classifiers.glob("*.npz"), key=lambda path: path.stat().st_mtime)[:-4]:
            old.unlink()


def _gathered(entries: Sequence[Entry], progress: _Progress, model: str | None, started: float) -> Run:
    attempts: dict[str, list[Attempt]] = {entry.id: [] for entry in entries}
    for entry, attempt in progress.attempts:
        attempts[entry.id].append(settled(entry, attempt, progress.traces))
    results = tuple(
        Result(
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
