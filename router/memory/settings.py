"""`[memory]` in switchdesk.toml."""

from pydantic import Field

from router.messages import Strict


class MemorySettings(Strict):
    facts: bool = Field(True, description="Remember facts about a customer from one conversation to the next.")
    preferences: bool = Field(True, description="Have the small model pick out preferences that a customer states.")
    days: int = Field(365, ge=1, le=3_650, description="How long a fact is kept after it was last given.")
    store: str | None = Field(None, pattern=r"^[\w.]+:\w+$", description="module:class of a `FactStore`; else Redis.")
    store_seconds: float = Field(2, gt=0, le=30, description="How long that store may take to answer.")
