"""A desk that plays cases one after another, with nothing carried from one to the next."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import redis

from router.contract.cases import Case, Step
from router.errors import SetupError
from router.evals.backends import Hosted
from router.evals.faults import Mischief
from router.evals.judging import judge_changes, judge_turn
from router.evals.loading import Entry
from router.evals.playing import Visit, read_traces
from router.evals.results import Attempt, Played
from router.evals.scripting import Prompter
from router.records.traces import Trace
from router.testing import ThrowawayDesk

_WARM_TRIES = 12


@dataclass
class Stage:
    """With no `backends`, the desk is someone else's: its data is neither reset nor compared."""

    desk: ThrowawayDesk
    backends: Mapping[str, Hosted] = field(default_factory=dict)
    mischief: Mischief = field(default_factory=Mischief)
    prompter: Prompter = field(default_factory=Prompter)
    store: redis.Redis | None = None

    def warm(self, entries: Mapping[str, Entry]) -> None:
        """The desk looks a customer's name up once, to mask it. That must not fall under some case's faults."""
        hello = Step(say="hello")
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
        case, visit, mischief = entry.case, Visit(self.desk, entry), self.mischief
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
            self.prompter.begin(step)
            turns.append(visit.take(step))
            mischief.faults = {}
            unused = [f"faults: no request matched {route}" for route in step.faults if route not in mischief.struck]
            yield from (f"turn {number}: {failure}" for failure in (*unused, *self.prompter.end()))
        mischief.plant = {}
        yield from (f"plant: “{text}” never came up" for text in case.plant if text not in mischief.struck)
        if backend:
            yield from judge_changes(case, own | _changed(before, backend.hook("records")))
            yield from visit.judge_state(backend.url, backend.token)

    def _backend_of(self, case: Case) -> Hosted | None:
        if backend := self.backends.get(case.backend or next(iter(self.backends), "")):
            return backend
        changes = case.changes not in (None, ("*",))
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
