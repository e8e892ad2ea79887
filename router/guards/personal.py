"""Finding personal data by its shape. Text is folded first, so positions fit the original."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple, get_args

from router.guards.numbers import personal_numbers
from router.language.lexicon import expression, expressions, per_vocabulary, shop_pattern, word_set
from router.language.text import lower_ascii

PlaceholderKind = Literal["name", "address", "phone", "email", "card", "id", "secret", "text"]
ANY_KIND = "|".join(get_args(PlaceholderKind)).upper()
"""An expression for the word in a placeholder."""

_EMAIL = re.compile(
    r"(?:(?<![\w.%+\\-])|(?<=\\[nrt]))[\w.%+-]{1,64}"
    r"(?:(?:@|%40)[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}"
    rf"|(?: ?@ ?|{expression('personal.at')})[\w-]{{1,63}}"
    rf"(?:(?:{expression('personal.dot')}|\.)(?:com|net|org|edu|cn|co|uk|io)\b){{1,2}})",
    re.A | re.I,
)
_EMAIL_SIGNS = ("@", "%40", *word_set("personal.email_signs"))
_LABELLED: tuple[PlaceholderKind, ...] = ("secret", "id", "card", "name", "phone", "address")

_ASCII_ANY_CASE = re.I | re.A
_REACH = 100
"""No match starts further than this before its sign."""


class Prefilter:
    """A kind's expression cannot match unless its sign does in the lower-case text, which is far quicker to look for.

    Each alternative is looked for alone, since `re` would try them all at every character.
    """

    def __init__(self, source: str, flags: int) -> None:
        alternatives, depth = [""], 0
        for token in re.findall(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|.", source, re.S):
            depth += (token == "(") - (token == ")")
            if token == "|" and not depth:
                alternatives.append("")
            else:
                alternatives[-1] += token
        self._words = [each for each in alternatives if set(each).isdisjoint(r".^$*+?{}[]\()")]
        self._patterns = [re.compile(each, flags) for each in alternatives if each not in self._words]

    def first_in(self, text: str) -> int | None:
        starts = [text.find(word) for word in self._words if word in text]
        for each in self._patterns:
            if found := each.search(text):
                starts.append(found.start())
        return min(starts) if starts else None


_PREFILTERS = {
    kind: Prefilter(expression(f"personal.{kind}_sign"), re.A if kind in ("id", "address") else re.NOFLAG)
    for kind in _LABELLED
}


class Occurrence(NamedTuple):
    start: int
    end: int
    kind: PlaceholderKind


def by_shape(folded: str) -> Iterator[Occurrence]:
    """What is found may overlap."""
    if any(sign in folded for sign in _EMAIL_SIGNS):
        yield from (Occurrence(*match.span(), "email") for match in _EMAIL.finditer(folded))
    yield from (Occurrence(*span) for span in personal_numbers(folded))
    lowered = lower_ascii(folded)
    for kind in _LABELLED:
        if (sign := _PREFILTERS[kind].first_in(lowered)) is None:
            continue
        labelled = shop_pattern(f"personal.{kind}", re.NOFLAG if kind == "name" else _ASCII_ANY_CASE)
        for match in labelled.finditer(folded, max(sign - _REACH, 0)):
            start, end = match.span(match.lastindex or 0)
            rest = _after_street().match(folded, end) if kind == "address" else None
            yield Occurrence(start, rest.end() if rest else end, kind)


@per_vocabulary
def _after_street() -> re.Pattern[str]:
    """Match the flat, and the town if a flat or a postcode shows that it is one."""
    return re.compile("".join(expressions("personal.after_street", shop=True)), _ASCII_ANY_CASE)
