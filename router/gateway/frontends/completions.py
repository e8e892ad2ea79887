"""OpenAI's chat completions. A resent history is never read as fact: it only finds one of our conversations."""

import json
import secrets
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import Any

from fastapi import Request, Response
from fastapi.responses import JSONResponse

from router.core.conversation import Submission
from router.gateway.auth import Caller
from router.gateway.events import KEEP_ALIVE, event_stream
from router.gateway.frontends import wire
from router.gateway.frontends.attachments import keep_images
from router.gateway.frontends.chat_request import ChatMessage, ChatRequest, fingerprint, spoken
from router.gateway.frontends.questions import BREAK, confirming_text, question_text
from router.gateway.frontends.relay import Aside, Idle, Relay, RelayEvent, ReplyText, Services
from router.gateway.frontends.titles import TITLE_MODEL, is_chore, title
from router.gateway.problems import Problem, ProblemDocument
from router.gateway.shapes import Turn
from router.gateway.turns import new_trace_id
from router.store.links import Delivered

MODEL = "switchdesk"

_REPEAT_SECONDS = 60
_CUSTOMERS_OWN = ("message", "confirm", "reject")
_ERROR_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}


def error_body(problem: ProblemDocument) -> dict[str, Any]:
    kind = "server_error" if problem.status >= 500 else _ERROR_TYPES.get(problem.status, "invalid_request_error")
    return {"error": {"message": problem.detail, "type": kind, "param": None, "code": problem.code}}


def model_card(name: str) -> dict[str, Any]:
    if name not in (MODEL, TITLE_MODEL):
        raise Problem(404, "model_not_found", f"There is no such model. Use `{MODEL}`.")
    return {"id": name, "object": "model", "created": 0, "owned_by": "switchdesk"}


async def complete(services: Services, caller: Caller, request: Request, shop: str) -> Response:
    body = await wire.read_body(request, ChatRequest)
    model_card(body.model)
    completion = _Completion(body.model)
    if await is_chore(body, caller.customer, services.links):
        named = title(body, shop)
        text = named if isinstance(named, str) else json.dumps(named, ensure_ascii=False)
        if function := body.forced_function:
            completion.call, text = _function_call(function, text, older=body.function_call is not None), ""
        pieces = _only(text)
    elif body.wants_json:
        raise Problem(400, "invalid_request", "`response_format` must be text, except in a request for a chat's title.")
    else:
        messages = spoken(body)
        # OpenAI's clients count their retries, so a first try is known not to be one.
        first_try = request.headers.get("x-stainless-retry-count") == "0"
        place = await _place(services, caller, messages, 0 if first_try else _REPEAT_SECONDS)
        last = messages[-1]
        place.news.extend(await keep_images(services, place.relay, caller.customer, last.images, last.text))
        completion.turn = place.turn
        pieces = _pieces(services, caller, messages, place, completion)
    if body.stream:
        with_usage = bool(body.stream_options and body.stream_options.include_usage)
        return event_stream(completion.chunks(pieces, with_usage=with_usage))
    return JSONResponse(completion.whole("".join([piece async for piece in pieces])))


@dataclass(frozen=True)
class _Place:
    relay: Relay
    news: list[RelayEvent]
    """What was said since the history's last reply."""
    turn: Turn | None
    """None when that news has a proposal, which the message must not be taken to answer, or for images alone."""


async def _place(services: Services, caller: Caller, messages: list[ChatMessage], repeat_seconds: int) -> _Place:
    """Put the message in the conversation whose latest reply ends this history, or else in a new one."""
    text = wire.said(messages[-1].text, with_images=bool(messages[-1].images))
    if len(messages) > 1 and (found := await services.links.history(caller.customer, fingerprint(messages[:-1]))):
        try:
            if place := await _continued(Relay(services, caller, *found), caller, text):
                return place
        except Problem as problem:
            if problem.document.code != "idempotency_mismatch":  # another message got there first
                raise
    opening = wire.digest(fingerprint(messages), text, *messages[-1].images)
    conversation_id = await services.links.opening(caller.customer, opening, repeat_seconds)
    relay = Relay(services, caller, conversation_id, Delivered())
    return _Place(relay, [], await relay.submit(_following(Delivered(), caller, text)) if text else None)


async def _continued(relay: Relay, caller: Caller, text: str) -> _Place | None:
    submission, missed = _following(relay.told, caller, text), await relay.missed()
    own = [turn for turn in missed if turn.kind in _CUSTOMERS_OWN]
    if own and [(turn.idempotency_key, turn.text) for turn in own] != [(submission.idempotency_key, text)]:
        return None
    before = [turn for turn in missed if not own or turn.number < own[0].number]
    news = [happening async for happening in relay.catch_up(before)]
    if not text:
        return _Place(relay, news, None)
    if relay.unread_proposal and not own:
        return _Place(relay, [*news, relay.overtaken()], None)
    return _Place(relay, news, await relay.submit(submission))


def _following(told: Delivered, caller: Caller, text: str) -> Submission:
    """The key is the place in the conversation, so only one message can ever follow a reply."""
    key = f"chat-completion:{told.turns}"
    return Submission(text=text, actor=caller.identity, idempotency_key=key, trace_id=new_trace_id())


async def _happenings(services: Services, place: _Place) -> AsyncIterator[RelayEvent]:
    relay = place.relay
    for happening in place.news:
        yield happening
    if place.turn is None:
        return
    async for happening in relay.follow(place.turn):
        yield happening
    async for happening in relay.hear_staff():
        yield happening
    if relay.unanswered:
        yield Aside(services.wording.sent_to_staff[relay.told.language])


async def _pieces(
    services: Services, caller: Caller, messages: list[ChatMessage], place: _Place, completion: "_Completion"
) -> AsyncIterator[str]:
    """The assistant's message bit by bit. An empty piece means that nothing has happened for a while."""
    whole, gap, wording = "", "", services.wording
    async for happening in _happenings(services, place):
        match happening:
            case ReplyText(text):
                piece, gap = gap + text, ""
            case Aside(text, staff):
                text = wording.from_staff[place.relay.told.language].replace("{text}", text) if staff else text
                piece, gap = gap + text, BREAK
            case Turn() if happening.reply:
                piece, gap = question_text(happening, wording) + confirming_text(happening, wording), BREAK
            case Idle():
                piece = ""
            case _:
                continue
        whole += piece
        if piece or isinstance(happening, Idle):
            yield piece
    relay = place.relay
    completion.turn = place.turn and relay.last
    history = fingerprint([*messages, ChatMessage(role="assistant", content=whole)])
    await services.links.mark_history(relay.conversation_id, caller.customer, history, relay.told)


async def _only(text: str) -> AsyncIterator[str]:
    yield text


def _function_call(name: str, arguments: str, *, older: bool) -> dict[str, Any]:
    """The field of a message that holds it. Its name is the finish reason too."""
    call = {"name": name, "arguments": arguments}
    if older:
        return {"function_call": call}
    return {"tool_calls": [{"index": 0, "id": f"call_{secrets.token_hex(12)}", "type": "function", "function": call}]}


@dataclass
class _Completion:
    model: str
    turn: Turn | None = None
    call: dict[str, Any] = field(default_factory=dict)
    id: str = field(default_factory=lambda: f"chatcmpl-{secrets.token_hex(12)}")
    created: int = field(default_factory=lambda: int(time.time()))

    def whole(self, text: str) -> dict[str, Any]:
        message = {"role": "assistant", "content": None if self.call else text, "refusal": None, **self.call}
        choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": self._finish_reason()}
        return self._object("chat.completion", [choice], usage=self._usage(), switchdesk=self._ours())

    async def chunks(self, pieces: AsyncIterator[str], *, with_usage: bool) -> AsyncIterator[str]:
        yield self._chunk({"role": "assistant", "content": "", **self.call})
        try:
            async for piece in pieces:
                yield self._chunk({"content": piece}) if piece else KEEP_ALIVE
        except Exception as error:
            yield _frame(error_body(wire.explained(error).document))
            return
        yield self._chunk({}, self._finish_reason(), switchdesk=self._ours())
        if with_usage:
            yield _frame(self._object("chat.completion.chunk", [], usage=self._usage()))
        yield "data: [DONE]\n\n"

    def _finish_reason(self) -> str:
        return next(iter(self.call), "stop")

    def _chunk(self, delta: dict[str, Any], finish_reason: str | None = None, **more: Any) -> str:
        choice = {"index": 0, "delta": delta, "logprobs": None, "finish_reason": finish_reason}
        return _frame(self._object("chat.completion.chunk", [choice], **more))

    def _object(self, kind: str, choices: list[dict[str, Any]], **more: Any) -> dict[str, Any]:
        return {"id": self.id, "object": kind, "created": self.created, "model": self.model, "choices": choices, **more}

    def _usage(self) -> dict[str, int]:
        """A turn keeps only the sum of its models' tokens."""
        tokens = self.turn.usage.tokens if self.turn else 0
        return {"prompt_tokens": tokens, "completion_tokens": 0, "total_tokens": tokens}

    def _ours(self) -> dict[str, Any] | None:
        return self.turn.model_dump(mode="json") if self.turn else None


def _frame(data: dict[str, Any]) -> str:
    return f"data: {json.dumps(data, ensure_ascii=False)}\n\n"
