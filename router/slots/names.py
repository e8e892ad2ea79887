"""Where a name starts and ends within a sentence, and how a part of one is corrected. Companies and people share it."""

import re
from collections.abc import Iterator

from pydantic import JsonValue

from router.language.lexicon import entries, sentence
from router.language.text import HAN, HAS_HAN, fold
from router.slots.base import Flaw, Parsed
from router.slots.reading import before, pattern

LONGEST = 120
WHOLE_WORD = r"(?<![A-Za-z0-9'&.-])%s(?![A-Za-z0-9'&-])"

_EDGES = " \n,:;-.。\"'“”「」『』《》【】"
# A comma between capitalised words, or before a legal form, may be inside a name. So may a stop after an abbreviation.
_BREAK = r"[;!?。、\n]|: | {3,}|,(?! ?(?:[A-Z]|(?i:ltd|inc|llc|limited)\b))|(?<=[a-z]{5})\. |(?<=[^ -~]),|%s"


def clauses(folded: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    for pause in pattern("clause_break", _BREAK, 0).finditer(folded, start, end):
        if folded[start : pause.start()].strip():
            yield start, pause.start()
        start = pause.end()
    if folded[start:end].strip():
        yield start, end


def name_start(folded: str, start: int, end: int) -> tuple[int, bool]:
    """Skip the words that lead up to a name. Also say whether its start is clear, which Chinese may leave open."""
    chinese = HAS_HAN.search(folded, start, end)
    for marker in pattern("marker").finditer(folded, start, end):
        start = marker.end()
    start = _past_openers(folded, start, end)
    if pattern("place").match(folded, start, end):
        return start, not pattern("grammar").search(folded, start, end)
    cut = start
    for word in pattern("grammar", "%s" if chinese else WHOLE_WORD, 0).finditer(folded, start, end):
        if not (chinese and word[0].isascii()):
            cut = word.end()
    opened = _past_openers(folded, cut, end)
    if pattern("verb_or_name").match(folded, opened, end) and not before("marker", folded, opened):
        return opened, folded[:opened].rstrip().endswith(":")
    return opened, not chinese or cut == start or bool(folded[cut:opened].strip())


def name_end(folded: str, start: int, end: int) -> int:
    end = start + len(folded[start:end].rstrip(_EDGES))
    closer = pattern("closer", r"%s\Z").search(folded, max(start, end - 40), end)
    return start + len(folded[start : closer.start()].rstrip(_EDGES)) if closer else end


def capitalised(name: str) -> bool:
    return all(not word.islower() or word[0].isdigit() or pattern("joiner").fullmatch(word) for word in name.split())


def could_be_name(name: str) -> bool:
    return (
        2 <= len(name) <= LONGEST
        and not re.search(r"[@<>=/]|\d{5}", name)
        and sum(map(str.isalpha, name)) >= 2
        and not pattern("no_name").fullmatch(name)
    )


def flaws(value: JsonValue) -> list[Flaw]:
    fits = isinstance(value, str) and 2 <= len(value) <= LONGEST and len(value.splitlines()) == 1
    return [] if fits else [Flaw(sentence("slots.bad_name"))]


def mended(current: str, text: str) -> Parsed | None:
    """Apply "Toys, not Tools" to a name that has the part which is turned down."""
    folded, known = fold(text), fold(current)
    for form in (form for forms in entries("slots.swap") for form in forms):
        for start, end in (line.span() for line in re.finditer(r"[^\n]{1,300}", folded)):
            if not (swap := re.compile(form, re.I).search(folded, start, end)):
                continue
            old, new = (_part(folded, *swap.span(side)) for side in ("old", "new"))
            if not folded[old] or not folded[new] or pattern("no_name").fullmatch(folded[new]):
                continue
            template = "%s" if HAS_HAN.search(folded[old]) else WHOLE_WORD
            if places := list(re.finditer(template % re.escape(folded[old]), known, re.I)):
                head, tail = current[: places[0].start()], current[places[0].end() :]
                sure = len(places) == 1 and (capitalised(folded[new]) or known.islower())
                return Parsed(_spliced(head, text[new], tail), sure and len(folded[new]) <= 2 * len(folded[old]) + 8)
    return None


def _part(folded: str, start: int, end: int) -> slice:
    end = name_end(folded, start, end)
    return slice(name_start(folded, start, end)[0], end)


def _spliced(head: str, new: str, tail: str) -> str:
    """The new part may repeat what stands beside the old one."""
    unit = re.compile(f"[{HAN}]|[^\\s{HAN}]+")
    for word in unit.finditer(head):
        if new.startswith(head[word.start() :]):
            head = head[: word.start()]
            break
    for word in reversed(list(unit.finditer(tail))):
        if new.endswith(tail[: word.end()].rstrip(".")):
            tail = tail[word.end() :]
            break
    return head + new + tail


def _past_openers(folded: str, start: int, end: int) -> int:
    """Chinese takes one opener at most, since the next character may begin the name."""
    while True:
        start = end - len(folded[start:end].lstrip(_EDGES))
        opener = pattern("opener", r"%s(?!(?<=[a-z])[\w'&-])").match(folded, start, end)
        if not (opener := opener or pattern("joiner", "%s ", 0).match(folded, start, end)):
            return start
        start = opener.end()
        if not opener[0].isascii():
            return end - len(folded[start:end].lstrip(_EDGES))
