"""Checking a call's arguments against the tool's schema, and its result for its owner and its required fields."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from jsonschema import Draft202012Validator, SchemaError, ValidationError, validators
from jsonschema.exceptions import best_match
from pydantic import JsonValue

from router.contract.model import Contract, Rows, path_of
from router.contract.templates import lookup
from router.errors import BackendStatus, BadArguments, ResultMismatch
from router.language.entities import Entities
from router.language.patterns import contract_pattern
from router.messages import Values

_INDEX = re.compile(r"\[\d+\]")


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


def _pattern(validator: object, pattern: str, value: object, schema: object) -> Iterator[ValidationError]:
    """This is JSON Schema's `pattern` keyword, under a time limit."""
    if isinstance(value, str) and not contract_pattern(pattern).matches(value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


_Validator = validators.extend(Draft202012Validator, {"pattern": _pattern})  # type: ignore[no-untyped-call]


class _Checked(dict[str, JsonValue]):
    """A call passes several layers, and each asks for the check. A copy or a merge is a plain dict again."""

    __slots__ = ("by",)
    by: "ArgumentChecker"


class ArgumentChecker:
    def __init__(self, schema: dict[str, Any], entities: Entities) -> None:
        try:
            Draft202012Validator.check_schema(schema)
        except SchemaError as error:
            raise ValueError(f"not JSON Schema at {'.'.join(map(str, error.path))}: {error.message}") from error
        self._validator = _Validator(schema, format_checker=Draft202012Validator.FORMAT_CHECKER)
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
    """Return a schema's one type, apart from null."""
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


def owned(result: JsonValue, owner: str, customer: str) -> JsonValue:
    """Another customer's record becomes a 404. In a list (`orders[].customer_id`), their rows are dropped."""
    rows_path, in_rows, field = owner.partition("[]")
    try:
        if not in_rows:
            if not _is(lookup(result, owner), customer):
                raise BackendStatus(404)
        elif isinstance(rows := lookup(result, rows_path), list):
            rows[:] = [row for row in rows if _is(lookup(row, field), customer)]
        else:
            raise KeyError(owner)
    except KeyError:
        raise ResultMismatch(f"the result has no owner field `{owner}`") from None
    return result


def _is(owner: JsonValue, customer: str) -> bool:
    return isinstance(owner, str | int) and str(owner) == customer


def required_paths(returns: dict[str, str | Rows] | None) -> dict[str, str]:
    paths = {name: path_of(field) for name, field in (returns or {}).items()}
    return {name: path for name, path in paths.items() if not path.endswith("?")}


def may_be_blank(contract: Contract) -> frozenset[str]:
    """The fields that the contract tests for null, and so has words for."""
    intents, tools = contract.intents.values(), contract.tools.values()
    conditions = [case.when for intent in intents for case in intent.reply]
    conditions += [slot.when for intent in intents for slot in intent.slots.values()]
    conditions += [step.require for intent in intents for step in intent.steps]
    conditions += [case.when for tool in tools for case in (*tool.confirm, *tool.forbid)]
    conditions += [tool.success for tool in tools if tool.success]
    tests = (test for condition in conditions for test in condition.items())
    return frozenset(name for name, test in tests if test is None or (isinstance(test, list) and None in test))


def found_nothing(result: JsonValue, returns: dict[str, str | Rows] | None, blank: Collection[str]) -> bool:
    """Whether every required field is in a row that is not there, as after a search with no match."""
    required = required_paths(returns)
    return bool(required) and all(name not in blank and _lacks_row(result, path) for name, path in required.items())


def _lacks_row(result: JsonValue, path: str) -> bool:
    try:
        return any(lookup(result, path[: index.end()]) is None for index in _INDEX.finditer(path))
    except KeyError:
        return False


def project(result: JsonValue, returns: dict[str, str | Rows] | None, blank: Collection[str] = ()) -> Values:
    """Keep only the named fields. A missing one is an error, unless its path ends in `?`.

    A field of a row past a list's end is missing too, unless it is named in `blank`.
    """
    if returns is None:
        return result if isinstance(result, dict) else {"result": result}
    kept: Values = {}
    for name, field in returns.items():
        path = path_of(field)
        try:
            value = lookup(result, path.removesuffix("?"))
            if result is None or (value is None and name not in blank and _lacks_row(result, path)):
                raise KeyError(path)
        except KeyError:
            if not path.endswith("?"):
                raise ResultMismatch(f"the result has no `{path}`") from None
            value = None
        if isinstance(field, Rows) and value is not None:
            if not isinstance(value, list):
                raise ResultMismatch(f"`{path}` in the result is not a list")
            value = [project(row, field.fields, blank) for row in value]
        kept[name] = value
    return kept
