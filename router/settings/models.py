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

    tier: Tier | None = Field(None, description="In place of the step's usual tier.")
    seconds: float | None = Field(None, gt=0, allow_inf_nan=False, description="In place of `model_seconds`.")
    retries: int | None = Field(None, ge=0, le=5, description="In place of `model_retries`.")
    fallback: str | None = Field(None, min_length=1, description="The model to try when the first fails.")
    answer_tokens: int | None = Field(None, ge=1, le=16_000, description="In place of the profile's.")


class Profile(Strict):
    """One model's endpoint and quirks. What it leaves out comes from what is known of the provider."""

    base_url: str | None = Field(None, pattern=r"^https?://[^\s/@?#]+(/[^\s?#]*)?$", description="Its endpoint.")
    key_variable: str | None = Field(None, pattern=r"^[A-Z_][A-Z0-9_]*$", description="The variable with its key.")
    response_format: Literal["json_schema", "json_object", "none"] = Field(
        "json_schema", description="How JSON is asked for."
    )
    strict: bool = Field(True, description="Send `strict` with the routing schema.")
    tools: bool = Field(True, description="False skips the agent loop.")
    stream_options: bool = Field(True, description="Ask for usage.")
    temperature: float | None = Field(None, ge=0, le=2, description="Not sent if unset.")
    length_key: LengthKey | None = Field(None, description="The request's field for the longest answer.")
    answer_tokens: int = Field(2_000, ge=1, le=16_000, description="The longest answer.")
    api: Literal["chat", "responses"] = Field("chat", description="Chat completions, or the Responses API.")
    reasoning_effort: str | None = Field(None, min_length=1, description="Such as `none` or `low`. Not sent if unset.")
    typed_enums: bool = Field(False, description="Give a `type` to each `enum` that has none.")
    embedding_batch: int = Field(64, ge=1, le=64, description="The most texts in one request for embeddings.")
    extra_body: dict[str, JsonValue] = Field({}, description="More fields for each request.")

    @model_validator(mode="after")
    def _leaves_the_request_alone(self) -> Self:
        if taken := sorted(_SET_BY_THE_DESK & self.extra_body.keys()):
            raise ValueError(f"extra_body cannot set {', '.join(taken)}")
        return self


class ModelTable(Strict):
    steps: dict[ModelUse, StepRow] = Field(
        {}, description="By step: route, extract, summarise, agent, plan, reflect, judge or embed."
    )
    profiles: dict[str, Profile] = Field({}, description="By the model's name.")
    breaker_failures: int = Field(3, ge=1, description="Failures in a row after which a model rests.")
    breaker_seconds: float = Field(30, gt=0, allow_inf_nan=False, description="How long it rests.")

    @model_validator(mode="after")
    def _embeds_with_one_model(self) -> Self:
        if (row := self.steps.get("embed")) and (row.tier or row.fallback):
            raise ValueError("the embed step takes no tier or fallback: two models' vectors cannot be compared")
        return self
