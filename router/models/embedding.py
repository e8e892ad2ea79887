"""Embeddings for one task or turn. They only ever improve a result, so a failure is an absence."""

import math
import time
from array import array
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import mul
from typing import TYPE_CHECKING

import structlog

from router.errors import ModelError
from router.guards.masking import Masker
from router.levels.budget import Meter

if TYPE_CHECKING:
    from router.models.client import Models

log = structlog.get_logger()

Vector = Sequence[float]

_SECONDS = 3
_SHARE_OF_TIME = 0.2


@dataclass
class Embedder:
    models: "Models | None"
    masker: Masker
    meter: Meter
    deadline: float
    failed: bool = False
    """After one failure, this turn waits for no other."""
    _questions: dict[str, Vector] = field(default_factory=dict)

    @property
    def usable(self) -> bool:
        return self.models is not None and self.models.embeds and not self.failed

    async def question(self, text: str) -> Vector | None:
        if text not in self._questions and (vectors := await self._embed([text], self.masker)):
            self._questions[text] = vectors[0]
        return self._questions.get(text)

    async def documents(self, texts: list[str]) -> list[Vector]:
        """Their vectors serve everyone, so this customer's name must not shape how they are masked."""
        return await self._embed(texts, Masker()) if texts else []

    async def _embed(self, texts: list[str], masker: Masker) -> list[Vector]:
        if self.models is None or not self.usable:
            return []
        now = time.time()
        until = now + min(_SECONDS, (self.deadline - now) * _SHARE_OF_TIME)
        try:
            return [_unit(vector) for vector in await self.models.embed(texts, masker, self.meter, until)]
        except ModelError as error:
            log.warning("going on without embeddings", cause=str(error))
            self.failed = True
            return []


def cosine(one: Vector, other: Vector) -> float:
    """Of two unit vectors. Those of different models have nothing in common."""
    return sum(map(mul, one, other)) if len(one) == len(other) else 0.0


def _unit(vector: Vector) -> Vector:
    length = math.hypot(*vector) or 1
    return array("f", (value / length for value in vector))
