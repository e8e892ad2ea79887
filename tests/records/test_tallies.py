import random
import sqlite3
from collections import Counter
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest

from router.messages import Span, Usage
from router.records import overview, traces
from router.records.overview import latency_bin, tallied
from router.records.traces import Head, ModelSpend, Trace

NOW = datetime(2026, 3, 11, 12, tzinfo=UTC)
WEEK = overview.edges(NOW, UTC, "day", 7)


class Indexed:
    """The index's own schema and statements, without a stream behind them."""

    def __init__(self):
        self.layout, self.sequence = tallied(traces.LAYOUT), 0
        self.connection = sqlite3.connect(":memory:")
        self.connection.row_factory = sqlite3.Row
        self.connection.executescript(self.layout.schema)

    def add(self, conversation="c", outcome="answered", spans=(), **fields):
        self.sequence += 1
        usual = {"format": 1, "trace_id": f"t{self.sequence}", "number": 1, "customer": "one", "kind": "message"}
        usual |= {"at": NOW.timestamp() + self.sequence, "seconds": 0.02, "language": "en", "level": "agent"}
        usual |= {"text": "", "routes": ("orders",)}
        head = Head(conversation_id=conversation, outcome=outcome, **usual | fields)
        [row] = self.layout.rows(traces.packed(Trace(head=head, spans=spans)))
        self.connection.execute(f"INSERT OR REPLACE INTO rows VALUES (?{',?' * len(row)})", (self.sequence, *row))
        return head

    async def query(self, sql, parameters=()):
        return self.connection.execute(sql, parameters).fetchall()


def spending(*spends):
    parts = [ModelSpend(specialist=who, tier=tier, usage=Usage(model_calls=1, cost=cost)) for who, tier, cost in spends]
    return {"spends": parts, "usage": sum((part.usage for part in parts), Usage())}


@pytest.mark.parametrize(
    ("turns", "ending"),
    [
        ("asked answered", "resolved"),
        ("proposed done thanks", "resolved"),
        ("answered failed thanks", "unresolved"),
        ("answered proposed", "unresolved"),
        ("refused", "unresolved"),
        ("handoff answered", "handed_off"),
        ("thanks", None),
    ],
)
async def test_a_conversation_counts_once_by_how_it_stands(turns, ending):
    index = Indexed()
    for outcome in turns.split():
        index.add(routes=()) if outcome == "thanks" else index.add(outcome=outcome)
    whole = (await overview.totals(index, WEEK)).whole
    counted = [name for name in ("resolved", "unresolved", "handed_off") for _ in range(getattr(whole, name))]
    assert counted == ([ending] if ending else [])


async def test_a_taught_answer_resolves_its_conversation_though_it_has_no_route_and_once_erased():
    index = Indexed()
    for stage in ("lesson", "rule"):
        route = Span(
            id="a" * 16, kind="route", name="route", start=0, seconds=0, attributes={"stage": stage}, input="said"
        )
        head = index.add(stage, routes=(), spans=(route,))
        erased = traces.without(traces.packed(Trace(head=head, spans=(route,))), [stage])
        assert b"said" not in erased
        index.add(f"erased {stage}", routes=(), spans=traces.unpacked(erased, 0).spans)
    assert (await overview.totals(index, WEEK)).whole.resolved == 2


@pytest.mark.parametrize("seed", range(3))
async def test_totals_follow_the_rows_through_repeats_and_ageing(seed):
    chance, index, kept = random.Random(seed), Indexed(), {}
    for _ in range(300):
        turn = chance.randrange(200)
        costs = [("orders", "main", Decimal(chance.randrange(10**6)).scaleb(-8))] * chance.randrange(3)
        head = index.add(
            f"c{turn % 60}",
            chance.choice(["answered", "failed", "handoff", "asked"]),
            trace_id=f"t{turn}",
            at=NOW.timestamp() - turn * 2_000,
            **spending(*costs),
        )
        kept[turn] = index.sequence, head
    index.connection.execute("DELETE FROM rows WHERE sequence < 150")
    heads = [head for sequence, head in kept.values() if sequence >= 150]

    found = await overview.totals(index, WEEK)
    assert found.whole.outcomes == Counter(head.outcome for head in heads)
    assert found.whole.cost == sum(head.usage.cost for head in heads)
    assert found.whole.no_model == sum(not head.spends for head in heads)
    conversations = found.whole.resolved + found.whole.unresolved + found.whole.handed_off
    assert conversations == len({head.conversation_id for head in heads})
    days = Counter(datetime.fromtimestamp(head.at, UTC).date() for head in heads)
    assert [period.turns for period in found.periods] == [days[start.date()] for start in WEEK[:-1]]

    index.connection.execute("DELETE FROM rows")
    assert await index.query("SELECT * FROM tallies") == await index.query("SELECT * FROM endings") == []


async def test_cost_is_spread_over_all_turns_by_tier_and_over_a_specialists_own():
    index = Indexed()
    index.add(**spending(("coordinator", "small", "0.0000004"), ("orders", "main", "0.1")))
    index.add(**spending(("orders", "main", "0.2")))
    index.add(routes=("invoices",))
    index.add(routes=("invoices",))
    found = (await overview.totals(index, WEEK)).model_dump(mode="json")
    per_turn = {share["name"]: share["cost_per_turn"] for share in found["tiers"] + found["specialists"]}
    assert per_turn == {"main": "0.075", "small": "0.0000001", "coordinator": "0.0000001", "orders": "0.15"}
    assert (found["periods"][0]["cost"], found["periods"][0]["p50"]) == ("0", None)


async def test_only_a_sequence_that_keeps_coming_is_a_candidate():
    index = Indexed()
    for repeats in (1, 2, 3):
        latest = index.add(loops=[("orders.list",) + ("orders.get",) * repeats])
    index.add(loops=[("orders.get",), ("orders.get",)])
    [loop] = await overview.repeated_loops(index, WEEK[0])
    assert (loop.tools, loop.times, loop.trace_id) == (["orders.list", "orders.get"], 3, latest.trace_id)


@pytest.mark.parametrize("count", [1, 7, 2_000])
def test_a_percentile_is_within_a_bin_of_the_true_one(count):
    chance = random.Random(count)
    seconds = sorted(0.001 + chance.lognormvariate(-3, 2) for _ in range(count))
    for percent in (50, 95, 99):
        found = overview.percentile(Counter(map(latency_bin, seconds)), percent / 100)
        assert found == pytest.approx(seconds[-(-count * percent // 100) - 1], rel=0.16)


def test_periods_are_the_zones_own():
    days = overview.edges(NOW, ZoneInfo("America/New_York"), "day", 5)
    assert [(b.timestamp() - a.timestamp()) / 3600 for a, b in pairwise(days)] == [24, 23, 24, 24, 24]
    weeks = overview.edges(NOW, ZoneInfo("Asia/Shanghai"), "week", 1)
    assert [start.isoformat() for start in weeks] == ["2026-03-09T00:00:00+08:00", "2026-03-16T00:00:00+08:00"]
    assert overview.edges(NOW, ZoneInfo("Asia/Kathmandu"), "hour", 1)[0] == NOW - timedelta(minutes=45)
