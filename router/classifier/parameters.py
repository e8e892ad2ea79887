"""What training produces, and its file: plain arrays and JSON, never a pickle."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from router.classifier.features import Floats, Vocabulary

FORMAT = 7
"""Part of the cache key. Raise it with any change to the words, the terms, the training or this file."""


@dataclass(frozen=True)
class Parameters:
    labels: list[str]
    vocabulary: Vocabulary
    weights: Floats
    """A row for each term. The columns come in five groups.

    They are each route against the rest, each label against the rest, each label within its route, each role against
    the other roles and all requests, and last, requests against all roles.
    """
    goods: list[str]
    frequent_words: list[str]
    label_words: list[list[str]]
    """For each label, what its examples talk about: see `coverage.topics`."""
    core_words: list[list[str]]
    """For each label, what many of its examples talk about: see `coverage.core`."""

    def write(self, path: Path) -> None:
        words = [self.goods, self.frequent_words, self.label_words, self.core_words]
        names = json.dumps([self.labels, list(self.vocabulary.numbers), *words])
        with path.open("wb") as file:
            np.savez(
                file, names=np.frombuffer(names.encode(), np.uint8), rarity=self.vocabulary.rarity, weights=self.weights
            )

    @classmethod
    def read(cls, path: Path) -> Self:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            labels, terms, *words = json.loads(arrays["names"].tobytes())
            return cls(labels, Vocabulary.of(terms, arrays["rarity"]), arrays["weights"], *words)
