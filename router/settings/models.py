"""The `[models]` settings: which model takes each step, where it is served, and what may be sent to it."""

from typing import Literal, Self

from pydantic import Field, JsonValue, model_validator

from router.messages import Strict

Tier = Literal["small", "medium", "main"]
ModelUse = Literal["route", "extract", "summarise", "agent", "plan", "reflect", "judge", "embed"]
LengthKey = Literal["max_tokens", "max_completion_tokens", "none"]

TIERS: dict[ModelUse, Tier] = {"route": "small", "extract": "small", "summarise": "medium"}
"""Every other step takes the main tier."""

_SET_BY_THE_DESK = frozenset({"model", "messages", "input", "stream", "tools", "max_tokens", "max_completion_tokens"})


class StepRow(Strict):
    """What is left out is the step's usual tier, `model_seconds`, `model_retries` and the profile's length."""

    tier: Tier | None = None
    seconds: float | None = Field(None, gt=0, allow_inf_nan=False)
    retries: int | None = Field(None, ge=0, le=5)
    fallback: str | None = Field(None, min_length=1)
    answer_tokens: int | None = Field(None, ge=1, le=16_000)


class Profile(Strict):
    """One model's endpoint and quirks. The defaults suit OpenAI's API."""

    base_url: str | None = Field(None, pattern=r"^https?://[^\s/@?#]+(/[^\s?#]*)?$")
    key_variable: str | None = Field(None, pattern=r"^[A-Z_][A-Z0-9_]*$")
    response_format: Literal["json_schema", "json_object", "none"] = "json_schema"
    strict: bool = True
    tools: bool = True
    stream_options: bool = True
    temperature: float | None = Field(None, ge=0, le=2)
    length_key: LengthKey | None = None
    answer_tokens: int = Field(2_000, ge=1, le=16_000)
    extra_body: dict[str, JsonValue] = {}

    @model_validator(mode="after")
    def _leaves_the_request_alone(self) -> Self:
        if taken := sorted(_SET_BY_THE_DESK & self.extra_body.keys()):
            raise ValueError(f"extra_body cannot set {', '.join(taken)}")
        return self


class ModelTable(Strict):
    steps: dict[ModelUse, StepRow] = {}
    profiles: dict[str, Profile] = {}
    breaker_failures: int = Field(3, ge=1)
    breaker_seconds: float = Field(30, gt=0, allow_inf_nan=False)

    @model_validator(mode="after")
    def _embeds_with_one_model(self) -> Self:
        if (row := self.steps.get("embed")) and (row.tier or row.fallback):
            raise ValueError("the embed step takes no tier or fallback: two models' vectors cannot be compared")
        return self
