"""What a scenario found."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from bench.tables import markdown_table


@dataclass
class Result:
    tables: list[str] = field(default_factory=list)
    violations: list[str] = field(default_factory=list)

    def table(self, head: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        self.tables.append(markdown_table(head, rows))

    def require(self, holds: object, violation: str) -> None:
        if not holds:
            self.violations.append(violation)

    def require_none(self, faults: Sequence[object], what: str) -> None:
        if faults:
            self.violations.append(f"{len(faults):,} {what}; the first: {faults[0]}")


def spread(seconds: Iterable[float]) -> str:
    """p50 / p99 / longest, in milliseconds."""
    ordered = sorted(seconds)
    if not ordered:
        return "none"
    return " / ".join(f"{ordered[int(share * (len(ordered) - 1))] * 1000:,.0f}" for share in (0.5, 0.99, 1))
