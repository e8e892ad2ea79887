"""Mocks that refuse what each provider is documented or reported to refuse. No real provider was recorded."""

import json
from collections.abc import Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from aiohttp import web
from aiohttp.test_utils import TestServer
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming

from router.testing import ModelRequest, Reply
from router.testing.server import Rendering, check_history, embeddings_body

Rule = Callable[[dict], str | None]
"""Gives the message of a 400, or nothing."""

THOUGHT = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"}


def schema_of(body):
    return body.get("response_format", {}).get("json_schema")


def no_max_tokens(body):
    return "max_tokens" in body and "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."


def tools_need_no_reasoning(body):
    if "tools" in body and body.get("reasoning_effort") != "none":
        return (
            "Function tools with reasoning_effort are not supported in /v1/chat/completions. "
            "To use function tools, use /v1/responses or set reasoning_effort to 'none'."
        )


def always_reasons(body):
    return body.get("reasoning_effort") == "none" and "Unsupported value: 'reasoning_effort' does not support 'none'."


def no_json_schema(body):
    return schema_of(body) and "This response_format type is unavailable now"


def json_mode_needs_the_word(body):
    asked = body.get("response_format", {}).get("type") == "json_object"
    return asked and "json" not in str(body["messages"]).lower() and "'messages' must contain the word 'json'"


def only_strict_schemas(body):
    return schema_of(body) and not schema_of(body).get("strict") and "response_format.json_schema.strict: required"


def enums_need_a_type(body):
    untyped = []
    json.loads(json.dumps(body), object_hook=lambda node: untyped.append("enum" in node and "type" not in node))
    return any(untyped) and "parameters.properties.enum: only allowed for STRING type"


def ten_texts(body):
    return len(body.get("input", ())) > 10 and "batch size is invalid, it should not be larger than 10."


def responses_fault(body):
    """The fields are those of the SDK's own type for a request."""
    if unknown := body.keys() - ResponseCreateParamsStreaming.__annotations__.keys():
        return f"Unknown parameter: {unknown}"
    if any("name" not in tool or tool.get("strict") is not False for tool in body.get("tools", ())):
        return "A tool needs a name, and a strict one needs every property required."
    form = body.get("text", {}).get("format", {})
    if form.get("type") == "json_schema" and not {"name", "schema"} <= form.keys():
        return "Missing required parameter: 'text.format.name'."
    if body.get("max_output_tokens", 16) < 16:
        return "Invalid 'max_output_tokens': integer below minimum value."
    calls, results = (
        [item["call_id"] for item in body["input"] if item.get("type") == kind]
        for kind in ("function_call", "function_call_output")
    )
    if calls != results or (calls and THOUGHT not in body["input"]):
        return "A function call came without its output or its reasoning."


@dataclass
class StrictEndpoint:
    """It calls the first tool on offer once, answers JSON when asked to, and otherwise says "Done."."""

    rules: tuple[Rule, ...] = ()
    thinks: int = 0
    """The tokens that it spends before it answers, unless a request turns thinking off."""
    status: int = 400
    accepted: list[dict] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)

    @asynccontextmanager
    async def serving(self):
        app = web.Application()
        app.router.add_post("/v1/{path:.*}", self._answer)
        async with TestServer(app) as server:
            yield str(server.make_url("/v1"))

    async def _answer(self, http):
        body, path = await http.json(), http.match_info["path"]
        rules = (responses_fault,) if path == "responses" else self.rules
        if message := next(filter(None, (rule(body) for rule in rules)), None):
            self.refused.append(message)
            return web.json_response({"error": {"message": message}}, status=self.status)
        self.accepted.append(body)
        if path == "embeddings":
            return web.json_response(embeddings_body("", body["input"], [[len(text), 1] for text in body["input"]]))
        events = self._events(body) if path == "responses" else self._chunks(body)
        return web.Response(
            text="".join(f"data: {json.dumps(e)}\n\n" for e in events), content_type="text/event-stream"
        )

    def _chunks(self, body):
        check_history(request := ModelRequest(body))
        off = body.get("thinking") == {"type": "disabled"} or body.get("enable_thinking") is False
        if not off and body.get("max_tokens", body.get("max_completion_tokens", self.thinks)) < self.thinks:
            reply = Reply(finish_reason="length")
        elif request.tools and not request.results:
            reply = Reply.call(request.tools[0], animal="otter")
        else:
            reply = Reply.json(animal="otter") if "json" in str(body).lower() else Reply("Done.")
        return Rendering(request, reply, len(self.accepted)).chunks()

    def _events(self, body):
        yield {"type": "response.output_item.done", "item": THOUGHT}
        if "tools" in body and THOUGHT not in body["input"]:
            call = {"call_id": "call_1", "name": body["tools"][0]["name"], "arguments": '{"animal": "otter"}'}
            yield {"type": "response.output_item.done", "item": {"type": "function_call", **call}}
        else:
            yield {"type": "response.output_text.delta", "delta": '{"animal": "otter"}' if "text" in body else "Done."}
        usage = {"input_tokens": 100, "output_tokens": 10, "input_tokens_details": {"cached_tokens": 80}}
        yield {"type": "response.completed", "response": {"usage": usage}}
