"""Chat completions and embeddings: masked, metered, and under one policy of retries, fallbacks and breakers."""

import asyncio
import json
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import replace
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
    is_silence,
    pause_before_retry,
    status_of,
)
from router.models.steps import ModelRow, affordable, believable, models_in_use, priced, row_for, tokens_in
from router.settings import Settings, environment
from router.settings.models import Profile

log = structlog.get_logger()
_BATCH = 64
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
Parsed = TypeVar("Parsed")


class Models:
    def __init__(self, settings: Settings) -> None:
        self._settings, table, variables = settings, settings.models, environment(settings.workspace)
        addresses = {model: address_of(model, self._profile(model), variables) for model in models_in_use(settings)}
        self._opened = {address: Endpoint(address) for address in set(addresses.values())}
        self._endpoints = {model: self._opened[address] for model, address in addresses.items()}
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
        for start in range(0, len(texts), _BATCH):
            batch = [masker.mask(text) or " " for text in texts[start : start + _BATCH]]  # OpenAI rejects ""
            with span("model", "embed", model=row.model, tier="embedding", texts=len(batch)) as asking:
                vectors += await self._tried(row, partial(self._embed_once, row, batch, meter, asking), deadline)
        if len(set(map(len, vectors))) > 1:
            raise ModelError("its vectors differ in length")
        return vectors

    async def _chat(self, row: ModelRow, prompt: Prompt, meter: Meter, deadline: float) -> Completion:
        profile = self._profile(row.model)
        if "tools" in prompt.options and not profile.tools:
            raise ModelError("its profile says that it takes no tools")
        body = chat_body(row.model, profile, prompt.messages, prompt.options)
        try:
            with span("model", row.step, prompt.messages, model=row.model, tier=row.tier or "") as asking:
                completion = await self._tried(row, partial(self._chat_once, row, body, meter, asking), deadline)
                asking.output = completion  # restored before the trace reads it, and masked again with the rest
                return completion
        except _Resting:
            meter.health["model_calls"] += 1
            meter.health["model_failures"] += 1
            raise

    async def _tried(self, row: ModelRow, attempt: Callable[[float], Awaitable[Parsed]], deadline: float) -> Parsed:
        """The one retry policy. `attempt` is given the seconds that it may take."""
        breaker = self._breakers[row.model]
        for retries_left in range(row.retries, -1, -1):
            if (seconds := min(row.seconds, deadline - time.time())) <= 0:
                break
            if not breaker.admits(time.monotonic()):
                raise _Resting("the endpoint has stopped answering, and is being rested")
            try:
                answer = await attempt(seconds)
            except FAILURES as error:
                log.warning("a model call failed", model=row.model, cause=cause(error), status=status_of(error))
                if not is_silence(error):
                    breaker.answered()
                elif seconds >= min(row.seconds, _FAIR_SECONDS):
                    breaker.failed(time.monotonic())
                pause = pause_before_retry(error)
                if pause is None or not retries_left or time.time() + pause >= deadline:
                    raise ModelError(f"the endpoint failed: {cause(error)}") from error
                await asyncio.sleep(pause)
            else:
                breaker.answered()
                return answer
        raise ModelError("no time is left for a model call")

    async def _chat_once(
        self, row: ModelRow, body: dict[str, Any], meter: Meter, asking: OpenSpan, seconds: float
    ) -> Completion:
        profile, endpoint = self._profile(row.model), self._endpoints[row.model]
        price, sent = self._settings.prices.get(row.model), tokens_in(to_json(body))
        longest = row.answer_tokens or profile.answer_tokens
        if (most := min(longest, affordable(price, sent, meter.budget, meter.usage))) < 1:
            raise BudgetSpent("no tokens or money are left")
        # The answer's price is held until it is known, so that calls made at once cannot overspend together.
        held, spent = Usage(model_calls=1, tokens=sent, cost=priced(price, sent, most).cost), None
        key = profile.length_key or endpoint.length_key
        limited, cut_at = (body, most) if key == "none" else (body | {key: most}, None)
        meter.begin_model_call(held)
        try:
            with meter.watching_model():
                async with asyncio.timeout(seconds):
                    completion = await endpoint.chat(row.step, limited, cut_at)
            match completion.usage:
                case {"prompt_tokens": int(read), "completion_tokens": int(written)} if (
                    read > 0 and believable(read, to_json(body)) and believable(written, completion.written)
                ):
                    sent, spent = read, priced(price, read, written)
                case _:
                    spent = priced(price, sent, min(tokens_in(completion.written) + 1, most), estimated=True)
            return completion
        finally:
            meter.end_model_call(held, spent := spent or priced(price, sent, 0, estimated=True))
            _add_attempt(asking, sent, spent)

    async def _embed_once(
        self, row: ModelRow, texts: list[str], meter: Meter, asking: OpenSpan, seconds: float
    ) -> list[list[float]]:
        """Its failures stay out of `meter.health`: search goes on by words, so they are no reason to descend."""
        price = self._settings.prices.get(row.model)
        estimate = priced(price, sum(map(tokens_in, texts)) + len(texts), 0, estimated=True)
        body = {"model": row.model, "input": texts, "encoding_format": "float", **self._profile(row.model).extra_body}
        meter.begin_model_call(held := estimate.model_copy(update={"estimated": False}))
        spent = estimate
        try:
            async with asyncio.timeout(seconds):
                vectors, usage = await self._endpoints[row.model].embed(body)
            match usage:
                case {"prompt_tokens": int(read)} if read > 0 and believable(read, "".join(texts)):
                    spent = priced(price, read, 0)
            return vectors
        finally:
            meter.end_model_call(held, spent)
            _add_attempt(asking, spent.tokens, spent)

    def _profile(self, model: str) -> Profile:
        return self._settings.models.profiles.get(model, _USUAL)


def _add_attempt(asking: OpenSpan, sent: int, spent: Usage) -> None:
    notes = asking.attributes
    for name, count in (("attempts", 1), ("input_tokens", sent), ("output_tokens", spent.tokens - sent)):
        notes[name] = int(notes.get(name, 0)) + count
    notes["cost"] = str(Decimal(str(notes.get("cost", 0))) + spent.cost)


class _Resting(ModelError):
    """The breaker is open, and nothing was sent."""
