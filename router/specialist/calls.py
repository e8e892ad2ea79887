"""What the agent loop and the single step share: reading a model's tool call, and naming what came of it."""

from router.errors import BadArguments, ModelError
from router.guards.masking import has_placeholder
from router.messages import Draft, Values
from router.models.completion import Completion, ToolCall, parse_object
from router.specialist.work import Work

SHARE_OF_TIME = 0.8  # the rest is left for the skill that answers if the model does not


class Unusable(ModelError):
    """The endpoint answered, and the answer was of no use."""


def arguments_of(call: ToolCall, completion: Completion) -> Values:
    """Raises `BadArguments`."""
    if completion.finish_reason == "length" and call is completion.calls[-1]:
        raise BadArguments("It was cut off at the length limit")
    if has_placeholder(call.arguments):
        raise BadArguments("It has a placeholder that you were not given")
    try:
        return parse_object(call.arguments)
    except ValueError as error:
        raise BadArguments(f"The arguments must be one JSON object: {error}") from error


def intents_using(work: Work, tool: str) -> list[str]:
    """The task's own first."""
    fitting = [name for name, intent in work.contract.intents.items() if intent.tool == tool]
    return sorted(fitting, key=lambda name: name != work.task.intent)


def with_intent(work: Work, draft: Draft) -> Draft:
    """The coordinator goes by a proposal's intent to tell whether "don't cancel it" means that proposal."""
    return draft.model_copy(update={"intent": next(iter(intents_using(work, draft.tool)), None)})
