"""Small numbers as people write them when they count or point: "two", "twenty-third", "第十二个", "3rd"."""

import re

from router.language.lexicon import entries

_VALUES: dict[str, int] = {word: value for table in entries("numerals") for word, value in table.items()}
_TOKEN = re.compile(r"\d{1,9}|[a-z]+|\S")


def number_in(text: str) -> int | None:
    """Return the value of the first run of numerals. Ten and a hundred multiply a smaller numeral before them."""
    total = last = 0
    found = False
    for token in _TOKEN.findall(text.lower()):
        if token.isdecimal() and not found:
            return int(token)
        if (value := _VALUES.get(token)) is None or (found and token.isascii() and 0 < last < 20):
            if found and token != "-":
                break
            continue
        found = True
        total, last = (
            (total + last * (value - 1), 0) if value in (10, 100) and 0 < last < 10 else (total + value, value)
        )
    return total if found else None
