"""Reading a message once: its clauses, what part each plays, and the ids that each names. No I/O."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from router.classifier import Guess, Role
from router.dialogue import cues
from router.dialogue.catalog import Catalog
from router.dialogue.choices import places_in
from router.language.entities import Entities, Mention, without
from router.language.lexicon import expression, shop_pattern
from router.language.text import fold

Marker = Literal["yes", "no", "repair"]

_Span = tuple[int, int, re.Match[str] | None]

_MAX_CLAUSES = 40
_BREAK = re.compile(
    rf"(?:(?:[;!?。\n]|,(?!\d{{3}}(?!\d))|\.(?=\s|$)|(?P<contrast>{expression('clauses.contrast')})"
    rf"|(?P<joiner>{expression('clauses.joiner')}))\s*)+|{expression('clauses.unmarked')}",
    re.I,
)
_LABELLED = re.compile(r"^[^\d:\n,?]{1,24}: *\S.*$", re.M)
_MARKERS: tuple[tuple[Marker, re.Pattern[str]], ...] = (("no", cues.NO), ("repair", cues.REPAIR), ("yes", cues.YES))
_PAUSE = re.compile(rf"(?:\W|{expression('cues.preamble')})*", re.I)


@dataclass(frozen=True, slots=True)
class Clause:
    start: int
    end: int
    words: str
    """It is folded, and has neither its markers nor its ids."""
    guess: Guess
    role: Role | None
    """This is None when the clause may be a request."""
    ids: tuple[Mention, ...]
    markers: frozenset[Marker]
    """These open it, or stand alone just before it: "no, wait, …"."""
    joined: bool
    """It follows "and", "also" or the like."""
    forbids: str | None
    """For "don't cancel it", this is the label of the write."""
    residue: str
    """These are its words without politeness and pointing words."""
    goods: frozenset[str]

    @property
    def empty(self) -> bool:
        return not self.ids and not self.residue

    @property
    def bare(self) -> bool:
        """It is an id and nothing more."""
        return bool(self.ids) and not self.residue

    @property
    def question(self) -> bool:
        return cues.QUESTION.search(self.words) is not None

    @property
    def asks(self) -> bool:
        """It has the form of a question or a wish."""
        return self.question or cues.WISH.search(self.words) is not None

    @property
    def has_number_or_email(self) -> bool:
        return re.search(r"[\d@]", self.words) is not None

    @property
    def states(self) -> bool:
        return not self.asks and cues.STATEMENT.search(self.words) is not None


@dataclass(frozen=True, slots=True)
class Utterance:
    text: str
    folded: str
    clauses: tuple[Clause, ...]
    mentions: tuple[Mention, ...]
    """These include the places in a list, and the ids that the message denies."""

    def span(self, clauses: Iterable[Clause], *, folded: bool = False, opening: bool = False) -> str:
        """Return these clauses as they were typed, with the punctuation between them.

        With `opening`, the words that lead up to the first are kept too, such as "also".
        """
        text, pieces = self.folded if folded else self.text, list[str]()
        for clause in sorted(clauses, key=lambda each: each.start):
            after = max((other.end for other in self.clauses if other.end <= clause.start), default=0)
            pieces.append(text[after if pieces or opening else clause.start : clause.end])
        return "".join(pieces).strip()

    def guess(self, clauses: Sequence[Clause], catalog: Catalog) -> Guess:
        return clauses[0].guess if len(clauses) == 1 else catalog.guess(self.span(clauses, folded=True))


def read(text: str, catalog: Catalog, listed: Sequence[str] = ()) -> Utterance:
    """`listed` are the ids of the list that the customer last saw, which "the second one" counts in."""
    folded = fold(text)
    mentions = [*catalog.entities.find(text), *_places(folded, listed, catalog.entities)]
    affirmed = cues.wanted(folded)
    blocks = [line.span() for line in _LABELLED.finditer(folded)]
    blocks = blocks if len(blocks) > 1 else []
    clauses: list[Clause] = []
    markers: set[Marker] = set()
    spans = _spans(folded, [*blocks, *((m.start, m.end) for m in mentions)])
    for start, end, gap in _with_lists_whole(folded, spans, mentions):
        own = [mention for mention in mentions if start <= mention.start < end]
        opened, at = _opening(folded, start, end)
        markers |= opened | ({"repair"} if gap and gap["contrast"] and markers else set())
        if markers and not own and clauses and (again := _retyped(folded, at, end, clauses[-1], catalog.entities)):
            own, mentions = [again], [*mentions, again]
        if own and _only_numbers(folded, own, at, end, catalog):
            own, mentions = [], [mention for mention in mentions if mention not in own]
        words = without(folded, own)[at:end]
        # "Not A" denies the id only when it stands right before it: "I have not had A" names A.
        ids = tuple(m for m in own if affirmed[m.start : m.end].strip() or cues.residue(cues.wanted(words)))
        guess = _guess(folded, own, start, end, catalog)
        role = "detail" if any(a <= start < b for a, b in blocks) else guess.role
        joined = bool(gap and gap["joiner"])
        forbids, residue, goods = _forbidden(words, catalog), cues.residue(words), cues.goods(words)
        clause = Clause(start, end, words, guess, role, ids, frozenset(markers), joined, forbids, residue, goods)
        if clause.empty and opened and end < len(folded.rstrip(" .!,。~")):
            continue  # a marker alone belongs to the clause after it
        clauses.append(clause)
        markers = set()
    return Utterance(text, folded, tuple(clauses), tuple(mentions))


def mistyped_id(clauses: Iterable[Clause]) -> str:
    """Return what looks like an id and is none, such as "S0 10086" or "order 1008"."""
    found = (shop_pattern("clauses.mistyped_id").search(clause.words) for clause in clauses)
    return next((match[match.lastindex or 0].strip() for match in found if match), "")


def ids_listed(reply: str, entities: Entities) -> tuple[str, ...]:
    """Return the first id on each line of a reply that is a list of things of one kind."""
    lines = reply.splitlines()
    firsts = [found[0] for line in lines if (found := entities.find(line))] if len(lines) > 1 else []
    alike = len(firsts) > 1 and len({mention.entity for mention in firsts}) == 1
    return tuple(mention.value for mention in firsts) if alike else ()


def _with_lists_whole(folded: str, spans: Iterable[_Span], mentions: list[Mention]) -> list[_Span]:
    """ "I bought a shirt, a lamp and a mug" is one clause."""
    whole: list[_Span] = []
    for start, end, gap in spans:
        listed = gap and gap[0].strip()[:1] not in ".。?!\n" and not gap["contrast"] and cues.goods(folded[start:end])
        rest = without(folded, mentions)[start:end] if listed else ""
        records = {m.value for m in mentions if whole and whole[-1][0] <= m.start < end}
        if whole and listed and len(records) < 2 and not cues.residue(cues.without_goods(rest)):
            whole[-1] = (whole[-1][0], end, whole[-1][2])
        else:
            whole.append((start, end, gap))
    return whole


def _spans(folded: str, unbroken: list[tuple[int, int]]) -> Iterator[_Span]:
    """Yield each clause's place, with the break before it. A question mark or a last full stop stays with it."""
    start, before, count = 0, None, 0
    for gap in _BREAK.finditer(folded):
        if count < _MAX_CLAUSES and not any(a < gap.start() < b for a, b in unbroken):
            if folded[start : gap.start()].strip():
                keeps = gap[0][:1] == "?" or (gap[0] == "." and gap.end() == len(folded))
                yield start, gap.start() + keeps, before
                count += 1
            start, before = gap.end(), gap
    if folded[start:].strip() or not count:
        yield start, len(folded), before


def _opening(folded: str, at: int, end: int) -> tuple[set[Marker], int]:
    """Return the markers that open a clause, and where its own words start."""
    markers: set[Marker] = set()
    while True:
        after = pause.end() if (pause := _PAUSE.match(folded, at, end)) else at
        found = ((marker, cue.match(folded[:end], after)) for marker, cue in _MARKERS)
        if not (opened := next(((marker, match) for marker, match in found if match), None)):
            return markers, at
        if cues.FORBIDS.match(folded[after:end]) and not cues.FORBIDS.match(folded[opened[1].end() : end]):
            return markers, at  # the "no" of "no need to cancel" is part of what it says
        markers.add(opened[0])
        at = opened[1].end()


def _retyped(folded: str, start: int, end: int, before: Clause, entities: Entities) -> Mention | None:
    """In "10086, no wait, 10088" the second number is an id because the first was one, and ended its clause."""
    digits, last = cues.residue(folded[start:end]), before.ids[-1] if before.ids else None
    if last and digits.isdecimal() and not cues.residue(folded[last.end : before.end]) and last.value[-1].isdigit():
        found = entities.find(re.sub(rf"(?<!\d)\d{{{len(digits)}}}$", digits, last.value))
        at = folded.index(digits, start)
        return (
            Mention(last.entity, found[0].value, at, at + len(digits)) if found and digits in found[0].value else None
        )
    return None


def _forbidden(words: str, catalog: Catalog) -> str | None:
    if (match := cues.FORBIDS.match(words)) and (action := words[match.end() :].strip()):
        return label if catalog.writes(label := catalog.guess(action).label) else None
    return None


def _places(folded: str, listed: Sequence[str], entities: Entities) -> Iterator[Mention]:
    for place, start, end in places_in(folded, len(listed)) if listed else ():
        if 1 <= place <= len(listed):
            yield from (Mention(each.entity, each.value, start, end) for each in entities.find(listed[place - 1]))


def _only_numbers(folded: str, own: list[Mention], start: int, end: int, catalog: Catalog) -> bool:
    """Bare digits in a clause that gives a value are that value: "the zip is 45409" names no order."""
    rest = without(folded, own)[start:end]
    bare = all(folded[m.start : m.end].isdecimal() for m in own) and bool(cues.residue(rest))
    if not bare:
        return False
    guess = catalog.classifier.guess(folded[start:end])
    return guess.role == "detail" or not (guess.intent_sure or cues.WISH.search(rest) or cues.goods(rest))


def _guess(folded: str, mentions: list[Mention], start: int, end: int, catalog: Catalog) -> Guess:
    """The classifier knows an id by its proper spelling, which "the second one" and a mistyped id lack."""
    typo = None if mentions else shop_pattern("clauses.mistyped_id").search(folded[start:end])
    if typo and catalog.entities.remembered:
        return catalog.guess(
            folded[start:end].replace(typo[typo.lastindex or 0], f" {min(catalog.entities.remembered)} ")
        )
    pieces = []
    for mention in sorted(mentions, key=lambda each: each.start):
        pieces += [folded[start : mention.start], f" {mention.value} "]
        start = mention.end
    return catalog.guess("".join([*pieces, folded[start:end]]))
