"""`[cache]` and `[knowledge]` in switchdesk.toml."""

from pydantic import Field

from router.messages import Strict


class CacheSettings(Strict):
    enabled: bool = True
    seconds: float = Field(600, gt=0, le=86_400)
    entries: int = Field(1_000, ge=1, le=20_000, description="In each cache of each process.")
    similarity: float = Field(0.95, gt=0, le=1, description="The cosine at which two questions count as one.")


class KnowledgeSettings(Strict):
    coverage: float = Field(0.55, gt=0, le=1, description="The share of a question that a passage's words must match.")
    similarity: float = Field(0.7, gt=0, le=1, description="The cosine at which a passage counts without that.")
