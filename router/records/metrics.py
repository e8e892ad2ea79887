"""Metrics in Prometheus's text format. They are read from Redis at each scrape, so every gateway gives the same."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from router.levels.descent import LADDER
from router.levels.spend import Period
from router.messages import Level

MEDIA_TYPE = CONTENT_TYPE_PLAIN_0_0_4


@dataclass(frozen=True)
class Readings:
    level: Level
    periods: list[Period]
    counts: Mapping[str, int]
    webhooks_waiting: int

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
        yield GaugeMetricFamily("switchdesk_webhooks_waiting", "Events not yet delivered.", self.webhooks_waiting)


def _gauge(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(f"switchdesk_{name}", meaning, labels=[label])
    for labelled, value in values.items():
        family.add_metric([labelled], value)
    return family


def _counter(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    family = CounterMetricFamily(f"switchdesk_{name}", meaning, labels=[label])
    for labelled, value in values.items():
        family.add_metric([labelled], value)
    return family
