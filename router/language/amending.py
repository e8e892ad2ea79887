"""Corrections that change a part of what was said: one item of a list, or one word of an address."""

import re
from collections.abc import Sequence

from router.language import cues
from router.language.choosing import mentioned
from router.language.text import fold
from router.messages import Choice

_STRIKES = re.compile(
    r"\b(?:(?:remove|drop|skip|without|except|not|keep(?:ing)?|leave out|take o(?:ff|ut))\b(?! (?:only|just)\b)"
    r"(?:(?!\b(?:add|but|instead|only|just)\b)[^,;.])*|(?:take|leave) [^,;.]{1,40}? (?:off|out)\b)"
    r"|(?<!只)(?:去掉|删掉|拿掉|除了|不要|不退|不换|不包括)(?!了)[^,;。]+"
    r"|[^,;。]{1,12}(?:去掉|删掉|拿掉|不要了|不用?[退换]|留着|留下|除外)",
    re.I,
)
_RULING_OUT = re.compile(r"\b(?:not|except|keep(?:ing)?)\b|除了|除外|不包括|不[退换]|留[着下]", re.I)
_EDGE = r"(?:(?<![a-z0-9])|(?![a-z0-9]))"
_PIECE = r"[^,;。\n]{1,40}?"
_SWAPS = [
    re.compile(rf"{pattern}\W*", re.I)
    for pattern in (
        rf"(?:not |不是)?(?P<old>{_PIECE})"
        rf"(?:,? but |, ?it'?s |,?(?:而|应该)是|,是| should be |改成|改为)(?P<new>{_PIECE})",
        rf"not (?P<old>{_PIECE}), ?(?P<new>{_PIECE})",
        rf"(?:it'?s |it is |应该是|是)?(?P<new>{_PIECE})"
        rf"(?:,? (?:not|instead of|rather than) |,?而?不是)(?P<old>{_PIECE})",
    )
]
_HOUSE = re.compile(
    r"(?:(?:it'?s |it is )?(?:house )?(?:number|no\.?) ?(\d{1,5}[a-z]?)|(?:应该)?是?(\d{1,5}) ?号)\W*", re.I
)
_OLD_HOUSE = re.compile(r"^\d+[a-z]?\b|\d+(?= ?号(?![楼院]))", re.I)


def without_struck(text: str, choices: Sequence[Choice], chosen: Sequence[str]) -> list[str] | None:
    """What is chosen after "remove the mug" or "the lamp, not the mug". None if the text strikes nothing out."""
    folded = fold(text)
    named = _RULING_OUT.sub(" ", " ".join(_STRIKES.findall(folded)))
    if not (struck := mentioned(named, choices, many=True)):
        return None
    rest = _STRIKES.sub(" ", folded)
    added = mentioned(rest, choices, many=True)
    kept = chosen if not added or cues.ADDITION.search(rest) else ()
    return [value for value in dict.fromkeys((*kept, *added)) if value not in struck]


def swapped(text: str, value: str) -> str | None:
    """The value after "14, not 12" or "it's number 14". None unless the old words occur in it exactly once."""
    folded, within = fold(text), fold(value)
    for match in filter(None, (swap.fullmatch(folded) for swap in _SWAPS)):
        old = f"{_EDGE}{re.escape(match['old'].strip())}{_EDGE}"
        if len(places := list(re.finditer(old, within, re.I))) == 1:
            new = text[match.start("new") : match.end("new")].strip()
            return f"{value[: places[0].start()]}{new}{value[places[0].end() :]}"
    if (house := _HOUSE.fullmatch(folded)) and len(places := list(_OLD_HOUSE.finditer(within))) == 1:
        return f"{value[: places[0].start()]}{house[1] or house[2]}{value[places[0].end() :]}"
    return None
