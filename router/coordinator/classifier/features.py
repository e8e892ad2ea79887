"""Words as a sparse vector of terms. Training and guessing share this one definition."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from router.coordinator.classifier.words import is_chinese, is_content, is_entity

Floats = NDArray[np.float32]
Vector = tuple[NDArray[np.intp], Floats]
"""Term numbers and their values."""

_CONSTANT = 0.3  # the value of term 0, which every text has: its weight is the intercept
_HALF_WORD = 0.7  # a lone Chinese character; also a pair of English words
_FRAGMENT = 0.4  # a character n-gram: there are many to a word
_UNSEEN = 0.5  # of the rarest term's value: unseen terms weaken the rest, so a text mostly about other things is unsure
# A contract with five examples uses one of these, and its customers use the others.
_LOOKING = frozenset(("show", "see", "view", "check", "look", "status", "查", "看"))


def terms(words: Sequence[str]) -> dict[str, float]:
    """Words, pairs of words and character n-grams, each with its strength."""
    found = {word: _HALF_WORD if is_chinese(word) else 1.0 for word in words}
    padded = [f"<{word}>" for word in found if 2 < len(word) < 24 and is_content(word)]
    found |= {
        "#" + word[i : i + size]: _FRAGMENT for word in padded for size in (3, 4) for i in range(len(word) - size + 1)
    }
    pairs = pairwise([word for word in words if not is_entity(word)])
    found |= {f"{first} {second}": 1.0 if is_chinese(first) else _HALF_WORD for first, second in pairs}
    if not _LOOKING.isdisjoint(words):
        found["=look"] = 1.0
    if not any(map(is_content, words)):
        # An id with nothing said about it is a request of its own.
        found.update((f"={word}", 1.5) for word in words if is_entity(word))
    return found


@dataclass(frozen=True)
class Vocabulary:
    numbers: dict[str, int]
    rarity: Floats
    unseen_rarity: float

    @classmethod
    def of(cls, names: Sequence[str], rarity: Floats) -> Self:
        return cls({name: number for number, name in enumerate(names)}, rarity, _UNSEEN * float(rarity.max()))

    @classmethod
    def learn(cls, texts: Sequence[dict[str, float]]) -> Self:
        counts = Counter(term for text in texts for term in text)
        rarity = np.sqrt(1 + np.log(len(texts) / np.array([len(texts), *counts.values()])))
        return cls.of(["", *counts], rarity.astype(np.float32))

    def vector(self, text: dict[str, float]) -> Vector:
        numbers, strengths, unseen = [0], [0.0], 0.0
        for term, strength in text.items():
            if number := self.numbers.get(term):
                numbers.append(number)
                strengths.append(strength)
            else:
                unseen += strength * strength
        rows = np.array(numbers, dtype=np.intp)
        values = np.array(strengths, dtype=np.float32) * self.rarity[rows]
        values /= math.sqrt(float(values.dot(values)) + unseen * self.unseen_rarity**2) or 1
        values[0] = _CONSTANT
        return rows, values
