"""Reading a successful answer for signs that the write failed all the same. docs/contracts.md lists them.

A sign can only withhold "done". It takes a code that the contract lists to say that nothing was changed.
"""

import re
from collections.abc import Iterator

from pydantic import JsonValue

from router.contract.templates import lookup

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
