"""OpenAI's chat completions. A resent history is never read as fact: it only finds one of our conversations."""

import json
import re
import secrets
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import Any, Literal

from fastapi import Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from router.core.conversation import Submission
from router.gateway.auth import Caller
from router.gateway.frontends import wire
from router.gateway.frontends.attachments import keep_images
from router.gateway.frontends.relay import (
    BREAK,
    Aside,
    Idle,
    Relay,
    RelayEvent,
    ReplyText,
    Services,
    confirming_text,
    question_text,
)
from router.gateway.frontends.wire import digest
from router.gateway.problems import Problem, ProblemDocument
from router.gateway.shapes import Turn
from router.gateway.turns import new_trace_id
from router.language.lexicon import pattern
from router.language.text import clip, tidy
from router.store.links import Delivered

MODEL = "switchdesk"
TITLE_MODEL = "switchdesk-titles"

# A chat app's own request for a title. It is narrow on purpose, since a shop's records may have titles too.
_CHORE = pattern("frontends.chore")
# An app quotes the chat in one message, and marks each speaker as `user: ` or as `<user>`.
_QUOTED_CUSTOMER = re.compile(r"^(?:user: |<user>\n)\s*+(.+)", re.IGNORECASE | re.MULTILINE)
_BARE_TRANSCRIPT = re.compile(r"\A(?:user|assistant): |^<conversation>\n<(?:user|assistant)>$", re.MULTILINE)


class ImageUrl(BaseModel):
    url: str = ""


class ContentPart(BaseModel):
    type: str
    text: str = ""
    image_url: ImageUrl | str | None = None


class ChatMessage(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[ContentPart] | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "\n".join(part.text for part in self.content if part.type == "text")
        return self.content or ""

    @property
    def images(self) -> list[str]:
        parts = self.content if isinstance(self.content, list) else []
        given = (part.image_url for part in parts if part.type == "image_url")
        return [url for image in given if (url := image.url if isinstance(image, ImageUrl) else image)]


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class ResponseFormat(BaseModel):
    type: Literal["text", "json_object", "json_schema"]


class ChatRequest(BaseModel):
    """Other fields, such as `temperature`, `tools` and `user`, are ignored."""

    model: str = Field(max_length=200)
    messages: list[ChatMessage] = Field(min_length=1, max_length=10_000)
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    n: Literal[1] | None = None
    response_format: ResponseFormat | None = None
    tool_choice: Any = None

    @property
    def wants_json(self) -> bool:
        return self.response_format is not None and self.response_format.type != "text"


def spoken(request: ChatRequest) -> list[ChatMessage]:
    """The customer's and the desk's messages, ending with the new one. System prompts go nowhere."""
    messages = [message for message in request.messages if message.role in ("user", "assistant")]
    if not messages or messages[-1].role != "user":
        raise Problem(400, "no_new_message", "`messages` must end with a message whose role is `user`.")
    return messages


def fingerprint(messages: list[ChatMessage]) -> str:
    """White space does not count, since frontends trim and rewrap it."""
    return digest(*(f"{message.role} {' '.join(tidy(message.text).split())}" for message in messages))


def is_chore(request: ChatRequest) -> bool:
    """The frontend wants a title or tags for itself: no customer is speaking.

    Whatever its wording, such a request is one message that quotes a chat. A customer can paste a chat too, so it
    must also ask for data (JSON or a named function), or be a bare transcript under a system prompt.
    """
    *earlier, last = spoken(request)
    if request.model == TITLE_MODEL or _CHORE.search(last.text):
        return True
    if earlier or not _QUOTED_CUSTOMER.search(last.text):
        return False
    wants_data = request.wants_json or isinstance(request.tool_choice, dict)
    instructed = request.messages[0].role in ("system", "developer")
    return wants_data or (instructed and _BARE_TRANSCRIPT.search(last.text) is not None)


def title(request: ChatRequest, otherwise: str) -> str:
    """The customer's first words, from the history or the quoted chat. It is JSON if the request asks for that."""
    *earlier, prompt = [message.text for message in request.messages if message.role == "user"]
    quoted = _QUOTED_CUSTOMER.search(prompt)
    opening = earlier[0] if earlier else quoted[1] if quoted else ""
    text = clip(" ".join(opening[:200].split()), 60) or otherwise
    instructions = prompt[: quoted.start()] if quoted else prompt
    return json.dumps({"title": text}, ensure_ascii=False) if request.wants_json or '"title"' in instructions else text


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


async def complete(stage: Services, caller: Caller, request: Request, shop: str) -> Response:
    body = await wire.read_body(request, ChatRequest)
    model_card(body.model)
    completion = _Completion(body.model)
    if is_chore(body):
        pieces = _only(title(body, shop))
    elif body.wants_json:
        raise Problem(400, "invalid_request", "`response_format` must be text, except in a request for a chat's title.")
    else:
        messages = spoken(body)
        # OpenAI's clients count their retries, so a first try is known not to be one.
        first_try = request.headers.get("x-stainless-retry-count") == "0"
        place = await _place(stage, caller, messages, 0 if first_try else _REPEAT_SECONDS)
        last = messages[-1]
        place.news.extend(await keep_images(stage, place.relay, caller.customer, last.images, last.text))
        completion.turn = place.turn
        pieces = _pieces(stage, caller, messages, place, completion)
    if body.stream:
        with_usage = bool(body.stream_options and body.stream_options.include_usage)
        return wire.event_stream(completion.chunks(request, pieces, with_usage=with_usage))
    return JSONResponse(completion.whole("".join([piece async for piece in pieces])))


@dataclass(frozen=True)
class _Place:
    relay: Relay
    news: list[RelayEvent]
    """What was said since the history's last reply."""
    turn: Turn | None
    """None when that news has a proposal, which the message must not be taken to answer, or for images alone."""


async def _place(stage: Services, caller: Caller, messages: list[ChatMessage], repeat_seconds: int) -> _Place:
    """Put the message in the conversation whose latest reply ends this history, or else in a new one."""
    text = wire.said(messages[-1].text, with_images=bool(messages[-1].images))
    if len(messages) > 1 and (found := await stage.links.history(caller.customer, fingerprint(messages[:-1]))):
        try:
            if place := await _continued(Relay(stage, caller, *found), caller, text):
                return place
        except Problem as problem:
            if problem.document.code != "idempotency_mismatch":  # another message got there first
                raise
    opening = wire.digest(fingerprint(messages), text, *messages[-1].images)
    conversation_id = await stage.links.opening(caller.customer, opening, repeat_seconds)
    relay = Relay(stage, caller, conversation_id, Delivered())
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


async def _happenings(stage: Services, place: _Place) -> AsyncIterator[RelayEvent]:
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
        yield Aside(stage.wording.sent_to_staff[relay.told.language])


async def _pieces(
    stage: Services, caller: Caller, messages: list[ChatMessage], place: _Place, completion: "_Completion"
) -> AsyncIterator[str]:
    """The assistant's message bit by bit. An empty piece means that nothing has happened for a while."""
    whole, gap, wording = "", "", stage.wording
    async for happening in _happenings(stage, place):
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
    await stage.links.mark_history(relay.conversation_id, caller.customer, history, relay.told)


async def _only(text: str) -> AsyncIterator[str]:
    yield text


@dataclass
class _Completion:
    model: str
    turn: Turn | None = None
    id: str = field(default_factory=lambda: f"chatcmpl-{secrets.token_hex(12)}")
    created: int = field(default_factory=lambda: int(time.time()))

    def whole(self, text: str) -> dict[str, Any]:
        message = {"role": "assistant", "content": text, "refusal": None}
        choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": "stop"}
        return self._object("chat.completion", [choice], usage=self._usage(), switchdesk=self._ours())

    async def chunks(self, request: Request, pieces: AsyncIterator[str], *, with_usage: bool) -> AsyncIterator[str]:
        yield self._chunk({"role": "assistant", "content": ""})
        try:
            async for piece in pieces:
                yield self._chunk({"content": piece}) if piece else wire.KEEP_ALIVE
        except Exception as error:
            yield _frame(error_body(await wire.explained(request, error)))
            return
        yield self._chunk({}, "stop", switchdesk=self._ours())
        if with_usage:
            yield _frame(self._object("chat.completion.chunk", [], usage=self._usage()))
        yield "data: [DONE]\n\n"

    def _chunk(self, delta: dict[str, str], finish_reason: str | None = None, **more: Any) -> str:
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
