"""The JSON Schemas and the AsyncAPI document in `contracts/schemas/`. Run as a module, it writes them."""

import json
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from router import messages
from router.bus import subjects
from router.contract.model import Contract
from router.evals.cases import CaseFile
from router.messages import WIRE_VERSIONS


class _Subject(NamedTuple):
    address: str
    action: str | None
    """What a specialist does with it: send, receive or neither."""
    messages: tuple[str, ...]
    description: str


_PARAMETERS = {
    "name": "The specialist's name.",
    "version": "Its contract's version, spelt v1_0_0.",
    "coordinator": "The request's `coordinator`.",
    "id": "The request's `id`.",
}
_UNTYPED = {
    "empty": {"summary": "No payload."},
    "audit_record": {"summary": "Audit records, as JSON Lines.", "payload": {"type": "string"}},
}
MESSAGES: dict[str, type[messages.Message]] = {
    message.model_fields["type"].default: message
    for message in vars(messages).values()
    if isinstance(message, type) and issubclass(message, messages.Message) and "type" in message.model_fields
}
_DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}


def asyncapi(schema_names: Iterable[str]) -> dict[str, Any]:
    listed = _subjects()
    operations: dict[str, dict[str, Any]] = {
        f"{subject.action}_{key}": {"action": subject.action, "channel": _ref(f"#/channels/{key}")}
        for key, subject in listed.items()
        if subject.action
    }
    for operation, channel in (("receive_task", "result"), ("send_permit", "inbox"), ("receive_ping", "pong")):
        operations[operation]["reply"] = {"channel": _ref(f"#/channels/{channel}")}
    typed = {name: {"payload": _ref(f"./{name}.schema.json")} for name in schema_names}
    return {
        "asyncapi": "3.0.0",
        "info": {
            "title": "Switchdesk on NATS",
            "version": str(max(WIRE_VERSIONS)),
            "description": "Every subject of the desk. The operations are a specialist's.",
        },
        "defaultContentType": "application/json",
        "channels": {key: _channel(subject) for key, subject in listed.items()},
        "operations": operations,
        "components": {"messages": typed | _UNTYPED},
    }


def _subjects() -> dict[str, _Subject]:
    name = "{name}"

    def versioned(subject: str) -> str:
        return subject.replace(subjects.version_token("0.0.0"), "{version}")

    contract, ping, task = (versioned(of(name, "0.0.0")) for of in (subjects.contract, subjects.ping, subjects.task))
    result = subjects.result(name, "{coordinator}", "{id}")
    queue = f"A work queue: pull from the stream {subjects.task_stream(name)}, consumer {{version}}."
    answers = ("progress", "spans", "summary", "known", "outcome", "unreadable")
    return {
        "contract": _Subject(contract, "send", ("manifest",), "A key-value put. It stays until it is retired."),
        "alive": _Subject(subjects.heartbeat(name), "send", ("heartbeat",), "Every second, from each replica."),
        "roll_call": _Subject(subjects.ROLL_CALL, "receive", ("empty",), "Announce the manifest again."),
        "ping": _Subject(ping, "receive", ("empty",), "A request: is any replica subscribed?"),
        "pong": _Subject("", None, ("empty",), "A ping's reply subject."),
        "task": _Subject(task, "receive", ("task", "lookup", "recheck", "execute"), queue),
        "result": _Subject(result, "send", answers, "Any number of progress and spans messages, then one answer."),
        "permit": _Subject(subjects.permit(name), "send", ("permit_request",), "A request: may this call be made?"),
        "inbox": _Subject("", None, ("permit",), f"A permit request's reply subject, under {subjects.inbox(name)}."),
        "dead": _Subject(subjects.dead(name), "send", ("dead_letter",), f"Kept in {subjects.DEAD_STREAM}."),
        "wake": _Subject(subjects.WAKE, None, ("wake",), "From a gateway to the coordinators."),
        "audit": _Subject(subjects.AUDIT, None, ("audit_record",), f"Kept in {subjects.AUDIT_STREAM}."),
    }


def _channel(subject: _Subject) -> dict[str, Any]:
    parameters = {name: {"description": _PARAMETERS[name]} for name in re.findall(r"\{(\w+)\}", subject.address)}
    return {
        "address": subject.address or None,
        "description": subject.description,
        **({"parameters": parameters} if parameters else {}),
        "messages": {name: _ref(f"#/components/messages/{name}") for name in subject.messages},
    }


def _ref(target: str) -> dict[str, str]:
    return {"$ref": target}


def documents() -> dict[str, str]:
    """Each file's text, by its name."""
    schemas: dict[str, Any] = {f"{name}.schema.json": _DIALECT | m.model_json_schema() for name, m in MESSAGES.items()}
    schemas["contract.schema.json"] = _DIALECT | Contract.model_json_schema()
    schemas["evals.schema.json"] = _DIALECT | CaseFile.model_json_schema()
    schemas["asyncapi.json"] = asyncapi(MESSAGES)
    return {name: json.dumps(schema, ensure_ascii=False, indent=1) + "\n" for name, schema in schemas.items()}


def write_documents(directory: Path) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    for name, text in documents().items():
        (directory / name).write_text(text, "utf-8")


if __name__ == "__main__":
    write_documents(Path(sys.argv[1]))
