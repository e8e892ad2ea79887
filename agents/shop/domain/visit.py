"""One customer's request inside one transaction: all that a rule needs to know."""

import sqlite3
from dataclasses import dataclass, field
from datetime import date

from .downloads import Links
from .language import Language
from .returns_policy import ReturnsPolicy


@dataclass(frozen=True, slots=True)
class Guest:
    """Someone who has proved one order to be theirs. They act as its customer, on that order alone."""

    id: str
    order_id: str


@dataclass(frozen=True, slots=True)
class Visit:
    db: sqlite3.Connection
    customer_id: str
    language: Language
    links: Links
    sends_mail: bool = False
    idempotency_key: str | None = None
    today: date = field(default_factory=date.today)
    returns: ReturnsPolicy = field(default_factory=ReturnsPolicy)
    guest: Guest | None = None

    @property
    def asker(self) -> str:
        """The customer's id as answers give it. A guest never learns the account's."""
        return self.guest.id if self.guest else self.customer_id

    def sees(self, order_id: str) -> bool:
        return self.guest is None or self.guest.order_id == order_id

    def narrowed(self, order_id: str | None) -> str | None:
        """The order that a list is limited to: the one asked for, or else a guest's own."""
        return order_id or (self.guest.order_id if self.guest else None)

    def row(self, query: str, *values: object) -> sqlite3.Row | None:
        found: sqlite3.Row | None = self.db.execute(query, values).fetchone()
        return found

    def rows(self, query: str, *values: object) -> list[sqlite3.Row]:
        return self.db.execute(query, values).fetchall()

    def run(self, statement: str, *values: object) -> None:
        self.db.execute(statement, values)
