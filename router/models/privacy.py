"""Masking at the one place where text leaves for a model, and restoring what comes back."""

import json
from contextlib import suppress
from typing import Any

from router.guards.masking import Masker
from router.models.completion import Completion, parse_object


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
