"""Metrics in Prometheus's text format. They are read from Redis and NATS, so every gateway gives the same."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import get_args

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric

from router.bus.discovery import Fleet
from router.levels.budget import Period
from router.levels.descent import LADDER
from router.messages import Level
from router.records.traces import COORDINATOR, NANOS, Trace, TurnOutcome, task_of
from router.store.database import Database

BUCKETS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)

_COUNTS = "sd:metrics:1"
_TIERS = ("small", "medium", "main", "embedding")
_ACTIONS = ("read", "preview", "write")
_OTHER = "other"

Series = tuple[str, ...]
"""A name, then the values of its labels."""
MEDIA_TYPE = CONTENT_TYPE_PLAIN_0_0_4
_SPENDER = ("tier", "specialist")
_COUNTERS = {
    "turns": ("Finished turns.", ("outcome", "level")),
    "turns_without_model": ("Finished turns that called no model.", ()),
    "model_calls": ("Calls of a model, retries included.", _SPENDER),
    "model_tokens": ("Tokens in and out.", _SPENDER),
    "model_cost": ("Money spent, in the currency of the prices.", _SPENDER),
    "model_errors": ("Calls of a model that failed after their retries.", ("tier",)),
    "tool_calls": ("Calls of tools.", ("specialist", "tool", "action", "status")),
}


def counts_in(trace: Trace, announced: Container[str]) -> Iterator[tuple[Series, int]]:
    """Labels are bounded by `announced`, which holds each specialist's name and each `specialist.tool`."""

    def known(name: str) -> str:
        return name if name in announced or name == COORDINATOR else _OTHER

    head, by_id = trace.head, {span.id: span for span in trace.spans}
    if head.number:
        yield ("turns", head.outcome, head.level or "none"), 1
        yield ("turn_bucket", str(bisect_left(BUCKETS, head.seconds))), 1
        yield ("turn_microseconds",), round(head.seconds * 1e6)
        yield ("turns_without_model",), not head.usage.model_calls
    for spend in head.spends:
        labels = spend.tier if spend.tier in _TIERS else _OTHER, known(spend.specialist)
        yield ("model_calls", *labels), spend.usage.model_calls
        yield ("model_tokens", *labels), spend.usage.tokens
        yield ("model_cost", *labels), int(spend.usage.cost * NANOS)
    for span in trace.spans:
        if span.kind == "tool":
            who = known(task.name) if (task := task_of(span, by_id)) else COORDINATOR
            tool, action = span.name if f"{who}.{span.name}" in announced else _OTHER, span.attributes.get("action")
            yield ("tool_calls", who, tool, str(action) if action in _ACTIONS else _OTHER, span.status), 1
        elif span.kind == "model" and span.status == "error":
            tier = span.attributes.get("tier")
            yield ("model_errors", str(tier) if tier in _TIERS else _OTHER), 1


class Counts:
    def __init__(self, database: Database) -> None:
        self._redis, self._keep_seconds = database.redis, database.keep_seconds
        self._unsent = Counter[Series]()

    def add(self, trace: Trace, announced: Container[str]) -> None:
        for series, count in counts_in(trace, announced):
            self._unsent[series] += count

    async def flush(self) -> None:
        """At most once: a batch that Redis may have taken is not sent again."""
        unsent, self._unsent = self._unsent, Counter()
        if unsent:
            async with self._redis.pipeline() as batch:
                for series, count in unsent.items():
                    batch.hincrby(_COUNTS, " ".join(series), count)
                await batch.expire(_COUNTS, self._keep_seconds).execute()

    async def read(self) -> dict[Series, int]:
        return {tuple(name.split(" ")): int(count) for name, count in (await self._redis.hgetall(_COUNTS)).items()}


@dataclass(frozen=True)
class Queues:
    fleet: Fleet
    dead_letters: int

    def collect(self) -> Iterator[Metric]:
        fleet = self.fleet
        replicas = {each.name: sum(len(v.replicas) for v in each.versions) for each in fleet.specialists}
        yield _gauge("replicas", "Live replicas.", "service", replicas | {"coordinator": len(fleet.coordinators)})
        backlog = {each.name: sum(v.backlog for v in each.versions) for each in fleet.specialists}
        yield _gauge("backlog", "Work not yet taken.", "service", backlog | {"coordinator": fleet.waiting_turns})
        yield GaugeMetricFamily("switchdesk_dead_letters", "Messages that could not be read.", self.dead_letters)


@dataclass(frozen=True)
class Readings:
    level: Level
    periods: list[Period]
    counts: Mapping[str, int]
    traffic: Mapping[Series, int]
    webhooks_waiting: int
    mails_waiting: int
    conversations_waiting: int
    writes_unsettled: int
    approvals_waiting: int
    tickets: Mapping[str, int]
    queues: Queues | None

    def text(self) -> bytes:
        return generate_latest(self)

    def collect(self) -> Iterator[Metric]:
        periods, counts = {period.period: period for period in self.periods}, self.counts
        yield _gauge("level", "1 for the level of the desk.", "level", {each: each == self.level for each in LADDER})
        moves = {way: counts.get(f"moves:{way}", 0) for way in ("down", "up")}
        yield _counter("level_changes", "Automatic changes of level.", "direction", moves)
        yield _gauge("spent_tokens", "Tokens spent so far.", "period", {n: p.tokens for n, p in periods.items()})
        costs: dict[str, float] = {name: float(period.cost) for name, period in periods.items()}  # for display only
        yield _gauge("spent_cost", "Money spent so far, in the currency of the prices.", "period", costs)
        used: dict[str, float] = {name: period.percent / 100 for name, period in periods.items()}
        yield _gauge("budget_used_ratio", "The share spent of the nearer limit.", "period", used)
        alerts: dict[str, float] = {name: counts.get(f"alerts:{name}", 0) for name in periods}
        yield _counter("budget_alerts", "Budget alerts raised.", "period", alerts)
        for name, meaning, value in (
            ("webhooks_waiting", "Events not yet delivered.", self.webhooks_waiting),
            ("mails_waiting", "Mails to customers not yet sent.", self.mails_waiting),
            ("conversations_waiting", "Conversations with an unfinished turn.", self.conversations_waiting),
            ("writes_unsettled", "Writes whose outcome is not yet known, told and recorded.", self.writes_unsettled),
            ("approvals_waiting", "Proposals that wait for staff.", self.approvals_waiting),
            ("nats_up", "1 if this gateway could read the queues.", self.queues is not None),
        ):
            yield GaugeMetricFamily(f"switchdesk_{name}", meaning, value)
        yield _gauge("tickets", "Open tickets.", "state", self.tickets)
        yield from _traffic(self.traffic)
        yield from self.queues.collect() if self.queues else ()


def _traffic(counts: Mapping[Series, int]) -> Iterator[Metric]:
    """Turns start at zero, since Prometheus sees no increase in a series' first sample."""
    zeros: dict[Series, int] = {("turns", outcome, level): 0 for outcome in get_args(TurnOutcome) for level in LADDER}
    series = sorted({**zeros, ("turns_without_model",): 0, **counts}.items())
    for name, (meaning, labels) in _COUNTERS.items():
        family = CounterMetricFamily(f"switchdesk_{name}", meaning, labels=labels)
        for (own, *values), count in series:
            if own == name:
                family.add_metric(values, count / NANOS if name == "model_cost" else count)
        yield family
    totals = accumulate(counts.get(("turn_bucket", str(place)), 0) for place in range(len(BUCKETS) + 1))
    buckets = list(zip([*(str(float(bound)) for bound in BUCKETS), "+Inf"], totals, strict=True))
    seconds = counts.get(("turn_microseconds",), 0) / 1e6
    yield HistogramMetricFamily("switchdesk_turn_seconds", "From acceptance to the answer.", buckets, seconds)


def _family(
    kind: type[GaugeMetricFamily | CounterMetricFamily],
    name: str,
    meaning: str,
    label: str,
    values: Mapping[str, float],
) -> Metric:
    family = kind(f"switchdesk_{name}", meaning, labels=[label])
    for labelled, value in values.items():
        family.add_metric([labelled], value)
    return family


_gauge, _counter = partial(_family, GaugeMetricFamily), partial(_family, CounterMetricFamily)
