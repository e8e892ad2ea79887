"""The query parameters and headers that several files of routes take."""

from typing import Annotated

from fastapi import Header, Query
from pydantic import AfterValidator

MAX_WAIT_SECONDS = 120
MAX_KEY_CHARS = 200

Wait = Annotated[
    float,
    Query(
        ge=0, allow_inf_nan=False, description=f"Seconds to wait for the turn to finish; {MAX_WAIT_SECONDS} at most."
    ),
    AfterValidator(lambda seconds: min(seconds, MAX_WAIT_SECONDS)),
]
Before = Annotated[int | None, Query(ge=1)]
Key = Annotated[
    str | None, Header(alias="Idempotency-Key", max_length=MAX_KEY_CHARS, description="A repeat gives the same turn.")
]
After = Annotated[int | None, Header(alias="Last-Event-ID", ge=0, lt=2**53)]
PageSize = Annotated[int, Query(ge=1, le=500)]
