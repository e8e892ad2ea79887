"""The counters behind the metrics. Each coordinator adds its traces to one hash in Redis, off the reply path."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Container, Iterator

from router.records.heads import COORDINATOR, task_of
from router.records.traces import Trace
from router.store.database import Database

BUCKETS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)
BILLION = 10**9

_COUNTS = "sd:metrics:1"
_TIERS = ("small", "medium", "main", "embedding")
_ACTIONS = ("read", "preview", "write")
_OTHER = "other"

Series = tuple[str, ...]
"""A name, then the values of its labels."""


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
        yield ("model_cost", *labels), int(spend.usage.cost * BILLION)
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
