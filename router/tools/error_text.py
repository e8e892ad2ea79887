"""What a backend says of its own error, for the trace. Personal details in it are masked when the trace is stored."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping

from bs4 import BeautifulSoup
from pydantic import JsonValue

_MAX_CHARS = 1_000
_MAX_DEPTH = 6
_SHORTEST_SECRET = 4
_EXPLAINS = re.compile(r"message|msg|detail|description|reason|title|error", re.I)
_CREDENTIAL = re.compile(r"auth|token|(?<!idempotency-)key|secret|pass|cookie|signature", re.I)


def error_text(answer: JsonValue | bytes) -> str:
    """Return its explanations on one line. Each is whole or left out, since half a name would not be masked."""
    if isinstance(answer, bytes):
        body = answer.decode(errors="replace")
        try:
            answer = json.loads(body)
        except (ValueError, RecursionError):
            answer = _page_title(body) if body.lstrip().startswith("<") else body
    text = ""
    for part in dict.fromkeys(" ".join(part.split()) for part in _explanations(answer, True, 0)):
        if part and len(text) + len(part) <= _MAX_CHARS:
            text += f"; {part}" if text else part
    return text.encode(errors="replace").decode()


def credentials_in(headers: Mapping[str, str]) -> list[str]:
    """Return the values of the headers that are named like credentials, without a scheme such as `Bearer`."""
    return [value.split()[-1] for name, value in headers.items() if value.strip() and _CREDENTIAL.search(name)]


def without_secrets(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "[SECRET]")
    return text


def scrubbed(answer: JsonValue, secrets: list[str]) -> JsonValue:
    """A backend that refuses a credential often quotes it."""
    if isinstance(answer, dict):
        return {key: scrubbed(value, secrets) for key, value in answer.items()}
    if isinstance(answer, list):
        return [scrubbed(value, secrets) for value in answer]
    return without_secrets(answer, secrets) if isinstance(answer, str) else answer


def _explanations(value: JsonValue, explains: bool, depth: int) -> Iterator[str]:
    """Other fields are left out, since they may repeat the request."""
    if isinstance(value, str) and explains:
        yield value
    elif isinstance(value, list) and depth < _MAX_DEPTH:
        for item in value:
            yield from _explanations(item, explains, depth + 1)
    elif isinstance(value, dict) and depth < _MAX_DEPTH:
        for key, item in value.items():
            yield from _explanations(item, bool(_EXPLAINS.search(key)), depth + 1)


def _page_title(page: str) -> str:
    soup = BeautifulSoup(f"<html>{page[:20_000]}", "html5lib")
    return (soup.title or soup).get_text(" ")
