"""Chat completions and embeddings: masked, metered, and under one policy of retries, fallbacks and breakers."""

import asyncio
import json
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import partial
from typing import Any, TypeVar

import structlog
from pydantic import BaseModel
from pydantic_core import to_json

from router.core.breaker import Breaker
from router.core.spans import OpenSpan, span
from router.errors import BudgetSpent, ModelError
from router.guards.masking import Masker
from router.levels.budget import Meter
from router.messages import Usage
from router.models.completion import Completion, Prompt, parse_object
from router.models.endpoint import (
    FAILURES,
    Endpoint,
    address_of,
    cause,
    chat_body,
    complaint_in,
    is_silence,
    pause_before_retry,
    status_of,
)
from router.models.pricing import affordable, believable, cached_in, priced, tokens_in
from router.models.providers import Change, notes_on, profile_for, remedy
from router.models.steps import ModelRow, models_in_use, row_for
from router.settings import Settings, environment
from router.settings.models import Profile

log = structlog.get_logger()
BATCH = 64
_FAIR_SECONDS = 2  # an attempt that the turn's deadline cut shorter than this says nothing of the endpoint
_USUAL = Profile()


def masked(message: dict[str, Any], masker: Masker) -> dict[str, Any]:
    """A provider's own fields were never restored, so they go back as they came."""
    message = dict(message)
    if message.get("content"):
        message["content"] = masker.mask(message["content"])
    if "tool_calls" in message:
        message["tool_calls"] = [
            call | {"function": call["function"] | {"arguments": masker.mask(call["function"]["arguments"])}}
            for call in message["tool_calls"]
        ]
    return message


def restore(completion: Completion, masker: Masker) -> None:
    completion.content = _restored(completion.content, masker)
    for call in completion.calls:
        call.arguments = _restored(call.arguments, masker)


def _restored(text: str, masker: Masker) -> str:
    """Inside JSON a value is restored as a string, so that a quote in it breaks nothing."""
    if (plain := masker.restore(text)) != text:
        with suppress(ValueError):
            return json.dumps(masker.restore_in(parse_object(text)), ensure_ascii=False)
    return plain


Shape = TypeVar("Shape", bound=BaseModel)
_Answer = TypeVar("_Answer")


@dataclass(slots=True)
class _Trial:
    """One attempt at a call, which is sent again for as long as a refusal suggests a change that is yet untried."""

    profile: Profile
    own: Profile
    until: float
    """By the event loop's clock."""
    changes: list[Change] = field(default_factory=list)

    def adapts_to(self, error: BaseException, body: dict[str, Any]) -> bool:
        if change := remedy(complaint_in(error), body, self.profile, self.own, self.changes):
            self.changes.append(change)
            self.profile = self.profile.model_copy(update=dict([change]))
        return change is not None


class Models:
    def __init__(self, settings: Settings) -> None:
        self._settings, table, variables = settings, settings.models, environment(settings.workspace)
        addresses = {model: address_of(model, self._own(model), variables) for model in models_in_use(settings)}
        self._opened = {address: Endpoint(address) for address in set(addresses.values())}
        self._endpoints = {model: self._opened[address] for model, address in addresses.items()}
        self.profiles = {model: profile_for(at.url, model, self._own(model)) for model, at in addresses.items()}
        """What is sent to each model, with what this process has learnt from refusals."""
        for model, address in addresses.items():
            for note in notes_on(address.url, model):
                log.warning("a model needs attention", model=model, note=note)
        self._breakers = defaultdict[str, Breaker](lambda: Breaker(table.breaker_failures, table.breaker_seconds))

    async def aclose(self) -> None:
        for endpoint in self._opened.values():
            await endpoint.aclose()

    @property
    def embeds(self) -> bool:
        return bool(self._settings.model_embedding)

    async def ask_for(self, shape: type[Shape], prompt: Prompt, meter: Meter, deadline: float) -> Shape:
        """An answer of that shape, validated here whatever the endpoint promised. Raises `ModelError`."""
        wanted = {"type": "json_schema", "json_schema": {"name": prompt.step, "schema": shape.model_json_schema()}}
        completion = await self.complete(replace(prompt, options={"response_format": wanted}), meter, deadline)
        try:
            return shape.model_validate(parse_object(completion.answer or "null"))
        except ValueError:
            meter.health["model_failures"] += 1
            raise ModelError("its answer does not fit the schema") from None

    async def complete(self, prompt: Prompt, meter: Meter, deadline: float) -> Completion:
        """Raises `ModelError`, always before `deadline` (Unix time)."""
        row = row_for(prompt.step, self._settings, prompt.tier)
        sent = replace(prompt, messages=[masked(message, prompt.masker) for message in prompt.messages])
        if row.fallback is None:
            completion = await self._chat(row, sent, meter, deadline)
        else:
            failures = meter.health["model_failures"]
            try:
                completion = await self._chat(row, sent, meter, (time.time() + deadline) / 2)
            except ModelError:
                completion = await self._chat(replace(row, model=row.fallback), sent, meter, deadline)
                meter.health["model_failures"] = failures  # a desk that its fallback serves need not descend
        restore(completion, prompt.masker)
        return completion

    async def embed(self, texts: Sequence[str], masker: Masker, meter: Meter, deadline: float) -> list[list[float]]:
        """A vector for each text. Every 64 texts count as one model call. Raises `ModelError`."""
        if not self.embeds:
            raise ModelError("no embedding model is set")
        row, vectors = row_for("embed", self._settings), []
        for start in range(0, len(texts), BATCH):
            batch = [masker.mask(text) or " " for text in texts[start : start + BATCH]]  # OpenAI rejects ""
            with span("model", "embed", model=row.model, tier="embedding", texts=len(batch)) as asking:
                vectors += await self._with_retries(row, partial(self._embed_once, row, batch, meter, asking), deadline)
        if len(set(map(len, vectors))) > 1:
            raise ModelError("its vectors differ in length")
        return vectors

    async def _chat(self, row: ModelRow, prompt: Prompt, meter: Meter, deadline: float) -> Completion:
        if "tools" in prompt.options and not self.profiles[row.model].tools:
            raise ModelError("its profile says that it takes no tools")
        try:
            with span("model", row.step, prompt.messages, model=row.model, tier=row.tier or "") as asking:
                attempt = partial(self._chat_once, row, prompt, meter, asking)
                completion = await self._with_retries(row, attempt, deadline)
                asking.output = completion  # restored before the trace reads it, and masked again with the rest
                return completion
        except _BreakerOpen:
            meter.health["model_calls"] += 1
            meter.health["model_failures"] += 1
            raise

    async def _with_retries(
        self, row: ModelRow, attempt: Callable[[_Trial], Awaitable[_Answer]], deadline: float
    ) -> _Answer:
        """The one retry policy."""
        breaker = self._breakers[row.model]
        for retries_left in range(row.retries, -1, -1):
            if (seconds := min(row.seconds, deadline - time.time())) <= 0:
                break
            if not breaker.admits(time.monotonic()):
                raise _BreakerOpen("the endpoint has stopped answering, and is being rested")
            try:
                answer = await self._adapting(row.model, attempt, seconds)
            except FAILURES as error:
                why = self._endpoints[row.model].explained(error, row.model)
                log.warning(
                    "a model call failed", model=row.model, cause=cause(error), status=status_of(error), why=why
                )
                if not is_silence(error):
                    breaker.answered()
                elif seconds >= min(row.seconds, _FAIR_SECONDS):
                    breaker.failed(time.monotonic())
                pause = pause_before_retry(error)
                if pause is None or not retries_left or time.time() + pause >= deadline:
                    raise ModelError(f"the endpoint failed: {why}") from None  # a trace would quote it unmasked
                await asyncio.sleep(pause)
            else:
                breaker.answered()
                return answer
        raise ModelError("no time is left for a model call")

    async def _adapting(self, model: str, attempt: Callable[[_Trial], Awaitable[_Answer]], seconds: float) -> _Answer:
        """Make one attempt, changing each parameter that is refused. Changes are kept only if an answer follows."""
        trial = _Trial(self.profiles[model], self._own(model), asyncio.get_running_loop().time() + seconds)
        while True:
            with suppress(_Adapted):
                answer = await attempt(trial)
                break
        if trial.changes:
            known = self.profiles[model]
            if learnt := {name: value for name, value in dict(trial.changes).items() if getattr(known, name) != value}:
                self.profiles[model] = known.model_copy(update=learnt)
                log.warning("adapted to what an endpoint refused", model=model, profile=learnt)
        return answer

    async def _chat_once(
        self, row: ModelRow, prompt: Prompt, meter: Meter, asking: OpenSpan, trial: _Trial
    ) -> Completion:
        profile, endpoint = trial.profile, self._endpoints[row.model]
        body = chat_body(row.model, profile, prompt.messages, prompt.options)
        encoded = to_json(body)
        price, sent = self._settings.prices.get(row.model), tokens_in(encoded)
        longest = row.answer_tokens or profile.answer_tokens
        if (most := min(longest, affordable(price, sent, meter.budget, meter.usage))) < 1:
            raise BudgetSpent("no tokens or money are left")
        # The answer's price is held until it is known, so that calls made at once cannot overspend together.
        held, spent = Usage(model_calls=1, tokens=sent, cost=priced(price, sent, most).cost), None
        key = profile.length_key or "max_tokens"
        limited, cut_at = (body, most) if key == "none" else (body | {key: most}, None)
        meter.begin_model_call(held)
        try:
            with meter.watching_model():
                async with asyncio.timeout_at(trial.until):
                    completion = await endpoint.chat(row.step, limited, cut_at, profile.api)
            match completion.usage:
                case {"prompt_tokens": int(read), "completion_tokens": int(written)} if (
                    read > 0 and believable(read, encoded) and believable(written, completion.written)
                ):
                    if cached := cached_in(completion.usage, read):
                        asking.attributes["cached_tokens"] = cached
                    sent, spent = read, priced(price, read, written, cached=cached)
                case _:
                    spent = priced(price, sent, min(tokens_in(completion.written) + 1, most), estimated=True)
            return completion
        except FAILURES as error:
            if not trial.adapts_to(error, limited):
                raise
            sent, spent = 0, _uncharged(meter)
            meter.health["model_calls"] -= 1
            meter.health["model_failures"] -= 1
            raise _Adapted from None
        finally:
            meter.end_model_call(held, spent := spent or priced(price, sent, 0, estimated=True))
            _add_attempt(asking, sent, spent)

    async def _embed_once(
        self, row: ModelRow, texts: list[str], meter: Meter, asking: OpenSpan, trial: _Trial
    ) -> list[list[float]]:
        """Its failures stay out of `meter.health`: search goes on by words, so they are no reason to descend."""
        price = self._settings.prices.get(row.model)
        estimate = priced(price, sum(map(tokens_in, texts)) + len(texts), 0, estimated=True)
        body = {"model": row.model, "input": texts, "encoding_format": "float", **trial.profile.extra_body}
        endpoint, size = self._endpoints[row.model], trial.profile.embedding_batch
        meter.begin_model_call(held := estimate.model_copy(update={"estimated": False}))
        spent = estimate
        try:
            async with asyncio.timeout_at(trial.until):
                parts = [
                    await endpoint.embed(body | {"input": texts[n : n + size]}) for n in range(0, len(texts), size)
                ]
            counts = [usage.get("prompt_tokens") if isinstance(usage, dict) else None for _, usage in parts]
            reads = [count for count in counts if isinstance(count, int) and count > 0]
            if len(reads) == len(parts) and believable(sum(reads), "".join(texts)):
                spent = priced(price, sum(reads), 0)
            return [vector for vectors, _ in parts for vector in vectors]
        except FAILURES as error:
            if not trial.adapts_to(error, body):
                raise
            spent = _uncharged(meter)
            raise _Adapted from None
        finally:
            meter.end_model_call(held, spent)
            _add_attempt(asking, spent.tokens, spent)

    def _own(self, model: str) -> Profile:
        return self._settings.models.profiles.get(model, _USUAL)


def _uncharged(meter: Meter) -> Usage:
    """A request that was refused for a parameter and is sent again costs nothing, and does not count as a call."""
    meter.usage = meter.usage.model_copy(update={"model_calls": meter.usage.model_calls - 1})
    return Usage()


def _add_attempt(asking: OpenSpan, sent: int, spent: Usage) -> None:
    attributes = asking.attributes
    for name, count in (
        ("attempts", spent.model_calls),
        ("input_tokens", sent),
        ("output_tokens", spent.tokens - sent),
    ):
        attributes[name] = int(attributes.get(name, 0)) + count
    attributes["cost"] = str(Decimal(str(attributes.get("cost", 0))) + spent.cost)


class _Adapted(Exception):
    """The request was refused, and its trial has a change to send it with."""


class _BreakerOpen(ModelError):
    """The breaker is open, and nothing was sent."""
