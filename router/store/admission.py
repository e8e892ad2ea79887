"""`[admission]` in switchdesk.toml, and the refusals that `lua/admission.lua` makes by it."""

from typing import Any, Literal

from pydantic import Field

from router.messages import Strict


class AdmissionLimits(Strict):
    per_minute: int = Field(30, ge=1, le=1_000_000)
    """A customer's messages, and as many decisions and new conversations. A minute's worth may come at once."""
    backlog: int = Field(600, ge=1)
    """Conversations with a turn in hand, on the whole desk."""
    streams: int = Field(10_000, ge=1)
    """On one gateway."""
    streams_per_customer: int = Field(32, ge=1)
    """On one gateway."""


class NotAdmitted(Exception):
    """Nothing was stored, and the same request can be sent again."""

    def __init__(self, cause: Literal["rate", "backlog"], wait_ms: int) -> None:
        self.cause, self.wait_ms = cause, wait_ms


def admitted(reply: list[Any]) -> list[Any]:
    """A script's reply, unless it is a refusal."""
    if reply and reply[0] == "refused":
        raise NotAdmitted(*reply[1:])
    return reply
