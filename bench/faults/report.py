"""A run's figures, as Markdown tables."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from bench.faults import checker, timing
from bench.faults.claims import claims
from bench.faults.evidence import Evidence
from bench.faults.mishaps import OF_A_SECOND_CALL, OF_A_WRITE
from bench.faults.schedule import KINDS
from bench.tables import markdown_table


def tables(evidence: Evidence, violations: Mapping[str, Sequence[str]]) -> str:
    counted = [(name, len(found)) for name, found in violations.items()]
    return "\n\n".join(
        [
            markdown_table(("the run", "count"), _size(evidence).items()),
            markdown_table(
                ("fault", "times", "turns under way", "last ended after, s", "with no other fault, s"),
                _faults(evidence),
            ),
            markdown_table(("mishap", "writes", "of them, where keys are ignored"), _mishaps(evidence)),
            markdown_table(("check", "violations"), counted),
        ]
    )


def _size(evidence: Evidence) -> dict[str, object]:
    pages = [entry["page"] for entry in evidence.entries("history")]
    turns = [turn for page in pages for turn in page["turns"]]
    lookups = {sent["request"] for sent in evidence.entries("sent") if sent["act"] in ("status", "question")}
    asked = [turn for turn in turns if turn["idempotency_key"] in lookups]
    acts = Counter(sent["act"] for sent in evidence.entries("sent"))
    told = claims(evidence)
    withdrawn = {claim.mark for claim in told if (claim.act, claim.meaning) == ("withdraw", "unchanged")}
    [totals] = evidence.entries("totals")
    return {
        "turns": len(turns),
        "turns that called the model": sum(turn["usage"]["model_calls"] > 0 for turn in turns),
        "lookups": len(asked),
        "lookups answered with an apology": sum("SF" not in turn["reply"] for turn in asked),
        "writes confirmed": len(checker.confirmed(evidence)),
        "writes made": len(checker.made(evidence)),
        "writes sent where keys are ignored": len(_tried(evidence, "keyless")),
        "writes of two calls": len(_tried(evidence, "first")),
        "writes told as being checked": len({claim.mark for claim in told if claim.meaning == "checking"}),
        "writes left with a person": len(checker.with_a_person(evidence)),
        "hedges": acts["hedge"],
        "rulings by staff": acts["approve"] + acts["deny"],
        "withdrawals": acts["withdraw"],
        "withdrawals that came in time": len(withdrawn),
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


def _tried(evidence: Evidence, backend: str) -> set[str]:
    return {attempt["mark"] for attempt in evidence.entries("attempt") if attempt["backend"] == backend}


def _mishaps(evidence: Evidence) -> Iterable[Sequence[object]]:
    keyless = _tried(evidence, "keyless")
    for name in (*OF_A_WRITE, *OF_A_SECOND_CALL):
        if marks := {attempt["mark"] for attempt in evidence.entries("attempt") if attempt["mishap"] == name}:
            yield name, len(marks), len(marks & keyless)


def _faults(evidence: Evidence) -> Iterable[Sequence[object]]:
    def longest(among: Iterable[timing.Recovery]) -> str:
        seconds = [each.seconds for each in among]
        return f"{max(seconds):.1f}" if seconds else ""

    recoveries = timing.recoveries(evidence)
    for kind in KINDS:
        if own := [each for each in recoveries if each.kind == kind]:
            yield kind, len(own), sum(each.turns for each in own), longest(own), longest(e for e in own if e.alone)
