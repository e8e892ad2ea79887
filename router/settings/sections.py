"""The small sections of switchdesk.toml: limits, levels, spending, memory, caches, handoff and the webhook."""

import base64
from decimal import Decimal
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import AnyHttpUrl, Field, Secret, SecretStr, field_validator, model_validator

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
    """This limit is for one day."""
    day: _Day = _Day()
    week: _Week = _Week()
    """It only raises alerts."""
    alert_percents: tuple[Annotated[int, Field(ge=1, le=100)], ...] = (80, 100)
    time_zone: ZoneInfo | None = None
    """Where days begin; `shop.time_zone` if unset, or else UTC."""


class Signal(Strict):
    share: Share = 0.5
    """It must have gone badly for this share of the customers in the window."""
    customers: int = Field(5, ge=2)
    """It must have gone badly for at least this many customers."""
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


class HandoffSettings(Strict):
    away_seconds: float = Field(90, ge=1, le=3_600)
    """An operator unheard for this long is gone. A browser slows a hidden tab's timers to one a minute."""
    reply_seconds: float = Field(300, ge=1, le=86_400)
    """The longest that a customer waits for the operator who has their conversation."""


class CacheSettings(Strict):
    enabled: bool = True
    seconds: float = Field(600, gt=0, le=86_400)
    entries: int = Field(1_000, ge=1, le=20_000, description="In each cache of each process.")
    similarity: float = Field(0.95, gt=0, le=1, description="The cosine at which two questions count as one.")


class KnowledgeSettings(Strict):
    coverage: float = Field(0.55, gt=0, le=1, description="The share of a question that a passage's words must match.")
    similarity: float = Field(0.7, gt=0, le=1, description="The cosine at which a passage counts without that.")


class MemorySettings(Strict):
    facts: bool = Field(True, description="Remember facts about a customer from one conversation to the next.")
    preferences: bool = Field(True, description="Have the small model pick out preferences that a customer states.")
    days: int = Field(365, ge=1, le=3_650, description="How long a fact is kept after it was last given.")
    store: str | None = Field(None, pattern=r"^[\w.]+:\w+$", description="module:class of a `FactStore`; else Redis.")
    store_seconds: float = Field(2, gt=0, le=30, description="How long that store may take to answer.")


class ToolLimits(Strict):
    max_seconds: float = Field(300, gt=0, le=300, description="The most that any tool's `timeout` counts for.")
    breaker_failures: int = Field(5, ge=1, description="Failures in a row after which a tool rests.")


class AdmissionLimits(Strict):
    per_minute: int = Field(30, ge=1, le=1_000_000)
    """A customer's messages, and as many decisions and new conversations. A minute's worth may come at once."""
    backlog: int = Field(600, ge=1)
    """Conversations with a turn in hand, on the whole desk."""
    streams: int = Field(10_000, ge=1)
    """On one gateway."""
    streams_per_customer: int = Field(32, ge=1)
    """On one gateway."""


class WriteBurst(Strict):
    """More than `attempts` within `seconds` stop a conversation's writes."""

    attempts: int = Field(15, ge=1, le=1_000)
    seconds: float = Field(120, gt=0)


class Webhook(Strict):
    """The setting `[webhook]`. Many receivers carry a credential in their URL, so that is a secret too."""

    url: Secret[AnyHttpUrl] | None = None
    secret: SecretStr | None = None

    @field_validator("secret")
    @classmethod
    def _is_a_key(cls, secret: SecretStr | None) -> SecretStr | None:
        if secret is not None and not 24 <= len(signing_key(secret)) <= 64:
            raise ValueError("write whsec_ and then 24 to 64 random bytes in base64 (openssl rand -base64 32)")
        return secret

    @model_validator(mode="after")
    def _can_sign(self) -> Self:
        if self.url is not None and self.secret is None:
            raise ValueError("a `url` needs a `secret` to sign with")
        return self


def signing_key(secret: SecretStr) -> bytes:
    try:
        return base64.b64decode(secret.get_secret_value().strip().removeprefix("whsec_"), validate=True)
    except ValueError:
        return b""
