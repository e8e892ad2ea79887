"""A request for a chat completion, and the fingerprint by which its history is known again."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from router.gateway.frontends.wire import digest
from router.gateway.problems import Problem
from router.language.text import tidy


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
    json_schema: Any = None


class ChatRequest(BaseModel):
    """Other fields, such as `temperature` and `user`, are ignored. Functions are read only to answer with a title."""

    model: str = Field(max_length=200)
    messages: list[ChatMessage] = Field(min_length=1, max_length=10_000)
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    n: Literal[1] | None = None
    response_format: ResponseFormat | None = None
    tools: Any = None
    tool_choice: Any = None
    functions: Any = None
    function_call: Any = None
    """With `functions`, the older form of `tool_choice`."""

    @property
    def wants_json(self) -> bool:
        return self.response_format is not None and self.response_format.type != "text"

    @property
    def forced_function(self) -> str | None:
        """The name of the function that the answer must call."""
        name = _at(self.tool_choice, "function", "name") or _at(self.function_call, "name")
        return name if isinstance(name, str) else None

    @property
    def fields(self) -> set[str]:
        """The fields of the object that it asks for, as JSON or as that function's arguments."""
        schema = _at(self.response_format and self.response_format.json_schema, "schema")
        offered = self.tools or self.functions
        if (name := self.forced_function) and isinstance(offered, list):
            functions = (_at(each, "function") or each for each in offered)
            schema = next((_at(each, "parameters") for each in functions if _at(each, "name") == name), None)
        return set(properties) if isinstance(properties := _at(schema, "properties"), dict) else set()


def _at(value: Any, *path: str) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def spoken(request: ChatRequest) -> list[ChatMessage]:
    """The customer's and the desk's messages, ending with the new one. System prompts go nowhere."""
    messages = [message for message in request.messages if message.role in ("user", "assistant")]
    if not messages or messages[-1].role != "user":
        raise Problem(400, "no_new_message", "`messages` must end with a message whose role is `user`.")
    return messages


def fingerprint(messages: list[ChatMessage]) -> str:
    """White space does not count, since frontends trim and rewrap it."""
    return digest(*(f"{message.role} {' '.join(tidy(message.text).split())}" for message in messages))
