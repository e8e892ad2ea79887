"""`[tools]` in switchdesk.toml."""

from pydantic import Field

from router.messages import Strict


class ToolLimits(Strict):
    max_seconds: float = Field(300, gt=0, le=300, description="The most that any tool's `timeout` counts for.")
    breaker_failures: int = Field(5, ge=1, description="Failures in a row after which a tool rests.")
