"""One customer's request inside one transaction: all that a rule needs to know."""

import sqlite3
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from .downloads import Links

Language = Literal["en", "zh"]


def localised(row: sqlite3.Row, column: str, language: Language) -> str:
    """A column in the given language, or in the only one that the record has."""
    text: str = (language == "zh" and row[f"{column}_zh"]) or row[column] or ""
    return text


@dataclass(frozen=True, slots=True)
class Visit:
    db: sqlite3.Connection
    customer_id: str
    language: Language
    links: Links
    sends_mail: bool = False
    idempotency_key: str | None = None
    today: date = field(default_factory=date.today)

    def row(self, query: str, *values: object) -> sqlite3.Row | None:
        found: sqlite3.Row | None = self.db.execute(query, values).fetchone()
        return found

    def rows(self, query: str, *values: object) -> list[sqlite3.Row]:
        return self.db.execute(query, values).fetchall()

    def run(self, statement: str, *values: object) -> None:
        self.db.execute(statement, values)
