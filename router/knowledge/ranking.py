"""Which passages answer a question: BM25 and embeddings, fused by rank and filtered for relevance. No I/O."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import NamedTuple

from router.knowledge.passages import Passage
from router.language.lexicon import pattern, shop_pattern, word_set
from router.language.text import HAN, HAS_HAN, fold
from router.settings.sections import KnowledgeSettings

_WORD = re.compile(rf"[{HAN}]+|[^\W_{HAN}]+(?:'[a-z]+)?")
_YES_OR_NO = pattern("search.yes_or_no", re.NOFLAG)
_TIME_ALLOWED = pattern("search.time_allowed", re.NOFLAG)
_ALIKE = 0.88  # how like a known word a slip must be, by difflib's ratio
_ENDING = pattern("search.ending", re.NOFLAG)
_EMPTY_WORDS = word_set("search.empty_words")
_EMPTY_PHRASES = pattern("search.empty_phrases", re.NOFLAG)
_CLAUSE_END = pattern("search.clause_end", re.NOFLAG)
_ASKS = pattern("search.asks", re.NOFLAG)

MAX_PASSAGES = 3
_MAX_CLAUSES = 4

_K1, _B = 1.2, 0.4  # BM25's own
_HEADING_WEIGHT = 3
_LONE_CHARACTER = 0.75  # the credit for a Chinese character that is found without its neighbours
_FOCUS = 0.3  # the bonus for a heading whose words are all in the question
_FUSION = 10  # the constant of reciprocal rank fusion


class Unit(NamedTuple):
    """One English word or Chinese character, with the pairs that it is part of."""

    word: str
    pairs: tuple[str, ...] = ()


def units(text: str) -> Iterator[Unit]:
    text = _TIME_ALLOWED.sub("time limit", fold(text).casefold())
    for word in _WORD.findall(_EMPTY_PHRASES.sub(" ", _YES_OR_NO.sub(r"\1", text))):
        if HAS_HAN.match(word):
            for at, character in enumerate(word):
                pairs = (word[max(at - 1, 0) : at + 1], word[at : at + 2])
                yield Unit(character, tuple(pair for pair in pairs if len(pair) == 2))
        elif word not in _EMPTY_WORDS and (bare := word.partition("'")[0]) not in _EMPTY_WORDS:
            yield Unit(_stem(bare))


def words(text: str) -> list[str]:
    found = []
    for unit in units(text):
        found += [unit.word, *(pair for pair in unit.pairs if pair[0] == unit.word)]
    return found


def respelt(text: str, known: Collection[str]) -> str:
    """With each long word that is a slip away from a known or an empty one put right."""

    def nearest(match: re.Match[str]) -> str:
        word = match[0]
        if word in _EMPTY_WORDS or _stem(word) in known:
            return word
        empty = get_close_matches(word, _EMPTY_WORDS, 1, _ALIKE)
        alike = (other for other in known if other[0] == word[0])
        return next(iter(empty or get_close_matches(_stem(word), alike, 1, _ALIKE)), word)

    return re.sub(r"\b[a-z]{6,20}\b", nearest, fold(text).casefold(), count=8)


def without_product(text: str, known: Collection[str]) -> str:
    """Take out the thing asked about, such as "on the keyboard", if no passage names it."""
    for match in shop_pattern("search.product", re.NOFLAG).finditer(text):
        if not any(word in known for word in words(match[0]) if len(word) > 1):
            return text[: match.start()] + " " + text[match.end() :]
    return text


def _stem(word: str) -> str:
    stem = _ENDING.sub("", word)
    return stem[:-1] if len(stem) > 3 and stem[-1] == stem[-2] and stem.isalpha() else stem


@dataclass(frozen=True, eq=False)
class Indexed:
    passage: Passage
    counts: Counter[str]
    length: int
    heading: frozenset[str]


def indexed(passage: Passage) -> Indexed:
    counts = Counter(words(" ".join([*passage.headings[:-1], passage.text, passage.keywords, passage.keywords])))
    heading = words(passage.headings[-1])
    counts.update(heading * _HEADING_WEIGHT)
    return Indexed(passage, counts, counts.total(), frozenset(heading))


def best(
    question: str, among: Sequence[Indexed], cosines: Mapping[Indexed, float], limits: KnowledgeSettings
) -> list[Passage]:
    """A message that finds nothing as a whole is searched clause by clause, so a story cannot hide its question.

    Failing that, a clause that names a passage gets it.
    """
    clauses = _asking_clauses(question)
    for text in (question, *clauses):
        if found := _lenient(text, among, cosines if text is question else {}, limits):
            return found
    return [each.passage for each in among if any(_names(clause, each.passage) for clause in clauses)][:MAX_PASSAGES]


def nearest(question: str, among: Sequence[Indexed], limits: KnowledgeSettings) -> list[Passage]:
    """Return the passages that fall short of answering, but by no more than half."""
    return _ranked(question, among, {}, limits.model_copy(update={"coverage": limits.coverage / 2}))


def _names(clause: str, passage: Passage) -> bool:
    """Whether the clause holds the passage's heading or first keyword whole, if that is more than a word."""
    said = f" {' '.join(unit.word for unit in units(clause))} "
    for name in (passage.headings[-1], passage.keywords.partition(",")[0]):
        parts = [unit.word for unit in units(name)]
        if len(parts) >= (2 if name.isascii() else 4) and f" {' '.join(parts)} " in said:
            return True
    return False


def _asking_clauses(text: str) -> list[str]:
    """Return the clauses that ask something, or all if none does. One word is too little to search by."""
    clauses = [clause for clause in _CLAUSE_END.split(fold(text).casefold()) if clause and any(units(clause))]
    asking = [clause for clause in clauses if "?" in clause or _ASKS.search(clause)] or clauses
    return [clause for clause in asking if len(set(units(clause))) > 1][:_MAX_CLAUSES]


def _lenient(
    question: str, among: Sequence[Indexed], cosines: Mapping[Indexed, float], limits: KnowledgeSettings
) -> list[Passage]:
    """A question that finds nothing is read again, without its slips of the keyboard and the product that it names."""
    if found := _ranked(question, among, cosines, limits):
        return found
    known = {word for each in among for word in each.counts}
    plainer = without_product(respelt(question, known), known)
    return _ranked(plainer, among, cosines, limits) if words(plainer) != words(question) else []


def _ranked(
    question: str, among: Sequence[Indexed], cosines: Mapping[Indexed, float], limits: KnowledgeSettings
) -> list[Passage]:
    """Rarity is counted within `among`, so what a customer may not read does not even sway the order."""
    asked = list(dict.fromkeys(units(question)))
    rarity = {word: _rarity(word, among) for word in {*words(question)}}
    mean_length = sum(each.length for each in among) / max(len(among), 1) or 1
    scores = {each: score for each in among if (score := _bm25(each, rarity, mean_length))}
    fused = defaultdict[Indexed, float](float)
    for ranking in (scores, cosines):
        for rank, each in enumerate(sorted(ranking, key=ranking.__getitem__, reverse=True)):
            fused[each] += 1 / (_FUSION + rank)
    relevant = [
        each.passage
        for each in sorted(fused, key=fused.__getitem__, reverse=True)
        if cosines.get(each, 0) >= limits.similarity or _coverage(each, asked, rarity) >= limits.coverage
    ]
    return relevant[:MAX_PASSAGES]


def _rarity(word: str, among: Sequence[Indexed]) -> float:
    """A word that no passage has weighs as much as the rarest: it is the sign of a question with no answer."""
    having = max(sum(word in each.counts for each in among), 1)
    return math.log(1 + (max(len(among), 1) - having + 0.5) / (having + 0.5))


def _bm25(each: Indexed, rarity: Mapping[str, float], mean_length: float) -> float:
    """Between passages that match alike, the one whose heading says least besides is the general answer."""
    focus = 1 + _FOCUS * len(each.heading & rarity.keys()) / (len(each.heading) or 1)
    damping = _K1 * (1 - _B + _B * each.length / mean_length)
    return focus * sum(weight * each.counts[word] / (each.counts[word] + damping) for word, weight in rarity.items())


def _coverage(each: Indexed, asked: Sequence[Unit], rarity: Mapping[str, float]) -> float:
    """The share of the question that the passage has words for, with rare words counting for more."""

    def credit(unit: Unit) -> float:
        if unit.word not in each.counts:
            return 0
        return 1 if not unit.pairs or any(pair in each.counts for pair in unit.pairs) else _LONE_CHARACTER

    whole = sum(rarity[unit.word] for unit in asked)
    return sum(rarity[unit.word] * credit(unit) for unit in asked) / whole if whole else 0
