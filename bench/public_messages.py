"""The public first messages, which have their own licences and are not bundled, and the intents that fit each.

The file holds one JSON object a line: {"text", "route", "lang", "source"}.
"""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

from router.language.text import tidy

DEFAULT_FILE = Path(__file__).resolve().parents[2] / "shared/routing/dev.jsonl"
_LABELS = Path(__file__).with_name("routing_intents.json")
_NATURAL_SOURCES = ("abcd", "hint3", "jddc")


@dataclass(frozen=True)
class NaturalMessage:
    number: int
    language: str
    text: str
    fair: set[str]
    """The intents that are fair readings of it, or else its route."""


def read_labels(content: bytes) -> tuple[dict[str, list[int]], bool]:
    """Return the line numbers that each intent fits, and whether they are those of this content."""
    labels = json.loads(_LABELS.read_bytes())
    return labels["rows"], labels["sha256"] == hashlib.sha256(content).hexdigest()


def natural_messages(path: Path) -> list[NaturalMessage]:
    """Return the rows of ABCD, HINT3 and JDDC. Exits if the file is absent, or is not the one that was labelled."""
    if not path.is_file():
        raise SystemExit(f"{path} is absent. The messages have their own licences, so they are not bundled.")
    content = path.read_bytes()
    intents, labelled = read_labels(content)
    if not labelled:
        raise SystemExit("bench/routing_intents.json labels the rows of another file.")
    found = []
    for number, row in enumerate(map(json.loads, content.splitlines()), 1):
        if row["source"] in _NATURAL_SOURCES:
            fair = {label for label, rows in intents.items() if number in rows} or {row["route"]}
            found.append(NaturalMessage(number, row["lang"], tidy(" ".join(row["text"].split())), fair))
    return found
