"""Telling that a message is in a language that the desk does not speak."""

import re
from collections.abc import Callable

from router.language.lexicon import word_set
from router.language.text import HAN, HAS_HAN

_OTHER_SCRIPT = re.compile(rf"(?![a-zA-Z\u00c0-\u024f{HAN}])[^\W\d_]")
_LATIN_WORD = re.compile(r"(?<![\w@.#/-])[a-z\u00df-\u024f]{2,}(?![\w@/-]|\.\w)")
_LEAST_LETTERS = 3


def is_foreign(folded: str, is_known: Callable[[str], bool]) -> bool:
    """Another script gives it away. So do the commonest small words of another language among unfamiliar ones."""
    if not folded.isascii() and len(_OTHER_SCRIPT.findall(folded)) >= _LEAST_LETTERS:
        return True
    words = _LATIN_WORD.findall(folded.lower())
    strange = [word for word in words if not is_known(word)]
    marks = sum(word in word_set("script.other_languages") or not word.isascii() for word in words)
    own = sum(word in word_set("classifier.function_words") for word in words)
    return marks > own and 2 * len(strange) >= len(words) and not HAS_HAN.search(folded)
