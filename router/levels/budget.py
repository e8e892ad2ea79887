"""Counting what a turn spends, and the totals and alerts that spending leads to."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from math import ceil
from time import monotonic
from typing import Literal, NamedTuple

from router.errors import BudgetSpent
from router.messages import Budget, Strict, Usage
from router.settings.sections import Limit, Spending

_MOST_COUNTED = 10**15
_USEFUL_PART = 20
"""The least useful amount is one part in this many of a turn's budget, or of a limit that is smaller."""
_MOST_OVERSHOOT = 4


class Meter:
    """A call is refused when its prompt alone would not fit, and its answer is capped at what is left."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.usage = Usage()
        self.health = defaultdict[str, float](int)
        """By the fields of `Health`."""
        self._tool_calls = 0

    @contextmanager
    def watching_model(self) -> Iterator[None]:
        started = monotonic()
        try:
            yield
        except Exception:
            self.health["model_failures"] += 1
            raise
        finally:
            self.health["model_calls"] += 1
            self.health["model_seconds"] += monotonic() - started

    def begin_model_call(self, prompt: Usage) -> None:
        """Charge an attempt, failed ones too."""
        after = self.usage + prompt
        if after.model_calls > self.budget.model_calls:
            raise BudgetSpent("no model calls are left")
        if after.tokens >= self.budget.tokens or after.cost > self.budget.cost:
            raise BudgetSpent("no tokens or money are left")
        self.usage = after

    def end_model_call(self, prompt: Usage, actual: Usage) -> None:
        """Replace the estimate that `begin_model_call` charged."""
        self.usage = Usage(
            model_calls=self.usage.model_calls,
            tokens=self.usage.tokens - prompt.tokens + actual.tokens,
            cost=self.usage.cost - prompt.cost + actual.cost,
            estimated=self.usage.estimated or actual.estimated,
        )

    def count_tool_call(self) -> None:
        self._tool_calls += 1
        if self._tool_calls > self.budget.tool_calls:
            raise BudgetSpent("no tool calls are left")

    def restart_tool_calls(self) -> None:
        """The skill that takes over from a runaway model must still be able to look things up."""
        self._tool_calls = 0

    def share(self, parts: int) -> Budget:
        """An equal share of what is left, so that parts running at once cannot overspend together."""
        if parts == 1 and not self.usage.model_calls:
            return self.budget
        return Budget(
            model_calls=max(self.budget.model_calls - self.usage.model_calls, 0) // parts,
            tool_calls=self.budget.tool_calls // parts,
            tokens=max(self.budget.tokens - self.usage.tokens, 0) // parts,
            cost=max(self.budget.cost - self.usage.cost, Decimal(0)) / parts,
        )


class Amount(NamedTuple):
    """As Redis counts it."""

    tokens: int = 0
    micros: int = 0
    """Millionths of the currency of `prices`."""

    @classmethod
    def of(cls, what: Usage | Budget | Limit) -> "Amount":
        """Cost is rounded up. The cap keeps an absurd amount from overflowing a counter."""
        return cls(min(what.tokens, _MOST_COUNTED), ceil(min(what.cost, Decimal(_MOST_COUNTED).scaleb(-6)) * 1_000_000))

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
