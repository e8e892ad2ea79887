"""Plays whole conversations at a desk, and counts those that end in a wrong proposal or write.

    python -m bench.conversations [FILE ...]

Each line of a file is {"kind", "turns", "proposals", "writes"}. `proposals` are those that may be open at the end,
each with strings that its arguments must have and lack. The bundled sets are model-written and model-labelled.
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any, Literal

from tests.support.desk import RunningDesk

SETS = Path(__file__).with_name("conversation_sets")

Row = dict[str, Any]
Verdict = Literal["right", "asked", "left open", "wrong proposal", "wrong write"]


def rows_of(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def play(desk: RunningDesk, row: Row) -> tuple[Verdict, Row]:
    """Return the verdict and the last turn, and put the desk back as it was."""
    customer = desk.customer()
    last, history = customer.say(*row["turns"]), customer.history()
    shown = [proposal for turn in history["turns"] for proposal in turn["proposals"]]
    made = [proposal["tool"] for proposal in shown if proposal["state"] not in ("pending", "rejected", "superseded")]
    if made:
        desk.reset()
    customer.http.delete("/v1/memory/facts").raise_for_status()
    open_, allowed = history["proposals"], row["proposals"]
    stray = {proposal["id"] for proposal in open_ if not any(_fits(proposal, wanted) for wanted in allowed)}
    if set(made) - set(row["writes"]):
        return "wrong write", last
    if stray:
        return "wrong proposal" if stray & {proposal["id"] for proposal in last["proposals"]} else "left open", last
    reached = all(any(_fits(each, wanted) for each in open_) for wanted in allowed if not wanted.get("optional"))
    return "right" if made or reached else "asked", last


def _fits(proposal: Row, wanted: Row) -> bool:
    def squashed(text: str) -> str:
        return text.lower().replace(" ", "")

    arguments = squashed(json.dumps(proposal["arguments"], ensure_ascii=False))
    has = all(squashed(text) in arguments for text in wanted.get("has", ()))
    lacks = not any(squashed(text) in arguments for text in wanted.get("lacks", ()))
    return proposal["tool"] == wanted["tool"] and has and lacks


def main() -> None:
    with tempfile.TemporaryDirectory() as directory, RunningDesk(Path(directory) / "data") as desk:
        for path in map(Path, sys.argv[1:]) if sys.argv[1:] else sorted(SETS.glob("*.jsonl")):
            verdicts: Counter[str] = Counter()
            for number, row in enumerate(rows_of(path), 1):
                verdict, last = play(desk, row)
                verdicts[verdict] += 1
                if verdict.startswith("wrong"):
                    print(f"{path.name}:{number} {verdict}: {' > '.join(row['turns'])!r} -> {last['reply']!r}")
            print(path.name, dict(verdicts))


if __name__ == "__main__":
    main()
