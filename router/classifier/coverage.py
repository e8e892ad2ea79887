"""Whether a message asks something that an intent's examples never ask.

Only questions are examined: statements carry reasons, addresses and names, which no list of examples could hold.
This judges words, not meaning, so a new question made of familiar words passes.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from itertools import pairwise

from router.classifier.features import GOODS, NUMBER, is_chinese, is_content, is_entity

_BREAK = re.compile(r"[,.;!?。\n]|\b(?:and|but|also|plus|because|since)\b|另外|顺便|而且|并且|但是|因为")
_QUESTION = re.compile(
    r"^\W*(?:(?:so|then|hi|hey|please)\W+)?"
    r"(?:is|are|was|were|do|does|did|has|will|should|(?:can|could|may) (?:i|it|the|my|\w+_id))\b"
    r"|\b(?:what|whats|which|who|when|where|wheres|why|how|whether|explain|recommend|(?:know|me|ask) if)\b"
    r"|吗|呢|么|啥|哪|谁|多少|多[久大长重高]|几|如何|是否|能否|(.)[不没]\1"
)
_CORE_SHARE = 0.25
_FEW = 10  # examples; among so few, every word counts
_ASKS_FOR_A_PROPERTY = frozenset(("what", "which", "how", "么", "啥", "多", "少", "几"))
_INTRODUCES_A_NAME = frozenset(
    ("my", "the", "this", "that", "these", "those", "our", "to", "for", "from", NUMBER, *"的个台件双款把这那到成")
)
_FILLER = frozenset(
    re.findall(
        r"[a-z]+|\S",
        """
        able actually again ago anyone anything anyway asap ask assist assistance available away back bloody bought buy
        check come currently damn day dear earlier exact exactly find fucking give go goddamn going guy hell item
        last latest long look make many month more morning much new next number online ordered other placed possible
        product purchase quick quickly recent recently right see show sir some someone something soon stuff sure take
        thing think time today tomorrow try trying use way week while wonder wondering yesterday all else
        monday tuesday wednesday thursday friday saturday sunday
        今 明 昨 前 后 天 上 周 月 刚 现 已 经 到 底 大 概 买 东 西 商 品 查 看 说 知 道 告 诉 咨 询 忙 办 弄 时 候
        多 少 久 几 需 为 如 何 否 来 去 点 直 之 行 对 该 应 用 那 么 咋 呗 两
        """,
    )
)


def topics(words: Sequence[str]) -> Iterator[str]:
    """What a text talks about: stems of English words, and Chinese characters alone and in pairs."""
    yield from (_stem(word) for word in words if is_content(word))
    yield from (a + b for a, b in pairwise(words) if is_chinese(a) and is_chinese(b))


def gist(words: Sequence[str]) -> set[str]:
    """The stems and characters that carry a text's meaning."""
    return {_stem(word) for word in words if _is_telling(word)}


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
        if word not in _FILLER or word in _ASKS_FOR_A_PROPERTY or word in _INTRODUCES_A_NAME:
            before = "" if is_entity(word) else word
    return runs


def _is_telling(word: str) -> bool:
    return bool(word) and is_content(word) and word not in _FILLER


def _is_familiar(previous: str, word: str, following: str, known: Set[str]) -> bool:
    if not is_chinese(word):
        return _stem(word) in known
    # A character that is part of a longer word means little alone.
    alone = not _is_telling(previous) and not _is_telling(following)
    return previous + word in known or word + following in known or (alone and word in known)


def _stem(word: str) -> str:
    for ending in ("ing", "ed", "s"):
        if len(word) > len(ending) + 2 and word.endswith(ending):
            word = word.removesuffix(ending)
            break
    word = word.removesuffix("e")
    return (word[:-1] if word[-2:-1] == word[-1:] else word)[:6]
