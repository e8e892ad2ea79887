"""Which passages answer a question: BM25 and embeddings, fused by rank and filtered for relevance. No I/O."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import NamedTuple

from router.knowledge.passages import Passage
from router.language.text import HAN, fold
from router.settings.sections import KnowledgeSettings

_WORD = re.compile(rf"[{HAN}]+|[^\W_{HAN}]+(?:'[a-z]+)?")
_IS_HAN = re.compile(f"[{HAN}]")
_YES_OR_NO = re.compile(rf"([{HAN}])[不没]\1")  # 贵不贵 asks about 贵, once
_TIME_ALLOWED = re.compile(r"how (?:long|much time|many days) (?:do|have|will) (?:i|we) (?:have|got|get)\b")
_PRODUCT = re.compile(
    r"\b(?:on|for|of|does|do|is|return|exchange) (?:the|my|this|these) [a-z]+(?: [a-z]+(?=\W*$))?"
    rf"|^[{HAN}]{{2,6}}?(?=[的有]?(?:保修|质保|退货|换货))"
)
_ALIKE = 0.88
_ENDING = re.compile(r"(?<=\w{3})(?:ations?|ments?|ables?|ings?|ies|ied|ed|es|ly|(?<!s)s|e|y)$")
_EMPTY_ENGLISH = frozenset(
    """a able about actually after afterwards all already also always am an and any anyone anything
    anywhere approximately are as ask asking at average basically be been before being bit both but by
    can can't could curious did do does doesn't don't each either else even ever every exactly explain
    find for from generally get gets give go goes got guys had happen happens has have hello here hey hi
    how i if im in into is isn't it its just kindly know let like look lot make may me might mine much
    must my myself need no normally not now of offer often ok okay on one or our out please pls possible
    put question really roughly say see shall should so some something sort still stuff such supposed
    sure tell than thank thanks that the their them then there these they thing things this those to too
    typically u up ur us usual usually very want was way we were what whats when where whether which
    while who why will with wonder wondering would you your yours""".split()  # noqa: SIM905
)
_EMPTY_CHINESE = re.compile(
    "请问|你好|您好|谢谢|麻烦|你们家?|我们|咱们|一下|一般|通常|正常|大概|是不是|能不能|可不可以|有没有|可以|能够|是否|支持|需要"
    "|为什么|什么样|什么|怎么样|怎么办|怎么|怎样|如何|哪些|如果|的话|这个|那个|东西|了解|知道|告诉|之后|以后|还是|已经|行不行|另外|哪个|不$"
    "|必须|一定|一起|到底|具体|直接|应该|现在|目前|然后|但是|因为|所以|或者|这边|那边|起来|处理|办理|咨询"
    "|[的了吗呢吧啊呀嘛哦哈呗啦亲我你您他她它这那是有能会要想得还都就也才又先最很太挺在把被让给从对跟和与或啥咋请说问]"
)


class Unit(NamedTuple):
    """One English word or Chinese character, with the pairs that it is part of."""

    word: str
    pairs: tuple[str, ...] = ()


def units(text: str) -> Iterator[Unit]:
    text = _TIME_ALLOWED.sub("time limit", fold(text).casefold())
    for word in _WORD.findall(_EMPTY_CHINESE.sub(" ", _YES_OR_NO.sub(r"\1", text))):
        if _IS_HAN.match(word):
            for at, character in enumerate(word):
                pairs = (word[max(at - 1, 0) : at + 1], word[at : at + 2])
                yield Unit(character, tuple(pair for pair in pairs if len(pair) == 2))
        elif word not in _EMPTY_ENGLISH and (bare := word.partition("'")[0]) not in _EMPTY_ENGLISH:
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
        if word in _EMPTY_ENGLISH or _stem(word) in known:
            return word
        empty = get_close_matches(word, _EMPTY_ENGLISH, 1, _ALIKE)
        alike = (other for other in known if other[0] == word[0])
        return next(iter(empty or get_close_matches(_stem(word), alike, 1, _ALIKE)), word)

    return re.sub(r"\b[a-z]{6,20}\b", nearest, fold(text).casefold(), count=8)


def without_product(text: str, known: Collection[str]) -> str:
    """Less the thing asked about, if no passage names it: "on the keyboard", or the 键盘 that opens a question."""
    for match in _PRODUCT.finditer(text):
        if not any(word in known for word in words(match[0]) if len(word) > 1):
            return text[: match.start()] + " " + text[match.end() :]
    return text


def _stem(word: str) -> str:
    stem = _ENDING.sub("", word)
    return stem[:-1] if len(stem) > 3 and stem[-1] == stem[-2] and stem.isalpha() else stem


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
