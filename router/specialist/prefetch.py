"""What a sure intent tells the agent loop beforehand: which lookup to make, and which tools to offer."""

import re

from router.contract.model import Intent
from router.errors import BadArguments
from router.messages import Values
from router.specialist.prompt import MORE_TOOLS, usable_tools
from router.specialist.work import Work
from router.tools.call import Tool

_JSON_VALUE = re.compile(r'[:,\[]"([^"]{2,})"(?!:)|":(\d{2,})')


def first_lookup(work: Work, intent: Intent) -> tuple[str, Values] | None:
    """Return the intent's read, or its write's guard, if the ids in play are all that it takes."""
    task, tools = work.task, work.registry.tools
    tool = tools.get(intent.tool or "")
    if tool and tool.writes:
        tool = tools.get(tool.spec.guard or "")
    if tool is None or tool.spec.knowledge or tool.parameters.keys() & intent.arguments.keys():
        return None
    arguments: Values = {}
    for name, slot in intent.slots.items():
        if name not in tool.parameters:
            continue
        if not slot.entity or slot.many:
            return None
        remembered = None if slot.unsaid in ("always_ask", "skip") or task.asked else task.facts.get(slot.entity)
        if value := task.named.get(slot.entity) or task.slots.get(name) or remembered:
            arguments[name] = value
    try:
        return tool.name, work.registry.checked(tool.name, arguments)
    except BadArguments:
        return None


def draws_on(prose: str, result: str, typed: str) -> bool:
    """Whether the prose has a value that only the result could have given it.

    A model that made no call of its own may be one that ignores tools and answers from imagination.
    """
    prose, typed = prose.casefold(), typed.casefold()
    values = {(text or number).casefold() for text, number in _JSON_VALUE.findall(result)}
    return any(
        value in prose and value not in typed and re.search(rf"(?<![a-z\d]){re.escape(value)}(?![a-z\d])", prose)
        for value in values
    )


def relevant_tools(work: Work, intent: Intent | None) -> list[Tool]:
    """A lookup gets the tools that its intent names. A write gets every read too, to find its arguments with."""
    usable, tools = usable_tools(work), work.registry.tools
    if intent is None or intent.tool is None or MORE_TOOLS in tools:
        return usable
    named = {intent.tool, *(step.tool for step in intent.steps)}
    named |= {slot.choices.tool for slot in intent.slots.values() if slot.choices}
    return [tool for tool in usable if tool.name in named or (tools[intent.tool].writes and not tool.writes)]
