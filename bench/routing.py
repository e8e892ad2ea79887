"""Routing with no model, on labelled first messages and on the project's own cases.

    python bench/routing.py [FILE]

FILE holds one JSON object a line: {"text", "route", "lang", "source"}. It is not part of this repository.
"""

import argparse
import asyncio
import json
import statistics
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from router.cli.workspace import decide
from router.dialogue.catalog import Catalog, build_catalog
from router.dialogue.reducer import steps_for
from router.dialogue.state import Part
from router.dialogue.steps import Say, label_of
from router.language.text import tidy
from router.messages import Manifest
from router.settings.wording import Wording

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT))

from bench.public_messages import DEFAULT_FILE, read_labels  # noqa: E402
from bench.tables import markdown_table  # noqa: E402
from tests.support.routing import bundled_manifests, cases, small_manifests  # noqa: E402

ROUTES = ("orders", "after_sales", "invoices", "human", "out_of_scope")
PRODUCTS = "products"
WORDING = Wording()


@dataclass(frozen=True)
class Outcome:
    number: int
    language: str
    source: str
    expected: str
    got: str
    confident: bool
    confidence: float
    skills: list[str]
    """Those that would answer although a model is available."""
    milliseconds: float

    @property
    def right(self) -> bool:
        return self.got == self.expected


def as_labelled(label: str) -> str:
    """The public labels call questions about products and the shop out of scope, so that route counts as such."""
    return "out_of_scope" if label.partition(".")[0] == PRODUCTS else label


def train(manifests: list[Manifest]) -> Catalog:
    with tempfile.TemporaryDirectory() as cache:
        return asyncio.run(build_catalog(manifests, Path(cache)))


def skills_fired(text: str, catalog: Catalog) -> list[str]:
    """An intent's fixed explanation counts as its skill."""
    fired = []
    for step in steps_for(text, catalog, WORDING):
        if isinstance(step, Part):
            fired += [label_of(part) for part in (step, *step.then) if part.covered]
        elif isinstance(step, Say) and step.asks and step.asks.part and step.asks.part.covered:
            fired.append(step.asks.choices[0].value)
    return [label for label in fired if as_labelled(label) == label]


def measure(number: int, row: dict[str, str], catalog: Catalog) -> Outcome:
    text = tidy(" ".join(row["text"].split()))
    started = time.thread_time()
    decision = decide(text, catalog, WORDING)
    milliseconds = (time.thread_time() - started) * 1000
    routes = [*dict.fromkeys(map(as_labelled, decision.routes))] if PRODUCTS in decision.routes else decision.routes
    got = routes[0] if len(routes) == 1 else "several"
    judged = got, decision.confident, catalog.guess(text).confidence, skills_fired(text, catalog)
    return Outcome(number, row["lang"], row["source"], row["route"], *judged, milliseconds)


def share(flags: Iterable[bool]) -> str:
    flags = list(flags)
    return f"{sum(flags) / len(flags):.1%}" if flags else "-"


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(markdown_table(headings, rows), end="\n\n")


def groups(outcomes: list[Outcome]) -> dict[str, list[Outcome]]:
    found = {"all": outcomes}
    for outcome in outcomes:
        half = "odd rows" if outcome.number % 2 else "even rows"
        for name in (outcome.language, half, f"{half}, {outcome.language}"):
            found.setdefault(name, []).append(outcome)
    return dict(sorted(found.items(), key=lambda item: (item[0] != "all", "rows" in item[0], item[0])))


def report_routes(outcomes: list[Outcome]) -> None:
    def row(name: str, own: list[Outcome]) -> list[object]:
        sure = [o for o in own if o.confident]
        flags = ([o.right for o in own], [o.confident for o in own], [o.right for o in sure])
        return [name, len(own), *map(share, flags)]

    table(["", "messages", "right", "confident", "right when confident"], [row(*g) for g in groups(outcomes).items()])
    counts = Counter((o.language, o.source, o.expected, o.got) for o in outcomes)
    columns = (*ROUTES, "several")
    table(
        ["language", "source", "labelled", *columns],
        [[*key, *(counts[(*key, got)] or "" for got in columns)] for key in sorted({key[:3] for key in counts})],
    )
    bands = {"below 0.7": (0, 0.7), "0.7 to 0.85": (0.7, 0.85), "0.85 to 0.95": (0.85, 0.95), "above": (0.95, 2)}
    even = [o for o in outcomes if o.number % 2 == 0]
    within = {name: [o.right for o in even if low <= o.confidence < high] for name, (low, high) in bands.items()}
    table(["confidence, even rows", "messages", "right"], [[name, len(f), share(f)] for name, f in within.items()])
    times = sorted(o.milliseconds for o in outcomes)
    print(f"CPU a message: mean {statistics.mean(times):.2f} ms, p99 {times[len(times) * 99 // 100]:.2f} ms\n")


def report_skills(outcomes: list[Outcome], intents: dict[str, list[int]]) -> None:
    def row(name: str, own: list[Outcome]) -> list[object]:
        wrong = [o.number not in intents.get(skill, ()) for o in own for skill in o.skills]
        in_scope = [bool(o.skills) for o in own if o.expected in ROUTES[:3]]
        return [name, share(in_scope), len(wrong), sum(wrong), share(wrong)]

    headings = ["", "in-scope messages that fire a skill", "skills fired", "wrong", "share"]
    table(headings, [row(*group) for group in groups(outcomes).items()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", nargs="?", type=Path, default=DEFAULT_FILE)
    path = parser.parse_args().file
    if path.is_file():
        content, catalog = path.read_bytes(), train(bundled_manifests())
        lines = enumerate(content.splitlines(), 1)
        outcomes = [measure(number, json.loads(line), catalog) for number, line in lines if line.strip()]
        report_routes(outcomes)
        intents, labelled = read_labels(content)
        if labelled:
            report_skills(outcomes, intents)
        else:
            print("Skills not measured: bench/routing_intents.json labels the rows of another file.\n")
    else:
        print(f"{path} is absent. The messages have their own licences, so they are not bundled.\n")
    catalog = train(bundled_manifests() + small_manifests())
    results = Counter((case.kind, case.understood(catalog) == case.expected) for case in cases())
    kinds = dict.fromkeys(kind for kind, _ in results)
    table(["own cases", "right", "wrong"], [[kind, results[kind, True], results[kind, False]] for kind in kinds])


if __name__ == "__main__":
    main()
