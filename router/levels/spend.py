"""Amounts spent, and the alerts that they call for."""

from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from math import ceil
from typing import Literal, NamedTuple

from router.levels.policy import Limit, Spending
from router.messages import Budget, Strict, Usage

_MOST = 10**15
_USEFUL_PART = 20
_MOST_OVERSHOOT = 4


class Amount(NamedTuple):
    """As Redis counts it."""

    tokens: int = 0
    micros: int = 0
    """Millionths of the currency of `prices`."""

    @classmethod
    def of(cls, what: Usage | Budget | Limit) -> "Amount":
        """Cost is rounded up. The cap keeps an absurd amount from overflowing a counter."""
        return cls(min(what.tokens, _MOST), ceil(min(what.cost, Decimal(_MOST).scaleb(-6)) * 1_000_000))

    @property
    def cost(self) -> Decimal:
        return Decimal(self.micros).scaleb(-6)


class Period(Strict):
    period: Literal["day", "week"]
    start: date
    tokens: int
    cost: Decimal
    limit: Limit
    percent: int
    """Of whichever limit is nearer; 100 once too little is left to use."""


def today(spending: Spending) -> date:
    return datetime.now(spending.time_zone or UTC).date()


def week_until(day: date) -> list[date]:
    """From Monday."""
    return [day - timedelta(days=back) for back in range(day.weekday(), -1, -1)]


def chargeable(usage: Usage, held: Amount) -> Amount:
    """Work can overshoot its hold, but only so far: one false report must not spend everybody's budget."""
    return Amount(*(min(used, most * _MOST_OVERSHOOT) for used, most in zip(Amount.of(usage), held, strict=True)))


def least_useful(limit: Limit, turn: Budget) -> Amount:
    """With less than this left a budget counts as spent, since no prompt would fit in its last crumbs."""
    return Amount(*(ceil(min(pair) / _USEFUL_PART) for pair in zip(Amount.of(limit), Amount.of(turn), strict=True)))


def period_of(name: Literal["day", "week"], start: date, spent: Amount, limit: Limit, turn: Budget) -> Period:
    percent = max(
        100 if most - used < least else used * 100 // most
        for used, most, least in zip(spent, Amount.of(limit), least_useful(limit, turn), strict=True)
    )
    plain = Limit(tokens=limit.tokens, cost=limit.cost)
    return Period(period=name, start=start, tokens=spent.tokens, cost=spent.cost, limit=plain, percent=percent)
