"""Counting what a turn spends."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from time import monotonic

from router.errors import BudgetSpent
from router.messages import Budget, Usage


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
