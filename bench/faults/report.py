"""A run's figures, as Markdown tables."""

from collections.abc import Iterable, Mapping, Sequence

from bench.faults import checker, timing
from bench.faults.evidence import Evidence
from bench.faults.schedule import KINDS


def tables(evidence: Evidence, violations: Mapping[str, Sequence[str]]) -> str:
    counted = [(name, len(found)) for name, found in violations.items()]
    return "\n\n".join(
        [
            _table(("the run", "count"), _size(evidence).items()),
            _table(
                ("fault", "times", "turns under way", "last ended after, s", "with no other fault, s"),
                _faults(evidence),
            ),
            _table(("check", "violations"), counted),
        ]
    )


def _size(evidence: Evidence) -> dict[str, object]:
    pages = [entry["page"] for entry in evidence.entries("history")]
    turns = [turn for page in pages for turn in page["turns"]]
    lookups = {sent["request"] for sent in evidence.entries("sent") if sent["act"] in ("status", "question")}
    asked = [turn for turn in turns if turn["idempotency_key"] in lookups]
    [totals] = evidence.entries("totals")
    return {
        "turns": len(turns),
        "turns that called the model": sum(turn["usage"]["model_calls"] > 0 for turn in turns),
        "lookups": len(asked),
        "lookups answered with an apology": sum("SF" not in turn["reply"] for turn in asked),
        "writes confirmed": len(checker.confirmed(evidence)),
        "writes made": len(checker.made(evidence)),
        "outcomes told by a later notice": sum(len(page["notices"]) for page in pages),
        "faults": len(evidence.entries("fault")),
        "answers dropped after the commit": totals["dropped"],
        "messages duplicated": totals.get("duplicated", 0),
        "messages corrupted": totals.get("corrupted", 0),
        "requests that clients retried": totals["retries"],
        "events followed": len(evidence.entries("event")),
        "requests for another customer's records": len(evidence.entries("pried")),
        "longest turn, s": f"{max((end - start for start, end in timing.spans(evidence)), default=0):.1f}",
    }


def _faults(evidence: Evidence) -> Iterable[Sequence[object]]:
    def longest(among: Iterable[timing.Recovery]) -> str:
        seconds = [each.seconds for each in among]
        return f"{max(seconds):.1f}" if seconds else ""

    recoveries = timing.recoveries(evidence)
    for kind in KINDS:
        if own := [each for each in recoveries if each.kind == kind]:
            yield kind, len(own), sum(each.turns for each in own), longest(own), longest(e for e in own if e.alone)


def _table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = ([f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row] for row in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *cells))
