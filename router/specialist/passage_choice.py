"""When a search is unsure, the small model picks one of the nearest passages, or none. Code then quotes it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import structlog

from router.errors import ModelError
from router.guards.masking import Masker
from router.knowledge.passages import Passage
from router.language.text import clip
from router.levels.budget import Meter
from router.models.completion import Prompt, parse_object, share_of_time, strict_object

if TYPE_CHECKING:
    from router.models.client import Models

log = structlog.get_logger()

_SHARE_OF_TIME = 0.3
_PASSAGE_CHARS = 160
_TASK = 'Which passage answers the shop customer? Answer as JSON: {"passage": number}, with 0 if none does.'


async def choose_passage(
    question: str, near: Sequence[Passage], models: "Models", masker: Masker, meter: Meter, deadline: float
) -> Passage | None:
    """A failure, or an answer that is none of the numbers, counts as no passage."""
    if not near:
        return None
    shown = (f"{n}. {each.headings[-1]}: {clip(each.text, _PASSAGE_CHARS)}" for n, each in enumerate(near, 1))
    messages = [{"role": "system", "content": "\n".join((_TASK, *shown))}, {"role": "user", "content": question}]
    numbers = [*range(len(near) + 1)]
    fields = {"passage": {"type": "integer", "enum": numbers}}
    try:
        until = share_of_time(deadline, _SHARE_OF_TIME)
        completion = await models.complete(
            Prompt("route", messages, masker, strict_object("route", fields)), meter, until
        )
        number = parse_object(completion.answer).get("passage")
    except (ModelError, ValueError) as error:
        log.warning("the model chose no passage", cause=type(error).__name__)
        meter.health["model_failures"] += isinstance(error, ValueError)  # the client has counted its own
        return None
    return near[number - 1] if type(number) is int and number in numbers[1:] else None
