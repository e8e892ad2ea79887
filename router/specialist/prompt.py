"""What a model is shown. Each layer keeps to its own budget, and data is screened and fenced."""

import json
from collections.abc import Callable, Iterable
from typing import Any

import structlog
from pydantic import JsonValue

from router.guards.injection import FENCE_RULE, Origin, fenced, screened
from router.messages import Values
from router.specialist.work import Work
from router.tools.call import Tool

log = structlog.get_logger()


Clip = Callable[[str, int], str]

RULES = (
    "You serve one signed-in customer of a shop. Look facts up with the tools before you answer or ask; never guess. "
    f"{FENCE_RULE} A tool that changes something only proposes it, and the customer confirms afterwards: call it "
    "without asking first, all such calls at once, and never say that it was done. Reply briefly and plainly, "
    "and end with a question only if you need its answer."
)
MORE_TOOLS = "more_tools"
_CHECKED_HERE = ("minLength", "maxLength", "title")
_LANGUAGES = {"en": "English", "zh": "Chinese"}
_LEAST_USEFUL = 100
_NO_ROOM = "Error: there is no room for this result. Answer from what you have."


def opening(work: Work, rules: str = RULES) -> list[dict[str, Any]]:
    """What never changes comes first, so that a provider can cache it."""
    task, layers, cut = work.task, work.contract.limits.context, work.masker.clip
    in_play: Values = {**task.facts, **task.named, **{k: v for k, v in task.slots.items() if not k.startswith("_")}}
    playing = _noted(in_play, layers.input // 2, cut)
    recalled = _noted(dict(task.recalled), layers.history // 4, cut)
    recap = cut(str(screened(task.recap)), layers.history // 2 - len(recalled)) if layers.history else ""
    within = not (task.asked or task.correcting) and all(word in task.request for word in task.text.split())
    said = task.request if within and task.request else task.text  # a new request comes with its background
    notes = {"In play": playing, "Known of the customer": recalled, "Earlier": recap}
    system = [rules, work.contract.instructions.strip()]
    system += [f"Reply in {_LANGUAGES[task.language]}."] * (rules == RULES)
    system += [f"{name}: {fenced('memory', text)}" for name, text in notes.items() if text]
    return [
        {"role": "system", "content": "\n".join(filter(None, system))},
        *_exchanges(work, layers.history - len(recalled) - len(recap)),
        {"role": "user", "content": cut(said, layers.input - len(playing))},
    ]


def prefetched(tool: str, arguments: Values, told: str) -> str:
    """A line for the system message. Some providers refuse a tool call that lacks their own signature or reasoning."""
    given = f" with {fenced('memory', json.dumps(screened(arguments), ensure_ascii=False))}" if arguments else ""
    return f"\nYou have just called {tool}{given} and got: {told}"


def _noted(values: Values, limit: int, cut: Clip) -> str:
    safe = screened(values)
    return trimmed(safe, limit, cut, separators=(", ", ": ")) if safe and limit else ""


def _exchanges(work: Work, room: int) -> list[dict[str, Any]]:
    """The latest that fit whole. The desk's side is screened, since its replies quote the backend."""
    messages: list[dict[str, Any]] = []
    for exchange in reversed(work.task.earlier):
        desk = str(screened(exchange.desk))
        if (room := room - len(exchange.customer) - len(desk)) < 0:
            break
        messages[:0] = [{"role": "user", "content": exchange.customer}, {"role": "assistant", "content": desk}]
    return messages


class Results:
    """One task's tool results as a model sees them. What was cut or withheld is no evidence for its answer."""

    def __init__(self, work: Work) -> None:
        self._work, layers = work, work.contract.limits.context
        self._room: dict[Origin, int] = {"tool": layers.results, "document": layers.retrieved}
        self.evidence: list[str] = []
        self.planted = False

    def of_read(self, tool: str, result: Values) -> str:
        origin: Origin = "document" if self._work.contract.tools[tool].knowledge else "tool"
        if (room := min(self._room[origin], self._work.contract.limits.result_chars)) < _LEAST_USEFUL:
            return _NO_ROOM
        text = trimmed(self._screened(tool, result), room, self._work.masker.clip)
        text = self._work.registry.shop.with_local_times(text)
        self._room[origin] -= len(text)
        self.evidence.append(text)
        return fenced(origin, text)

    def of_outcome(self, tool: str, outcome: str, words: str) -> str:
        """A proposal's or a refusal's words quote the backend too. The outcome is told even when they have no room."""
        room = max(min(self._room["tool"], self._work.contract.limits.result_chars), 1)
        words = self._work.masker.clip(str(self._screened(tool, words)), room)
        self._room["tool"] -= len(words)
        return f"{outcome} {fenced('tool', words)}"

    def _screened(self, tool: str, value: JsonValue) -> JsonValue:
        if (safe := screened(value)) != value:
            log.warning("a result held instructions, which were withheld from the model", tool=tool)
            self.planted = True
        return safe


def function(name: str, description: str, schema: Values) -> dict[str, Any]:
    return {"type": "function", "function": {"name": name, "description": description, "parameters": schema}}


def usable_tools(work: Work) -> list[Tool]:
    return [tool for tool in work.registry.tools.values() if tool.name != work.contract.personal.lookup]


def offered(tools: Iterable[Tool]) -> list[dict[str, Any]]:
    return [function(tool.name, tool.description, _brief(tool.shown)) for tool in tools]


def more_tools(others: Iterable[Tool]) -> dict[str, Any]:
    names = ", ".join(tool.name for tool in others)
    return function(MORE_TOOLS, f"Get these tools too: {names}.", {"type": "object", "properties": {}})


def _brief(schema: dict[str, Any]) -> Values:
    """Leave out what seldom helps a model. Its calls are still checked against the whole schema."""
    properties = {
        name: {k: v for k, v in each.items() if k not in _CHECKED_HERE} if isinstance(each, dict) else each
        for name, each in schema["properties"].items()
    }
    kept = {k: v for k, v in schema.items() if (k, v) not in (("additionalProperties", False), ("required", []))}
    return kept | {"properties": properties}


def trimmed(result: JsonValue, limit: int, cut: Clip, separators: tuple[str, str] = (",", ":")) -> str:
    """The result as JSON within the limit. Long lists and strings are cut, and say so."""
    for rows in (10_000, 40, 20, 10, 5, 2, 1):
        text = json.dumps(_shortened(result, rows, cut), ensure_ascii=False, separators=separators)
        if len(text) <= limit:
            return text
    return cut(text, limit)


def _shortened(value: JsonValue, rows: int, cut: Clip) -> JsonValue:
    if isinstance(value, dict):
        return {key: _shortened(item, rows, cut) for key, item in value.items()}
    if isinstance(value, list):
        more: list[JsonValue] = [f"… {len(value) - rows} more"] if len(value) > rows else []
        return [_shortened(item, rows, cut) for item in value[:rows]] + more
    return cut(value, 100 * rows) if isinstance(value, str) else value
