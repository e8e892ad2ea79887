"""Text as words, and words as a sparse vector of terms. Training and guessing share this one definition.

A Chinese character counts as a word, so no dictionary is needed. Names of goods, companies and streets say nothing
of what is asked, so each is replaced by one neutral word.
"""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from router.classifier.labels import TrainingSet
from router.language.lexicon import pattern, shop_words, word_set
from router.language.text import fold

MAX_CHARACTERS = 600
NUMBER = "0"
GOODS = "_"
SHAPE = "~"

_WORD = re.compile(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+")
_EMAIL = re.compile(r"[a-z0-9.+_-]{1,64}@[a-z0-9-]+(?:\.[a-z0-9-]+)+")
_DIGIT = re.compile(r"\d")
_ENTITY = re.compile(r"[a-z]+(?:_[a-z]+)+")

FUNCTION_WORDS = word_set("classifier.function_words")

_PROPER_NAME = pattern("classifier.proper_name", re.NOFLAG)
_SUBJECT_SHARE = 0.3  # of a label's examples

Floats = NDArray[np.float32]
SparseVector = tuple[NDArray[np.intp], Floats]
"""Term numbers and their values."""

_CONSTANT = 0.3  # the value of term 0, which every text has: its weight is the intercept
_HALF_WORD = 0.7  # a lone Chinese character; also a pair of English words
_FRAGMENT = 0.4  # a character n-gram: there are many to a word
_UNSEEN = 0.5  # of the rarest term's value: unseen terms weaken the rest, so a text mostly about other things is unsure
_SHAPE_VALUE = 0.3
_SHORT_CLAUSE = 10  # words
# A contract with five examples uses one of these, and its customers use the others.
_LOOKING = word_set("classifier.looking")


def normalise(text: str) -> str:
    """Clipped, lower-case, simplified text without apostrophes or email addresses."""
    text = fold(ends_of(unicodedata.normalize("NFKC", ends_of(text))))
    text = text.lower().replace("'", "")
    return _EMAIL.sub(f" {NUMBER} ", text) if "@" in text else text


def split_words(folded: str) -> list[str]:
    """The words of folded text. Numbers, codes and email addresses all become `NUMBER`."""
    return [NUMBER if not word.isalpha() and _DIGIT.search(word) else word for word in _WORD.findall(folded)]


def is_chinese(word: str) -> bool:
    return "\u3400" <= word[0] <= "\u9fff"


def is_entity(word: str) -> bool:
    """Whether this is the snake_case name that the caller put in place of an id."""
    return "_" in word and _ENTITY.fullmatch(word) is not None


def is_content(word: str) -> bool:
    return word not in FUNCTION_WORDS and word != NUMBER and "_" not in word


class Speller:
    """Mends a word that is one slip away from a well-known one."""

    def __init__(self, known: Iterable[str], frequent: Iterable[str]) -> None:
        """`known` words are left alone; `frequent` ones, commonest first, are what a slip may be mended to."""
        self._known = frozenset(known)
        self._whole: dict[str, str] = {}
        for word in frequent:
            for part in (word, *_shortened(word)):
                self._whole.setdefault(part, word)

    def mend(self, word: str) -> str:
        if not 4 <= len(word) <= 16 or word in self._known:
            return word
        for part in (word, *_shortened(word)):
            whole = self._whole.get(part)
            # Among short words, one changed letter usually makes another real word: only trust swaps and omissions.
            if whole and whole[0] == word[0] and (len(word) > 5 or part == word or sorted(whole) == sorted(word)):
                return whole
        return word


def _shortened(word: str) -> list[str]:
    return [word[:i] + word[i + 1 :] for i in range(len(word))]


def ends_of(text: str) -> str:
    """Of a long message, the start and the end: where people put the request."""
    half = MAX_CHARACTERS // 2
    return text if len(text) <= MAX_CHARACTERS + 1 else f"{text[:half]}\n{text[-half:]}"


class Names:
    def __init__(self, goods: Iterable[str]) -> None:
        goods = sorted(goods, key=len, reverse=True)
        self._english = frozenset(name + ending for name in goods if name.isascii() for ending in ("", "s", "es"))
        self._chinese = re.compile("|".join(re.escape(name) for name in goods if not name.isascii()) or "(?!)")

    def fold(self, text: str) -> str:
        """Normalise the text, and take out companies, streets and the Chinese names of goods."""
        folded = normalise(_PROPER_NAME.sub(NUMBER, fold(ends_of(text))))
        return folded if folded.isascii() else self._chinese.sub(f" {GOODS} ", folded)

    def split(self, folded: str) -> list[str]:
        """Split the text into words, with one `GOODS` for each run of goods."""
        words: list[str] = []
        for word in split_words(folded):
            neutral = GOODS if word in self._english else word
            if neutral != GOODS or words[-1:] != [GOODS]:
                words.append(neutral)
        return words


def neutral_goods(examples: TrainingSet) -> list[str]:
    """Return the vocabulary's goods, less those that an intent is about: laptop repairs need "laptop"."""
    goods = shop_words("goods")
    subjects = {name for texts in examples.values() for name in _subjects(goods, texts)}
    return [name for name in goods if name not in subjects]


def _subjects(goods: Sequence[str], texts: Sequence[str]) -> list[str]:
    folded = [normalise(text) for text in texts]
    english = Counter(word.removesuffix("s") for text in folded for word in set(split_words(text)))
    whole = "\n".join(folded)
    enough = max(2, _SUBJECT_SHARE * len(texts))
    counts = {name: english[name.removesuffix("s")] if name.isascii() else whole.count(name) for name in goods}
    return [name for name, count in counts.items() if count >= enough]


def weighted_terms(words: Sequence[str]) -> dict[str, float]:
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


def shape_terms(words: Sequence[str]) -> list[str]:
    """Return the terms that only roles use: how a clause opens and ends, its length, and the whole of a short one.

    Roles turn on small words and their order ("cancel the return", "return it"), which routing does well to ignore.
    """
    if not words:
        return []
    found = [f"{SHAPE}{words[0]}…", f"{SHAPE}…{words[-1]}", f"{SHAPE}{len(words).bit_length()}"]
    if len(words) > 1:
        found += [f"{SHAPE}{words[0]} {words[1]}…", f"{SHAPE}…{words[-2]} {words[-1]}"]
    if len(words) <= _SHORT_CLAUSE:
        found.append(f"{SHAPE}=" + " ".join(words))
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

    def extended(self, texts: Iterable[Iterable[str]]) -> Self:
        """Add these texts' new terms at the rarity of an unseen one, so that the other terms keep their values."""
        new = list(dict.fromkeys(term for text in texts for term in text if term not in self.numbers))
        rarity = np.concatenate([self.rarity, np.full(len(new), self.unseen_rarity, dtype=np.float32)])
        return self.of([*self.numbers, *new], rarity)

    def vector(self, text: dict[str, float], shape: Iterable[str]) -> SparseVector:
        """The terms of `shape` have a fixed value, and do not weaken the others."""
        numbers, strengths, unseen = [0], [0.0], 0.0
        for term, strength in text.items():
            if number := self.numbers.get(term):
                numbers.append(number)
                strengths.append(strength)
            else:
                unseen += strength * strength
        shaped = [number for term in shape if (number := self.numbers.get(term))]
        rows = np.array(numbers + shaped, dtype=np.intp)
        values = np.array(strengths + [0.0] * len(shaped), dtype=np.float32) * self.rarity[rows]
        values /= math.sqrt(float(values.dot(values)) + unseen * self.unseen_rarity**2) or 1
        values[0] = _CONSTANT
        values[len(numbers) :] = _SHAPE_VALUE
        return rows, values
