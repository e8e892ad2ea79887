"""Finding out by trial what a model's endpoint accepts and obeys. No customer's words are sent."""

import asyncio
import time
from dataclasses import dataclass, field
from typing import Any

from router.errors import ModelError
from router.models.completion import Completion, parse_object
from router.models.endpoint import FAILURES, Endpoint, complaint_in, pause_before_retry
from router.models.providers import LENGTH_KEYS, remedy
from router.settings.models import Profile

_HELLO = "Say hello."
_SHORT = 8
_ROOMIEST = 16_000  # the most that a profile's `answer_tokens` can be
_SCHEMA = {
    "type": "object",
    "properties": {"animal": {"type": "string", "enum": ["heron", "otter"]}},
    "required": ["animal"],
    "additionalProperties": False,
}
_TOOL = {"type": "function", "function": {"name": "feed", "description": "Feed an animal.", "parameters": _SCHEMA}}
_MAY_ALLOW_TOOLS: tuple[dict[str, Any], ...] = ({"reasoning_effort": "none"}, {"api": "responses"})


@dataclass
class Capabilities:
    """`results` holds "yes", "rejected", "adapted to", "ignored", "cut short" or "no answer" for each thing tried."""

    seconds: float
    results: dict[str, str] = field(default_factory=dict)
    advice: dict[str, Any] = field(default_factory=dict)
    """The fields of the profile that should change."""
    unusable: bool = False
    """With the profile as it is, the endpoint refuses some of the desk's requests."""


class Probe:
    """`profile` is what the desk would send by, and `own` is the part of it that the operator wrote."""

    def __init__(self, endpoint: Endpoint, model: str, profile: Profile, own: Profile, seconds: float) -> None:
        self._endpoint, self._model, self._profile, self._own, self._seconds = endpoint, model, profile, own, seconds
        self._length_keys: list[str] = []

    async def run(self) -> Capabilities:
        """Raises `ModelError` if the plainest request fails."""
        started = time.monotonic()
        try:
            await self._ask(_HELLO, cut_at=_SHORT)
        except FAILURES as error:
            raise ModelError(self._endpoint.explained(error, self._model)) from None
        found = Capabilities(time.monotonic() - started)
        for trial in (self._length, self._extras, self._json, self._tools):
            await trial(found)
        return found

    async def _length(self, found: Capabilities) -> None:
        current = self._profile.length_key or "max_tokens"
        for key in LENGTH_KEYS:
            answer = await self._try("Count from 1 to 100.", {key: _SHORT}, cut_at=_SHORT * 8)
            obeyed = not isinstance(answer, str) and len(answer.written.encode()) < _SHORT * 8 * 4
            found.results[key] = _verdict(answer, obeyed)
        working = [key for key in LENGTH_KEYS if found.results[key] == "yes"]
        best = current if current in working else next(iter(working), "none")
        self._length_keys = [] if best == "none" else [best]
        self._advise(found, "length_key", current, best, found.results.get(current))

    async def _extras(self, found: Capabilities) -> None:
        short = dict.fromkeys(self._length_keys, _SHORT)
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
            options = {"response_format": {"type": "json_schema", "json_schema": schema}}
            answer = await self._with_room(found, "Name an animal.", options)
            found.results[name] = _verdict(answer, _object_in(answer).get("animal") in ("heron", "otter"))
        answer = await self._with_room(found, "Name an animal, in JSON.", {"response_format": {"type": "json_object"}})
        results, current = found.results, self._profile.response_format
        results["json_object"] = _verdict(answer, bool(_object_in(answer)))
        best = next((kind for kind in ("json_schema", "json_object") if results[kind] == "yes"), "none")
        if current != "none" or "response_format" in self._own.model_fields_set:
            self._advise(found, "response_format", current, best, results.get(current))
        if current == "json_schema" and self._profile.strict and results["strict"] == "rejected":
            found.unusable = True
        if best == "json_schema" and results["strict"] == "rejected":
            self._advise(found, "strict", self._profile.strict, False, None)

    async def _tools(self, found: Capabilities) -> None:
        """Turning tools off is never advised, since a setting of the desk or of the server may mend them."""
        verdict = found.results["tools"] = await self._calls_a_tool(found)
        if verdict == "yes":
            self._advise(found, "tools", self._profile.tools, True, verdict)
        elif verdict == "rejected":
            usual = self._profile
            for change in _MAY_ALLOW_TOOLS:
                self._profile = usual.model_copy(update=change)
                if await self._calls_a_tool(found) == "yes":
                    found.advice |= change
                    found.unusable = True
                    break
            self._profile = usual

    async def _calls_a_tool(self, found: Capabilities) -> str:
        answer = await self._with_room(found, "Use the tool to feed the otter.", {"tools": [_TOOL]})
        return _verdict(answer, not isinstance(answer, str) and any(call.name == "feed" for call in answer.calls))

    async def _with_room(self, found: Capabilities, question: str, options: dict[str, Any]) -> Completion | str:
        """A model that thinks gets the room that the desk gives it, and then the most that the desk could."""
        usual = found.advice.get("answer_tokens", self._profile.answer_tokens)
        for room in sorted({usual, _ROOMIEST}):
            answer = await self._try(question, options | dict.fromkeys(self._length_keys, room), room)
            if isinstance(answer, str):
                return answer if room == usual else "cut short"
            if answer.finish_reason != "length":
                if room != usual:
                    found.advice["answer_tokens"] = room
                return answer
        return "cut short"

    @staticmethod
    def _advise(found: Capabilities, name: str, current: object, best: object, verdict: str | None) -> None:
        """`verdict` is on the current value. A trial that got no answer proves nothing."""
        if current != best and verdict not in ("no answer", "cut short"):
            found.advice[name] = best
            found.unusable |= verdict == "rejected"

    async def _try(self, question: str, options: dict[str, Any], cut_at: int = _SHORT * 8) -> Completion | str:
        try:
            return await self._ask(question, cut_at, options)
        except FAILURES as error:
            if remedy(complaint_in(error), options, self._profile, self._own, []):
                return "adapted to"
            return "rejected" if pause_before_retry(error) is None else "no answer"

    async def _ask(self, question: str, cut_at: int, options: dict[str, Any] | None = None) -> Completion:
        body = {"model": self._model, "messages": [{"role": "user", "content": question}], "stream": True}
        effort = {"reasoning_effort": self._profile.reasoning_effort} if self._profile.reasoning_effort else {}
        sent = body | effort | (options or {}) | self._profile.extra_body
        async with asyncio.timeout(self._seconds):
            return await self._endpoint.chat("probe", sent, cut_at, self._profile.api)


def _verdict(answer: Completion | str, obeyed: bool) -> str:
    return answer if isinstance(answer, str) else "yes" if obeyed else "ignored"


def _object_in(answer: Completion | str) -> dict[str, Any]:
    try:
        return {} if isinstance(answer, str) else parse_object(answer.answer)
    except ValueError:
        return {}
