"""What a write's answer proves: that it was made, that nothing was changed, or neither.

A sign can only withhold "done". It takes a code that the contract lists to say that nothing was changed.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace

from pydantic import JsonValue

from router.contract.model import Contract, ToolSpec
from router.contract.templates import PLACEHOLDER, holds, lookup
from router.errors import BackendStatus, BadArguments, Refusal, ResultMismatch, ToolError, ToolFailure
from router.messages import Values
from router.tools.call import Call, Handler, Requester
from router.tools.error_text import error_text
from router.tools.validation import may_be_blank, project, required_paths

_FLAGS = ("success", "succeeded", "ok")
_ERRORS = ("error", "errors", "errorcode", "errcode", "errormessage")
_ENVELOPES = ("data", "result")
_NO_ERROR = re.compile(r"0*|2\d\d|ok|success|none|false", re.I)
_FAILED = re.compile(r"(?:error|fail|failed|failure)\s*(?::|$)", re.I)
_PAGE = re.compile(r"\s*<(?:!doctype|html|head|body)\b", re.I)


class NoBody(dict[str, JsonValue]):
    """An answer with no body, whose status does not say that none was meant. It reads as `{}`."""


def is_empty(answer: JsonValue) -> bool:
    """An envelope with nothing in it is empty too. `{}` is not: it is how many backends say yes."""
    if isinstance(answer, dict) and len(answer) == 1 and (key := next(iter(answer))) in _ENVELOPES:
        inner = answer[key]
        return all(map(_is_nothing, inner.values() if isinstance(inner, dict) and inner else [inner]))
    return isinstance(answer, NoBody) or _is_nothing(answer)


def _is_nothing(value: JsonValue) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def signs_of_failure(answer: JsonValue) -> dict[str, JsonValue]:
    """Each by its path."""
    if isinstance(answer, dict):
        return dict(_signs(answer, ()))
    if isinstance(answer, list):
        rows = ((at, row) for at, row in enumerate(answer) if isinstance(row, dict))
        return {f"[{at}].{path}": value for at, row in rows for path, value in _signs(row, ())}
    return dict(_signs({"result": answer}, ()))


def _signs(fields: dict[str, JsonValue], within: tuple[str, ...]) -> Iterator[tuple[str, JsonValue]]:
    """GraphQL's `data.MUTATION` is as deep as a verdict goes. Deeper fields, and a `status` there, are a record's."""
    for key, value in fields.items():
        name, place = key.replace("_", "").lower(), (*within, key)
        if name in _FLAGS:
            failed = str(value).lower() in ("false", "0")
        elif name in _ERRORS or name.endswith("usererrors"):
            failed = is_error(value)
        elif name in ("status", "result") and len(within) < 2 and isinstance(value, str):
            failed = bool(_FAILED.match(value) or _PAGE.match(value))
        else:
            failed = name == "result" and value is False
        if failed:
            yield ".".join(place), value
        elif isinstance(value, dict) and place[0] in _ENVELOPES and len(place) < 3:
            yield from _signs(value, place)


def says_yes(answer: JsonValue) -> bool:
    return isinstance(answer, dict) and any(answer.get(flag) is True for flag in _FLAGS)


def is_error(value: JsonValue) -> bool:
    """Many backends fill their error field on success too, with 0, 200 or "OK"."""
    return bool(value) and not (isinstance(value, str | int) and _NO_ERROR.fullmatch(str(value)))


def code_at(answer: JsonValue, path: str) -> str | None:
    try:
        found = lookup(answer, path)
    except KeyError:
        return None
    if isinstance(found, list):
        found = next(iter(found), None)
    return None if found is None else str(found)[:80]


def error_codes(answer: JsonValue, path: str) -> list[str]:
    """The one at `path`, and those of the errors that the answer carries."""
    codes = [code_at(answer, path)]
    for sign in signs_of_failure(answer).values():
        for error in sign if isinstance(sign, list) else [sign]:
            codes += [error] if isinstance(error, str) else [code_at(error, "code"), code_at(error, "extensions.code")]
    return [code for code in codes if code]


def changed_nothing(error: BaseException) -> bool:
    """Whether the error promises that, of the one call that raised it."""
    return isinstance(error, Refusal | BadArguments) or (isinstance(error, ToolFailure) and error.harmless)


def listed_refusal(answer: JsonValue, code_path: str, listed: Collection[str]) -> BackendStatus | None:
    """The error that a successful answer stands for, if it carries a code that the contract lists."""
    code = next((code for code in error_codes(answer, code_path) if code in listed), None)
    if code is None:
        return None
    text = error_text(answer)
    return BackendStatus(int(code), text=text) if is_status(code) else BackendStatus(200, code, text=text)


def is_status(code: str) -> bool:
    return len(code) == 3 and code.isascii() and code.isdigit() and code[0] in "45"


@dataclass
class _Changes:
    """Stands for the backend during one write, and keeps the requests that may have changed something."""

    backend: Requester
    answers: list[JsonValue] = field(default_factory=list)
    unanswered: int = 0

    async def __call__(self, call: Call, method: str, url: str, arguments: Values, /) -> JsonValue:
        if method.upper() in ("GET", "HEAD"):
            return await self.backend(call, method, url, arguments)
        self.unanswered += 1
        try:
            answer = await self.backend(call, method, url, arguments)
        except ToolError as error:
            self.unanswered -= changed_nothing(error)
            raise
        self.unanswered -= 1
        self.answers.append(answer)
        return answer


class Evidence:
    """A write's policy. What it returns was done, and an error that it lets pass as harmless changed nothing."""

    def __init__(self, contract: Contract, name: str, spec: ToolSpec) -> None:
        self._spec, self._listed = spec, contract.errors | spec.errors
        self._code_path, self._may_be_blank = contract.backend.error_code, may_be_blank(contract)
        replies = [case for intent in contract.intents.values() if intent.tool == name for case in intent.reply]
        shown = PLACEHOLDER.findall(" ".join(case.en + case.zh for case in replies)) if spec.returns is None else []
        kept = [path.removesuffix("?") for path in (spec.returns or {}).values() if isinstance(path, str)]
        # A voucher has a `code` too. Only the default path can be such an accident.
        self._code_is_data = "error_code" not in contract.backend.model_fields_set and "code" in (*kept, *shown)

    def __call__(self, inner: Handler) -> Handler:
        async def handle(call: Call, arguments: Values) -> JsonValue:
            changes = _Changes(call.backend)
            try:
                return self._proven(await inner(replace(call, backend=changes), arguments), changes.answers)
            except ToolError as error:
                if changed_nothing(error) and self._may_have_changed(changes, error):
                    raise ToolFailure(f"{type(error).__name__} after a call that may have changed something") from error
                raise

        return handle

    def _proven(self, answer: JsonValue, on_the_way: list[JsonValue]) -> Values:
        """`on_the_way` is what a Python tool was told by the backend, and may not have looked at."""
        spec = self._spec
        if refusal := self._refusal(answer):
            raise refusal
        if signs := [path for path in signs_of_failure(answer) if path not in (spec.success or ())]:
            raise ResultMismatch(f"the answer's `{signs[0][:80]}` says that the write failed", text=error_text(answer))
        if spec.success is not None:
            if not holds(spec.success, answer if isinstance(answer, dict) else {"result": answer}):
                raise ResultMismatch("the answer does not meet the tool's `success`")
        elif is_error(code_at(answer, self._code_path)) and not (self._code_is_data or says_yes(answer)):
            raise ResultMismatch(
                f"the answer's `{self._code_path}` is not in `errors`; if it is no error, set `success`"
            )
        elif any(signs_of_failure(each) or self._refusal(each) for each in on_the_way):
            raise ResultMismatch("the backend's answer to one of the tool's requests says that it failed")
        elif is_empty(answer) and not (spec.python and answer is None):
            raise ResultMismatch("the answer is empty; if the backend says yes that way, set `success: {}`")
        elif not required_paths(spec.returns) and any(map(is_empty, on_the_way)):
            raise ResultMismatch("the backend's answer to one of the tool's requests is empty")
        result = project(answer, spec.returns, self._may_be_blank)
        for name, path in required_paths(spec.returns).items():
            if name not in self._may_be_blank and (result[name] is None or not str(result[name]).strip()):
                raise ResultMismatch(f"`{path}` in the result is blank")
        return result

    def _refusal(self, answer: JsonValue) -> BackendStatus | None:
        return listed_refusal(answer, self._code_path, self._listed)

    def _may_have_changed(self, changes: _Changes, error: ToolError) -> bool:
        """A `Refusal` straight after an answer that says no is the tool's author vouching for that answer."""
        answers = changes.answers
        if isinstance(error, Refusal) and answers and signs_of_failure(answers[-1]):
            answers = answers[:-1]
        refusals = map(self._refusal, answers)
        return bool(changes.unanswered) or not all(refusal and refusal.harmless for refusal in refusals)
