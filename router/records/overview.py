"""The tallies, added up into periods for the console's charts and its weekly report."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, time, timedelta, tzinfo
from decimal import Decimal
from itertools import pairwise
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, PlainSerializer

from router.records.heads import COORDINATOR
from router.records.index import Index
from router.records.tallies import BINS_A_DECADE, SLOT_SECONDS

Step = Literal["quarter", "hour", "day", "week"]
Money = Annotated[Decimal, PlainSerializer(lambda amount: f"{amount.normalize():f}", when_used="json")]
"""Written out in full, never as `0E-9`."""
REPEATS = 3
_MOST_LOOPS = 20


class Figures(BaseModel):
    start: datetime
    turns: int
    outcomes: dict[str, int] = Field(description="Turns, by how they ended.")
    no_model: int = Field(description="Turns that called no model.")
    resolved: int = Field(description="Conversations never handed off, whose last request was answered or done.")
    handed_off: int
    unresolved: int
    p50: float | None = Field(description="Seconds from accepting a turn to its reply, read from a histogram.")
    p95: float | None
    p99: float | None
    model_calls: int
    tokens: int
    cost: Money
    cost_per_turn: Money | None
    cost_per_resolved: Money | None = Field(description="All of the cost, over the resolved conversations.")
    up: int = Field(0, description="Replies rated up.")
    down: int = 0


class Share(BaseModel):
    name: str
    turns: int = Field(description="What the cost is spread over: a specialist's own turns, and otherwise all.")
    model_calls: int
    tokens: int
    cost: Money
    cost_per_turn: Money | None


class Loop(BaseModel):
    tools: list[str] = Field(description="In order. Calls of one tool in a row count as one.")
    times: int
    trace_id: str = Field(description="A recent turn that did it.")


class Totals(BaseModel):
    whole: Figures
    periods: list[Figures]
    tiers: list[Share]
    specialists: list[Share]


def edges(now: datetime, zone: tzinfo, step: Step, count: int) -> list[datetime]:
    """Where `count` periods start, and the last, which holds `now`, ends. Days and weeks are the zone's."""
    local, back = now.astimezone(zone), range(count - 1, -2, -1)
    if step in ("quarter", "hour"):
        minutes = 15 if step == "quarter" else 60
        last = local.replace(minute=local.minute // minutes * minutes, second=0, microsecond=0).astimezone(UTC)
        return [(last - timedelta(minutes=minutes * n)).astimezone(zone) for n in back]
    first, days = (local.date(), 1) if step == "day" else (local.date() - timedelta(local.weekday()), 7)
    return [datetime.combine(first - timedelta(days * n), time(), zone) for n in back]


def percentile(bins: Mapping[int, int], part: float) -> float | None:
    wanted = part * sum(bins.values())
    for number, count in sorted(bins.items()):
        if wanted <= count:
            return round(float(10 ** ((number - 1 + wanted / count) / BINS_A_DECADE)) / 1000, 5)
        wanted -= count
    return None


async def totals(index: Index, starts: Sequence[datetime]) -> Totals:
    """`starts` as `edges` gives them."""
    spans = [(place, *pair) for place, pair in enumerate(pairwise(map(_slot, starts)))]
    rows = await index.query(
        f"""
        WITH periods (place, first, next) AS (VALUES {",".join(["(?, ?, ?)"] * len(spans))})
        SELECT place, measure, name, sum(count) AS count, sum(calls) AS calls, sum(tokens) AS tokens,
            sum(nanos) AS nanos
        FROM periods CROSS JOIN tallies
        WHERE measure IN ('turn', 'no_model', 'latency', 'route', 'spend', 'ending') AND slot >= first AND slot < next
        GROUP BY place, measure, name
        """,
        [value for span in spans for value in span],
    )
    by_place = defaultdict(list)
    for row in rows:
        by_place[row["place"]].append(row)
    whole, routes = _figures(starts[0], rows), _counted(rows, "route")
    tiers, specialists = defaultdict(list), defaultdict(list)
    for row in _spends(rows):
        specialist, _, tier = row["name"].partition(" ")
        tiers[tier].append(row)
        specialists[specialist].append(row)
    routes[COORDINATOR] = whole.turns
    return Totals(
        whole=whole,
        periods=[_figures(start, by_place[place]) for place, start in enumerate(starts[:-1])],
        tiers=[_share(name, whole.turns, own) for name, own in sorted(tiers.items())],
        specialists=[_share(name, routes[name], own) for name, own in sorted(specialists.items())],
    )


async def repeated_loops(index: Index, since: datetime) -> list[Loop]:
    rows = await index.query(
        # Beside max(), SQLite takes `example` from the row that has the maximum.
        "SELECT name, sum(count) AS times, example, max(slot) FROM tallies WHERE measure = 'loop' AND slot >= ? "
        "GROUP BY name HAVING times >= ? ORDER BY times DESC, name LIMIT ?",
        [_slot(since), REPEATS, _MOST_LOOPS],
    )
    return [Loop(tools=row["name"].split(), times=row["times"], trace_id=row["example"]) for row in rows]


async def oldest(index: Index) -> datetime | None:
    rows = await index.query("SELECT at FROM rows ORDER BY at LIMIT 1")
    return datetime.fromtimestamp(rows[0]["at"], UTC) if rows else None


def _slot(moment: datetime) -> int:
    return int(moment.timestamp() // SLOT_SECONDS)


def _counted(rows: Sequence[Any], measure: str) -> Counter[str]:
    counts = Counter[str]()
    for row in rows:
        if row["measure"] == measure:
            counts[row["name"]] += row["count"]
    return counts


def _spends(rows: Sequence[Any]) -> list[Any]:
    return [row for row in rows if row["measure"] == "spend"]


def _spread(cost: Decimal, over: int) -> Decimal | None:
    return round(cost / over, 9) if over else None


def _share(name: str, turns: int, spends: Sequence[Any]) -> Share:
    calls, tokens, nanos = (int(sum(row[column] for row in spends)) for column in ("calls", "tokens", "nanos"))
    cost = Decimal(nanos).scaleb(-9)
    return Share(
        name=name, turns=turns, model_calls=calls, tokens=tokens, cost=cost, cost_per_turn=_spread(cost, turns)
    )


def _figures(start: datetime, rows: Sequence[Any]) -> Figures:
    outcomes, endings = _counted(rows, "turn"), _counted(rows, "ending")
    bins = {int(number): count for number, count in _counted(rows, "latency").items()}
    spent = _share("", outcomes.total(), _spends(rows))
    return Figures(
        start=start,
        outcomes=outcomes,
        no_model=_counted(rows, "no_model").total(),
        resolved=endings["resolved"],
        handed_off=endings["handed_off"],
        unresolved=endings["unresolved"],
        p50=percentile(bins, 0.5),
        p95=percentile(bins, 0.95),
        p99=percentile(bins, 0.99),
        cost_per_resolved=_spread(spent.cost, endings["resolved"]),
        **spent.model_dump(exclude={"name"}),
    )
