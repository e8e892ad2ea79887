"""Routing accuracy with no model, on labelled first messages.

    python bench/routing.py [FILE]

FILE holds one JSON object a line: {"text", "route", "lang", "source"}. It is not part of this repository.
"""

import argparse
import json
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Outcome:
    language: str
    source: str
    right: bool
    confident: bool


def route(texts: Sequence[str]) -> list[str]:
    """One line of JSON for each text."""
    command = shutil.which("switchdesk", path=Path(sys.executable).parent) or shutil.which("switchdesk")
    if command is None:
        sys.exit("The switchdesk command is not installed in this environment.")
    lines = "".join(" ".join(text.split()) + "\n" for text in texts)
    done = subprocess.run(
        [command, "route", "--json"], input=lines, stdout=subprocess.PIPE, encoding="utf-8", cwd=ROOT, check=False
    )
    decisions = done.stdout.splitlines()
    if done.returncode or len(decisions) != len(texts):
        sys.exit(f"switchdesk route exited with {done.returncode} after {len(decisions)} of {len(texts)} messages.")
    return decisions


def measure(path: Path) -> list[Outcome]:
    with path.open(encoding="utf-8") as file:
        rows = [json.loads(line) for line in file if line.strip()]
    decisions = map(json.loads, route([row["text"] for row in rows]))
    return [
        Outcome(row["lang"], row["source"], set(decision["routes"]) == {row["route"]}, decision["confident"])
        for row, decision in zip(rows, decisions, strict=True)
    ]


def share(flags: Sequence[bool]) -> str:
    return f"{sum(flags) / len(flags):.1%}" if flags else "-"


def report(outcomes: Sequence[Outcome]) -> None:
    groups = {"all": list(outcomes)}
    for language in sorted({outcome.language for outcome in outcomes}):
        groups[language] = [outcome for outcome in outcomes if outcome.language == language]
    for source in sorted({outcome.source for outcome in outcomes}):
        groups[source] = [outcome for outcome in outcomes if outcome.source == source]
    print(f"{'':<10}{'messages':>10}{'right':>8}{'confident':>11}{'right when confident':>22}")
    for name, group in groups.items():
        right = share([outcome.right for outcome in group])
        confident = share([outcome.confident for outcome in group])
        right_when_confident = share([outcome.right for outcome in group if outcome.confident])
        print(f"{name:<10}{len(group):>10}{right:>8}{confident:>11}{right_when_confident:>22}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", nargs="?", type=Path, default=ROOT.parent / "shared/routing/dev.jsonl")
    path = parser.parse_args().file
    if path.is_file():
        report(measure(path))
    else:
        print(f"Nothing measured: {path} is absent. The messages have their own licences, so they are not bundled.")


if __name__ == "__main__":
    main()
