"""A span's name and attributes by OpenTelemetry's GenAI semantic conventions. No I/O."""

import json
from typing import Any

from router.messages import Attribute, Span
from router.records.traces import Head

_RENAMED = {
    ("model", "model"): "gen_ai.request.model",
    ("model", "input_tokens"): "gen_ai.usage.input_tokens",
    ("model", "output_tokens"): "gen_ai.usage.output_tokens",
    ("request", "version"): "gen_ai.agent.version",
    ("task", "version"): "gen_ai.agent.version",
    ("tool", "http_status"): "http.response.status_code",
}


def described(span: Span, head: Head, *, content: bool) -> tuple[str, dict[str, Attribute]]:
    """What the conventions have no name for goes under `switchdesk.`."""
    notes = {_RENAMED.get((span.kind, name), f"switchdesk.{name}"): value for name, value in span.attributes.items()}
    notes |= {"gen_ai.conversation.id": head.conversation_id, "switchdesk.status": span.status}
    operation, subject = "", span.name
    match span.kind:
        case "turn":
            operation, notes["gen_ai.workflow.name"] = "invoke_workflow", span.name
            notes["switchdesk.outcome"] = head.outcome
        case "request" | "task":
            operation, notes["gen_ai.agent.name"] = "invoke_agent", span.name
        case "tool":
            operation, notes["gen_ai.tool.name"], notes["gen_ai.tool.type"] = "execute_tool", span.name, "function"
        case "model":
            operation = "embeddings" if span.attributes.get("tier") == "embedding" else "chat"
            subject = str(span.attributes.get("model", ""))
            notes |= {"gen_ai.provider.name": "openai", "switchdesk.step": span.name}  # the protocol that it speaks
    if operation:
        notes["gen_ai.operation.name"] = operation
    if span.status == "error":
        notes["error.type"] = str(span.attributes.get("http_status", "_OTHER"))
    if content:
        notes |= {name: text for name, text in _content(span, operation).items() if text}
    return f"{operation} {subject}".strip(), notes


def _content(span: Span, operation: str) -> dict[str, str]:
    if operation == "execute_tool":
        return {"gen_ai.tool.call.arguments": span.input, "gen_ai.tool.call.result": span.output}
    if operation == "chat":
        try:
            asked = [_asked(message) for message in json.loads(span.input or "[]")]
            answered = [_answered(json.loads(span.output))] if span.output else []
        except (ValueError, LookupError, TypeError, AttributeError):  # it was cut short, and so goes as it is
            pass
        else:
            return {"gen_ai.input.messages": _json(asked), "gen_ai.output.messages": _json(answered)}
    return {"switchdesk.input": span.input, "switchdesk.output": span.output}


def _asked(message: dict[str, Any]) -> dict[str, Any]:
    if message["role"] == "tool":
        result = {"type": "tool_call_response", "id": message.get("tool_call_id"), "response": message["content"]}
        return {"role": "tool", "parts": [result]}
    calls = [call | call["function"] for call in message.get("tool_calls") or ()]
    return {"role": message["role"], "parts": _parts(message.get("content"), calls)}


def _answered(completion: dict[str, Any]) -> dict[str, Any]:
    parts = _parts(completion.get("content"), completion.get("calls", []))
    return {"role": "assistant", "parts": parts, "finish_reason": completion.get("finish_reason") or "stop"}


def _parts(text: str | None, calls: list[dict[str, Any]]) -> list[dict[str, Any]]:
    said = [{"type": "text", "content": text}] if text else []
    return said + [
        {"type": "tool_call"} | {key: call.get(key) for key in ("id", "name", "arguments")} for call in calls
    ]


def _json(messages: list[dict[str, Any]]) -> str:
    return json.dumps(messages, ensure_ascii=False) if messages else ""
