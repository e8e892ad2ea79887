"""A finished turn's trace, as it is stored: masked, in batches, on a JetStream file stream."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from hashlib import sha256
from typing import Any, Literal

from pydantic import TypeAdapter

from router.bus import subjects
from router.core.tickets import Ticket
from router.messages import Language, Level, Span, Strict, Usage
from router.records.index import Index, Layout
from router.store import keys

TurnOutcome = Literal["answered", "asked", "proposed", "done", "refused", "handoff", "out_of_scope", "failed"]
_SPANS = TypeAdapter(tuple[Span, ...])
_NO_TEXTS = {"input": "", "output": "", "error": ""}
NOT_ERASED = "customer != ''"
TRACE_ID = re.compile("[0-9a-f]{32}")
SHORT_ID = re.compile("[0-9a-f]{8,32}")
COORDINATOR = "coordinator"
NANOS = 10**9
"""Costs are added up as whole numbers, this many to a unit of money."""
UNMET = "left_unmet"
"""It marks the span of a turn that leaves a write waiting or not made. Format 1 has no field for it in the head."""
PASSED_TO_STAFF = "passed_to_staff"
"""It marks the span of a turn in which a confirmed request became a ticket."""
RECONCILE = "reconcile"
"""This is the kind of the trace of one attempt by the reconciler."""


class ModelSpend(Strict):
    tier: str
    specialist: str
    """`coordinator` for routing, plans and summaries."""
    usage: Usage


class Head(Strict):
    """What a trace is searched and counted by. It holds none of the customer's words but `text`, masked."""

    format: Literal[1]
    trace_id: str
    conversation_id: str
    number: int
    """It is the turn's number, or 0 for work outside a turn."""
    customer: str
    """Empty once the trace is erased."""
    kind: str
    at: float
    seconds: float
    """They are counted from when the turn was accepted."""
    language: Language
    level: Level | None
    outcome: TurnOutcome
    text: str
    withheld: bool = False
    """No text was kept, since what to mask was not known."""
    follows: str = ""
    """For work outside a turn, the trace of the turn that left it to do."""
    routes: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    """Those called, in order, as `specialist.tool`."""
    loops: tuple[tuple[str, ...], ...] = ()
    """The tools that each agent loop called."""
    errors: tuple[str, ...] = ()
    """Such as `orders.get_order 404`."""
    usage: Usage = Usage()
    spends: tuple[ModelSpend, ...] = ()


class Trace(Strict):
    head: Head
    spans: tuple[Span, ...]


def takeover(ticket: Ticket, language: Language) -> Trace:
    """An operator's claim is no turn, so it has a trace of its own. Claiming a ticket again replaces that trace."""
    trace_id, at = sha256(ticket.id.encode()).hexdigest()[:32], ticket.changed_at.timestamp()
    head = Head(
        format=1,
        trace_id=trace_id,
        conversation_id=ticket.conversation_id,
        number=0,
        customer=ticket.customer,
        kind="takeover",
        at=at,
        seconds=0,
        language=language,
        level=None,
        outcome="handoff",
        text="",
    )
    return Trace(head=head, spans=(Span(id=trace_id[:16], kind="turn", name=head.kind, start=at, seconds=0),))


def packed(trace: Trace) -> bytes:
    """Two lines, so that indexing parses no span. A message of the stream is several traces, end to end."""
    head = trace.head.model_dump_json(exclude_defaults=True).encode()
    return b"%b\n%b\n" % (head, _SPANS.dump_json(trace.spans, exclude_defaults=True))


def unpacked(message: bytes, position: int) -> Trace:
    head, spans = message.split(b"\n")[2 * position : 2 * position + 2]
    return Trace(head=Head.model_validate_json(head), spans=_SPANS.validate_json(spans))


def heads_in(message: bytes) -> list[Head]:
    return [Head.model_validate_json(line) for line in message.split(b"\n")[:-1:2]]


def left_unmet(spans: bytes) -> bool:
    """This reads a packed trace's second line without parsing it. No text can match, since its quotes are escaped."""
    return f'"{UNMET}":true'.encode() in spans


def by_a_lesson(spans: bytes) -> bool:
    """Whether a lesson settled the turn's routing. It is read as `left_unmet` is."""
    return b'"stage":"lesson"' in spans


def _is_counted(span: Span) -> bool:
    return UNMET in span.attributes or span.attributes.get("stage") == "lesson"


def without(message: bytes, conversation_ids: Collection[str]) -> bytes:
    """The message with those conversations' traces erased. What is left of one is only what the overview counts."""
    lines, kept = message.split(b"\n"), []
    for position, head in enumerate(heads_in(message)):
        if head.conversation_id in conversation_ids:
            blank = head.model_copy(update={"customer": "", "text": "", "withheld": True, "tools": (), "errors": ()})
            line = lines[2 * position + 1]
            spans = _SPANS.validate_json(line) if left_unmet(line) or by_a_lesson(line) else ()
            marks = tuple(s.model_copy(update=_NO_TEXTS) for s in spans if _is_counted(s))
            kept.append(packed(Trace(head=blank, spans=marks)))
        else:
            kept.append(b"%b\n%b\n" % (lines[2 * position], lines[2 * position + 1]))
    return b"".join(kept)


def _rows(message: bytes) -> Iterator[Sequence[Any]]:
    for position, line in enumerate(message.split(b"\n")[:-1:2]):
        head = Head.model_validate_json(line)
        yield position, head.trace_id, head.at, head.conversation_id, head.customer, head.outcome, line.decode()


LAYOUT = Layout(
    subjects.TRACE_STREAM,
    """
    CREATE TABLE rows (
        sequence INTEGER, position INTEGER, trace_id TEXT, at REAL,
        conversation_id TEXT, customer TEXT, outcome TEXT, head TEXT, PRIMARY KEY (sequence, position)
    );
    CREATE UNIQUE INDEX by_trace ON rows (trace_id);
    CREATE INDEX by_time ON rows (at);
    CREATE INDEX by_conversation ON rows (conversation_id, at);
    CREATE INDEX by_customer ON rows (customer, at);
    -- The messages that no row leads to any more, which may have been replaced and not yet deleted.
    DROP TABLE IF EXISTS vacated;
    CREATE TABLE vacated (sequence INTEGER PRIMARY KEY);
    CREATE TRIGGER message_vacated AFTER DELETE ON rows
    WHEN NOT EXISTS (SELECT 1 FROM rows WHERE sequence = OLD.sequence) BEGIN
        INSERT OR IGNORE INTO vacated VALUES (OLD.sequence);
    END;
    """,
    _rows,
)


async def find(index: Index, trace_id: str) -> Trace | None:
    """A turn's id finds its trace too."""
    where, values = "trace_id = ?", (trace_id,)
    turn = keys.split_turn_id(trace_id)
    if turn:
        where = "conversation_id = ? AND json_extract(head, '$.number') = ?"
    sql = f"SELECT sequence, position, trace_id FROM rows WHERE {where} AND {NOT_ERASED}"
    for row in await index.query(sql, turn or values):
        # After a power cut, NATS can give a lost message's number to another.
        with suppress(ValueError):
            found = unpacked(await index.message(row["sequence"]) or b"", row["position"])
            if found.head.trace_id == row["trace_id"]:
                return found
    return None


async def ids_beginning(index: Index, start: str) -> list[str]:
    """Two at most, which shows whether a short id is ambiguous."""
    sql = f"SELECT trace_id FROM rows WHERE trace_id BETWEEN ? AND ? AND {NOT_ERASED} LIMIT 2"
    return [trace_id for (trace_id,) in await index.query(sql, [start, f"{start}~"])]


def summed(spans: Sequence[Span]) -> dict[str, Any]:
    """The `tools`, `loops`, `errors` and `spends` of a head."""
    by_id = {span.id: span for span in spans}
    tools, errors, loops = [], [], defaultdict[str, list[str]](list)
    spends, looping = defaultdict[tuple[str, str], Usage](Usage), set()
    for span in sorted(spans, key=lambda span: span.start):
        task = task_of(span, by_id)
        who, at, notes = task.name if task else COORDINATOR, task.id if task else "", span.attributes
        if is_lookup(span, by_id) and span.status != "error":
            continue
        name = f"{who}.{span.name}" if span.kind in ("tool", "model") else span.name
        if span.kind == "tool" and not is_lookup(span, by_id):
            tools.append(name)
            if at in looping:
                loops[at].append(name)
        elif span.kind == "model":
            looping |= {at} if span.name == "agent" else set()
            spends[str(notes.get("tier", "")), who] += _usage(span)
        if span.status == "error" or "http_status" in notes:
            errors.append(f"{name} {notes.get('http_status', 'error')}")
    return {
        "tools": tools,
        "loops": list(loops.values()),
        "errors": list(dict.fromkeys(errors)),
        "spends": [ModelSpend(tier=tier, specialist=who, usage=usage) for (tier, who), usage in spends.items()],
    }


def is_lookup(span: Span, by_id: dict[str, Span]) -> bool:
    """Whether it is part of finding out what to mask, and so no part of answering."""
    return (task_of(span, by_id) or span).attributes.get("type") == "lookup"


def task_of(span: Span, by_id: dict[str, Span]) -> Span | None:
    """The specialist's own span that this one is inside."""
    above: Span | None = span
    for _ in by_id:  # a specialist could send a cycle
        if above is None or above.kind == "task":
            return above
        above = by_id.get(above.parent or "")
    return None


def _usage(span: Span) -> Usage:
    notes = span.attributes
    try:
        tokens = int(notes.get("input_tokens", 0)) + int(notes.get("output_tokens", 0))
        return Usage(model_calls=int(notes.get("attempts", 1)), tokens=tokens, cost=Decimal(str(notes.get("cost", 0))))
    except (ValueError, ArithmeticError):
        return Usage()
