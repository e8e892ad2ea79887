"""Which passages answer a question: BM25 and embeddings, fused by rank and filtered for relevance. No I/O."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from router.memory.cache_settings import KnowledgeSettings
from router.memory.knowledge.passages import Passage
from router.memory.knowledge.words import Unit, respelt, units, without_product, words

MAX_PASSAGES = 3

_K1, _B = 1.2, 0.4
_HEADING_WEIGHT = 3
_LONE_CHARACTER = 0.75
_FOCUS = 0.3
_FUSION = 10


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
