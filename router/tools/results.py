"""Checking what a backend returned: whose it is, and whether it has what the contract promises."""

import re
from collections.abc import Collection

from pydantic import JsonValue

from router.contract.model import Contract, Rows
from router.contract.templates import lookup
from router.errors import BackendStatus, ResultMismatch
from router.messages import Values

_INDEX = re.compile(r"\[\d+\]")


def owned(result: JsonValue, owner: str, customer: str) -> JsonValue:
    """Another customer's record becomes a 404. In a list (`orders[].customer_id`), their rows are dropped."""
    rows_path, in_rows, field = owner.partition("[]")
    try:
        if not in_rows:
            if not _is(lookup(result, owner), customer):
                raise BackendStatus(404)
        elif isinstance(rows := lookup(result, rows_path), list):
            rows[:] = [row for row in rows if _is(lookup(row, field), customer)]
        else:
            raise KeyError(owner)
    except KeyError:
        raise ResultMismatch(f"the result has no owner field `{owner}`") from None
    return result


def _is(owner: JsonValue, customer: str) -> bool:
    return isinstance(owner, str | int) and str(owner) == customer


def required_paths(returns: dict[str, str | Rows] | None) -> dict[str, str]:
    paths = {name: field.source if isinstance(field, Rows) else field for name, field in (returns or {}).items()}
    return {name: path for name, path in paths.items() if not path.endswith("?")}


def may_be_blank(contract: Contract) -> frozenset[str]:
    """The fields that the contract tests for null, and so has words for."""
    intents, tools = contract.intents.values(), contract.tools.values()
    conditions = [case.when for intent in intents for case in intent.reply]
    conditions += [slot.when for intent in intents for slot in intent.slots.values()]
    conditions += [step.require for intent in intents for step in intent.steps]
    conditions += [case.when for tool in tools for case in (*tool.confirm, *tool.forbid)]
    conditions += [tool.success for tool in tools if tool.success]
    tests = (test for condition in conditions for test in condition.items())
    return frozenset(name for name, test in tests if test is None or (isinstance(test, list) and None in test))


def found_nothing(result: JsonValue, returns: dict[str, str | Rows] | None, blank: Collection[str]) -> bool:
    """Whether every required field is in a row that is not there, as after a search with no match."""
    required = required_paths(returns)
    return bool(required) and all(name not in blank and _lacks_row(result, path) for name, path in required.items())


def _lacks_row(result: JsonValue, path: str) -> bool:
    try:
        return any(lookup(result, path[: index.end()]) is None for index in _INDEX.finditer(path))
    except KeyError:
        return False


def project(result: JsonValue, returns: dict[str, str | Rows] | None, blank: Collection[str] = ()) -> Values:
    """Keep only the named fields. A missing one is an error, unless its path ends in `?`.

    A field of a row past a list's end is missing too, unless it is named in `blank`.
    """
    if returns is None:
        return result if isinstance(result, dict) else {"result": result}
    kept: Values = {}
    for name, field in returns.items():
        path = field.source if isinstance(field, Rows) else field
        try:
            value = lookup(result, path.removesuffix("?"))
            if result is None or (value is None and name not in blank and _lacks_row(result, path)):
                raise KeyError(path)
        except KeyError:
            if not path.endswith("?"):
                raise ResultMismatch(f"the result has no `{path}`") from None
            value = None
        if isinstance(field, Rows) and value is not None:
            if not isinstance(value, list):
                raise ResultMismatch(f"`{path}` in the result is not a list")
            value = [project(row, field.fields, blank) for row in value]
        kept[name] = value
    return kept
