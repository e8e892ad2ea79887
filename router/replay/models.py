"""The model client of a replay. It is imported only for a turn that could call a model."""

from pydantic import TypeAdapter

from router.levels.budget import Meter
from router.messages import Usage
from router.models.client import Models
from router.models.completion import Completion, Prompt
from router.replay.tape import Tape

_COMPLETION = TypeAdapter(Completion)


class PlayedModels(Models):
    def __init__(self, tape: Tape, who: str) -> None:
        self._tape, self._who = tape, who

    @property
    def embeds(self) -> bool:
        return False

    async def complete(self, prompt: Prompt, meter: Meter, deadline: float) -> Completion:
        meter.usage += Usage(model_calls=1)
        return _COMPLETION.validate_json(self._tape.answer(self._who, prompt.step))
