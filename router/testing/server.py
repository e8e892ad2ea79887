"""The scripted endpoint's HTTP server."""

import asyncio
import json
import socket
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from types import TracebackType
from typing import Any, Self

from aiohttp import web

from router.testing.script import EmbeddingScript, ModelRequest, Reply, Script, ngram_vector

_PIECE_CHARS = 16
_MODELS = {tier: f"scripted-{tier}" for tier in ("small", "medium", "main")}


class Rendering:
    """`number` counts the server's requests, and keeps ids apart."""

    def __init__(self, request: ModelRequest, reply: Reply, number: int) -> None:
        self._request, self._text = request, reply.text
        self._head = {"id": f"chatcmpl-{number}", "created": int(time.time()), "model": request.model}
        self._calls = [
            (f"call_{number}_{index}", name, given if isinstance(given, str) else json.dumps(given, ensure_ascii=False))
            for index, (name, given) in enumerate(reply.tool_calls)
        ]
        self._finish_reason = reply.finish_reason or ("tool_calls" if self._calls else "stop")

    def whole(self) -> dict[str, Any]:
        message: dict[str, Any] = {"role": "assistant", "content": self._text or (None if self._calls else "")}
        if self._calls:
            message["tool_calls"] = [_call(*call) for call in self._calls]
        choice = {"index": 0, "message": message, "finish_reason": self._finish_reason}
        return self._head | {"object": "chat.completion", "choices": [choice], "usage": self._usage()}

    def chunks(self) -> Iterator[dict[str, Any]]:
        head = self._head | {"object": "chat.completion.chunk"}
        for delta in self._deltas():
            yield head | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
        yield head | {"choices": [{"index": 0, "delta": {}, "finish_reason": self._finish_reason}]}
        if (self._request.body.get("stream_options") or {}).get("include_usage"):
            yield head | {"choices": [], "usage": self._usage()}

    def _deltas(self) -> Iterator[dict[str, Any]]:
        yield {"role": "assistant", "content": ""}
        for piece in _pieces(self._text):
            yield {"content": piece}
        for index, (call_id, name, arguments) in enumerate(self._calls):
            yield {"tool_calls": [{"index": index, **_call(call_id, name, "")}]}
            for piece in _pieces(arguments):
                yield {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}

    def _usage(self) -> dict[str, int]:
        """Four bytes to a token: no tokenizer is run."""
        sent = _tokens(json.dumps([self._request.messages, self._request.body.get("tools")], ensure_ascii=False))
        written = _tokens(self._text + "".join(name + arguments for _, name, arguments in self._calls))
        return {"prompt_tokens": sent, "completion_tokens": written, "total_tokens": sent + written}


def embeddings_body(model: str, texts: list[str], vectors: list[list[float]]) -> dict[str, Any]:
    data = [{"object": "embedding", "index": index, "embedding": vector} for index, vector in enumerate(vectors)]
    tokens = sum(map(_tokens, texts))
    return {"object": "list", "model": model, "data": data, "usage": {"prompt_tokens": tokens, "total_tokens": tokens}}


def error_body(message: str) -> dict[str, Any]:
    return {"error": {"message": message, "type": "scripted_error", "param": None, "code": None}}


def check_history(request: ModelRequest) -> None:
    """Raises ValueError where OpenAI answers 400: each tool call needs one result, straight after it."""
    waiting: list[str] = []
    for message in request.messages:
        if message["role"] == "tool":
            if message["tool_call_id"] not in waiting:
                raise ValueError(f"the tool result {message['tool_call_id']} answers no call")
            waiting.remove(message["tool_call_id"])
        elif waiting:
            break
        else:
            waiting = [call["id"] for call in message.get("tool_calls") or ()]
    if waiting:
        raise ValueError(f"the tool call {waiting[0]} has no result")


def _call(call_id: str, name: str, arguments: str) -> dict[str, Any]:
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def _pieces(text: str) -> list[str]:
    return [text[start : start + _PIECE_CHARS] for start in range(0, len(text), _PIECE_CHARS)]


def _tokens(text: str) -> int:
    return len(text.encode(errors="replace")) // 4 + 1


class ScriptError(AssertionError):
    """The test's script ran out or raised, or was sent a request that a real endpoint would refuse."""


class ScriptedModel:
    """An OpenAI-compatible endpoint on loopback, served from its own thread for the length of a `with` block.

    A desk hides a failing model by falling back to its skills, so a script that runs out or raises is
    reported here: leaving the block raises `ScriptError`. A function script runs on the server's thread,
    one request at a time; to be slow, it returns `Reply(...).after(seconds)`.
    """

    def __init__(self, script: Script = (), embed: EmbeddingScript = ngram_vector) -> None:
        self.requests: list[ModelRequest] = []
        """What was asked since the script was set, in order of arrival."""
        self.embedded: list[list[str]] = []
        """The texts of each embedding request since then."""
        self._failures: list[BaseException] = []
        self._served = 0
        self._running = ExitStack()
        self._port: int | None = None
        self.play(script, embed)

    @property
    def url(self) -> str:
        """The value for `OPENAI_BASE_URL`."""
        if self._port is None:
            raise RuntimeError("a ScriptedModel has an address only inside its `with` block")
        return f"http://127.0.0.1:{self._port}/v1"

    @property
    def environment(self) -> dict[str, str]:
        """The variables that point a desk here. They also override a real key or model that is already set."""
        tiers = {f"SWITCHDESK_MODEL_{tier.upper()}": name for tier, name in _MODELS.items()}
        return {"OPENAI_BASE_URL": self.url, "OPENAI_API_KEY": "scripted", **tiers}

    @property
    def embedding_environment(self) -> dict[str, str]:
        """`environment`, with embeddings turned on too."""
        return self.environment | {"SWITCHDESK_MODEL_EMBEDDING": "scripted-embedding"}

    def play(self, script: Script, embed: EmbeddingScript = ngram_vector) -> None:
        """Change the script and start `requests` and `embedded` afresh, so that many tests can share one desk."""
        if isinstance(script, str):
            raise TypeError("a script is a list of replies or a function; put the text in a list")
        self._script = script if callable(script) else list(script)
        self._embedder = embed
        self._results_due = False
        self.requests, self.embedded = [], []

    def check(self) -> None:
        """Raise `ScriptError` now if anything has gone wrong since the last check."""
        failures, self._failures = self._failures, []
        if failures:
            first = failures[0]
            raise ScriptError(f"{len(failures)} model request(s) failed: {type(first).__name__}: {first}") from first

    def __enter__(self) -> Self:
        app = web.Application(client_max_size=16 * 1024 * 1024)
        app.router.add_post("/v1/chat/completions", self._complete)
        app.router.add_post("/v1/embeddings", self._embed)
        app.router.add_get("/v1/models", self._list_models)
        runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.05)
        with ExitStack() as stack:
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            loop = asyncio.new_event_loop()
            stack.callback(loop.close)
            thread = threading.Thread(target=loop.run_forever, name="scripted-model", daemon=True)
            thread.start()
            stack.callback(thread.join)
            stack.callback(loop.call_soon_threadsafe, loop.stop)
            asyncio.run_coroutine_threadsafe(_start(runner, listener), loop).result()
            stack.callback(lambda: asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result())
            self._port, self._running = listener.getsockname()[1], stack.pop_all()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._running.close()
        self._port = None
        if error is None or isinstance(error, Exception):  # a broken script is likely why the test failed
            self.check()

    async def _list_models(self, _: web.Request) -> web.Response:
        models = [{"id": name, "object": "model", "created": 0, "owned_by": "switchdesk"} for name in _MODELS.values()]
        return web.json_response({"object": "list", "data": models})

    async def _complete(self, http: web.Request) -> web.StreamResponse:
        body = await http.read()
        try:
            request = ModelRequest(json.loads(body), {name.lower(): value for name, value in http.headers.items()})
            self.requests.append(request)
            self._served += 1
            check_history(request)
            reply = self._next_reply(request)
            rendering = Rendering(request, reply, self._served)
        except BaseException as failure:  # pytest.fail raises one that is no Exception; nothing here is awaited
            self._failures.append(failure)
            return web.json_response(error_body(str(failure)), status=400)
        await asyncio.sleep(reply.delay)
        if reply.status != 200:
            return _refusal(reply)
        if reply.chunks is not None:
            return await _stream(http, reply.chunks, stalls=reply.stalls)
        if request.body.get("stream"):
            return await _stream(http, rendering.chunks(), stalls=reply.stalls)
        return web.json_response(rendering.whole())

    async def _embed(self, http: web.Request) -> web.Response:
        sent = await http.read()
        try:
            body = json.loads(sent)
            texts = [body["input"]] if isinstance(body["input"], str) else body["input"]
            self.embedded.append(texts)
            if not texts or not all(texts):
                raise ValueError("an embedding request has an empty input")
            answers = [self._embedder(text) for text in texts]
            vectors = [list(answer) for answer in answers if not isinstance(answer, Reply)]
        except BaseException as failure:
            self._failures.append(failure)
            return web.json_response(error_body(str(failure)), status=400)
        if fault := next((answer for answer in answers if isinstance(answer, Reply)), None):
            await asyncio.sleep(fault.delay)
            return _refusal(fault)
        return web.json_response(embeddings_body(body["model"], texts, vectors))

    def _next_reply(self, request: ModelRequest) -> Reply:
        if callable(self._script):
            reply = self._script(request)
        elif self._script:
            reply = self._next_listed(self._script, request)
        else:
            raise LookupError(f"the script has no reply left for request {len(self.requests)}: {request.text!r}")
        if not isinstance(reply, Reply | str):
            raise TypeError(f"the script gave {reply!r} for {request.text!r}, and not a Reply or a string")
        return Reply(reply) if isinstance(reply, str) else reply

    def _next_listed(self, script: list[Reply | str], request: ModelRequest) -> Reply | str:
        """The agent loop stops at a drafted write. The closing text that it left must not answer a later request."""
        if request.step == "reflect":
            return script.pop(0)
        if request.step == "route" and isinstance(script[0], Reply) and script[0].tool_calls:
            return Reply.route("more")  # a script that goes straight to a tool call means the agent loop
        if self._results_due and not request.results and len(script) > 1 and _is_prose(script[0]):
            del script[0]
        reply = script.pop(0)
        self._results_due = request.step == "agent" and isinstance(reply, Reply) and bool(reply.tool_calls)
        return reply


def _is_prose(reply: Reply | str) -> bool:
    if isinstance(reply, Reply):
        return reply.status == 200 and not reply.tool_calls and reply.chunks is None and _is_prose(reply.text)
    return isinstance(reply, str) and not reply.startswith("{")


def _refusal(reply: Reply) -> web.Response:
    headers = {} if reply.retry_after is None else {"Retry-After": f"{reply.retry_after:g}"}
    return web.json_response(error_body("a scripted error"), status=reply.status, headers=headers)


async def _start(runner: web.AppRunner, listener: socket.socket) -> None:
    await runner.setup()
    await web.SockSite(runner, listener).start()


async def _stream(http: web.Request, chunks: Iterable[Mapping[str, Any] | str], *, stalls: bool) -> web.StreamResponse:
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    with suppress(ConnectionError):  # the client gave up waiting
        await response.prepare(http)
        for chunk in chunks:
            await response.write(f"data: {chunk if isinstance(chunk, str) else json.dumps(chunk)}\n\n".encode())
        if stalls:
            await asyncio.Event().wait()
        await response.write_eof(b"data: [DONE]\n\n")
    return response
