"""What conversations, customers and days have spent. `lua/accounts.lua` does the counting.

A turn's hold is taken by the script that claims it and charged by the one that finishes it, so budgets cost a turn
no trip to Redis, and a turn is charged once.
"""

import json
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import date
from typing import Any

from router.levels.policy import Spending
from router.levels.spend import Amount, Period, chargeable, least_useful, period_of, today, week_until
from router.messages import Budget, Level, Usage
from router.models.budget import Meter
from router.store.database import Database

_DAY_SECONDS = 86_400
_SPARE_SECONDS = 30


@dataclass(frozen=True, slots=True)
class Grant:
    hold: str = ""
    amount: Amount | None = None
    spent: str | None = None
    """The budget that has too little left: `conversation`, `customer` or `day`."""

    @classmethod
    def read(cls, reply: list[Any]) -> "Grant":
        if not reply:
            return cls()
        return cls(reply[0], Amount(*reply[1:])) if reply[0] else cls(amount=Amount(), spent=reply[1])

    def cut(self, wanted: Budget) -> Budget:
        if self.amount is None or self.amount == Amount.of(wanted):
            return wanted
        return wanted.model_copy(update={"tokens": self.amount.tokens, "cost": self.amount.cost})

    def charge(self, usage: Usage) -> tuple[str | int, ...]:
        return (self.hold, *chargeable(usage, self.amount)) if self.hold and self.amount else ()


@dataclass(frozen=True, slots=True)
class Admission:
    """What Redis said as a turn was claimed."""

    pinned: Level | None = None
    automatic: Level = "agent"
    grant: Grant = Grant()

    @classmethod
    def read(cls, reply: list[Any]) -> "Admission":
        return cls(reply[0], reply[1] or "agent", Grant.read(reply[2]))


class Ledger:
    def __init__(self, database: Database, spending: Spending, turn: Budget, turn_seconds: float = 0) -> None:
        self._database, self._spending, self._turn, self._turn_seconds = database, spending, turn, turn_seconds
        self._terms = date.min, ""

    def terms(self) -> str:
        """What `Leases.claim` needs to hold a turn's budget."""
        if self._terms[0] != (day := today(self._spending)):
            self._terms = day, self._terms_for(day, self._turn)
        return self._terms[1]

    @asynccontextmanager
    async def metered(self, conversation_id: str, customer: str, budget: Budget | None = None) -> AsyncIterator[Meter]:
        """For model calls outside a turn: what the meter counts is charged when the block ends.

        It allows `budget` (a turn's, by default) or what is left. If nothing is, a call raises `BudgetSpent`.
        """
        budget, run = budget or self._turn, self._database.run
        terms = self._terms_for(today(self._spending), budget)
        grant = Grant.read(await run("hold", conversation_id, [], customer, secrets.token_hex(8), terms))
        meter = Meter(grant.cut(budget))
        try:
            yield meter
        finally:
            if charge := grant.charge(meter.usage):
                await run("charge", conversation_id, [], *charge)

    async def periods(self) -> list[Period]:
        """Today, and this week."""
        spending, days = self._spending, week_until(today(self._spending))
        spent = await self._spent([_account(day) for day in days])
        return [
            period_of("day", days[-1], spent[-1], spending.day, self._turn),
            period_of("week", days[0], Amount(*map(sum, zip(*spent, strict=True))), spending.week, self._turn),
        ]

    async def of_customer(self, customer: str) -> Period:
        day = today(self._spending)
        [spent] = await self._spent([f"{_account(day)}:{customer}"])
        return period_of("day", day, spent, self._spending.customer, self._turn)

    async def _spent(self, accounts: list[str]) -> list[Amount]:
        async with self._database.redis.pipeline(transaction=False) as batch:
            for account in accounts:
                batch.hmget(account, "spent_tokens", "spent_micros")
            return [Amount(int(tokens or 0), int(micros or 0)) for tokens, micros in await batch.execute()]

    def _terms_for(self, day: date, wanted: Budget) -> str:
        spending = self._spending
        scopes = [
            {"name": name, "limit": Amount.of(limit), "least": least_useful(limit, self._turn), "keep_seconds": keep}
            for name, limit, keep in (
                ("conversation", spending.conversation, self._database.keep_seconds),
                ("customer", spending.customer, 2 * _DAY_SECONDS),
                ("day", spending.day, 9 * _DAY_SECONDS),
            )
        ]
        hold_ms = int((self._turn_seconds + _SPARE_SECONDS) * 1000)
        return json.dumps({"day": _account(day), "wanted": Amount.of(wanted), "scopes": scopes, "hold_ms": hold_ms})


def _account(day: date) -> str:
    return f"sd:spend:{day}"
