"""The settings `[spending]` and `[levels]`."""

from decimal import Decimal
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from pydantic import Field

from router.messages import Level, Strict

# Redis's scripts count in doubles, which are exact up to 9e15.
Tokens = Annotated[int, Field(gt=0, le=10**15)]
Cost = Annotated[Decimal, Field(gt=0, le=10**9)]
Share = Annotated[float, Field(gt=0, le=1)]
Seconds = Annotated[float, Field(gt=0, le=86_400)]
SignalName = Literal["model_failures", "model_latency", "tool_failures", "ratings"]


class Limit(Strict):
    tokens: Tokens
    cost: Cost


# A class each, so that setting one of the two leaves the other at its default.
class _Conversation(Limit):
    tokens: Tokens = 1_000_000
    cost: Cost = Decimal(2)


class _Customer(Limit):
    tokens: Tokens = 2_000_000
    cost: Cost = Decimal(5)


class _Day(Limit):
    tokens: Tokens = 100_000_000
    cost: Cost = Decimal(250)


class _Week(Limit):
    tokens: Tokens = 500_000_000
    cost: Cost = Decimal(1_250)


class Spending(Strict):
    conversation: _Conversation = _Conversation()
    customer: _Customer = _Customer()
    """In one day."""
    day: _Day = _Day()
    week: _Week = _Week()
    """It only raises alerts."""
    alert_percents: tuple[Annotated[int, Field(ge=1, le=100)], ...] = (80, 100)
    time_zone: ZoneInfo | None = None
    """Where days begin; `shop.time_zone` if unset, or else UTC."""


class Signal(Strict):
    share: Share = 0.5
    """Of the customers in the window, for whom it went badly."""
    customers: int = Field(5, ge=2)
    """For whom it went badly, at the least."""
    seconds: Seconds = 120
    """The window, and how long the desk stays down afterwards."""


class _Ratings(Signal):
    seconds: Seconds = 1_800


class Levels(Strict):
    automatic: bool = True
    recovery: Literal["automatic", "operator"] = "automatic"
    lowest: Level = "human"
    slow_seconds: Seconds = 8
    model_failures: Signal = Signal()
    model_latency: Signal = Signal()
    tool_failures: Signal = Signal()
    ratings: _Ratings = _Ratings()

    @property
    def signals(self) -> dict[SignalName, Signal]:
        return {
            "model_failures": self.model_failures,
            "model_latency": self.model_latency,
            "tool_failures": self.tool_failures,
            "ratings": self.ratings,
        }
