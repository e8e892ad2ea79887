"""The `single_step` level: one model call picks one tool, and the contract words the answer."""

import time
from typing import TYPE_CHECKING

from router.contract.model import Intent
from router.contract.templates import first_case, render
from router.errors import BadArguments, ModelError, Refusal, ToolFailure
from router.guards.fences import FENCE_RULE
from router.language.text import clip
from router.messages import MAX_SUMMARY_CHARS, Progress, Summary, Values
from router.models.completion import Prompt
from router.specialist import prompt
from router.specialist.calls import SHARE_OF_TIME, Unusable, arguments_of, intents_using, with_intent
from router.specialist.work import Report, Work
from router.tools.call import Tool

if TYPE_CHECKING:
    from router.models.client import Models

_RULES = f"Call the one tool that serves the shop customer's request. Never guess an argument. {FENCE_RULE}"


async def single_step(work: Work, models: "Models", report: Report) -> Summary:
    """Raises `ModelError` when a skill should answer instead."""
    task = work.task
    tools = {tool.name: tool for tool in prompt.usable_tools(work) if _serves_in_one_step(work, tool)}
    if not tools:
        raise ModelError("no tool can answer in one step")
    options = {"tools": prompt.offered(tools.values())}
    asking = Prompt("agent", prompt.opening(work, _RULES), work.masker, options, work.contract.tier)
    completion = await models.complete(asking, work.meter, time.time() + (task.deadline - time.time()) * SHARE_OF_TIME)
    if not completion.calls or (tool := tools.get(completion.calls[0].name)) is None:
        raise Unusable("it picked none of the tools")
    try:
        arguments = work.registry.checked(tool.name, arguments_of(completion.calls[0], completion))
        await report(work.started(tool.name))
        if tool.writes:
            return Summary(status="proposed", drafts=(with_intent(work, await work.draft(tool.name, arguments)),))
        return _worded(work, tool, arguments, await work.read(tool.name, arguments))
    except BadArguments:
        raise Unusable("it made a bad call") from None
    except Refusal as refusal:
        if tool.writes and task.intent and not arguments.keys() <= work.registry.facts(arguments).keys():
            raise ModelError("its write was refused, and it could not look its arguments up") from None
        return Summary(status="refused", text=clip(refusal.text[task.language], MAX_SUMMARY_CHARS))
    except ToolFailure as error:
        await report(Progress(tool=tool.name, status="failed"))
        raise ModelError(f"its tool failed: {error}") from error


def _serves_in_one_step(work: Work, tool: Tool) -> bool:
    """A write that the contract wants reviewed needs a second call, so it is left to the skill."""
    return not work.contract.reflect if tool.writes else bool(_templates(work, tool))


def _templates(work: Work, tool: Tool) -> list[Intent]:
    """The intents whose reply needs nothing but this tool's result."""
    intents = (work.contract.intents[name] for name in intents_using(work, tool.name))
    return [intent for intent in intents if intent.reply and not intent.steps and not intent.skill]


def _worded(work: Work, tool: Tool, arguments: Values, result: Values) -> Summary:
    intent, language = _templates(work, tool)[0], work.task.language
    values = dict.fromkeys([*intent.slots, *tool.parameters]) | arguments | result
    case = first_case(intent.reply, values) or intent.reply[-1]
    text = render(case[language], values, language, work.contract.words, work.registry.shop)
    return Summary(status="done", text=clip(text, MAX_SUMMARY_CHARS))
