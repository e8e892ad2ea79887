"""Errors, named by whose fault they are. Only a `Refusal`'s text is ever shown to a customer."""

from pathlib import Path

from pydantic import JsonValue, ValidationError

from router.messages import Text


class SetupError(Exception):
    """The operator's: a setting, server or file is wrong. The message names the cause and the cure."""


class ContractError(SetupError):
    """The contract author's."""

    def __init__(self, path: Path, problems: list[tuple[int, str]]) -> None:
        super().__init__("\n".join(f"{path}:{line}: {cause}" for line, cause in problems))


class ToolError(Exception):
    """A tool call gave no result."""


class Refusal(ToolError):
    """Nobody's: the shop's rules say no, and nothing was changed."""

    def __init__(self, en: str = "", zh: str = "") -> None:
        super().__init__("refused")
        self.text = Text(en=en, zh=zh)


class BadArguments(ToolError):
    """The caller's: a model can repair the call, and a skill asks for the slot again."""

    def __init__(self, detail: str, parameter: str | None = None) -> None:
        super().__init__(detail)
        self.parameter = parameter


class ToolFailure(ToolError):
    """The backend's. Unless `harmless`, a write may have been made all the same.

    `text` is the backend's own explanation. It is a note, so it reaches a traceback and the trace, and not `str`.
    """

    def __init__(self, detail: str, *, harmless: bool = False, text: str = "") -> None:
        super().__init__(detail)
        self.harmless = harmless
        self.text = text
        if text:
            self.add_note(f"{type(self).__name__}: {detail}: {text}")


class BackendStatus(ToolFailure):
    """The backend answered with an error. A contract's `errors` can make it a refusal.

    A 200 stands for a listed code inside a successful answer. A 408 can come from a proxy that gave up waiting.
    """

    def __init__(self, status: int, code: str | None = None, *, text: str = "", body: JsonValue = None) -> None:
        harmless = status < 500 and status != 408
        super().__init__(f"the backend answered {status} {code or ''}".strip(), harmless=harmless, text=text)
        self.body = body
        self.status = status
        self.code = code


class ResultMismatch(ToolFailure):
    """The backend answered, but not with what the contract expects. A write's outcome is then unknown."""


class ModelError(Exception):
    """The model's or its endpoint's: the next level down answers."""


class BudgetSpent(ModelError):
    """The turn may spend no more."""


def refusal_with(text: Text) -> Refusal:
    return Refusal(text.en, text.zh)


def backend_status(error: ToolError) -> BackendStatus | None:
    """Return the backend's answer that the error is, or that a contract's `errors` made this refusal of."""
    answer = error.__cause__ if isinstance(error, Refusal) else error
    return answer if isinstance(answer, BackendStatus) else None


def causes(error: ValidationError) -> str:
    """What failed and where, without the values, which may be a customer's words."""
    return "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}".lstrip(": ") for e in error.errors()[:8])
