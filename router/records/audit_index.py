"""Searching the audit trail, and writing what is found as CSV or JSON Lines."""

import csv
import io
import json
import re
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from router.bus import subjects
from router.contract.examples import as_cell
from router.messages import Strict
from router.records.audit import AuditKind, AuditOutcome, AuditRecord
from router.records.index import Index, Layout

_EXPORT_PAGE = 500
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MATCHED = ("actor", "kind", "action", "customer", "specialist", "tool", "conversation_id", "proposal_id", "trace_id")

Exact = Annotated[str | None, Field(min_length=1, max_length=200)]
Moment = Annotated[datetime, AfterValidator(lambda at: at if at.tzinfo else at.replace(tzinfo=UTC))]
# A start is shown only for as long as its outcome is missing.
_STANDS = "(outcome != 'started' OR NOT EXISTS (SELECT 1 FROM rows o WHERE o.id = r.id AND o.outcome != 'started'))"
_NAMED = "specialist || '.' || tool"
_TOOL = f"? IN (tool, {_NAMED}, {_NAMED} || ' ' || json_extract(record, '$.tool_version'))"
_DETAIL = "EXISTS (SELECT 1 FROM json_each(r.record, '$.details') WHERE value = ? COLLATE NOCASE)"
# A spreadsheet would round these, drop their zeros or read them as powers of ten.
_NUMERIC_ID = re.compile(r"\d{12,}|0\d+|\d+[eE]\d+")
_LOOKS = " OR ".join(f"action GLOB '{verb}_*'" for verb in ("get", "list", "read", "search", "watch"))


class Filter(Strict):
    actor: Exact = None
    kind: AuditKind | None = None
    action: Exact = None
    outcome: AuditOutcome | None = None
    customer: Exact = None
    specialist: Exact = None
    tool: Exact = Field(None, description="Its name, alone or as `specialist.tool`, which its version may follow.")
    reference: Exact = Field(None, description="A value in `details`, such as an order's number.")
    conversation_id: Exact = None
    proposal_id: Exact = None
    trace_id: Exact = None
    since: Moment | None = Field(None, description="Included. UTC, unless it has an offset.")
    until: Moment | None = Field(None, description="Not included.")
    operator_reads: bool = Field(True, description="False leaves out what operators only looked at. Exports stay.")


class Page(Strict):
    records: list[AuditRecord]
    next: str | None = Field(description="Give it as `before` for older records.")
    behind: bool = Field(description="The index is catching up, so the latest records may be missing.")


def _microseconds(at: datetime) -> int:
    return (at - _EPOCH) // timedelta(microseconds=1)


def _rows(message: bytes) -> Iterator[Sequence[Any]]:
    for position, line in enumerate(message.splitlines()):
        record = AuditRecord.model_validate_json(line)
        matched = (getattr(record, name) for name in _MATCHED)
        yield position, _microseconds(record.at), record.id, record.outcome, *matched, line.decode()


LAYOUT = Layout(
    subjects.AUDIT_STREAM,
    f"""
    CREATE TABLE rows (
        sequence INTEGER, position INTEGER, at INTEGER, id TEXT, outcome TEXT,
        {", ".join(f"{name} TEXT" for name in _MATCHED)}, record TEXT, PRIMARY KEY (sequence, position)
    );
    CREATE UNIQUE INDEX once ON rows (id, outcome);
    CREATE INDEX by_time ON rows (at, sequence, position);
    CREATE INDEX by_actor ON rows (actor, at);
    CREATE INDEX by_customer ON rows (customer, at);
    CREATE INDEX by_conversation ON rows (conversation_id, at);
    CREATE INDEX by_proposal ON rows (proposal_id, at);
    """,
    _rows,
)


async def find_records(
    index: Index, wanted: Filter, limit: int, cursor: str | None, *, oldest_first: bool = False
) -> Page:
    terms: dict[str, Any] = {f"{name} = ?": getattr(wanted, name) for name in (*_MATCHED, "outcome")}
    terms[_TOOL], terms[_DETAIL] = terms.pop("tool = ?"), wanted.reference
    terms["at >= ?"] = wanted.since and _microseconds(wanted.since)
    terms["at < ?"] = wanted.until and _microseconds(wanted.until)
    tests = [_STANDS, *(test for test, value in terms.items() if value is not None)]
    values = [value for value in terms.values() if value is not None]
    if not wanted.operator_reads:
        tests.append(f"NOT (kind = 'operator' AND ({_LOOKS}))")
    beyond, order = (">", "ASC") if oldest_first else ("<", "DESC")
    if cursor:
        tests.append(f"(at, sequence, position) {beyond} (?, ?, ?)")
        values += map(int, cursor.split("-"))
    rows = await index.query(
        f"SELECT at, sequence, position, record FROM rows r WHERE {' AND '.join(tests)} "
        f"ORDER BY at {order}, sequence {order}, position {order} LIMIT ?",
        [*values, limit + 1],
    )
    following = "-".join(map(str, rows[limit - 1][:3])) if len(rows) > limit else None
    records = [AuditRecord.model_validate_json(row["record"]) for row in rows[:limit]]
    return Page(records=records, next=following, behind=index.behind)


async def exported(index: Index, wanted: Filter, *, as_csv: bool) -> AsyncIterator[str]:
    """The oldest first, a page at a time. It ends at the moment it began, however busy the desk is."""
    now, cursor = datetime.now(UTC), None
    wanted = wanted.model_copy(update={"until": min(wanted.until or now, now)})
    if as_csv:
        yield "\ufeff" + _csv([AuditRecord.model_fields])  # Excel needs the mark to read Chinese
    while True:
        page = await find_records(index, wanted, _EXPORT_PAGE, cursor, oldest_first=True)
        yield _csv(map(_cells, page.records)) if as_csv else "".join(f"{r.model_dump_json()}\n" for r in page.records)
        if (cursor := page.next) is None:
            return


def _cells(record: AuditRecord) -> Iterable[str]:
    details = json.dumps(record.details, ensure_ascii=False) if record.details else ""
    cells = (as_cell(str(cell)) for cell in (record.model_dump(mode="json") | {"details": details}).values())
    return (f"'{cell}" if _NUMERIC_ID.fullmatch(cell) else cell for cell in cells)


def _csv(rows: Iterable[Iterable[str]]) -> str:
    table = io.StringIO()
    csv.writer(table, quoting=csv.QUOTE_ALL).writerows(rows)
    return table.getvalue()
