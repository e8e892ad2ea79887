"""Stored records have a format. A change to one needs a new `FORMAT` and a migration, unless old values still load."""

from typing import Final, TypeVar

import structlog
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json, to_json

log = structlog.get_logger()


FORMAT: Final = 1

Stored = TypeVar("Stored", bound=BaseModel)


def read_stored(shape: type[Stored], stored: str) -> Stored:
    """Read a record that a later release may have written, as after a rollback.

    A field that this release does not know is left out, and so is an optional one whose value it cannot read.
    """
    try:
        return shape.model_validate_json(stored, extra="ignore")
    except ValidationError as error:
        unreadable = {str(each["loc"][0]) for each in error.errors() if each["loc"]}
        if not unreadable:
            raise
    log.error("part of a stored record cannot be read", record=shape.__name__, fields=sorted(unreadable))
    rest = {name: value for name, value in from_json(stored).items() if name not in unreadable}
    return shape.model_validate_json(to_json(rest), extra="ignore")
