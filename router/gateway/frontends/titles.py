"""A chat app asks its model to name or tag a chat. No customer is speaking then, so it must start no turn."""

import re
from typing import Any

from router.gateway.frontends.chat_request import ChatMessage, ChatRequest, fingerprint
from router.language.lexicon import pattern
from router.language.text import clip, detect_language
from router.store.links import Links

TITLE_MODEL = "switchdesk-titles"

# The last resort. It is narrow on purpose, since a shop's records may have titles too.
_WORDING = pattern("frontends.chore")
# An app quotes the chat in one message, and marks each speaker as `user: `, `<user>` or `||>User:`.
_CUSTOMER = re.compile(r'^(?:user: |<user>\n|[ ]*+\|\|>user:\n *+")\s*+(.+)', re.IGNORECASE | re.MULTILINE)
_DESK = re.compile(r"^(?:ai|assistant):", re.IGNORECASE | re.MULTILINE)
_BARE_TRANSCRIPT = re.compile(
    r"\Aassistant: |\Auser: (?s:.*?)^assistant:|^<conversation>\n<(?:user|assistant)>$", re.MULTILINE
)
_MARKUP = re.compile(r"^<chat_history>$|^ *+\|\|>User:$", re.MULTILINE)


async def is_chore(request: ChatRequest, customer: str, links: Links) -> bool:
    if looks_like_chore(request):
        return True
    exchange = _quoted_exchange(request)
    return exchange is not None and await links.history(customer, fingerprint(exchange)) is not None


def looks_like_chore(request: ChatRequest) -> bool:
    """Whatever its wording, a chore is one message that asks for a title as data, or that quotes a chat.

    A customer can paste a chat too, so it must also ask for data, be in an app's markup, be a bare transcript under
    a system prompt, or end where the reply is still to come.
    """
    last = request.messages[-1]
    if request.model == TITLE_MODEL or (last.role == "user" and _WORDING.search(last.text)):
        return True
    if (prompt := _only_message(request)) is None:
        return False
    if _MARKUP.search(prompt) or (request.fields and request.fields <= {"title", "language", "description"}):
        return True
    if not _CUSTOMER.search(prompt):
        return False
    instructed = request.messages[0].role in ("system", "developer") and _BARE_TRANSCRIPT.search(prompt)
    unanswered = _DESK.fullmatch(prompt.rstrip().rpartition("\n")[2])
    return bool(request.wants_json or request.forced_function or instructed or unanswered)


def _only_message(request: ChatRequest) -> str | None:
    """The text of a request that has no history."""
    *earlier, last = request.messages
    return None if any(message.role in ("user", "assistant") for message in earlier) else last.text


def _quoted_exchange(request: ChatRequest) -> list[ChatMessage] | None:
    """The message and the reply that it ends with. If the desk had just that exchange, an app is quoting it."""
    prompt = _only_message(request) or ""
    if (customer := _CUSTOMER.search(prompt)) and (desk := _DESK.search(prompt, customer.end())):
        said, replied = prompt[customer.start(1) : desk.start()], prompt[desk.end() :]
        return [ChatMessage(role="user", content=said), ChatMessage(role="assistant", content=replied)]
    return None


def title(request: ChatRequest, otherwise: str) -> str | dict[str, Any]:
    """The customer's first words, from the history or the quoted chat. It is an object if the request asks for one."""
    *earlier, prompt = [m.text for m in request.messages if m.role == "user"] or [request.messages[-1].text]
    quoted = _CUSTOMER.search(prompt)
    opening = earlier[0] if earlier else quoted[1] if quoted else ""
    if quoted and not earlier and "||>" in prompt[quoted.start() : quoted.start(1)]:
        opening = opening.removesuffix('"')
    text = clip(" ".join(opening[:200].split()), 60) or otherwise
    instructions = prompt[: quoted.start()] if quoted else prompt
    if not (request.wants_json or request.forced_function or '"title"' in instructions):
        return text
    language = {"en": "English", "zh": "Chinese"}[detect_language(opening[:200] or prompt[-200:], "en")]
    known = {"title": text, "description": text, "language": language}
    return {name: value for name, value in known.items() if name in request.fields} or {"title": text}
