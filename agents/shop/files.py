"""Reading JSON that someone hands in, with errors that say where it is wrong and amounts that never become floats."""

import json
from collections import Counter
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, Field, ValidationError

MAX_BYTES = 64 * 1024 * 1024
_SHOWN_PROBLEMS = 10
_CENT = Decimal("0.01")

M = TypeVar("M", bound=BaseModel)


class BadFile(Exception):
    """The fault of whoever made the file."""

    def __init__(self, place: Path | str, problems: list[str]) -> None:
        lines = [f"{place}: {problem}" for problem in problems[:_SHOWN_PROBLEMS]]
        if problems[_SHOWN_PROBLEMS:]:
            lines.append(f"… and {len(problems) - _SHOWN_PROBLEMS} more.")
        super().__init__("\n".join(lines))


def _to_the_cent(amount: Decimal) -> Decimal:
    """A program that added floats may have written 0.30000000000000004."""
    rounded = amount.quantize(_CENT) + 0  # adding drops the sign of -0.00
    if abs(amount - rounded) > Decimal("1e-6"):
        raise ValueError("an amount has at most two decimals")
    return rounded


SignedAmount = Annotated[Decimal, Field(gt=-(10**12), lt=10**12), AfterValidator(_to_the_cent)]
Amount = Annotated[Decimal, Field(ge=0, lt=10**12), AfterValidator(_to_the_cent)]


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise BadFile(path, [f"it is over {MAX_BYTES // 2**20} MiB"])
        return content.decode("utf-16" if content.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig")
    except OSError as error:
        raise BadFile(path, [f"cannot be read: {error.strerror}"]) from error
    except UnicodeDecodeError as error:
        raise BadFile(path, [f"byte {error.start} is not text; save the file as UTF-8"]) from error


def parse(shape: type[M], text: str, place: Path | str) -> M:
    try:
        document = json.loads(text, parse_float=Decimal, object_pairs_hook=_without_repeats)
        json.dumps(document, ensure_ascii=False, default=str).encode()  # half a surrogate pair cannot be stored
        return shape.model_validate(document)
    except ValidationError as error:
        problems = [f"{'.'.join(map(str, e['loc']))}: {e['msg']}".removeprefix(": ") for e in error.errors()]
        raise BadFile(place, problems) from error
    except (ValueError, ArithmeticError, RecursionError) as error:
        raise BadFile(place, [f"not usable JSON: {error}"]) from error


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        raise ValueError(f"the key {Counter(key for key, _ in pairs).most_common(1)[0][0]!r} is given twice")
    return found
