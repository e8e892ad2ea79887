"""Running totals of the traces by the quarter of an hour, added up for the console's charts and weekly report.

Triggers keep them in the index's own transaction. They follow its rows in and out, and are rebuilt with them.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime, time, timedelta, tzinfo
from decimal import Decimal
from itertools import groupby, pairwise
from math import ceil, log10
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, PlainSerializer

from router.records.index import Index, Layout
from router.records.traces import COORDINATOR, NANOS, RECONCILE, Head, by_a_lesson, heads_in, left_unmet

SLOT_SECONDS = 900
"""Every time zone's midnight falls between two slots."""
BINS_A_DECADE = 16
_MOST = 10**13
_LONGEST_LOOP = 12

Measure = Literal["turn", "no_model", "latency", "route", "spend", "loop"]
Resolution = Literal["resolved", "unresolved", "handed_off"]
REPEATS = 3
_MOST_LOOPS = 20


def latency_bin(seconds: float) -> int:
    """Bin 0 ends at a millisecond, and each ends 15% later than the one before."""
    return ceil(log10(max(seconds * 1000, 1)) * BINS_A_DECADE)


def ending_of(head: Head, *, unmet: bool, taught: bool) -> Resolution | None:
    """What the conversation comes to if it stops here. A greeting or thanks has no route, and changes nothing.

    A taught answer has no route either, but it answers a request.
    """
    if head.outcome == "handoff":
        return "handed_off"
    if head.kind == RECONCILE and head.outcome == "done" and not unmet:
        return "resolved"
    if not head.number or (head.outcome == "answered" and not (head.routes or taught)):
        return None
    return "resolved" if head.outcome in ("answered", "done") and not unmet else "unresolved"


def counts_of(head: Head) -> Iterator[tuple[Measure, str | int] | tuple[Measure, str, int, int, int]]:
    """Each adds one to a measure's key. A spend adds its calls, its tokens and its cost in billionths as well."""
    if head.number:
        yield "turn", head.outcome
        yield "latency", latency_bin(head.seconds)
        if not head.usage.model_calls:
            yield "no_model", ""
        for route in head.routes:
            yield "route", route
    for spend in head.spends:
        amounts = spend.usage.model_calls, spend.usage.tokens, round(spend.usage.cost * NANOS)
        calls, tokens, nanos = (min(amount, _MOST) for amount in amounts)  # an absurd count must not overflow a sum
        yield "spend", f"{spend.specialist} {spend.tier}", calls, tokens, nanos
    for loop in head.loops:
        yield "loop", " ".join([tool for tool, _ in groupby(loop)][:_LONGEST_LOOP])


def _adding(sign: str, select: str) -> str:
    """`select` gives a measure, a time, a key, three amounts and a trace."""
    return f"""
        INSERT INTO tallies
        SELECT measure, CAST(at / {SLOT_SECONDS} AS INTEGER), name, {sign}1,
            {sign}ifnull(calls, 0), {sign}ifnull(tokens, 0), {sign}ifnull(nanos, 0), example
        FROM ({select}) WHERE true
        ON CONFLICT DO UPDATE SET count = count + excluded.count, calls = calls + excluded.calls,
            tokens = tokens + excluded.tokens, nanos = nanos + excluded.nanos,
            example = ifnull(excluded.example, example);"""


def _row(sign: str, row: str) -> str:
    fields = enumerate(("measure", "name", "calls", "tokens", "nanos"))
    columns = ", ".join(f"json_extract(value, '$[{place}]') AS {name}" for place, name in fields)
    example = "CASE json_extract(value, '$[0]') WHEN 'loop' THEN NEW.trace_id END" if row == "NEW" else "NULL"
    return _adding(sign, f"SELECT {columns}, {row}.at AS at, {example} AS example FROM json_each({row}.counts)")


def _ending(sign: str, row: str) -> str:
    nothing = "0 AS calls, 0 AS tokens, 0 AS nanos, NULL AS example"
    return _adding(sign, f"SELECT 'ending' AS measure, {row}.at AS at, {row}.ending AS name, {nothing}")


_SCHEMA = f"""
    -- Counting rules, version 2. Any change to this text makes each index count its traces again.
    ALTER TABLE rows ADD COLUMN ending TEXT;
    ALTER TABLE rows ADD COLUMN counts TEXT;
    DROP TABLE IF EXISTS tallies;
    DROP TABLE IF EXISTS endings;
    CREATE TABLE tallies (
        measure TEXT, slot INTEGER, name TEXT, count INTEGER, calls INTEGER, tokens INTEGER, nanos INTEGER,
        example TEXT, PRIMARY KEY (measure, slot, name)
    ) WITHOUT ROWID;
    CREATE TABLE endings (conversation_id TEXT PRIMARY KEY, at REAL, ending TEXT) WITHOUT ROWID;

    -- REPLACE alone fires no trigger for the row that it deletes.
    CREATE TRIGGER row_replaced BEFORE INSERT ON rows BEGIN
        DELETE FROM rows WHERE trace_id = NEW.trace_id;
    END;
    CREATE TRIGGER row_added AFTER INSERT ON rows BEGIN
        {_row("+", "NEW")}
        INSERT INTO endings SELECT NEW.conversation_id, NEW.at, NEW.ending WHERE NEW.ending IS NOT NULL
        ON CONFLICT DO UPDATE SET at = max(at, excluded.at), ending = CASE
            WHEN 'handed_off' IN (ending, excluded.ending) THEN 'handed_off'
            WHEN excluded.at >= at THEN excluded.ending ELSE ending END;
    END;
    CREATE TRIGGER row_dropped AFTER DELETE ON rows BEGIN
        {_row("-", "OLD")}
        DELETE FROM endings WHERE conversation_id = OLD.conversation_id
            AND NOT EXISTS (SELECT 1 FROM rows WHERE conversation_id = OLD.conversation_id AND ending IS NOT NULL);
    END;
    CREATE TRIGGER ending_added AFTER INSERT ON endings BEGIN {_ending("+", "NEW")} END;
    CREATE TRIGGER ending_changed AFTER UPDATE ON endings BEGIN {_ending("-", "OLD")} {_ending("+", "NEW")} END;
    CREATE TRIGGER ending_dropped AFTER DELETE ON endings BEGIN {_ending("-", "OLD")} END;
    CREATE TRIGGER tally_emptied AFTER UPDATE ON tallies WHEN NEW.count = 0 BEGIN
        DELETE FROM tallies WHERE (measure, slot, name) = (NEW.measure, NEW.slot, NEW.name);
    END;
"""


def tallied(traces: Layout) -> Layout:
    def rows(message: bytes) -> Iterator[Sequence[Any]]:
        heads, lines = heads_in(message), message.split(b"\n")
        for row, head, spans in zip(traces.rows(message), heads, lines[1::2], strict=True):
            ending = ending_of(head, unmet=left_unmet(spans), taught=by_a_lesson(spans))
            yield *row, ending, json.dumps(list(counts_of(head)))

    return Layout(traces.stream, traces.schema + _SCHEMA, rows)


Interval = Literal["quarter", "hour", "day", "week"]
Money = Annotated[Decimal, PlainSerializer(lambda amount: f"{amount.normalize():f}", when_used="json")]
"""Written out in full, never as `0E-9`."""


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


class Breakdown(BaseModel):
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
    tiers: list[Breakdown]
    specialists: list[Breakdown]


def edges(now: datetime, zone: tzinfo, step: Interval, count: int) -> list[datetime]:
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


def _share(name: str, turns: int, spends: Sequence[Any]) -> Breakdown:
    calls, tokens, nanos = (int(sum(row[column] for row in spends)) for column in ("calls", "tokens", "nanos"))
    cost = Decimal(nanos).scaleb(-9)
    return Breakdown(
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
