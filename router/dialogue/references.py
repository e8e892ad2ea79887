"""What a message points back at: ids that it does not spell out, and the part of a value that it corrects."""

import re
from collections.abc import Sequence

from router.dialogue import cues
from router.dialogue.choices import NUMERALS, ORDINALS, mentioned
from router.language.entities import Entities
from router.language.text import fold, terms
from router.messages import Choice

_SLIP = re.compile(
    r"[\s,.;!。…-]{0,12}"
    r"(?:(?:(?<![a-z])(?:no+|oh|oops|wait|sorry|actually|i meant?|make that|scratch that|my bad)(?![a-z])"
    r"|[哦啊噢额呃]*(?:不对|不是|不好意思|抱歉|[说打写搞弄记]?错了|我是说|应该是|等等|不(?=[,是])))[\s,.:!。…-]*)+",
    re.I,
)
_ONLY_MANNERS = re.compile(r"(?:\W|oh|sorry|actually|不好意思|抱歉)*", re.I)
_DENIED = re.compile(r"(?:^|[,;]|(?<=\d)| and| but)\s*(?:not|而?不是)\s*(?:order |订单)?$", re.I)
_DIGITS = re.compile(r"(?<![\w.-])\d+(?![\w-])", re.A)
_ENDS = re.compile(r"\s*(?:instead|please|[吧啊哈才])?\s*(?:$|[,.;!?。])", re.I)
_MOST_SLIPS = 6
_PLACE = re.compile(
    rf"\b(?:the )?(?<!ty[- ])(?:(?P<word>(?a:{'|'.join(ORDINALS)}))|(?P<digits>\d\d?)(?:st|nd|rd|th))"
    r"(?: (?:one|order|invoice)\b|(?=\s*(?:[,.?!]|$)))(?! (?:i|we|of the month)\b)"
    r"|(?P<last>\bthe last one\b|最后[一那]?[个张条笔单])"
    rf"|第\s*(?:(?P<numeral>[{NUMERALS}])|(?P<nth>\d\d?))\s*[个张条笔单]|^(?:no\.? ?|number |#)?(?P<alone>\d\d?)\W*$",
    re.I,
)
_A_DATE = re.compile(r"\b(?:on|by|since|until|before|after|at|from|a|one) $", re.I)


def without_slips(text: str, entities: Entities) -> str:
    """ "Cancel A, no wait, B" and "cancel B, not A" both as "cancel B"."""
    for _ in range(_MOST_SLIPS if _SLIP.search(fold(text)) or "not" in text.lower() else 0):
        if (mended := _mend_one(text, entities)) is None:
            break
        text = mended
    return text


def _mend_one(text: str, entities: Entities) -> str | None:
    folded, mentions = fold(text), entities.find(text)
    for wrong, right in zip(mentions, [*mentions[1:], None], strict=False):
        has_rival = any(other.entity == wrong.entity and other.value != wrong.value for other in mentions)
        if has_rival and (denial := _DENIED.search(folded, max(0, wrong.start - 20), wrong.start)):
            return f"{text[: wrong.start - len(denial[0])]} {text[wrong.end :]}"
        limit = right.start if right else len(text)
        if not (slip := _SLIP.search(folded, wrong.end, limit)):
            continue
        # Bare digits are no id by themselves, but they are in the place of one of the same length.
        digits = _DIGITS.search(folded, wrong.end, limit)
        if (
            digits
            and digits.start() >= slip.end()
            and (old := re.search(rf"(?<!\d)\d{{{len(digits[0])}}}$", wrong.value))
        ):
            value, (start, end) = wrong.value[: old.start()] + digits[0], digits.span()
        elif right and right.entity == wrong.entity and not (digits and folded[right.start].isdigit()):
            value, start, end = right.value, right.start, right.end
        else:
            continue
        repeated = terms(cues.residue(folded[slip.end() : start]), characters=True)
        adds = repeated and _ONLY_MANNERS.fullmatch(slip[0])  # "cancel A. Oh, cancel B"
        said = terms(folded[: slip.start()], characters=True)
        joins = re.search(r"\band\b|[和还也]", folded[slip.end() : start]) or cues.ADDITION.search(folded, slip.end())
        if repeated <= said and not adds and not joins and _ENDS.match(folded, end):
            return f"{text[: wrong.start]}{value}{text[wrong.end : slip.start()]}{text[end:]}"
    return None


def ids_listed(reply: str, entities: Entities) -> tuple[str, ...]:
    """The first id on each line of a reply that is a list of things of one kind."""
    lines = reply.splitlines()
    firsts = [found[0] for line in lines if (found := entities.find(line))] if len(lines) > 1 else []
    alike = len(firsts) > 1 and len({mention.entity for mention in firsts}) == 1
    return tuple(mention.value for mention in firsts) if alike else ()


def with_places_named(text: str, listed: Sequence[str]) -> str:
    """ "Cancel the second one" as "cancel B", after a list of A, B and C."""
    folded = fold(text)
    for match in reversed(list(_PLACE.finditer(folded))):
        if match["last"]:
            place = len(listed)
        elif match["word"]:
            place = ORDINALS.index(match["word"].lower()) + 1
        elif match["numeral"]:
            place = NUMERALS.index(match["numeral"]) + 1
        else:
            place = int(match["digits"] or match["nth"] or match["alone"])
        before = folded[max(0, match.start() - 8) : match.start()]
        # "On the 2nd" is a date and "track it first" an order of work; with "one" or "order" neither is.
        counted = not (match["word"] or match["digits"]) or re.search(r" (?:one|order|invoice)$", match[0], re.I)
        pointed = not before or (match[0].lower().startswith("the ") and not _A_DATE.search(before))
        if 1 <= place <= len(listed) and (counted or pointed):
            text = f"{text[: match.start()]}{listed[place - 1]}{text[match.end() :]}"
    return text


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
