"""Labels: `specialist.intent`, and the two that belong to no specialist."""

from collections.abc import Iterable, Mapping, Sequence
from importlib.resources import files
from typing import Literal, get_args

HUMAN = "human"
OUT_OF_SCOPE = "out_of_scope"

Role = Literal[
    "background", "fine", "detail", "retraction", "regret", "mistake", "progress", "stall", "why", "anger",
    "greeting", "thanks", "farewell", "help", "robot", "kept",
]  # fmt: skip
"""What a clause does when it is no request. Each is learnt from its file in `examples/roles/`, which describes it."""

ROLES: tuple[Role, ...] = get_args(Role)

TrainingSet = Mapping[str, Sequence[str]]
"""Examples by label. Those under `HUMAN` or `OUT_OF_SCOPE` are added to the built-in ones."""


def route_of(label: str) -> str:
    return label.partition(".")[0]


def number_routes(labels: Iterable[str]) -> list[int]:
    """Each label's route as a number, counting routes in order of first appearance."""
    numbers: dict[str, int] = {}
    return [numbers.setdefault(route_of(label), len(numbers)) for label in labels]


def read_lines(name: str) -> list[str]:
    """Return the built-in examples in the file of this name."""
    text = (files(__package__) / "examples" / f"{name}.txt").read_text(encoding="utf-8")
    return [line for line in text.splitlines() if line and not line.startswith("# ")]


def role_examples() -> dict[Role | None, list[str]]:
    """Return each role's examples, and last, under `None`, requests that could be taken for a role."""
    return {role: read_lines(f"roles/{role or 'none'}") for role in (*ROLES, None)}
