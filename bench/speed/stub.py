"""The one model of a run: an endpoint that never errs or wastes a call, and counts what it is sent."""

import asyncio
import json
import re
import socket
import subprocess
import sys
import urllib.request
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from aiohttp import web

MARK = "I have looked that up."
"""It opens each of the stub's answers, and no template."""

_ORDER = re.compile(r"SO-\d+")
_FINDING = re.compile(r"SF\d+|INV-\d+")
_PREFETCHED = re.compile(r"^You have just called (\w+)(.*)", re.M)
_STATUS = re.compile(r'"status":"(\w+)"')
_LOOKUPS = ("get_invoice", "get_order")

Json = dict[str, Any]


@dataclass(frozen=True)
class Stub:
    url: str

    def play(self, seconds: float = 0, label: str = "") -> Counter[str]:
        """Sets each call's delay and the routing label. Returns the calls by kind, and `bytes`, since it last did."""
        body = json.dumps({"seconds": seconds, "label": label}).encode()
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"{self.url}/play", body, timeout=60) as answer:
            return Counter(json.load(answer))


@contextmanager
def running_stub() -> Iterator[Stub]:
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
        command = [sys.executable, "-P", __file__, str(listener.fileno())]
        with subprocess.Popen(command, pass_fds=[listener.fileno()]) as process:
            try:
                yield Stub(f"http://127.0.0.1:{listener.getsockname()[1]}/v1")
            finally:
                process.kill()


def decide(body: Json, label: str) -> tuple[str, str | tuple[str, Json]]:
    """The kind of call, and the text or the tool call that answers it."""
    tools = {tool["function"]["name"]: tool["function"].get("parameters", {}) for tool in body.get("tools") or []}
    if not tools:
        label = label or ("invoices.view" if "invoice" in body["messages"][-1]["content"] else "orders.status")
        routing = body.get("response_format", {}).get("json_schema", {}).get("name") == "route"
        return ("route", json.dumps({"intent": label})) if routing else ("other", "{}")
    messages = body["messages"]
    asked = max(number for number, message in enumerate(messages) if message["role"] == "user")
    question, since = json.dumps(messages[asked]["content"]), messages[asked + 1 :]
    called = {call["function"]["name"] for message in since for call in message.get("tool_calls") or []}
    order = _ORDER.search(question)
    given = _PREFETCHED.search(str(messages[0]["content"]))
    if given and (not order or order[0] in given[2]):
        if order and _FINDING.search(given[2]):
            return "agent", _answer(given[2])
        status = _STATUS.search(given[2])
        return "agent", f"{MARK} The record says {status[1]}." if status else MARK
    tools.pop("more_tools", None)
    lookup = next((name for name in _LOOKUPS if name in tools), None)
    if order and lookup:
        wanted = lookup, {"order_id": order[0]}
    elif order and (team := next((name for name in tools if "orders" in name), None)):
        wanted = team, dict.fromkeys(tools[team].get("required", []), f"Where is my order {order[0]}?")
    else:
        simplest = min(tools, key=lambda name: len(tools[name].get("required", [])))
        wanted = simplest, dict.fromkeys(tools[simplest].get("required", []), messages[asked]["content"])
    if wanted[0] not in called:
        return "agent", wanted
    return "agent", _answer(json.dumps([message.get("content") for message in since]) if order else "")


def _answer(results: str) -> str:
    found = _FINDING.search(results)
    return f"{MARK} Its number is {found[0]}." if found else MARK


def _response(body: Json, answer: str | tuple[str, Json], call_id: str, tokens: int) -> web.Response:
    message, finish = {"role": "assistant", "content": answer}, "stop"
    if not isinstance(answer, str):
        function = {"name": answer[0], "arguments": json.dumps(answer[1])}
        message |= {
            "content": None,
            "tool_calls": [{"index": 0, "id": call_id, "type": "function", "function": function}],
        }
        finish = "tool_calls"
    base = {"id": call_id, "created": 1, "model": body["model"]}
    usage = {"prompt_tokens": tokens, "completion_tokens": 15, "total_tokens": tokens + 15}
    if not body.get("stream"):
        choice = {"index": 0, "message": message, "finish_reason": finish}
        return web.json_response(base | {"object": "chat.completion", "usage": usage, "choices": [choice]})
    chunks = (
        {"choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]},
        {"choices": [], "usage": usage},
    )
    events = [json.dumps(base | {"object": "chat.completion.chunk"} | chunk) for chunk in chunks]
    return web.Response(text="".join(f"data: {e}\n\n" for e in (*events, "[DONE]")), content_type="text/event-stream")


def _serve(listener: socket.socket) -> None:
    seen, script = Counter[str](), {"seconds": 0, "label": ""}

    async def chat(request: web.Request) -> web.Response:
        raw = await request.read()
        body = json.loads(raw)
        kind, answer = decide(body, script["label"])
        seen.update({kind: 1, "calls": 1, "bytes": len(raw)})
        call_id = f"c{seen['calls']}"
        await asyncio.sleep(script["seconds"])
        return _response(body, answer, call_id, len(raw) // 4)

    async def play(request: web.Request) -> web.Response:
        script.update(json.loads(await request.read()))
        answer = web.json_response(seen)
        seen.clear()
        return answer

    app = web.Application()
    app.add_routes([web.post("/v1/chat/completions", chat), web.post("/v1/play", play)])
    web.run_app(app, sock=listener, print=None, access_log=None)


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])))
