"""Rewriting a message so that it names outright the ids that it means."""

import re
from collections.abc import Sequence

from router.language import cues
from router.language.choosing import NUMERALS, ORDINALS
from router.language.entities import Entities
from router.language.text import fold, terms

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
