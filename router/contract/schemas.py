"""The JSON Schemas and AsyncAPI document in `contracts/schemas/`. As a module, it writes them where it is told."""

import json
import sys
from pathlib import Path
from typing import Any

from router import messages
from router.contract.asyncapi import asyncapi
from router.contract.cases import CaseFile
from router.contract.model import Contract

MESSAGES: dict[str, type[messages.Message]] = {
    message.model_fields["type"].default: message
    for message in vars(messages).values()
    if isinstance(message, type) and issubclass(message, messages.Message) and "type" in message.model_fields
}
_DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}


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
