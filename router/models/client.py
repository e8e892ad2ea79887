"""Chat completions over the `openai` client, with one retry policy and a budget."""

import asyncio
import json
import os
import time
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar

import openai
import structlog
from pydantic import BaseModel

from router.errors import ModelError
from router.messages import Usage
from router.models import privacy
from router.models.budget import Meter
from router.models.completion import Completion, Prompt, Step, parse_object
from router.settings import Settings, Tier

log = structlog.get_logger()

Shape = TypeVar("Shape", bound=BaseModel)

_TIERS: dict[Step, Tier] = {"route": "small", "extract": "small", "summarise": "medium"}
_MAX_ANSWER_TOKENS = 2_000
_MAX_ANSWER_CHUNKS = 20_000
_MALFORMED = (ValueError, TypeError, AttributeError, LookupError, RecursionError)


class Models:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._client = openai.AsyncOpenAI(
            api_key=os.environ.get("OPENAI_API_KEY") or "none",
            base_url=os.environ.get("OPENAI_BASE_URL") or "https://api.openai.com/v1",
            max_retries=0,
            http_client=openai.DefaultAioHttpClient(),
        )
        # OpenAI's reasoning models reject `max_tokens`; many other servers know nothing else.
        self._length_key = "max_completion_tokens" if self._client.base_url.host == "api.openai.com" else "max_tokens"

    async def aclose(self) -> None:
        await self._client.close()

    async def ask_for(self, shape: type[Shape], prompt: Prompt, meter: Meter, deadline: float) -> Shape:
        """An answer of that shape, validated here whatever the endpoint promised. Raises `ModelError`."""
        wanted = {"type": "json_schema", "json_schema": {"name": prompt.step, "schema": shape.model_json_schema()}}
        completion = await self.complete(replace(prompt, options={"response_format": wanted}), meter, deadline)
        try:
            return shape.model_validate(parse_object(completion.answer))
        except ValueError:
            meter.health["model_failures"] += 1
            raise ModelError("its answer does not fit the schema") from None

    async def complete(self, prompt: Prompt, meter: Meter, deadline: float) -> Completion:
        """Raises `ModelError`, always before `deadline` (Unix time)."""
        model = self._settings.model_for(prompt.tier or _TIERS.get(prompt.step, "main")) or ""
        messages = [privacy.masked(message, prompt.masker) for message in prompt.messages]
        body = {"model": model, "messages": messages, "stream": True, **prompt.options}
        body["stream_options"] = {"include_usage": True}
        prompt_tokens = len(json.dumps(body, ensure_ascii=False).encode()) // 4
        estimate = self._priced(model, prompt_tokens, 0)
        for retries_left in range(self._settings.model_retries, -1, -1):
            if (seconds := min(self._settings.model_seconds, deadline - time.time())) <= 0:
                break
            body[self._length_key] = min(meter.begin_model_call(estimate), _MAX_ANSWER_TOKENS)
            try:
                with meter.watching_model():
                    async with asyncio.timeout(seconds):
                        completion = await self._stream(body)
            except (openai.OpenAIError, TimeoutError, *_MALFORMED) as error:
                meter.end_model_call(estimate, estimate.model_copy(update={"estimated": True}))
                status = error.status_code if isinstance(error, openai.APIStatusError) else None
                log.warning("a model call failed", model=model, cause=_cause(error), status=status)
                pause = _pause_before_retry(error)
                if pause is None or not retries_left or time.time() + pause >= deadline:
                    raise ModelError(f"the endpoint failed: {_cause(error)}") from error
                await asyncio.sleep(pause)
            else:
                meter.end_model_call(estimate, self._usage(model, completion, prompt_tokens))
                privacy.restore(completion, prompt.masker)
                return completion
        raise ModelError("no time is left for a model call")

    async def _stream(self, body: dict[str, Any]) -> Completion:
        # `post` skips the typed layer, which doubles the cost of a call and drops nothing that is needed.
        stream = await self._client.post(
            "/chat/completions", body=body, cast_to=object, stream=True, stream_cls=openai.AsyncStream[object]
        )
        completion, chunks = Completion(), 0
        async with stream:
            async for chunk in stream:
                if not isinstance(chunk, dict) or (chunks := chunks + 1) > _MAX_ANSWER_CHUNKS:
                    raise ValueError("not a chat completion")
                completion.add(chunk)
        if completion.finish_reason is None:
            raise ValueError("the stream ended half way")
        json.dumps(completion.as_message(), ensure_ascii=False).encode()  # a lone surrogate raises here, not later
        return completion

    def _usage(self, model: str, completion: Completion, prompt_tokens: int) -> Usage:
        match completion.usage:
            case {"prompt_tokens": int(sent), "completion_tokens": int(written)} if sent > 0 and written >= 0:
                return self._priced(model, sent, written)
        text = completion.content + "".join(call.name + call.arguments for call in completion.calls)
        usage = self._priced(model, prompt_tokens, len(text.encode(errors="replace")) // 4 + 1)
        return usage.model_copy(update={"estimated": True})

    def _priced(self, model: str, sent: int, written: int) -> Usage:
        price = self._settings.prices.get(model)
        cost = (sent * price.input + written * price.output) / 1_000_000 if price else Decimal(0)
        return Usage(model_calls=1, tokens=sent + written, cost=cost)


def _cause(error: BaseException) -> str:
    """The client calls a refused connection a timeout, so its own name for one would mislead an operator."""
    if isinstance(error, openai.APIConnectionError):
        while error.__cause__:
            error = error.__cause__
    return type(error).__name__


def _pause_before_retry(error: Exception) -> float | None:
    """None when trying again cannot help."""
    if not isinstance(error, openai.APIStatusError):
        return 0.1
    if error.status_code not in (408, 429) and error.status_code < 500:
        return None
    asked = error.response.headers.get("Retry-After", "")
    with suppress(ValueError):
        return max(0, float(asked))
    with suppress(ValueError, OverflowError):
        return max(0, parsedate_to_datetime(asked).timestamp() - time.time())
    return 0.25
