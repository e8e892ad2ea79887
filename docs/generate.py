"""Writes the pages of `docs/reference/` that are made from the code. Run it as `python docs/generate.py`."""

import json
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import groupby
from pathlib import Path
from typing import Any, Literal, get_args, get_origin
from unittest.mock import MagicMock

import typer
from fastapi import FastAPI
from pydantic import BaseModel, SecretStr
from pydantic.fields import FieldInfo

from router.cli.main import COMMANDS, app
from router.contract.model import Contract, Document, Range
from router.evals.cases import CaseFile
from router.gateway.app import build_app
from router.messages import Text
from router.settings import Settings
from router.settings.guests import GuestSettings
from router.settings.wording import Wording

REFERENCE = Path(__file__).parent / "reference"
_NOTE = "<!-- Made from the code by `python docs/generate.py`. Change the code, not this page. -->"
_WITHOUT_TABLE = (Text, Wording, Document, Range)
_SHARED_FLAGS = ("--workspace", "--data-dir", "--url", "--token", "--host", "--port")

Model = type[BaseModel]


def pages() -> dict[str, str]:
    """Returns each page's text by its file name."""
    blocks = {"settings": _settings(), "commands": _commands(), "contract": _contract(), "http": _http()}
    return {f"{name}.md": "\n\n".join([_NOTE, *page]) + "\n" for name, page in blocks.items()}


def _settings() -> Iterator[str]:
    yield "# Settings"
    yield (
        "A setting comes from its variable, else the workspace's `.env`, else its `switchdesk.toml`. "
        "Settings are read at start. A variable is its table's prefix and the key in capitals, such as "
        "`SWITCHDESK_BUDGET__TOKENS`. In a variable, lists and tables are written as JSON."
    )
    yield from key_tables(Settings, variables=True)
    yield "## `wording`"
    yield (
        "`wording.KEY = {en, zh}` replaces one of the desk's own sentences. "
        f"The [language files](../../router/language/) hold the originals. The keys are {_codes(Wording.model_fields)}."
    )


def _contract() -> Iterator[str]:
    yield "# Contract keys"
    yield (
        "A text is `{en: …, zh: …}`, or one string for both. `{name}` in it is a slot, an argument or a field of a "
        "result; `{a.b}`, `{rows[0].id}` and `{rows[].name}` reach inside. A condition maps fields to a value, a list "
        "of values, `null` or `{above, below}`, and all of them must hold."
    )
    yield from key_tables(Contract)
    yield "# Eval case keys"
    yield "Cases are YAML files in `contracts/evals/`. What a turn leaves out is not judged."
    yield from key_tables(CaseFile)


def key_tables(root: Model, *, variables: bool = False) -> Iterator[str]:
    """Yields a table for each section. Sections that have the same keys share one."""
    shapes: dict[tuple[str, ...], list[tuple[str, Model]]] = {}
    for path, model in _sections(root, ""):
        shapes.setdefault(tuple(model.model_fields), []).append((path, model))
    for places in shapes.values():
        path, model = places[0]
        if path:
            yield f"## {_codes(path for path, _ in places)}"
        rows = []
        for key, field in model.model_fields.items():
            if field.description:
                defaults = {_default(other.model_fields[key]) for _, other in places}
                rows.append((field.alias or key, defaults.pop() if len(defaults) == 1 else "", _meaning(field)))
            elif not (any(_models_in(field.annotation)) or field.annotation is Wording or key in Text.model_fields):
                raise ValueError(f"{model.__name__}.{key} needs a description.")
        prefix = f"SWITCHDESK_{path}.".upper().replace("_.", "_").replace(".", "__")
        heading = (f"key (`{prefix}…`)" if variables and "[]" not in path else "key", "default", "meaning")
        alike = groupby(rows, lambda row: row[1:])
        yield _table(heading, [(_codes(row[0] for row in same), *rest) for rest, same in alike])


def _sections(model: Model, path: str, within: tuple[Model, ...] = ()) -> Iterator[tuple[str, Model]]:
    yield path, model
    for key, field in model.model_fields.items():
        for suffix, inner in _models_in(field.annotation):
            if inner not in (*within, model):
                yield from _sections(inner, f"{path}.{field.alias or key}{suffix}".lstrip("."), (*within, model))


def _models_in(annotation: Any, suffix: str = "") -> Iterator[tuple[str, Model]]:
    """Yields the models in a type, each with the steps through mappings and lists that lead to it."""
    origin = get_origin(annotation)
    is_model = origin is None and isinstance(annotation, type) and issubclass(annotation, BaseModel)
    if is_model and annotation not in _WITHOUT_TABLE:
        yield suffix, annotation
    for inner in get_args(annotation):
        yield from _models_in(inner, suffix + {dict: ".NAME", list: "[]", tuple: "[]"}.get(origin, ""))


def _default(field: FieldInfo) -> str:
    return "required" if field.is_required() else _value(field.get_default(call_default_factory=True))


def _value(value: object) -> str:
    if isinstance(value, BaseModel):
        return ", ".join(f"{key} {_value(item)}" for key, item in value if type(item) in (int, float, Decimal))
    if value is None or value in ("", (), [], {}):
        return ""
    return str(value) if isinstance(value, str | Path | Decimal) else json.dumps(value, ensure_ascii=False)


def _meaning(field: FieldInfo) -> str:
    literals = [each for each in (field.annotation, *get_args(field.annotation)) if get_origin(each) is Literal]
    choices = get_args(literals[0]) if literals and get_origin(field.annotation) is not dict else ()
    return f"{field.description} One of {_codes(choices)}." if len(choices) > 1 else str(field.description)


def _commands() -> Iterator[str]:
    group: Any = typer.main.get_command(app)
    shared: dict[str, str] = {}
    yield "# Commands"
    yield (
        "`python -m router.cli` is the same program as `switchdesk`. A backend that has `commands` adds its own, such "
        "as `switchdesk shop`. Several commands take the [shared flags](#shared-flags)."
    )
    for name in (name for commands in COMMANDS.values() for name in commands):
        command = group.get_command(typer.Context(group), name)
        inputs = {_usage(each): _input_help(each) for each in command.params if not getattr(each, "hidden", False)}
        common = [usage for usage in inputs if usage in _SHARED_FLAGS and shared.setdefault(usage, inputs[usage])]
        common = [usage for usage in common if shared[usage] == inputs[usage]]
        yield f"## `{name}`"
        yield command.help + (f" Takes {_codes(common)}." if common else "")
        if own := [f"- `{usage}`: {text}" for usage, text in inputs.items() if usage not in common]:
            yield "\n".join(own)
    yield "## Shared flags"
    yield "\n".join(f"- `{usage}`: {text}" for usage, text in shared.items())


def _usage(parameter: Any) -> str:
    if parameter.param_type_name == "option":
        return str(parameter.opts[0])
    name = (parameter.metavar or parameter.name).upper().strip("[]")
    return str(name) if parameter.required else f"[{name}]"


def _input_help(parameter: Any) -> str:
    default = parameter.show_default if isinstance(parameter.show_default, str) else _value(parameter.default)
    notes = [f" Default: {default}."] if default not in ("", "false") else []
    if parameter.envvar:
        notes.append(f" Variable: `{parameter.envvar}`.")
    return "".join([parameter.help or f"One of {_codes(parameter.type_descriptor.choices)}.", *notes])


def _http() -> Iterator[str]:
    yield "# HTTP routes"
    yield (
        "A running desk describes every field at `/docs` and `/openapi.json`. Send a JWT as "
        "`Authorization: Bearer TOKEN`; `/v1/operator/` and `/metrics` need the role `operator`. "
        "Errors are RFC 9457 problem documents with a stable `code`."
    )
    tables: dict[str, list[tuple[str, str]]] = {}
    for path, operations in _openapi()["paths"].items():
        for method, operation in operations.items():
            query = "&".join(each["name"] for each in operation.get("parameters", ()) if each["in"] == "query")
            route = f"`{method.upper()} {path}{'?' if query else ''}{query}`"
            about = " ".join(operation.get("description", "").split()).partition(". ")[0].removesuffix(".")
            meaning = ". ".join(filter(None, (operation["summary"].capitalize(), about))) + "."
            tables.setdefault(operation.get("tags", ["other"])[0], []).append((route, meaning))
    for tag, rows in tables.items():
        yield f"## {tag.capitalize()}"
        yield _table(("route", "meaning"), rows)


def _openapi() -> dict[str, Any]:
    """The gateway is built on stand-ins, since its routes are only described and never called."""
    settings = Settings.model_construct(
        jwt_secret=SecretStr("described"),
        smtp_url=SecretStr("smtp://localhost?from=desk@localhost"),
        guests=GuestSettings(enabled=True, lookup_url="http://localhost", lookup_headers={}),
    )
    parts: list[Any] = [MagicMock(admission=settings.admission) for _ in range(5)]
    gateway: Any = build_app(settings, *parts, demo=False, expected=frozenset())
    while not isinstance(gateway, FastAPI):
        gateway = getattr(gateway, "_app", None) or gateway.app
    return gateway.openapi()


def _codes(names: Iterable[object]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [heading, ["---"] * len(heading), *rows]
    return "\n".join(" | ".join(cell.replace("|", r"\|") for cell in line) for line in lines)


if __name__ == "__main__":
    for file_name, text in pages().items():
        (REFERENCE / file_name).write_text(text, "utf-8")
