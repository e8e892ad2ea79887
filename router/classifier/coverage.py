"""Whether a message asks something that an intent's examples never ask.

Only questions are examined: statements carry reasons, addresses and names, which no list of examples could hold.
This judges words, not meaning, so a new question made of familiar words passes.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from functools import lru_cache
from itertools import pairwise

from router.classifier.features import GOODS, NUMBER, is_chinese, is_content, is_entity
from router.language.lexicon import pattern, per_vocabulary, shop_words, word_set

_BREAK = pattern("classifier.break", re.NOFLAG)
_QUESTION = pattern("classifier.question", re.NOFLAG)
_CORE_SHARE = 0.25
_FEW = 10  # examples; among so few, every word counts
_ASKS_FOR_A_PROPERTY = word_set("classifier.asks_for_a_property")
_INTRODUCES_A_NAME = word_set("classifier.introduces_a_name") | {NUMBER}


def topics(words: Sequence[str]) -> Iterator[str]:
    """What a text talks about: stems of English words, and Chinese characters alone and in pairs."""
    yield from (_stem(word) for word in words if is_content(word))
    yield from (a + b for a, b in pairwise(words) if is_chinese(a) and is_chinese(b))


def gist(words: Sequence[str]) -> set[str]:
    """The stems and characters that carry a text's meaning."""
    return {_stem(word) for word in set(words) - _filler() if is_content(word)}


def core(examples: Sequence[Sequence[str]], name: Sequence[str]) -> list[str]:
    """What an intent is called, and what a good share of its examples in either language talk about."""
    found = gist(name)
    for chinese in (False, True):
        own = [words for words in examples if any(map(is_chinese, words)) == chinese]
        counts = Counter(topic for words in own for topic in gist(words))
        found |= {topic for topic, count in counts.items() if len(own) < _FEW or count >= _CORE_SHARE * len(own)}
    return sorted(found)


def questions(folded: str) -> list[str]:
    """Each clause that asks something."""
    return [clause for clause in _BREAK.split(folded) if _QUESTION.search(clause)]


def novelty(words: Sequence[str], known: Set[str]) -> float:
    """How many of a question's words are new to an intent. One name ("my *espresso machine*") counts for little."""
    total, name_taken = 0.0, GOODS in words
    for before, run in _new_runs(words, known):
        size = sum(0.5 if is_chinese(word) else 1.0 for word in run)
        opens_in_chinese = not before and is_chinese(run[0])
        if before in _ASKS_FOR_A_PROPERTY:
            total += 2 * size
        elif not name_taken and (before in _INTRODUCES_A_NAME or opens_in_chinese):
            name_taken = True
            total += max(0.5, size - 2.5)
        else:
            total += size
    return total


def _new_runs(words: Sequence[str], known: Set[str]) -> list[tuple[str, list[str]]]:
    """Each stretch of unfamiliar words, with the word before it."""
    runs: list[tuple[str, list[str]]] = []
    before, running = "", False
    for previous, word, following in zip(["", *words], words, [*words[1:], ""], strict=False):
        new = _is_telling(word) and not _is_familiar(previous, word, following, known)
        if new and following == GOODS:
            continue  # It describes the goods: "my *mechanical* keyboard".
        if new and running:
            runs[-1][1].append(word)
        elif new:
            runs.append((before, [word]))
        running = new
        if word not in _filler() or word in _ASKS_FOR_A_PROPERTY or word in _INTRODUCES_A_NAME:
            before = "" if is_entity(word) else word
    return runs


@per_vocabulary
def _filler() -> frozenset[str]:
    return word_set("classifier.filler").union(shop_words("shopping"))


def _is_telling(word: str) -> bool:
    return bool(word) and is_content(word) and word not in _filler()


def _is_familiar(previous: str, word: str, following: str, known: Set[str]) -> bool:
    if not is_chinese(word):
        return _stem(word) in known
    # A character that is part of a longer word means little alone.
    alone = not _is_telling(previous) and not _is_telling(following)
    return previous + word in known or word + following in known or (alone and word in known)


@lru_cache(maxsize=8192)
def _stem(word: str) -> str:
    for ending in ("ing", "ed", "s"):
        if len(word) > len(ending) + 2 and word.endswith(ending):
            word = word.removesuffix(ending)
            break
    word = word.removesuffix("e")
    return (word[:-1] if word[-2:-1] == word[-1:] else word)[:6]
