"""A chat completion request, reduced to what the desk uses of it. No I/O."""

import re
from typing import Literal

from pydantic import BaseModel, Field

from router.gateway.frontends.wire import digest
from router.gateway.problems import Problem
from router.language.text import clip, tidy

MODEL = "switchdesk"
TITLE_MODEL = "switchdesk-titles"

# Narrow on purpose: invoices have titles too.
_CHORE = re.compile(
    r"\A\s*#{2,3} ?task:|<chat_history>"
    r"|\btitle (?:for|of|(?:that )?summari[sz]\w+) (?:the|this|our) (?:\w+ )?(?:conversation|chat)\b"
    r"|(?:对话|会话|聊天)[^。\n]{0,12}(?:生成|起|取|总结)[^。\n]{0,12}标题",
    re.I,
)


class ContentPart(BaseModel):
    type: str
    text: str = ""


class ChatMessage(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[ContentPart] | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "\n".join(part.text for part in self.content if part.type == "text")
        return self.content or ""


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class ResponseFormat(BaseModel):
    type: Literal["text"]


class ChatRequest(BaseModel):
    """Other fields, such as `temperature`, `tools` and `user`, are ignored."""

    model: str = Field(max_length=200)
    messages: list[ChatMessage] = Field(min_length=1, max_length=10_000)
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    n: Literal[1] | None = None
    response_format: ResponseFormat | None = None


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
    """The frontend wants a title or tags for itself: no customer is speaking."""
    return request.model == TITLE_MODEL or _CHORE.search(spoken(request)[-1].text) is not None


def title(request: ChatRequest, otherwise: str) -> str:
    earlier = [message.text for message in request.messages if message.role == "user"][:-1]
    return clip(" ".join(earlier[0][:200].split()), 60) if earlier and earlier[0].strip() else otherwise
