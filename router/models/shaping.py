"""A request as one model's profile wants it."""

import json
from typing import Any

from router.models.table import Profile


def chat_body(model: str, profile: Profile, messages: list[dict[str, Any]], options: dict[str, Any]) -> dict[str, Any]:
    body = {"model": model, "messages": messages, "stream": True, **options}
    body.pop("temperature", None)
    if profile.temperature is not None:
        body["temperature"] = options.get("temperature", profile.temperature)
    if profile.stream_options:
        body["stream_options"] = {"include_usage": True}
    if wanted := options.get("response_format", {}).get("json_schema"):
        if profile.response_format != "json_schema":
            body["messages"] = _told(messages, wanted["schema"])
            del body["response_format"]
        if profile.response_format == "json_object":
            body["response_format"] = {"type": "json_object"}
        if profile.response_format == "json_schema" and not profile.strict:
            lax = {key: value for key, value in wanted.items() if key != "strict"}
            body["response_format"] = {"type": "json_schema", "json_schema": lax}
    return body | profile.extra_body


def _told(messages: list[dict[str, Any]], schema: dict[str, Any]) -> list[dict[str, Any]]:
    """Many chat templates take one system message, and only at the start."""
    rule = f"Answer with one JSON object that fits this schema: {json.dumps(schema, ensure_ascii=False)}"
    if messages and messages[0]["role"] == "system":
        return [messages[0] | {"content": f"{messages[0]['content']}\n{rule}"}, *messages[1:]]
    return [{"role": "system", "content": rule}, *messages]
