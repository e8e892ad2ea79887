"""A trace's model and tool results, handed out once each, with made-up values for its placeholders."""

import re
from collections.abc import Callable, Sequence

from pydantic import JsonValue

from router.core.spans import OpenSpan, span
from router.errors import BackendStatus, ModelError, Refusal, ResultMismatch, ToolFailure
from router.language.lexicon import section
from router.messages import Language, Personal, Span, Values
from router.records.replays import PLACEHOLDER, calls, comparable, parsed, without_fallen
from router.tools.call import Call, Handler


class StandIns:
    def __init__(self, language: Language) -> None:
        self._language = language
        self._placeholders: dict[str, str] = {}
        self.personal: dict[Personal, None] = {}

    def filled(self, span: Span) -> Span:
        return _rewritten(span, lambda text: PLACEHOLDER.sub(self._value, text))

    def masked(self, span: Span) -> Span:
        if not self._placeholders:
            return span
        values = re.compile("|".join(map(re.escape, sorted(self._placeholders, key=len, reverse=True))))
        return _rewritten(span, lambda text: values.sub(lambda found: self._placeholders[found[0]], text))

    def _value(self, found: re.Match[str]) -> str:
        kind, number, forms = found[1], found[2].zfill(2), section(self._language, "stand_ins")
        value: str = {
            "NAME": forms["name"].format(number.translate(str.maketrans("0123456789", forms["digits"]))),
            "ADDRESS": forms["address"].format(number),
            "PHONE": f"13800{number:0>6}",
            "EMAIL": f"standin{number}@example.com",
            "CARD": f"4000000000{number:0>6}",
            "ID": f"110101199001{number:0>6}",
            "SECRET": f"standin-{number}x",
        }.get(kind, found[0])
        self._placeholders[value] = found[0]
        if kind in ("NAME", "ADDRESS"):
            self.personal[Personal(kind="name" if kind == "NAME" else "address", value=value)] = None
        return value


def _rewritten(span: Span, change: Callable[[str], str]) -> Span:
    return span.model_copy(update={"input": change(span.input), "output": change(span.output)})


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
