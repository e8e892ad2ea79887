"""Names of goods, companies and streets. They say nothing of what is asked, so each is replaced by one neutral word."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from router.coordinator.classifier.labels import GOODS_FILE, Examples, read_lines
from router.coordinator.classifier.words import GOODS, NUMBER, clip, fold, split

_PROPER_NAME = re.compile(
    r"\b(?:[A-Z][a-z]{1,20},? ){1,4}(?:Co\.,? ?)?(?:Ltd|Inc|LLC|Limited|Corp|GmbH)\b"
    r"|\b\d{1,5} (?:[A-Z][a-z]{1,20} ){1,3}(?:Street|St|Road|Rd|Avenue|Ave|Lane|Drive|Way|Close|Boulevard|Blvd)\b"
)
_SUBJECT_SHARE = 0.3  # of a label's examples


class Names:
    def __init__(self, goods: Iterable[str]) -> None:
        goods = sorted(goods, key=len, reverse=True)
        self._english = frozenset(name + ending for name in goods if name.isascii() for ending in ("", "s", "es"))
        self._chinese = re.compile("|".join(name for name in goods if not name.isascii()) or "(?!)")

    def fold(self, text: str) -> str:
        """As `words.fold`, without companies, streets and the Chinese names of goods."""
        folded = fold(_PROPER_NAME.sub(NUMBER, clip(text)))
        return folded if folded.isascii() else self._chinese.sub(f" {GOODS} ", folded)

    def split(self, folded: str) -> list[str]:
        """As `words.split`, with one `GOODS` for each run of goods."""
        words: list[str] = []
        for word in split(folded):
            neutral = GOODS if word in self._english else word
            if neutral != GOODS or words[-1:] != [GOODS]:
                words.append(neutral)
        return words


def neutral_goods(examples: Examples) -> list[str]:
    """The built-in names of goods, less those that an intent is about: laptop repairs need "laptop"."""
    goods = read_lines(GOODS_FILE)
    subjects = {name for texts in examples.values() for name in _subjects(goods, texts)}
    return [name for name in goods if name not in subjects]


def _subjects(goods: Sequence[str], texts: Sequence[str]) -> list[str]:
    folded = [fold(text) for text in texts]
    english = Counter(word.removesuffix("s") for text in folded for word in set(split(text)))
    whole = "\n".join(folded)
    enough = max(2, _SUBJECT_SHARE * len(texts))
    counts = {name: english[name.removesuffix("s")] if name.isascii() else whole.count(name) for name in goods}
    return [name for name, count in counts.items() if count >= enough]
