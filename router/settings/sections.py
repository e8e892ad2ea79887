"""The small sections of switchdesk.toml: limits, levels, spending, memory, caches, handoff and the webhook."""

import base64
from decimal import Decimal
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import AnyHttpUrl, Field, Secret, SecretStr, field_validator, model_validator

from router.messages import Level, Strict

# Redis's scripts count in doubles, which are exact up to 9e15.
Tokens = Annotated[int, Field(gt=0, le=10**15, description="The most tokens.")]
Cost = Annotated[Decimal, Field(gt=0, le=10**9, description="The most cost, in the currency of `prices`.")]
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


class _Guests(Limit):
    tokens: Tokens = 10_000_000
    cost: Cost = Decimal(25)


class _Week(Limit):
    tokens: Tokens = 500_000_000
    cost: Cost = Decimal(1_250)


class Spending(Strict):
    conversation: _Conversation = Field(_Conversation(), description="For a conversation's whole life.")
    customer: _Customer = Field(_Customer(), description="For one customer's day.")
    day: _Day = Field(_Day(), description="For the desk's day.")
    guests: _Guests = Field(_Guests(), description="For all guests' day, which is counted apart from the desk's.")
    week: _Week = Field(_Week(), description="For the desk's week. It only raises alerts.")
    alert_percents: tuple[Annotated[int, Field(ge=1, le=100)], ...] = Field((80, 100), description="When to alert.")
    time_zone: ZoneInfo | None = Field(None, description="Where days begin; else `shop.time_zone`, else UTC.")


class Signal(Strict):
    share: Share = Field(0.5, description="The share of customers for whom it must go badly.")
    customers: int = Field(5, ge=2, description="The fewest customers for whom it must go badly.")
    seconds: Seconds = Field(120, description="The window, and how long the desk stays down afterwards.")


class _Ratings(Signal):
    seconds: Seconds = 1_800


class Levels(Strict):
    automatic: bool = Field(True, description="False turns descent off; pins and budgets still hold.")
    recovery: Literal["automatic", "operator"] = Field("automatic", description="Who undoes a descent.")
    lowest: Level = Field("human", description="The lowest level that descent reaches.")
    slow_seconds: Seconds = Field(8, description="What counts as a slow model call.")
    model_failures: Signal = Field(Signal(), description="Descend when model calls fail.")
    model_latency: Signal = Field(Signal(), description="Descend when model calls are slow.")
    tool_failures: Signal = Field(Signal(), description="Descend when lookups or previews fail.")
    ratings: _Ratings = Field(_Ratings(), description="Descend when a model's replies are rated down.")

    @property
    def signals(self) -> dict[SignalName, Signal]:
        return {
            "model_failures": self.model_failures,
            "model_latency": self.model_latency,
            "tool_failures": self.tool_failures,
            "ratings": self.ratings,
        }


class HandoffSettings(Strict):
    # A browser slows a hidden tab's timers to one a minute.
    away_seconds: float = Field(90, ge=1, le=3_600, description="An operator unheard for this long is gone.")
    reply_seconds: float = Field(300, ge=1, le=86_400, description="The longest wait for an operator's reply.")


class CacheSettings(Strict):
    enabled: bool = Field(True, description="Whether the caches are used.")
    seconds: float = Field(600, gt=0, le=86_400, description="How long an entry lasts.")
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
    per_minute: int = Field(30, ge=1, le=1_000_000, description="A customer's messages, and as many decisions.")
    backlog: int = Field(600, ge=1, description="Conversations with a turn in hand, on the whole desk.")
    streams: int = Field(10_000, ge=1, description="Event streams on one gateway.")
    streams_per_customer: int = Field(32, ge=1, description="One customer's streams on one gateway.")


class PhotoLimits(Strict):
    megabytes: int = Field(10, ge=1, le=50, description="The largest file that a customer may send, in MiB.")
    megapixels: int = Field(50, ge=1, le=80, description="The most pixels that it may have, in millions.")
    per_conversation: int = Field(10, ge=1, le=100, description="The most photos in one conversation.")
    per_day: int = Field(30, ge=1, description="The most files that one customer may send in 24 hours.")
    store_megabytes: int = Field(512, ge=1, description="How much of NATS's disk all photos may take.")


class WriteBurst(Strict):
    """More than `attempts` within `seconds` stop a conversation's writes."""

    attempts: int = Field(15, ge=1, le=1_000, description="More write attempts stop a conversation's writes.")
    seconds: float = Field(120, gt=0, description="The window in which they are counted.")


class Webhook(Strict):
    """The setting `[webhook]`. Many receivers carry a credential in their URL, so that is a secret too."""

    url: Secret[AnyHttpUrl] | None = Field(None, description="Where alerts and tickets are posted.")
    secret: SecretStr | None = Field(None, description="Signs them: `whsec_` and 24 to 64 bytes in base64.")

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
