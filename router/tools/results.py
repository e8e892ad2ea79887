"""Checking what a backend returned: whose it is, and whether it has what the contract promises."""

from pydantic import JsonValue

from router.contract.model import Rows
from router.contract.templates import lookup
from router.errors import BackendStatus, ResultMismatch
from router.messages import Values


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


def project(result: JsonValue, returns: dict[str, str | Rows] | None) -> Values:
    """Keep only the named fields. A missing one is an error, unless its path ends in `?`."""
    if returns is None:
        return result if isinstance(result, dict) else {"result": result}
    kept: Values = {}
    for name, field in returns.items():
        path = field.source if isinstance(field, Rows) else field
        try:
            if result is None:
                raise KeyError(path)
            value = lookup(result, path.removesuffix("?"))
        except KeyError:
            if not path.endswith("?"):
                raise ResultMismatch(f"the result has no `{path}`") from None
            value = None
        if isinstance(field, Rows) and value is not None:
            if not isinstance(value, list):
                raise ResultMismatch(f"`{path}` in the result is not a list")
            value = [project(row, field.fields) for row in value]
        kept[name] = value
    return kept
