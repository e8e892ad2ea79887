"""Checking a call's arguments against the tool's schema, after the repairs that cannot change their meaning."""

import re
from typing import Any

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.exceptions import best_match
from pydantic import JsonValue

from router.errors import BadArguments
from router.language.entities import Entities
from router.messages import Values


def object_schema(parameters: dict[str, dict[str, JsonValue]]) -> Values:
    required: list[JsonValue] = [name for name, schema in parameters.items() if "default" not in schema]
    return {"type": "object", "properties": dict(parameters), "required": required, "additionalProperties": False}


def without_nulls(schema: dict[str, Any]) -> Values:
    """Null means absent, so `required` says all that a default or an alternative of null would."""

    def brief(parameter: Any) -> Any:
        match parameter:
            case {"default": None, "anyOf": [dict(only), {"type": "null"}], **rest}:
                return only | rest
            case {"default": None, **rest}:
                return rest
        return parameter

    return schema | {"properties": {name: brief(parameter) for name, parameter in schema["properties"].items()}}


class _Checked(dict[str, JsonValue]):
    """A call passes several layers, and each asks for the check. A copy or a merge is a plain dict again."""

    __slots__ = ("by",)
    by: "Arguments"


class Arguments:
    def __init__(self, schema: dict[str, Any], entities: Entities) -> None:
        try:
            Draft202012Validator.check_schema(schema)
        except SchemaError as error:
            raise ValueError(f"not JSON Schema at {'.'.join(map(str, error.path))}: {error.message}") from error
        self._validator = Draft202012Validator(schema, format_checker=Draft202012Validator.FORMAT_CHECKER)
        self._properties: dict[str, dict[str, Any]] = schema["properties"]
        self._defaults = {name: p["default"] for name, p in self._properties.items() if p.get("default") is not None}
        self._entities = entities

    def checked(self, given: Values) -> Values:
        """Null means absent. Raises `BadArguments`, whose text is for a model and may repeat a value."""
        if isinstance(given, _Checked) and given.by is self:
            return given
        present = self._defaults | {name: value for name, value in given.items() if value is not None}
        arguments = _Checked({name: self._coerced(name, value) for name, value in present.items()})
        if error := best_match(self._validator.iter_errors(arguments)):
            parameter = str(error.absolute_path[0]) if error.absolute_path else None
            raise BadArguments(f"{parameter or 'arguments'}: {error.message[:300]}", parameter)
        arguments.by = self
        return arguments

    def _coerced(self, name: str, value: JsonValue) -> JsonValue:
        value = _coerce(value, self._properties.get(name, {}))
        return self._entities.proper(name, value) if isinstance(value, str) and len(value) < 100 else value


def json_type(schema: Any) -> str | None:
    """A schema's one type, apart from null."""
    if not isinstance(schema, dict):
        return None
    listed = schema.get("type") or [option.get("type") for option in schema.get("anyOf", ())]
    kinds = [kind for kind in ([listed] if isinstance(listed, str) else listed) if kind != "null"]
    return str(kinds[0]) if len(kinds) == 1 else None


def _coerce(value: JsonValue, schema: Any) -> JsonValue:
    match json_type(schema), value:
        case "string", int() if not isinstance(value, bool):
            return str(value)
        case "integer" | "number", str(text) if re.fullmatch(r"-?[0-9]{1,18}", text):
            return int(text)
        case "number", str(text) if re.fullmatch(r"-?[0-9]{1,11}\.[0-9]{1,4}", text):
            return float(text)  # JSON's only decimal; at fifteen digits it is written out exactly as it was read
        case "boolean", str(text) if text.lower() in ("true", "false"):
            return text.lower() == "true"
        case "array", _:
            return [_coerce(item, schema.get("items")) for item in (value if isinstance(value, list) else [value])]
    return value
