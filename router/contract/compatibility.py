"""Which changes to a contract need a major version. docs/workspace.md has the table.

A stored proposal is executed by any version whose *tool* has the same major, so a tool answers for its own changes.
An open question outlives an edit with its intent and slots, so the *contract* answers for those.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from router.contract.checks import Problem
from router.contract.model import Contract, Intent, Rows, Slot, ToolSpec
from router.contract.narrowing import Schema, narrowings
from router.messages import version_key


@dataclass(frozen=True)
class Interface:
    contract: Contract
    schemas: Mapping[str, Schema]
    """Each tool's arguments. A tool whose signature could not be read is left out, and they are not compared."""


def successors(old: str, old_versions: Sequence[str], new_versions: Sequence[str]) -> list[str]:
    """The versions that may inherit `old`'s proposals and questions. None do when a trial is merely withdrawn."""
    if later := [version for version in new_versions if version_key(version) >= version_key(old)]:
        return later
    return [version for version in new_versions if version not in old_versions]


def unversioned_breaks(old: Interface, new: Interface) -> list[Problem]:
    """The breaking changes that no major version owns up to, each at its place in the new contract."""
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


def _unexcused(whose: str, old: str, new: str, breaks: list[Problem]) -> list[Problem]:
    before, after = version_key(old), version_key(new)
    if after[0] > before[0]:
        return []
    problems = [(place, f"{why}; that needs version {before[0] + 1}.0.0 of {whose}") for place, why in breaks]
    return [(("version",), f"went down from {old} to {new}"), *problems] if after < before else problems


def _contract_breaks(old: Contract, new: Contract) -> Iterator[Problem]:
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


def _intent_breaks(old: Intent, new: Intent) -> Iterator[Problem]:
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


def _tool_breaks(old: ToolSpec, new: ToolSpec) -> Iterator[Problem]:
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
        kept = {name: field for name, field in old.returns.items() if _path(field).removesuffix("?") == name}
        yield from ((("returns",), why) for why in _lost(old.returns, kept if new.returns is None else new.returns))


def _lost(old: Mapping[str, str | Rows], new: Mapping[str, str | Rows], prefix: str = "") -> Iterator[str]:
    for name, was in old.items():
        now = new.get(name)
        if now is None:
            yield f"no longer has `{prefix}{name}`"
        elif _path(now).endswith("?") and not _path(was).endswith("?"):
            yield f"may now lack `{prefix}{name}`"
        elif isinstance(was, Rows) and isinstance(now, Rows):
            yield from _lost(was.fields, now.fields, f"{prefix}{name}[].")
        elif isinstance(was, Rows) or isinstance(now, Rows):
            yield f"changed the shape of `{prefix}{name}`"


def _path(field: str | Rows) -> str:
    return field.source if isinstance(field, Rows) else field


def _argument_breaks(old: Schema, new: Schema) -> Iterator[Problem]:
    yield from ((("parameters", *path), why) for path, why in narrowings(old, new))
    for name, was in old["properties"].items():
        now = new["properties"].get(name, {})
        if "default" in was and "default" in now and was["default"] != now["default"]:
            yield ("parameters", name), f"its default went from {was['default']!r} to {now['default']!r}"
