"""One attempt at one OpenAI-compatible server, and what its failures mean."""

import json
import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from typing import Any

import openai
from pydantic_core import to_json

from router.errors import SetupError
from router.guards.masking import Masker
from router.models.completion import Completion
from router.models.pricing import tokens_in
from router.models.responses import REASONING, Unfinished, chunk_of, request_of
from router.settings.models import Profile

FAILURES = (openai.OpenAIError, TimeoutError, ValueError, TypeError, AttributeError, LookupError, RecursionError)
"""All but the first two come of an answer that is not in the protocol's shape."""
_OPENAI = "https://api.openai.com/v1"
_MAX_ANSWER_CHUNKS = 20_000
_MAX_SAID_CHARS = 400
_KEY = re.compile(r"\bsk-[\w*.-]{6,}")
_GONE = re.compile(
    r"model_not_found|deploymentnotfound|\bmodel\b[^,;]{0,80}?"
    r"(?:not exist|not found|no longer|(?:is|been|was) (?:deprecated|decommissioned|retired|shut down))",
    re.I,
)
_HINTS = {401: "check the key", 403: "check the key", 404: "check the model's name, and that the URL ends in /v1"}


def chat_body(model: str, profile: Profile, messages: list[dict[str, Any]], options: dict[str, Any]) -> dict[str, Any]:
    if profile.api == "chat" and any(REASONING in message for message in messages):  # as after a fallback
        messages = [{key: value for key, value in message.items() if key != REASONING} for message in messages]
    if profile.typed_enums:
        options = _with_enum_types(options)
    body = {"model": model, "messages": messages, "stream": True, **options}
    if profile.temperature is not None:
        body["temperature"] = profile.temperature
    if profile.reasoning_effort:
        body["reasoning_effort"] = profile.reasoning_effort
    if profile.stream_options:
        body["stream_options"] = {"include_usage": True}
    if wanted := options.get("response_format", {}).get("json_schema"):
        if profile.response_format != "json_schema":
            body["messages"] = _with_schema_in_prompt(messages, wanted["schema"])
            del body["response_format"]
        if profile.response_format == "json_object":
            body["response_format"] = {"type": "json_object"}
        if profile.response_format == "json_schema" and not profile.strict:
            lax = {key: value for key, value in wanted.items() if key != "strict"}
            body["response_format"] = {"type": "json_schema", "json_schema": lax}
    return body | profile.extra_body


def _with_enum_types(schema: Any) -> Any:
    if isinstance(schema, list):
        return [_with_enum_types(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    typed = {key: _with_enum_types(value) for key, value in schema.items()}
    if isinstance(choices := schema.get("enum"), list) and "type" not in schema:
        for name, kinds in (("string", {str}), ("boolean", {bool}), ("integer", {int}), ("number", {int, float})):
            if set(map(type, choices)) - {type(None)} <= kinds:
                return typed | {"type": name}
    return typed


def _with_schema_in_prompt(messages: list[dict[str, Any]], schema: dict[str, Any]) -> list[dict[str, Any]]:
    """Many chat templates take one system message, and only at the start."""
    rule = f"Answer with one JSON object that fits this schema: {json.dumps(schema, ensure_ascii=False)}"
    if messages and messages[0]["role"] == "system":
        return [messages[0] | {"content": f"{messages[0]['content']}\n{rule}"}, *messages[1:]]
    return [{"role": "system", "content": rule}, *messages]


_Chunks = openai.AsyncStream[object]


@dataclass(frozen=True)
class Address:
    url: str
    key: str = field(repr=False)
    is_default: bool


def address_of(model: str, profile: Profile, variables: Mapping[str, str]) -> Address:
    """`OPENAI_API_KEY` belongs to `OPENAI_BASE_URL`. Any other server gets only the key that its profile names."""
    default = (variables.get("OPENAI_BASE_URL") or _OPENAI).rstrip("/")
    url = (profile.base_url or default).rstrip("/")
    if profile.key_variable and not variables.get(profile.key_variable):
        raise SetupError(f"The profile of {model} takes its key from {profile.key_variable}, which is not set.")
    name = profile.key_variable or ("OPENAI_API_KEY" if url == default else "")
    key = variables.get(name, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise SetupError(f"{name} has a character that no API key has. Copy the key again.")
    return Address(url, key, url == default)


class Endpoint:
    """Calls go through the SDK's `post`, which keeps its transport, stream parsing and errors but not its typed layer.

    Against the scripted model, with nine tools and a one-sentence answer, a call takes 1.2 ms of CPU this way and
    2.4 ms through `chat.completions.create`. The types would add no check, as the SDK does not validate a chunk,
    and `Completion` must read what real endpoints send outside them.
    """

    def __init__(self, address: Address) -> None:
        self._client = openai.AsyncOpenAI(
            api_key=address.key or "none",
            base_url=address.url,
            max_retries=0,
            http_client=openai.DefaultAioHttpClient(follow_redirects=False),
        )
        self.address = address
        self._chat_url, self._responses_url = f"{address.url}/chat/completions", f"{address.url}/responses"
        # What the client tells of itself and this machine is half of the headers, and each is copied many times.
        told = [*map(str.lower, self._client.default_headers), "x-stainless-retry-count", "x-stainless-read-timeout"]
        self._headers: dict[str, Any] = {name: openai.omit for name in told if name.startswith("x-stainless-")}
        if not address.is_default:
            # The client adds headers from OPENAI_* variables, which are meant for the default endpoint alone.
            own = {"authorization": f"Bearer {address.key or 'none'}", "content-type": "application/json"}
            self._headers = dict.fromkeys(told, openai.omit) | own

    async def aclose(self) -> None:
        await self._client.close()

    async def chat(self, step: str, body: dict[str, Any], cut_at: int | None = None, api: str = "chat") -> Completion:
        """With `cut_at`, the stream is dropped after about that many tokens, as the endpoint takes no limit."""
        responses = api == "responses"
        stream = await self._client.post(
            self._responses_url if responses else self._chat_url,
            content=to_json(request_of(body) if responses else body),
            options={"headers": self._headers | {"X-Switchdesk-Step": step}},
            cast_to=object,
            stream=True,
            stream_cls=_Chunks,
        )
        completion, chunks = Completion(), 0
        async with stream:
            async for chunk in stream:
                if not isinstance(chunk, dict) or (chunks := chunks + 1) > _MAX_ANSWER_CHUNKS:
                    raise ValueError("not a chat completion")
                completion.add(chunk_of(chunk) if responses else chunk)
                if cut_at and completion.finish_reason is None and tokens_in(completion.written) >= cut_at:
                    completion.finish_reason = "length"
                    break
        if completion.finish_reason is None:
            raise ValueError("the stream ended half way")
        to_json(completion.as_message())  # a lone surrogate raises here, not later
        return completion

    async def embed(self, body: dict[str, Any]) -> tuple[list[list[float]], object]:
        """The vectors in the order of the input, and the usage as it was reported."""
        options: openai.RequestOptions = {"headers": self._headers | {"X-Switchdesk-Step": "embed"}}
        answer: Any = await self._client.post("/embeddings", body=body, options=options, cast_to=object)
        rows = sorted(answer["data"], key=lambda row: row.get("index") or 0)
        vectors = [row["embedding"] for row in rows]
        if len(vectors) != len(body["input"]) or not all(v and math.isfinite(math.hypot(*v)) for v in vectors):
            raise ValueError("not one vector of numbers for each text")
        return vectors, answer.get("usage")

    def explained(self, error: BaseException, model: str) -> str:
        """Say why a call failed, with the provider's own words. They are masked, and may have quoted the key."""
        status, said = status_of(error), _said(error)
        if status in (400, 404, 410) and _GONE.search(said):
            hint = f"the model {model} is gone, misspelt or closed to this key; name another in SWITCHDESK_MODEL"
        else:
            hint = _HINTS.get(status or 0, "")
        why = ": ".join(filter(None, [f"HTTP {status}" if status else cause(error), hint]))
        if self.address.key:
            said = said.replace(self.address.key, "[SECRET]")
        masker = Masker()
        said = masker.redact(masker.clip(_KEY.sub("[SECRET]", said), _MAX_SAID_CHARS))
        return f"{why}. It said: {said}" if said else why


def _said(error: BaseException) -> str:
    """Return the provider's message on one line, after the parameter and the code that it gives."""
    body = error.body if isinstance(error, openai.APIError) else str(error) if isinstance(error, Unfinished) else None
    match body:
        case [{"error": inner}]:  # as Gemini sends it
            body = inner
    if isinstance(body, dict) and body.get("message"):
        body = ": ".join(
            part for key in ("param", "code", "message") if isinstance(part := body.get(key), str) and part
        )
    return " ".join("".join(c if c.isprintable() else " " for c in str(body or "")[:10_000]).split())


def complaint_in(error: BaseException) -> str:
    """Return what the endpoint found wrong with the request, unmasked. It is empty for any other failure."""
    said = _said(error)
    return said if (status := status_of(error)) in (400, 413, 422) or (status == 404 and "/responses" in said) else ""


def cause(error: BaseException) -> str:
    """The client calls a refused connection a timeout, so its own name for one would mislead an operator."""
    if isinstance(error, openai.APIConnectionError):
        while error.__cause__:
            error = error.__cause__
    return type(error).__name__


def status_of(error: BaseException) -> int | None:
    return error.status_code if isinstance(error, openai.APIStatusError) else None


def is_silence(error: BaseException) -> bool:
    return isinstance(error, TimeoutError | openai.APIConnectionError)


def pause_before_retry(error: Exception) -> float | None:
    """Return the seconds to wait, or None when trying again cannot help."""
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
