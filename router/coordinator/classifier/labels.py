"""Labels, and the built-in examples of the two that belong to no specialist."""

from collections.abc import Mapping, Sequence
from importlib.resources import files

HUMAN = "human"
OUT_OF_SCOPE = "out_of_scope"

Examples = Mapping[str, Sequence[str]]
"""Examples by label: `specialist.intent`, or `HUMAN` or `OUT_OF_SCOPE` to add to the built-in ones."""


def route_of(label: str) -> str:
    return label.partition(".")[0]


def built_in(label: str) -> list[str]:
    text = (files(__package__) / "examples" / f"{label}.txt").read_text(encoding="utf-8")
    return [line for line in text.splitlines() if line and not line.startswith("# ")]
