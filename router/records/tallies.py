"""Running totals of the traces, by the quarter of an hour, so that the overview never reads a million rows.

Triggers keep them in the index's own transaction. They follow its rows in and out, and are rebuilt with them.
"""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby
from math import ceil, log10
from typing import Any, Literal

from router.records.index import Layout
from router.records.traces import Head

SLOT_SECONDS = 900
"""Every time zone's midnight falls between two slots."""
BINS_A_DECADE = 16
NANOS = 10**9
_MOST = 10**13
_LONGEST_LOOP = 12

Measure = Literal["turn", "no_model", "latency", "route", "spend", "loop"]
Ending = Literal["resolved", "unresolved", "handed_off"]


def latency_bin(seconds: float) -> int:
    """Bin 0 ends at a millisecond, and each ends 15% later than the one before."""
    return ceil(log10(max(seconds * 1000, 1)) * BINS_A_DECADE)


def ending_of(head: Head) -> Ending | None:
    """What the conversation comes to if it stops here. A greeting or thanks has no route, and changes nothing."""
    if head.outcome == "handoff":
        return "handed_off"
    if not head.number or (head.outcome == "answered" and not head.routes):
        return None
    return "resolved" if head.outcome in ("answered", "done") else "unresolved"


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
        heads = map(Head.model_validate_json, message.split(b"\n")[:-1:2])
        for row, head in zip(traces.rows(message), heads, strict=True):
            yield *row, ending_of(head), json.dumps(list(counts_of(head)))

    return Layout(traces.stream, traces.schema + _SCHEMA, rows)
