"""Playing a turn's `model` answers."""

from router.contract.cases import Scripted, Step
from router.testing import ModelRequest, Reply


class Prompter:
    """A script for `ScriptedModel`. What it has no answer for gets an error that is not worth a retry."""

    def __init__(self) -> None:
        self._left: dict[str, list[str | Scripted]] = {}

    def begin(self, step: Step) -> None:
        self._left = {name: list(answers) for name, answers in step.model.items()}

    def end(self) -> list[str]:
        """An answer that was never given tested nothing."""
        left, self._left = self._left, {}
        return [f"model: {len(rest)} `{name}` answer(s) were never asked for" for name, rest in left.items() if rest]

    def __call__(self, request: ModelRequest) -> Reply:
        if not (left := self._left.get(request.step)):
            return Reply.error(400)
        if isinstance(answer := left.pop(0), str):
            return Reply.route(answer) if request.routing else Reply(answer)
        if answer.object is not None:
            return Reply.json(answer.object)
        return Reply(answer.text, tuple(pair for call in answer.call for pair in call.items()), status=answer.status)
