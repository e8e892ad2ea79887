"""Finding out by trial what a model's endpoint accepts and obeys. No customer's words are sent."""

import asyncio
import time
from dataclasses import dataclass, field
from typing import Any

from router.errors import ModelError
from router.models.completion import Completion, parse_object
from router.models.endpoint import FAILURES, Endpoint, cause, pause_before_retry, status_of
from router.settings.models import Profile

_HELLO = "Say hello."
_SHORT = 8
_ROOMY = 200  # a reasoning model thinks before it answers
_SCHEMA = {
    "type": "object",
    "properties": {"animal": {"type": "string", "enum": ["heron", "otter"]}},
    "required": ["animal"],
    "additionalProperties": False,
}
_TOOL = {"type": "function", "function": {"name": "feed", "description": "Feed an animal.", "parameters": _SCHEMA}}
_HINTS = {401: "check the key", 403: "check the key", 404: "check the model's name, and that the URL ends in /v1"}


@dataclass
class Capabilities:
    """`results` holds "yes", "rejected", "ignored" or "no answer" for each thing tried."""

    seconds: float
    results: dict[str, str] = field(default_factory=dict)
    advice: dict[str, Any] = field(default_factory=dict)
    """The fields of the profile that should change."""
    unusable: bool = False
    """With the profile as it is, the endpoint refuses some of the desk's requests."""


class Probe:
    def __init__(self, endpoint: Endpoint, model: str, profile: Profile, seconds: float) -> None:
        self._endpoint, self._model, self._profile, self._seconds = endpoint, model, profile, seconds
        self._limit: dict[str, int] = {}

    async def run(self) -> Capabilities:
        """Raises `ModelError` if the plainest request fails."""
        started = time.monotonic()
        try:
            await self._ask(_HELLO, cut_at=_SHORT)
        except FAILURES as error:
            raise ModelError(explained(error)) from error
        found = Capabilities(time.monotonic() - started)
        for trial in (self._length, self._extras, self._json, self._tools):
            await trial(found)
        return found

    async def _length(self, found: Capabilities) -> None:
        current = self._profile.length_key or self._endpoint.length_key
        keys = ("max_tokens", "max_completion_tokens")
        for key in keys:
            answer = await self._try("Count from 1 to 100.", {key: _SHORT}, cut_at=_SHORT * 8)
            obeyed = not isinstance(answer, str) and len(answer.written.encode()) < _SHORT * 8 * 4
            found.results[key] = _verdict(answer, obeyed)
        working = [key for key in keys if found.results[key] == "yes"]
        best = current if current in working else next(iter(working), "none")
        self._limit = {} if best == "none" else {best: _ROOMY}
        self._advise(found, "length_key", current, best, found.results.get(current))

    async def _extras(self, found: Capabilities) -> None:
        short = dict.fromkeys(self._limit, _SHORT)
        answer = await self._try(_HELLO, {"stream_options": {"include_usage": True}, **short})
        verdict = found.results["stream_options"] = _verdict(answer, not isinstance(answer, str) and bool(answer.usage))
        if verdict == "rejected":
            self._advise(found, "stream_options", self._profile.stream_options, False, verdict)
        temperature = self._profile.temperature
        answer = await self._try(_HELLO, {"temperature": temperature or 0, **short})
        verdict = found.results["temperature"] = _verdict(answer, True)
        if verdict == "rejected":
            self._advise(found, "temperature", temperature, None, verdict)

    async def _json(self, found: Capabilities) -> None:
        """The question names neither the field nor JSON, so only an endpoint that applies the schema passes."""
        named = {"name": "probe", "schema": _SCHEMA}
        for name, schema in (("strict", named | {"strict": True}), ("json_schema", named)):
            options = {"response_format": {"type": "json_schema", "json_schema": schema}, **self._limit}
            answer = await self._try("Name an animal.", options)
            found.results[name] = _verdict(answer, _object_in(answer).get("animal") in ("heron", "otter"))
        answer = await self._try(
            "Name an animal, in JSON.", {"response_format": {"type": "json_object"}, **self._limit}
        )
        results, current = found.results, self._profile.response_format
        results["json_object"] = _verdict(answer, bool(_object_in(answer)))
        best = next((kind for kind in ("json_schema", "json_object") if results[kind] == "yes"), "none")
        self._advise(found, "response_format", current, best, results.get(current))
        if current == "json_schema" and self._profile.strict and results["strict"] == "rejected":
            found.unusable = True
        if best == "json_schema" and results["strict"] == "rejected":
            self._advise(found, "strict", self._profile.strict, False, None)

    async def _tools(self, found: Capabilities) -> None:
        answer = await self._try("Use the tool to feed the otter.", {"tools": [_TOOL], **self._limit})
        called = not isinstance(answer, str) and any(call.name == "feed" for call in answer.calls)
        verdict = found.results["tools"] = _verdict(answer, called)
        self._advise(found, "tools", self._profile.tools, called, verdict)

    @staticmethod
    def _advise(found: Capabilities, name: str, current: object, best: object, verdict: str | None) -> None:
        """`verdict` is on the current value. A trial that got no answer proves nothing."""
        if current != best and verdict != "no answer":
            found.advice[name] = best
            found.unusable |= verdict == "rejected"

    async def _try(self, question: str, options: dict[str, Any], cut_at: int = _ROOMY) -> Completion | str:
        try:
            return await self._ask(question, cut_at, options)
        except FAILURES as error:
            return "rejected" if pause_before_retry(error) is None else "no answer"

    async def _ask(self, question: str, cut_at: int, options: dict[str, Any] | None = None) -> Completion:
        body = {"model": self._model, "messages": [{"role": "user", "content": question}], "stream": True}
        async with asyncio.timeout(self._seconds):
            return await self._endpoint.chat("probe", body | (options or {}) | self._profile.extra_body, cut_at)


def explained(error: BaseException) -> str:
    """Never the endpoint's own message, which may quote the key."""
    if status := status_of(error):
        return f"HTTP {status}: {_HINTS[status]}" if status in _HINTS else f"HTTP {status}"
    return cause(error)


def _verdict(answer: Completion | str, obeyed: bool) -> str:
    return answer if isinstance(answer, str) else "yes" if obeyed else "ignored"


def _object_in(answer: Completion | str) -> dict[str, Any]:
    try:
        return {} if isinstance(answer, str) else parse_object(answer.answer)
    except ValueError:
        return {}
