"""Splitting a message into its requests, and classifying each. No I/O."""

import re
from dataclasses import dataclass, field

from router.classifier import HUMAN, OUT_OF_SCOPE, Guess
from router.classifier.labels import route_of
from router.dialogue import cues
from router.dialogue.catalog import Catalog
from router.language.entities import Mention, without
from router.language.text import fold

_JOINER = (
    r"\b(?:and (?:also|then)|and|also|then|plus|as well as|after that|additionally|by the way|btw)\b"
    r"|然后|另外|顺便|并且|还有(?![多几没])|同时|以及|此外|再(?=[把帮给查看])|并(?=[把帮给查])"
)
BREAK = re.compile(
    rf"(?:(?:[;!?。\n]|,(?!\d{{3}}(?!\d))|\.(?=\s|$)|\bbut\b|(?P<joiner>{_JOINER})|(?<=[,;。])再)\s*)+"
    r"|(?<=的话)(?=\w)(?!\w{0,6}(?:多久|多少|几天|怎么|什么|能否))|(?<=\w)(?<!那)(?=就(?:帮我|给我|把|[取退换改]))",
    re.I,
)
_MAX_FRAGMENTS = 40


@dataclass
class Clause:
    start: int
    end: int
    guess: Guess
    mentions: list[Mention]
    joined: bool = False
    """It follows "and", "also" or the like."""
    conditional: bool = False
    """It follows an "if" clause."""
    lent: list[Mention] = field(default_factory=list)
    """Ids from a neighbouring "don't …" or bare-id fragment."""


@dataclass(frozen=True)
class Reading:
    clauses: list[Clause]
    forbidden: list[str]
    """Labels of the writes that the customer said not to make."""
    mentions: list[Mention]


def read_clauses(text: str, catalog: Catalog) -> Reading:
    """A fragment opens a clause only if it is a request in its own right; the rest stay with their neighbour."""
    folded, mentions = fold(text), catalog.entities.find(text)
    clauses: list[Clause] = []
    forbidden: list[str] = []
    lent: list[Mention] = []
    loose_from: int | None = None
    after_condition = False
    fragments = _fragments(folded, mentions)
    led_in = False
    for (start, end, joined), following in zip(fragments, [*fragments[1:], None], strict=False):
        fragment, own = folded[start:end], [m for m in mentions if start <= m.start < end]
        if (action := cues.forbidden_action(fragment)) and catalog.writes((banned := catalog.guess(action)).label):
            forbidden.append(banned.label)
            lent, loose_from = own or lent, None
            continue
        if following and _only_names_a_topic(fragment):
            if not clauses:
                loose_from, led_in = start if loose_from is None else loose_from, True
                continue
            if own and clauses[-1].mentions and catalog.guess(folded[following[0] : following[1]]).intent_sure:
                lent = own
                continue
        guess = catalog.guess(fragment)
        clause = Clause(start, end, guess, own, joined, after_condition, lent)
        is_condition = bool(cues.CONDITION.search(fragment))
        bare = bool(own) and not cues.residue(without(folded, own)[start:end])
        previous = clauses[-1] if clauses else None
        if not bare and (_opens_a_clause(fragment, clause, previous) or _displaces(folded, clause, previous, catalog)):
            if not clauses and loose_from is not None and not _stands_apart(clause, mentions, catalog, led_in=led_in):
                clause.start, clause.mentions = loose_from, [m for m in mentions if loose_from <= m.start < end]
            clauses.append(clause)
            after_condition, lent = is_condition and not catalog.writes(guess.label), []
        elif clauses and not lent:
            clauses[-1].end = end
            clauses[-1].mentions += own
            after_condition |= is_condition and not catalog.writes(clauses[-1].guess.label)
        elif loose_from is None:
            loose_from = start
    if not clauses and (not forbidden or loose_from is not None):
        start = (loose_from or 0) if forbidden else 0
        own = [mention for mention in mentions if mention.start >= start]
        rest = Clause(start, len(text), catalog.guess(folded[start:]), own, lent=lent)
        clauses = [rest] if not forbidden or (rest.guess.intent_sure and rest.guess.label not in forbidden) else []
    elif len(fragments) > 1:
        for clause in clauses:
            whole = catalog.guess(folded[clause.start : clause.end])
            # Context can settle a lone request, but a trailing address or reason must not unsettle a clear one.
            if whole.intent_sure or (len(clauses) == 1 and not clause.guess.intent_sure) or not whole.covered:
                clause.guess = whole if whole.route_sure or not clause.guess.route_sure else clause.guess
    return Reading([c for c in clauses if c.guess.label not in forbidden or c.mentions], forbidden, mentions)


def _fragments(folded: str, mentions: list[Mention]) -> list[tuple[int, int, bool]]:
    fragments: list[tuple[int, int, bool]] = []
    start, joined = 0, False
    for gap in BREAK.finditer(folded):
        if len(fragments) >= _MAX_FRAGMENTS:
            break
        if any(m.start < gap.start() < m.end for m in mentions):
            continue
        if folded[start : gap.start()].strip():
            fragments.append((start, gap.start() + (gap[0][:1] == "?"), joined))
        start, joined = gap.end(), bool(gap["joiner"]) or "再" in gap[0]
    return [*fragments, (start, len(folded), joined)] if folded[start:].strip() else fragments


def _only_names_a_topic(fragment: str) -> bool:
    """ "Regarding order A" leads in to a request and is not one."""
    topic = cues.TOPIC.match(fragment)
    return topic is not None and not cues.WISH.search(fragment, topic.end()) and not cues.is_question(fragment)


def _stands_apart(clause: Clause, mentions: list[Mention], catalog: Catalog, *, led_in: bool) -> bool:
    """Whether a request is complete in itself, and the words before it are about what its specialist knows not."""
    guess, before = clause.guess, {m.entity for m in mentions if m.end <= clause.start}
    complete = guess.intent_sure and {route_of(label) for label in guess.fitting} == {guess.route}
    known = catalog.entities_known_to(guess.route)
    return complete and (known.isdisjoint(before) if before else led_in and not known)


def _opens_a_clause(fragment: str, clause: Clause, previous: Clause | None) -> bool:
    guess = clause.guess
    if cues.small_talk(fragment) or (cues.is_background(fragment) and not _about_something_else(clause, previous)):
        return False
    if not guess.route_sure or guess.route == OUT_OF_SCOPE:
        # "… and book me a flight" must be named as not done, but "… and the lamp" is no request.
        wordy = len(fragment.split()) >= 3 or len(re.findall(r"[^\x00-\x7f]", fragment)) >= 5
        asks = bool(cues.WISH.search(fragment) or re.search(r"\b(?:me|my)\b", fragment, re.I))
        if previous is None:
            return guess.route_sure and wordy and asks
        return clause.joined and wordy and asks and (guess.route_sure or guess.route != previous.guess.route)
    if previous is None or guess.route == HUMAN or guess.route != previous.guess.route:
        return True
    if guess.label == previous.guess.label:
        return _about_something_else(clause, previous)
    return clause.conditional or _about_something_else(clause, previous) or (clause.joined and guess.intent_sure)


def _displaces(folded: str, clause: Clause, previous: Clause | None, catalog: Catalog) -> bool:
    """Whether reading "… and X" as part of the clear request before it would turn that request into X."""
    if not (previous and clause.joined and previous.guess.intent_sure and catalog.writes(previous.guess.label)):
        return False
    label = clause.guess.label
    rival = label != previous.guess.label and catalog.writes(label) and clause.guess.route == previous.guess.route
    return rival and catalog.guess(folded[previous.start : clause.end]).label == label


def _about_something_else(clause: Clause, previous: Clause | None) -> bool:
    mentions = clause.mentions or clause.lent
    if previous is None or not mentions or not previous.mentions:
        return False
    return not {m.value for m in mentions} <= {m.value for m in previous.mentions}
