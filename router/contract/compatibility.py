"""Which changes to a contract need a major version.

A stored proposal is executed by any version whose *tool* has the same major, so a tool answers for its own changes.
An open question outlives an edit with its intent and slots, so the *contract* answers for those.

What cannot be shown harmless, such as a changed `pattern`, counts as narrowing.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from jsonschema import Draft202012Validator

from router.contract.checks import Mistake
from router.contract.model import Contract, Intent, Rows, Slot, ToolSpec, path_of
from router.messages import version_key

Schema = dict[str, Any]

_NOTES = frozenset(("title", "description", "examples", "default", "deprecated", "$comment", "$defs", "discriminator"))
_FLOORS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
_CEILINGS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
_STRUCTURE = frozenset(("type", "properties", "required", "additionalProperties", "items"))
_TYPES = ("null", "boolean", "integer", "number", "string", "array", "object")


@dataclass(frozen=True)
class Interface:
    contract: Contract
    schemas: Mapping[str, Schema]
    """These describe each tool's arguments. A tool whose signature could not be read is left out and not compared."""


def successors(old: str, old_versions: Sequence[str], new_versions: Sequence[str]) -> list[str]:
    """Lists the versions that may inherit `old`'s proposals and questions. None do when a trial is merely withdrawn."""
    if later := [version for version in new_versions if version_key(version) >= version_key(old)]:
        return later
    return [version for version in new_versions if version not in old_versions]


def unversioned_breaks(old: Interface, new: Interface) -> list[Mistake]:
    """Lists the breaking changes that no major version owns up to, each at its place in the new contract."""
    before, after = old.contract, new.contract
    problems = _unexcused("the contract", before.version, after.version, list(_contract_breaks(before, after)))
    for name, tool in after.tools.items():
        if was := before.tools.get(name):
            breaks = list(_tool_breaks(was, tool))
            if name in old.schemas and name in new.schemas:
                breaks += _argument_breaks(old.schemas[name], new.schemas[name])
            found = _unexcused("the tool", was.version, tool.version, breaks)
            problems += [(("tools", name, *place), why) for place, why in found]
    return problems


def _unexcused(whose: str, old: str, new: str, breaks: list[Mistake]) -> list[Mistake]:
    before, after = version_key(old), version_key(new)
    if after[0] > before[0]:
        return []
    problems = [(place, f"{why}; that needs version {before[0] + 1}.0.0 of {whose}") for place, why in breaks]
    return [(("version",), f"went down from {old} to {new}"), *problems] if after < before else problems


def _contract_breaks(old: Contract, new: Contract) -> Iterator[Mistake]:
    yield from ((("tools", name), "was removed") for name in old.tools if name not in new.tools)
    for name, entity in old.entities.items():
        if name not in new.entities:
            yield ("entities", name), "was removed"
        elif entity.remember and not new.entities[name].remember:
            yield ("entities", name), "is no longer remembered"
    for name, intent in old.intents.items():
        if name not in new.intents:
            yield ("intents", name), "was removed"
        else:
            yield from ((("intents", name, *place), why) for place, why in _intent_breaks(intent, new.intents[name]))


def _intent_breaks(old: Intent, new: Intent) -> Iterator[Mistake]:
    if old.tool and old.tool != new.tool:
        yield ("tool",), f"is no longer `{old.tool}`"
    for name, slot in old.slots.items():
        if name not in new.slots:
            yield ("slots", name), "was removed"
        else:
            yield from ((("slots", name), why) for why in _slot_breaks(slot, new.slots[name]))


def _slot_breaks(old: Slot, new: Slot) -> Iterator[str]:
    yield from (f"changed its `{key}`" for key in ("many", "each", "entity") if getattr(old, key) != getattr(new, key))
    yield from (f"lost the option `{value}`" for value in old.options if value not in new.options)
    if old.choices and old.choices.value != (new.choices and new.choices.value):
        yield f"no longer holds a choice's `{old.choices.value}`"


def _tool_breaks(old: ToolSpec, new: ToolSpec) -> Iterator[Mistake]:
    if old.permission != new.permission:
        yield ("permission",), f"went from {old.permission} to {new.permission}"
    elif old.permission == "write" and old.idempotent != new.idempotent:
        yield ("idempotent",), "changed"
    if added := set(new.roles) - set(old.roles):
        yield ("roles",), f"now requires {', '.join(sorted(added))}"
    if old.returns is None and new.returns is not None:
        yield ("returns",), "used to pass on every field"
    elif old.returns is not None:
        # With no `returns`, a field goes on only under the backend's own name for it.
        kept = {name: field for name, field in old.returns.items() if path_of(field).removesuffix("?") == name}
        yield from ((("returns",), why) for why in _lost(old.returns, kept if new.returns is None else new.returns))


def _lost(old: Mapping[str, str | Rows], new: Mapping[str, str | Rows], prefix: str = "") -> Iterator[str]:
    for name, was in old.items():
        now = new.get(name)
        if now is None:
            yield f"no longer has `{prefix}{name}`"
        elif path_of(now).endswith("?") and not path_of(was).endswith("?"):
            yield f"may now lack `{prefix}{name}`"
        elif isinstance(was, Rows) and isinstance(now, Rows):
            yield from _lost(was.fields, now.fields, f"{prefix}{name}[].")
        elif isinstance(was, Rows) or isinstance(now, Rows):
            yield f"changed the shape of `{prefix}{name}`"


def _argument_breaks(old: Schema, new: Schema) -> Iterator[Mistake]:
    yield from ((("parameters", *path), why) for path, why in narrowings(old, new))
    for name, was in old["properties"].items():
        now = new["properties"].get(name, {})
        if "default" in was and "default" in now and was["default"] != now["default"]:
            yield ("parameters", name), f"its default went from {was['default']!r} to {now['default']!r}"


def narrowings(old: Schema, new: Schema) -> list[tuple[tuple[str, ...], str]]:
    """Lists each way in which `new` is stricter, with the path of property names that leads to it."""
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
