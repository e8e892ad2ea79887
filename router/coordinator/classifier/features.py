"""Text as terms: words, word pairs and character n-grams. Training and guessing share this one definition."""

import re
import unicodedata
from itertools import pairwise

_TOKEN = re.compile(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+")


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(unicodedata.normalize("NFKC", text[:600]).lower().replace("'", ""))


def terms(words: list[str]) -> set[str]:
    found = set(words)
    found.update(f"{a} {b}" for a, b in pairwise(words))
    for word in words:
        if len(word) > 2:
            padded = f"<{word}>"
            found.update("#" + padded[i : i + n] for n in (3, 4) for i in range(len(padded) - n + 1))
    return found
