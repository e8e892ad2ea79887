"""A scripted customer for a desk with no model: one plain sentence, then only choices, forms, Edit and Confirm."""

from collections.abc import Callable
from typing import Any

from router.core.form import FormValue
from router.dialogue.choices import MORE

from .tasks import ACTIONS, Write

Post = Callable[[str, object], Any]
"""Posts a body to a path, and returns the finished turn."""

_MOST_TURNS = 40
_MOST_EDITS = 2


class Lost(Exception):
    """The desk neither proposed the write nor turned it down."""


def click_through(write: Write, conversation_id: str, post: Post) -> Any:
    """Return the turn that proposes the write, or the one that ends the request or does not offer what it needs."""
    conversation, action = f"/v1/conversations/{conversation_id}", ACTIONS[write.action]
    wanted = write.tool_arguments
    turn = post(f"{conversation}/turns", {"text": action.sentence.format(wanted.get("order_id", ""))})
    unpicked, edits = [new for _, new in _swaps(wanted)], 0
    seen: set[str] = set()
    for _ in range(_MOST_TURNS):
        if form := turn["form"]:
            if (values := _filled_in(form["fields"], wanted)) is None:
                return turn
            if (attempt := repr((form["fields"], values))) in seen:
                raise Lost(f"the same form came back; the desk said: {turn['reply']}")
            seen.add(attempt)
            turn = post(f"{conversation}/forms/{form['id']}", {"values": values})
        elif turn["choices"]:
            offered = [choice["value"] for choice in turn["choices"]]
            fitting = [action.intent, *unpicked, *(value for value in wanted.values() if isinstance(value, str)), MORE]
            if not (picked := next((value for value in fitting if value in offered), None)):
                return turn
            if picked in unpicked:
                unpicked.remove(picked)
            turn = post(f"{conversation}/turns", {"text": turn["choices"][offered.index(picked)]["label"]})
        elif not turn["proposals"] or _same(proposal := turn["proposals"][0], action.tool, wanted):
            return turn
        elif proposal["editable"] and edits < _MOST_EDITS:
            unpicked, edits = [new for _, new in _swaps(wanted)], edits + 1
            turn = post(f"/v1/proposals/{proposal['id']}/edit", None)
        else:
            raise Lost(f"the proposal could not be put right: {proposal['tool']} {proposal['arguments']}")
    raise Lost(f"there was no proposal after {_MOST_TURNS} turns; the desk said: {turn['reply']}")


def _filled_in(fields: list[Any], wanted: dict[str, Any]) -> dict[str, FormValue] | None:
    """Return None if a field does not offer what is wanted."""
    values: dict[str, FormValue] = {}
    items: list[str] = next((f["value"] for f in fields if f["name"] == "item_ids"), [])
    swaps = _swaps(wanted)
    for field in fields:
        slot, _, part = field["name"].partition(".")
        value = wanted.get(part or slot, field["value"])
        if slot == "new_item_ids" and (swap := next((s for s in swaps if s[0] == items[int(part)]), None)):
            swaps.remove(swap)
            value = swap[1]
        offered = {option["value"] for option in field["options"]}
        if offered and value and not offered.issuperset(value if isinstance(value, list) else [value]):
            return None
        values[field["name"]] = value
    return values


def _swaps(arguments: dict[str, Any]) -> list[tuple[str, str]]:
    return list(zip(arguments.get("item_ids", ()), arguments.get("new_item_ids", ()), strict=False))


def _same(proposal: Any, tool: str, wanted: dict[str, Any]) -> bool:
    """Items may come in any order, so long as each has its own replacement."""
    proposed = proposal["arguments"]
    if proposal["tool"] != tool or sorted(_swaps(proposed)) != sorted(_swaps(wanted)):
        return False
    return all(
        sorted(proposed.get(name, ())) == sorted(value)
        if isinstance(value, list)
        else (proposed.get(name) or "") == value
        for name, value in wanted.items()
    )
