"""How much of each kind of text an agent's prompt may hold, so that none can crowd out another."""

from pydantic import Field

from router.messages import Strict


class Layers(Strict):
    """In characters."""

    instructions: int = Field(4_000, ge=0, description="The contract's own. Longer ones are an error, never cut.")
    input: int = Field(4_000, ge=200, description="The request, and the ids and slots in play.")
    retrieved: int = Field(4_000, ge=200, description="Passages of documents, over one task.")
    history: int = Field(4_000, ge=0, description="What is remembered, the recap and earlier exchanges.")
    results: int = Field(16_000, ge=200, description="Tool results, over one task.")
