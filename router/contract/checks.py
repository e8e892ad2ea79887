"""Finding what a contract's schema cannot: names that lead nowhere, unsafe tools and runaway expressions."""

import re
from collections.abc import Iterable, Iterator

from router.contract.model import Condition, Contract, Intent, Slot, Source, ToolSpec
from router.contract.runaways import nested_repeat, runaway
from router.contract.templates import PLACEHOLDER, root
from router.language.entities import Entities
from router.language.patterns import BAD_PATTERN, whole_token
from router.messages import Text

Location = tuple[str | int, ...]
Mistake = tuple[Location, str]

RESERVED_NAMES = frozenset({"coordinator", "gateway", "human", "out_of_scope", "desk", "nats", "redis"})
CUSTOMER = "customer"
"""The URL placeholder for the token's customer. No parameter may take this name."""

_ONLY_WRITES = "only a write tool has this; should `permission` be `write`?"
_CURE = "make the inner repeat possessive (`++`, `*+`), or require a separator between repeats"


def find_problems(contract: Contract) -> list[Mistake]:
    problems: list[Mistake] = []
    if contract.name in RESERVED_NAMES:
        problems.append((("name",), f"`{contract.name}` is reserved"))
    for name, entity in contract.entities.items():
        try:
            Entities({name: entity})
        except BAD_PATTERN as error:
            problems.append((("entities", name), f"bad regular expression: {error}"))
    for place, pattern in _patterns(contract):
        if nested_repeat(pattern) and (part := runaway(pattern)):
            problems.append((place, f"`{part}` can take for ever on a text that nearly matches; {_CURE}"))
    if lookup := contract.personal.lookup:
        problems += _read_tool(contract, lookup, ("personal", "lookup"))
        if lookup in contract.tools and contract.tools[lookup].parameters:
            problems.append((("personal", "lookup"), "it is called with no arguments, so it cannot have parameters"))
    for name, tool in contract.tools.items():
        problems += [(("tools", name, *place), why) for place, why in _tool_problems(contract, tool)]
    for name, intent in contract.intents.items():
        problems += [(("intents", name, *place), why) for place, why in _intent_problems(contract, intent)]
    return problems


def slow_patterns(contract: Contract) -> Iterator[Mistake]:
    """Yield the expressions that are slow in a trial. Only a nested repeat among them keeps a contract from loading."""
    for place, pattern in _patterns(contract):
        if part := runaway(pattern):
            yield place, f"`{part}` is slow on a text that nearly matches, so its search may be cut off; {_CURE}"


def _patterns(contract: Contract) -> Iterator[tuple[Location, str]]:
    """Yield the expressions that run on what a customer types."""
    for name, entity in contract.entities.items():
        yield from ((("entities", name), pattern) for pattern in (entity.pattern, *entity.spellings))
    for name, fact in contract.remember.items():
        yield from ((("remember", name, "stated"), pattern) for pattern in fact.stated)
    for name, intent in contract.intents.items():
        for key, slot in intent.slots.items():
            yield from ((("intents", name, "slots", key, "pattern"), pattern) for pattern in slot.pattern)
    for name, tool in contract.tools.items():
        for key, schema in tool.parameters.items():
            if isinstance(pattern := schema.get("pattern"), str):
                yield ("tools", name, "parameters", key, "pattern"), pattern


def _tool_problems(contract: Contract, tool: ToolSpec) -> Iterator[Mistake]:
    if CUSTOMER in tool.parameters:
        yield ("parameters", CUSTOMER), "identity comes from the token and cannot be a parameter"
    if not tool.description and not tool.python:
        yield ("description",), "is missing"
    if tool.knowledge and (tool.permission != "read" or tool.owner or tool.returns or [*tool.parameters] != ["query"]):
        yield ("knowledge",), "such a tool is `read`, and has no `parameters`, `returns` or `owner`"
    if tool.preview and tool.preview.knowledge:
        yield ("preview",), "documents cannot preview a write"
    if tool.guard:
        yield from _read_tool(contract, tool.guard, ("guard",))
        if tool.guard in contract.tools and contract.tools[tool.guard].guard:
            yield ("guard",), "a guard cannot have a guard of its own"
    if tool.permission == "read":
        for key in ("confirm", "preview", "approval", "success", "photos"):
            if getattr(tool, key) not in (None, []):
                yield (key,), _ONLY_WRITES
        if tool.http and tool.http.method in ("PUT", "PATCH", "DELETE"):
            yield ("permission",), f"a {tool.http.method} changes something, so it must be `write`"
    else:
        if not tool.confirm or tool.confirm[-1].when:
            yield ("confirm",), "a write tool needs a `confirm` text, the last one without `when`"
        if tool.owner and not tool.preview:
            yield ("owner",), "after a write it is too late to check; add a `preview`, or name a read tool as `guard`"
        if tool.preview and _target(tool.preview) == _target(tool) and not tool.python:
            yield ("preview",), "is the same request as the write itself"
    given = [*tool.parameters, *filter(None, [tool.guard])]
    known = None if tool.python else _fields(given, *([tool.preview] if tool.preview else []))
    yield from _names(tool.confirm, known, ("confirm",))
    sure = set(given) if known and isinstance(tool.ticket, dict) else known  # a ticket in its place has no preview
    yield from _names(tool.photos, sure, ("photos",))
    yield from _tested([case.when for case in tool.photos], sure, ("photos",))
    if tool.ticket and tool.permission == "read":
        yield ("ticket",), _ONLY_WRITES
    if tool.ticket is True and (tool.returns or tool.approval or tool.success is not None):
        yield ("ticket",), "a ticket goes to staff and calls nothing, so it has no `returns`, `success` or `approval`"
    if isinstance(tool.ticket, dict):
        if not tool.preview:
            yield ("ticket",), "these are error codes of a `preview`, and there is none"
        yield from _names(tool.ticket.values(), None if tool.python else set(given), ("ticket",))
    for code, text in tool.errors.items():
        yield from _names([text], None if tool.python else set(tool.parameters), ("errors", code))
    if not tool.python:
        yield from rule_problems(tool, tool.parameters)


def rule_problems(tool: ToolSpec, parameters: Iterable[str]) -> Iterator[Mistake]:
    """A misspelt rule would never apply. A Python tool's parameters are known only once it is imported."""
    known = _fields(parameters, *([tool.preview] if tool.preview else []))
    yield from _names(tool.forbid, known, ("forbid",))
    for key, conditions in (("forbid", [case.when for case in tool.forbid]), ("approval", [tool.approval or {}])):
        yield from _tested(conditions, known, (key,))


def _target(source: Source) -> object:
    return source.http or source.mcp or source.python


def _intent_problems(contract: Contract, intent: Intent) -> Iterator[Mistake]:
    tool = contract.tools.get(intent.tool or "")
    if intent.tool and not tool:
        yield ("tool",), f"there is no tool `{intent.tool}`"
        return
    if tool and tool.knowledge and not intent.reply:
        if intent.slots or intent.steps or intent.arguments:
            yield ("reply",), "is missing; only an intent without `slots`, `steps` and `with` quotes a passage"
        return
    if not intent.reply and not intent.skill and not (tool and tool.permission == "write"):
        yield ("reply",), "is missing"
    if intent.reply and tool and tool.ticket is True:
        yield ("reply",), "is never said, since the desk itself says that staff will follow up"
    if intent.reply and intent.reply[-1].when:
        yield ("reply",), "the last reply must have no `when`, so that one always applies"
    for index, step in enumerate(intent.steps):
        yield from _read_tool(contract, step.tool, ("steps", index, "tool"))
        if step.require and not step.otherwise:
            yield ("steps", index), "`require` needs an `otherwise` text"
    for index, (name, slot) in enumerate(intent.slots.items()):
        earlier = list(intent.slots)[:index]
        yield from ((("slots", name, *place), why) for place, why in _slot_problems(contract, slot, earlier))
    steps = [contract.tools[step.tool] for step in intent.steps if step.tool in contract.tools]
    if tool and tool.permission == "write":  # worded long after the skill ran, from the write alone
        known = None if tool.python else _fields(tool.parameters, tool)
    else:
        known = _fields([*intent.slots, *intent.arguments], *steps, *([tool] if tool else []))
    yield from _names(intent.reply, known, ("reply",))
    has_fields = any(slot.type == "address" or ":" in (slot.type or "") for slot in intent.slots.values())
    if (
        tool
        and not (intent.skill or has_fields)
        and (given := _fields([*intent.slots, *intent.arguments], *steps)) is not None
    ):
        for name, schema in tool.parameters.items():
            if "default" not in schema and name not in given:
                yield ("tool",), f"`{intent.tool}` needs `{name}`; add a slot of that name"


def _slot_problems(contract: Contract, slot: Slot, earlier: list[str]) -> Iterator[Mistake]:
    if slot.entity and slot.entity not in contract.entities:
        yield ("entity",), f"there is no entity `{slot.entity}` in this contract"
    if slot.type and (slot.entity or slot.pattern or slot.options or slot.choices or slot.many or slot.each):
        yield ("type",), "finds its own value, so it goes without `entity`, `pattern`, `options`, `choices` and `many`"
    if slot.remember and slot.type == "address":
        yield ("remember",), "keeps one line of text, and an address has several fields"
    if slot.remember:
        fact = contract.remember.get(slot.remember)
        if missing := next((n for n in (slot.remember, fact and fact.of) if n and n not in contract.remember), None):
            yield ("remember",), f"there is no fact `{missing}` under this contract's `remember`"
        if slot.remember == "language" or slot.remember.startswith("prefers_"):
            yield ("remember",), "`language` and names that begin with `prefers_` are the desk's own"
        if slot.many or slot.each or slot.entity:
            yield ("remember",), "cannot go with `many`, `each` or `entity`"
    if slot.choices:
        yield from _read_tool(contract, slot.choices.tool, ("choices", "tool"))
    if slot.each and (slot.each not in earlier or not slot.choices):
        yield ("each",), "must name an earlier slot, and needs `choices`"
    if slot.unsaid == "first" and not (slot.choices or slot.options):
        yield ("unsaid",), "`first` needs `choices` or `options`"
    for pattern in slot.pattern:
        try:
            whole_token(pattern)
        except BAD_PATTERN as error:
            yield ("pattern",), f"bad regular expression: {error.msg if isinstance(error, re.error) else error}"


def _read_tool(contract: Contract, name: str, place: Location) -> Iterator[Mistake]:
    if name not in contract.tools:
        yield place, f"there is no tool `{name}`"
    elif contract.tools[name].permission != "read":
        yield place, f"`{name}` writes; only a read tool can be used here"


def _fields(given: Iterable[str], *sources: Source) -> set[str] | None:
    """The names that a template can use, or None when a source does not declare what it returns."""
    if any(source.returns is None for source in sources):
        return None
    return set(given).union(*(source.returns or () for source in sources))


def _names(texts: Iterable[Text], known: set[str] | None, place: Location) -> Iterator[Mistake]:
    used = {root(path) for text in texts for path in PLACEHOLDER.findall(f"{text.en} {text.zh}")}
    for name in sorted(used - known) if known is not None else ():
        yield place, f"nothing gives {{{name}}}; known here: {', '.join(sorted(known or ())) or 'nothing'}"


def _tested(conditions: Iterable[Condition], known: set[str] | None, place: Location) -> Iterator[Mistake]:
    for path in (path for condition in conditions for path in condition):
        if known is not None and root(path) not in known:
            yield place, f"`{path}` is neither a parameter nor a field of the preview"
