"""A trace's model and tool results, handed out once each, with made-up values for its placeholders."""

from collections.abc import Sequence

from pydantic import JsonValue

from router.core.spans import OpenSpan, span
from router.errors import BackendStatus, ModelError, Refusal, ResultMismatch, ToolFailure
from router.messages import Span, Values
from router.records.replays import calls, comparable, parsed, without_fallen
from router.replay.stand_ins import StandIns
from router.tools.call import Call, Handler


class Tape:
    def __init__(self, spans: Sequence[Span], stand_ins: StandIns) -> None:
        self._stand_ins = stand_ins
        self.spans = [stand_ins.filled(each) for each in spans]
        self._tools = calls(self.spans, "tool")
        self._models = {who: without_fallen(made) for who, made in calls(self.spans, "model").items()}
        self.unrecorded: list[str] = []

    def tool(self, specialist: str, name: str, action: str) -> Handler:
        async def play(_: Call, arguments: Values) -> JsonValue:
            made, wanted = self._tools[specialist], self._comparable(arguments)
            alike = (each for each in made if (each.name, each.attributes.get("action")) == (name, action))
            found = next((each for each in alike if self._comparable(parsed(each.input)) == wanted), None)
            if found is None or (found.status != "error" and parsed(found.output) is None):
                self.unrecorded.append(f"{specialist}.{name} {wanted}")
                raise ToolFailure("the trace has no result for this call", harmless=True)
            made.remove(found)
            return _result(found)

        return play

    def answer(self, who: str, step: str) -> str:
        """A completion, as JSON. Raises `ModelError`."""
        made = self._models.get(who, [])
        with span("model", step):
            if found := next((each for each in made if each.name == step), None):
                made.remove(found)
            if found is None or (found.status != "error" and parsed(found.output) is None):
                self.unrecorded.append(f"{who}.{step}")
            elif found.status != "error":
                return found.output
            raise ModelError("the trace has no answer for this call")

    def _comparable(self, arguments: JsonValue) -> str:
        holder = OpenSpan("0" * 16, None, "tool", "", 0, {}, arguments).closed()
        return comparable(parsed(self._stand_ins.masked(holder).input))


def _result(call: Span) -> JsonValue:
    """A backend's error is raised afresh, so that today's contract words it."""
    if isinstance(status := call.attributes.get("http_status"), int):
        raise BackendStatus(status, str(call.attributes.get("code", "")) or None)
    if call.status == "refused":
        raise Refusal(**parsed(call.output))
    if call.status == "error":
        mismatch = ResultMismatch.__name__ in call.error.rstrip().rpartition("\n")[2]
        raise (ResultMismatch if mismatch else ToolFailure)("it failed in the trace")
    result: JsonValue = parsed(call.output)
    return result
