"""How alike two messages are, by the words that they share. No I/O.

A word counts for more the rarer it is in the contracts' examples. So the measure depends on no lesson, and teaching
or undoing one trains nothing. It knows no synonyms.
"""

import math
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import reduce
from typing import Generic, NamedTuple, TypeVar

from router.classifier.similarity import essence_of
from router.dialogue import cues
from router.dialogue.catalog import Catalog
from router.knowledge.ranking import words
from router.language.entities import without
from router.language.lexicon import pattern
from router.language.text import fold
from router.lessons.lesson import without_ids

SAME = 1.0
NEARLY_SAME = 0.99
"""Only small words, endings and their order differ."""
_ALIKE = 0.62
_COVERED = 0.65  # of the known phrase, so that "Is there a discount?" is not "Is there a student discount?"
_RARE = 1  # examples that have the word, at most
_PAIR = 0.5  # the weight of two Chinese characters together, which also count one by one
_KEYS = 4  # of a phrase's words, the rarest, under which it is indexed
_YES_OR_NO = pattern("search.yes_or_no", re.NOFLAG)
_ASKS_FOR = {kind: pattern(f"lessons.asks_{kind}") for kind in ("where", "when", "who", "why", "price")}
_OWN, _FAVOUR, _EMPTY = pattern("lessons.own"), pattern("lessons.favour"), pattern("lessons.empty")
_NO_SUBJECT = (*_ASKS_FOR.values(), pattern("lessons.no_subject"), _EMPTY)

_T = TypeVar("_T")


@dataclass(frozen=True, slots=True)
class Phrase:
    essence: tuple[str, ...]
    """Its words, without ids, case, punctuation and politeness."""
    weights: dict[str, float]
    """Their squares sum to 1, and the rarest word is first."""
    rare: frozenset[str]
    subject: frozenset[str]
    """The words that say what it is about, however common: not "how long" or "take"."""
    asks_for: frozenset[str]
    question: bool
    denies: bool
    own: bool
    """It speaks of something of the customer's."""
    favour: bool
    """It asks the desk to do something, though it may be put as a question."""


class Phrasing:
    """It weighs the words of one catalog's examples, which takes some tenths of a second."""

    def __init__(self, catalog: Catalog) -> None:
        self.entities = catalog.entities
        examples = [text for card in catalog.intents.values() for text in card.examples]
        self._having = Counter(word for text in examples for word in set(words(text)))
        self._examples = len(examples)

    def __call__(self, text: str) -> Phrase:
        text = without_ids(without(fold(text), self.entities.find(text)))
        weights = {word: self._weight(word) for word in words(_EMPTY.sub(" ", text))}
        length = math.hypot(*weights.values())
        about = reduce(lambda left, cue: cue.sub(" ", left), _NO_SUBJECT, text)
        return Phrase(
            essence=(*essence_of(text), *re.findall(r"\w*\d\w*", text.lower(), re.ASCII)),
            weights={word: weights[word] / length for word in sorted(weights, key=lambda w: (-weights[w], w))},
            rare=frozenset(w for w in weights if not _is_pair(w) and (self._having[w] <= _RARE or w.isdecimal())),
            subject=frozenset(word for word in words(about) if not _is_pair(word)),
            asks_for=frozenset(kind for kind, cue in _ASKS_FOR.items() if cue.search(text)),
            question=bool(cues.QUESTION.search(text) or _YES_OR_NO.search(text)),
            denies=cues.NEGATOR.search(_YES_OR_NO.sub(r"\1", text)) is not None,
            own=_OWN.search(text) is not None,
            favour=_FAVOUR.search(text) is not None,
        )

    def _weight(self, word: str) -> float:
        return math.log(2 + self._examples / (self._having[word] + 3)) * (_PAIR if _is_pair(word) else 1)


def _is_pair(word: str) -> bool:
    return len(word) == 2 and not word.isascii()


def likeness(said: Phrase, known: Phrase) -> float:
    """It is `SAME` for the same words, less for a rewording, and 0 for anything else."""
    if said.essence == known.essence:
        return SAME
    # "Do you ship sofas to Peru?" shares most of its words with "… to Chile?", and is another question.
    lacking = known.subject - said.weights.keys()
    if lacking and (lacking == known.subject or said.subject - known.weights.keys()):
        return 0
    if said.denies != known.denies or (said.asks_for and said.asks_for != known.asks_for):
        return 0
    cosine = sum(weight * known.weights.get(word, 0) for word, weight in said.weights.items())
    covered = sum(weight**2 for word, weight in known.weights.items() if word in said.weights)
    return min(cosine, NEARLY_SAME) if cosine >= _ALIKE and covered >= _COVERED else 0


class Match(NamedTuple, Generic[_T]):
    score: float
    phrase: Phrase
    value: _T


class PhraseIndex(Generic[_T]):
    """It finds the likest of many phrases, and compares only those that share a telling word."""

    def __init__(self) -> None:
        self._same: dict[tuple[str, ...], tuple[Phrase, _T]] = {}
        self._by_word = defaultdict[str, list[tuple[Phrase, _T]]](list)

    def add(self, phrase: Phrase, value: _T) -> None:
        """Of two that are equally like a message, the one added first is found."""
        self._same.setdefault(phrase.essence, (phrase, value))
        for word in list(phrase.weights)[:_KEYS]:
            self._by_word[word].append((phrase, value))

    def touches(self, said: Phrase) -> bool:
        """Whether it, or some part of it, could be like any of them."""
        return said.essence in self._same or not self._by_word.keys().isdisjoint(said.weights)

    def likest(self, said: Phrase) -> Match[_T] | None:
        if same := self._same.get(said.essence):
            return Match(SAME, *same)
        near = (entry for word in said.weights for entry in self._by_word.get(word, ()))
        matches = (Match(likeness(said, known), known, value) for known, value in near)
        best = max(matches, key=lambda match: match.score, default=None)
        return best if best and best.score else None
