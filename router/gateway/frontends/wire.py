"""What both protocols do alike on the wire: large bodies, digests and errors."""

import hashlib
import json
import re
from typing import TypeVar

import structlog
from fastapi import Request
from pydantic import BaseModel, ValidationError

from router.errors import causes
from router.gateway.problems import Problem, as_problem
from router.language.text import clip, tidy
from router.messages import MAX_MESSAGE_CHARS

log = structlog.get_logger()


MAX_HISTORY_BYTES = 2 * 1024 * 1024
MAX_WITH_IMAGES_BYTES = 16 * 1024 * 1024
_IMAGE = re.compile(rb'(?:;base64,|"value": ?")[A-Za-z0-9+/=]{1000,}+')

Body = TypeVar("Body", bound=BaseModel)


async def read_body(request: Request, shape: type[Body]) -> Body:
    """These requests carry a whole history, so they have a limit of their own and are read after the token."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_WITH_IMAGES_BYTES:
            raise _too_large()
    if len(body) > MAX_HISTORY_BYTES and len(_IMAGE.sub(b"", body)) > MAX_HISTORY_BYTES:
        raise _too_large()
    try:
        return shape.model_validate_json(body)
    except ValidationError as error:
        raise Problem(400, "invalid_request", clip(causes(error), 600)) from error


def _too_large() -> Problem:
    limits = f"{MAX_HISTORY_BYTES:,} bytes at most, or {MAX_WITH_IMAGES_BYTES:,} with its images"
    return Problem(413, "body_too_large", f"A request may have {limits}. Start a new chat.")


def said(text: str, *, with_images: bool) -> str:
    if len(text) > MAX_MESSAGE_CHARS:
        raise Problem(400, "message_too_long", f"A message may have {MAX_MESSAGE_CHARS:,} characters at most.")
    if not (text := tidy(text)) and not with_images:
        raise Problem(400, "empty_message", "The message has no text or image. The desk takes no audio or files.")
    return text


def digest(*texts: str) -> str:
    return hashlib.sha256(json.dumps(texts).encode()).hexdigest()[:32]


def explained(error: Exception) -> Problem:
    """What the rest of the API would have answered."""
    problem = as_problem(error)
    if problem.document.status == 500:
        log.error("a frontend's request failed", exc_info=error)
    return problem
