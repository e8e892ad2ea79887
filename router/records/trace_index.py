"""Finding traces by their heads."""

import json
from collections.abc import Sequence
from datetime import datetime

from pydantic import AwareDatetime, Field

from router.messages import Strict
from router.records.index import LISTED, Index
from router.records.traces import NOT_ERASED, SHORT_ID, Head, TurnOutcome
from router.store.conversations import Rating

ANY_ERROR = "any"


class TraceQuery(Strict):
    conversation: str = Field("", max_length=200)
    customer: str = Field("", max_length=200)
    specialist: str = Field("", max_length=200)
    outcome: TurnOutcome | None = None
    error: str = Field("", max_length=200, description="Part of an error, such as `404` or a tool's name, or `any`.")
    text: str = Field(
        "",
        max_length=200,
        description="Part of the start of the customer's masked message, or a trace id's first 8 or more characters.",
    )
    rating: Rating | None = None
    since: AwareDatetime | None = None
    until: AwareDatetime | None = None
    before: str = Field("", pattern=r"^([0-9]{1,11}\.[0-9]{1,20}_[\w-]{1,96})?$", description="A page's `next`.")
    limit: int = Field(50, ge=1, le=200)


class Found(Strict):
    traces: list[Head]
    next: str | None
    behind: bool = Field(description="The index is being rebuilt or NATS is away, so some may be missing.")


async def find_traces(index: Index, wanted: TraceQuery, rated: Sequence[str] = ()) -> Found:
    """`rated` holds the ids of the traces that have the wanted rating, which the index does not know."""
    short_id = f"{wanted.text.lower()}*" if SHORT_ID.fullmatch(wanted.text.lower()) else ""
    at, _, trace_id = wanted.before.partition("_")
    tests: list[tuple[str, tuple[object, ...]]] = [
        ("conversation_id = ?", (wanted.conversation,)),
        ("customer = ?", (wanted.customer,)),
        ("outcome = ?", (wanted.outcome,)),
        ("EXISTS (SELECT 1 FROM json_each(head, '$.routes') WHERE value = ?)", (wanted.specialist,)),
        (_holds("errors") if wanted.error != ANY_ERROR else "instr(head, ?)", (_error(wanted.error),)),
        (f"({_holds('text')} OR trace_id GLOB ?)", (wanted.text, short_id)),
        (f"trace_id IN {LISTED}", (wanted.rating and json.dumps(rated),)),
        ("at >= ?", (_seconds(wanted.since),)),
        ("at < ?", (_seconds(wanted.until),)),
        ("(at, trace_id) < (?, ?)", (float(at), trace_id) if at else (None,)),
    ]
    tests = [(test, values) for test, values in tests if values[0] not in ("", None)]
    where = " AND ".join([*(test for test, _ in tests), NOT_ERASED])
    sql = f"SELECT head FROM rows WHERE {where} ORDER BY at DESC, trace_id DESC LIMIT {wanted.limit + 1}"
    rows = await index.query(sql, [value for _, values in tests for value in values])
    heads = [Head.model_validate_json(row["head"]) for row in rows[: wanted.limit]]
    following = f"{heads[-1].at!r}_{heads[-1].trace_id}" if len(rows) > wanted.limit else None
    return Found(traces=heads, next=following, behind=index.behind)


def _holds(field: str) -> str:
    return f"instr(lower(json_extract(head, '$.{field}')), lower(?))"


def _error(wanted: str) -> str:
    """A head with no errors is stored without the field."""
    return ',"errors":[' if wanted == ANY_ERROR else wanted


def _seconds(moment: datetime | None) -> float | None:
    return moment.timestamp() if moment else None
