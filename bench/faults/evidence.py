"""All that the checker may read: the clients' log, the shop's books and the audit export."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Row = dict[str, Any]
OPERATOR = "operator"
"""In the log, the client who is no customer."""


@dataclass
class Evidence:
    log: list[Row]
    ledger: list[Row]
    outbox: list[Row]
    audit: list[Row]

    def entries(self, *kinds: str) -> list[Row]:
        """In the order in which they happened."""
        return [entry for entry in self.log if entry["entry"] in kinds]

    def save(self, directory: Path) -> None:
        for name, rows in vars(self).items():
            lines = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
            (directory / f"{name}.jsonl").write_text(lines, "utf-8")
