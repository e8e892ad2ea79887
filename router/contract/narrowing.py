"""Whether a JSON Schema refuses a value that an earlier one accepted.

What cannot be shown harmless, such as a changed `pattern`, counts as narrowing.
"""

from collections.abc import Iterator
from typing import Any

from jsonschema import Draft202012Validator

Schema = dict[str, Any]

_NOTES = frozenset(("title", "description", "examples", "default", "deprecated", "$comment", "$defs", "discriminator"))
_FLOORS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
_CEILINGS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
_STRUCTURE = frozenset(("type", "properties", "required", "additionalProperties", "items"))
_TYPES = ("null", "boolean", "integer", "number", "string", "array", "object")


def narrowings(old: Schema, new: Schema) -> list[tuple[tuple[str, ...], str]]:
    """Each way in which `new` is stricter, with the path of property names that leads to it."""
    return list(_narrowed(_inlined(old, old), _inlined(new, new), ()))


def _narrowed(old: Any, new: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    if old == new or old is False or new is True:
        return
    if new is False:
        yield path, "is no longer accepted"
        return
    old = {} if old is True else old
    if "enum" in old or "const" in old:
        was, now = Draft202012Validator(old), Draft202012Validator(new)
        listed = old["enum"] if "enum" in old else [old["const"]]
        if lost := [value for value in listed if was.is_valid(value) and not now.is_valid(value)]:
            yield path, f"no longer accepts {', '.join(map(repr, lost))}"
    elif "anyOf" in old or "anyOf" in new:
        for before in _alternatives(old):
            yield from min((list(_narrowed(before, after, path)) for after in _alternatives(new)), key=len)
    else:
        yield from ((path, why) for why in _stricter_keywords(old, new))
        if "array" in _types(old):
            yield from _narrowed(old.get("items", True), new.get("items", True), (*path, "items"))
        if "object" in _types(old):
            yield from _narrowed_object(old, new, path)


def _stricter_keywords(old: Schema, new: Schema) -> Iterator[str]:
    if lost := _types(old) - _types(new):
        yield f"no longer accepts the type {', '.join(sorted(lost))}"
    for key, value in new.items():
        if key in _NOTES or key in _STRUCTURE or (key == "uniqueItems" and not value):
            continue
        if key not in old:
            if not _implied(key, value, old):
                yield f"has a new `{key}`"
        elif value > old[key] if key in _FLOORS else value < old[key] if key in _CEILINGS else value != old[key]:
            yield f"`{key}` went from {old[key]} to {value}"


def _implied(key: str, value: Any, old: Schema) -> bool:
    if key == "minimum" and "exclusiveMinimum" in old:
        return bool(value <= old["exclusiveMinimum"])
    if key == "maximum" and "exclusiveMaximum" in old:
        return bool(value >= old["exclusiveMaximum"])
    return key in ("minLength", "minItems", "minProperties") and value == 0


def _narrowed_object(old: Schema, new: Schema, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    """A new optional property passes even in an open object, where nobody had a reason to send it."""
    before, after = old.get("properties", {}), new.get("properties", {})
    others = new.get("additionalProperties", True)
    for name, schema in before.items():
        yield from _narrowed(schema, after.get(name, others), (*path, name))
    for name in new.get("required", ()):
        if name not in old.get("required", ()):
            yield (*path, name), "is now required" if name in before else "is new and required"
    yield from _narrowed(old.get("additionalProperties", True), others, (*path, "additionalProperties"))


def _types(schema: Schema) -> set[str]:
    listed = schema.get("type", _TYPES)
    kinds = {listed} if isinstance(listed, str) else set(listed)
    return kinds | {"integer"} if "number" in kinds else kinds


def _alternatives(schema: Schema) -> list[Any]:
    """Keywords beside an `anyOf` hold for each of its options."""
    beside = {key: value for key, value in schema.items() if key != "anyOf" and key not in _NOTES}
    listed: list[Any] = schema.get("anyOf", [True])
    options: list[Schema] = [{} if option is True else option for option in listed if option is not False]
    return [{"allOf": [beside, o]} if beside.keys() & o.keys() else beside | o for o in options] or [False]


def _inlined(value: Any, root: Schema, within: tuple[str, ...] = ()) -> Any:
    """A Python signature keeps its enums and models in `$defs`. One that holds itself is followed once."""
    if isinstance(value, list):
        return [_inlined(item, root, within) for item in value]
    if not isinstance(value, dict):
        return value
    name = str(value.get("$ref", "")).removeprefix("#/$defs/")
    if name in root.get("$defs", {}):
        beside = {key: item for key, item in value.items() if key != "$ref"}
        return beside if name in within else _inlined(root["$defs"][name] | beside, root, (*within, name))
    return {key: _inlined(item, root, within) for key, item in value.items() if key != "$defs"}
