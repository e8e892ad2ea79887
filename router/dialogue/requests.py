"""Finding the requests among a message's clauses, and the intent that each means in its conversation. No I/O."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from router.classifier import HUMAN, OUT_OF_SCOPE, Guess
from router.classifier.labels import route_of
from router.dialogue import cues
from router.dialogue.acts import Person, Request
from router.dialogue.catalog import Catalog
from router.dialogue.reader import Clause, Utterance, mistyped_id
from router.dialogue.state import Memory
from router.dialogue.steps import OutOfScope, Unsure
from router.language.entities import Mention

Asked = Request | Person | Unsure | OutOfScope

MENU_SIZE = 3
_SHORT = 40  # characters


@dataclass
class ClauseGroup:
    """One request: the clause that carries it, and the clauses that go with it."""

    head: Clause
    around: list[Clause]
    ids: list[Mention]
    conditional: bool = False
    looks_up: bool = False
    """The next request depends on what it finds, so it is a question whatever it sounds like."""
    lent: list[Mention] = field(default_factory=list)
    """These come from a neighbouring "don't …", and count only if it names none itself."""

    @property
    def goods(self) -> frozenset[str]:
        return self.head.goods.union(*(clause.goods for clause in self.around if clause.role != "background"))

    def add(self, clause: Clause) -> None:
        self.around.append(clause)
        self.ids += clause.ids if not self.ids or clause.role is None or clause.bare else ()


@dataclass
class Grouping:
    """A message's clauses, sorted by the request that each belongs to."""

    found: list[ClauseGroup] = field(default_factory=list)
    lead: list[Clause] = field(default_factory=list)
    """These clauses come before any request, or stand in a message that has none."""
    retracted: bool = False


def group_clauses(clauses: list[Clause], catalog: Catalog) -> Grouping:
    """A clause opens a group only if it is a request in its own right. The rest stay with their neighbour."""
    result, lent, dropped = Grouping(), list[Mention](), None
    found, waiting = result.found, result.lead
    for clause, following in zip(clauses, [*clauses[1:], None], strict=False):
        last = found[-1] if found else None
        if dropped and clause.bare and not last:
            found.append(replace(dropped, ids=list(clause.ids)))  # "cancel A, scratch that, B"
        elif (
            dropped
            and clause.guess.label == dropped.head.guess.label
            and not (clause.ids or clause.goods or clause.asks)
        ):
            continue  # it explains the retraction
        elif clause.forbids:
            vague = not clause.goods and (clause.role == "retraction" or len(clause.words.strip()) < 5)
            same = last and (last.head.guess.label == clause.forbids or (vague and _writes(last.head, catalog)))
            if last and same and not _other_record(clause, last):
                dropped = found.pop()
            lent, result.retracted = list(clause.ids) or lent, True
        elif last and (clause.role == "retraction" or _says_no(clause)):
            if clause.goods and last.goods - clause.goods:
                last.around.append(replace(clause, role="detail"))  # it takes back only some of the items
            else:
                dropped, result.retracted = found.pop(), True
        elif last and _mends_an_id(clause, last):
            last.ids = list(clause.ids)
        elif (
            last and clause.goods and _other_record(clause, last) and not cues.residue(cues.without_goods(clause.words))
        ):
            found.append(ClauseGroup(replace(clause, guess=last.head.guess, role=None), [], list(clause.ids)))
        elif last and clause.role == "detail" and clause.joined and _another_change(clause.guess, last, catalog):
            last.add(clause)  # it may be a detail of that request, or a second one
            found.append(ClauseGroup(clause, [], []))
        elif _opens(clause, None if waiting else last, catalog):
            if last and "no" in clause.markers and not _other_record(clause, last):
                lent = found.pop().ids  # "cancel A, no, return it"
            if after_if := last is not None and _is_a_condition(last, catalog):
                last.looks_up = True
            ids = list(clause.ids) or [mention for before in waiting for mention in before.ids]
            if last and last.goods and not (ids or clause.goods or last.ids):  # "it" is the goods before
                waiting = [replace(last.head, role="background"), *waiting]
            found.append(ClauseGroup(clause, list(waiting), ids, after_if, lent=lent))
            waiting, lent = [], []
        elif last and not waiting and not _leads_in(clause, following, last, catalog):
            last.add(clause)
        else:
            waiting.append(clause)
    _split_off(found, _regrets_other_goods)
    if lent and not (found or dropped) and any(clause.role == "detail" or clause.asks for clause in waiting):
        found, waiting = [replace(as_one_group(waiting), lent=lent)], []  # "don't send A there, send it here"
        result.found = found
    for clause in waiting if found else ():
        found[-1].add(clause)
    for group in [each for each in found if len(found) > 1]:
        others = [other for other in found if other is not group]
        if others and _only_tells(group, others, catalog):
            host = min(others, key=lambda other: abs(other.head.start - group.head.start))
            host.around += [replace(group.head, role="background"), *group.around]
            host.ids, result.found = host.ids or group.ids, others
            found = others
    _split_off(found, lambda clause, head: _asks_something_else(clause, head, catalog))
    return result


def _split_off(groups: list[ClauseGroup], stands_apart: Callable[[Clause, Clause], bool]) -> None:
    """Give a group of its own to each clause that stands apart from its group's head."""
    for group in list(groups):
        for clause in [each for each in group.around if stands_apart(each, group.head)]:
            group.around.remove(clause)
            groups.append(ClauseGroup(clause, [], list(clause.ids)))
    groups.sort(key=lambda group: group.head.start)


def _regrets_other_goods(clause: Clause, head: Clause) -> bool:
    """ "I don't want the bottle" is a request when the one beside it is for other goods."""
    return clause.role == "regret" and bool(clause.goods and head.goods) and clause.goods.isdisjoint(head.goods)


def _asks_something_else(clause: Clause, head: Clause, catalog: Catalog) -> bool:
    """ "Do you engrave? Where is A?" is two questions, and the one that is not understood must not spoil the other."""
    if clause.role or clause.ids or clause.markers or not clause.question or clause.guess.route_sure:
        return False
    first = min(clause, head, key=lambda each: each.start)
    if not (first.words.rstrip().endswith("?") or (first is clause and head.joined)):
        return False  # later in the same sentence, it goes on about the same thing
    if not (head.guess.intent_sure and head.guess.covered and (head.asks or head.joined or head.ids)):
        return False
    if _writes(head, catalog) and not (head.joined and clause.start < head.start):
        return False  # it may be a condition or a second thought
    leans = cues.PRONOUN.search(clause.words) or cues.CONDITION.search(clause.words) or clause.has_number_or_email
    if leans or not _is_wordy(clause) or head.guess.label in clause.guess.ranked[:MENU_SIZE]:
        return False
    both = catalog.guess(" ".join([clause.words, *(mention.value for mention in head.ids), head.words]))
    return not (both.covered and both.typical)


def _is_wordy(clause: Clause) -> bool:
    return len(clause.words.split()) >= 3 or len(re.findall(r"[^\x00-\x7f]", clause.words)) >= 5


def _opens(clause: Clause, last: ClauseGroup | None, catalog: Catalog) -> bool:
    guess = clause.guess
    if clause.role or clause.bare or clause.empty:
        return False
    if not guess.route_sure or guess.route == OUT_OF_SCOPE:
        # "… and book me a flight" must be named as not done, but "… and the lamp" is no request.
        wordy = _is_wordy(clause)
        if last is None:
            return guess.route_sure and wordy and clause.asks
        other = guess.route != last.head.guess.route and clause.asks
        rival = _writes(clause, catalog) and _writes(last.head, catalog) and guess.label != last.head.guess.label
        return clause.joined and wordy and (other or (rival and not clause.goods and not clause.states))
    wants = guess.typical or guess.covered or clause.ids or cues.WISH.search(clause.words)
    if last and clause.question and _writes(clause, catalog) and not wants:
        return False  # "… and will the box fit?" only shares a word with a claim
    if last is None or guess.route != last.head.guess.route or _other_record(clause, last):
        return True
    qualifies_a_read = cues.CONDITION.match(clause.words.strip()) and not _writes(last.head, catalog)
    if guess.label == last.head.guess.label or qualifies_a_read:
        return False
    other_goods = bool(clause.goods and last.goods and clause.goods.isdisjoint(last.goods))
    after_if = _is_a_condition(last, catalog)
    explains = last.head.states and not (clause.goods and not last.goods)  # it only says what to do about that
    another_write = _writes(clause, catalog) and guess.typical and clause.asks and not explains
    apart = clause.joined or other_goods or another_write or "no" in clause.markers
    return after_if or (guess.intent_sure and apart) or (clause.joined and clause.question)


def _another_change(guess: Guess, last: ClauseGroup, catalog: Catalog) -> bool:
    before = last.head.guess
    return (
        guess.intent_sure
        and catalog.writes(guess.label)
        and guess.route == before.route
        and guess.label != before.label
    )


def _is_a_condition(group: ClauseGroup, catalog: Catalog) -> bool:
    if _writes(group.head, catalog):
        return cues.CONDITION.match(group.head.words.strip()) is not None
    return any(cues.CONDITION.search(clause.words) for clause in (group.head, *group.around))


def _says_no(clause: Clause) -> bool:
    """A no that offers nothing in the request's place takes it back: "oh no, it works after all"."""
    offers = clause.ids or clause.goods or clause.role == "detail" or clause.has_number_or_email
    return (
        "no" in clause.markers and not offers and not (clause.role is None and clause.guess.intent_sure and clause.asks)
    )


def _other_record(clause: Clause, last: ClauseGroup) -> bool:
    return bool(clause.ids and last.ids) and not {m.value for m in clause.ids} <= {m.value for m in last.ids}


def _mends_an_id(clause: Clause, last: ClauseGroup) -> bool:
    """ "Cancel A, sorry, I meant B" is one request, for B."""
    same_request = clause.bare or (clause.guess.label == last.head.guess.label and not clause.joined)
    adds = clause.joined or cues.ADDITION.search(clause.words)
    return bool(clause.markers - {"yes"} and clause.ids and last.ids and same_request and not adds)


def _leads_in(clause: Clause, following: Clause | None, last: ClauseGroup, catalog: Catalog) -> bool:
    """ "Regarding B" belongs to the request after it."""
    if not following or following.ids or following.joined or not _other_record(clause, last):
        return False
    return not (clause.bare and clause.joined) and _opens(following, None, catalog)


def _only_tells(group: ClauseGroup, others: list[ClauseGroup], catalog: Catalog) -> bool:
    """Beside another request, "it says delivered" is background, although alone it would ask for something."""
    head, elsewhere = group.head, {mention.value for other in others for mention in other.ids}
    if head.asks or head.joined or (head.guess.intent_sure and not head.states) or cues.CONDITION.search(head.words):
        return False
    own_record = bool(elsewhere and {mention.value for mention in head.ids} - elsewhere)
    return (
        not own_record
        and not (_writes(head, catalog) and head.goods and head.guess.typical)
        and head.guess.route != HUMAN
    )


def _writes(clause: Clause, catalog: Catalog) -> bool:
    return catalog.writes(clause.guess.label)


def as_one_group(clauses: list[Clause]) -> ClauseGroup:
    """With no clause sure of itself, they are read together."""
    head = next((clause for clause in reversed(clauses) if clause.role is None and not clause.bare), clauses[0])
    group = ClauseGroup(head, [], list(head.ids))
    for clause in clauses:
        if clause is not head and _mends_an_id(clause, group) and clause.start > head.start:
            group.ids = list(clause.ids)
        elif clause is not head:
            group.add(clause)
    return group


def requests_in(groups: list[ClauseGroup], utterance: Utterance, memory: Memory, catalog: Catalog) -> list[Asked]:
    asked: list[Asked] = []
    inherited: list[dict[str, str]] = []
    for at, group in enumerate(groups):
        later = {(m.entity, m.value) for other in groups[at + 1 :] for m in other.ids}
        # In "track it and resend the invoice for A" both mean A, unless they name goods of their own.
        borrowed = [] if group.goods and not cues.PRONOUN.search(group.head.words) else inherited[-1:]
        borrowed = borrowed or [dict(later) if len(later) == 1 and not inherited and not group.goods else {}]
        borrowed = [{}] if mistyped_id([group.head]) else borrowed
        subjects = _subjects(group.ids or group.lent, catalog) or borrowed
        for named in subjects:
            if (act := _meaning(group, named, utterance, memory, catalog)) not in asked:
                asked.append(act)
        inherited = [named for named in subjects if named] or inherited
    return asked


def request_for(label: str, text: str, named: dict[str, str], *, context: str = "") -> Asked:
    if label == HUMAN:
        return Person()
    return OutOfScope(text) if label == OUT_OF_SCOPE else Request(label, text, context, named)


def _subjects(mentions: list[Mention], catalog: Catalog) -> list[dict[str, str]]:
    """ "Cancel A and B" is one request for each."""
    values: dict[str, dict[str, None]] = {}
    for mention in mentions:
        values.setdefault(mention.entity, {})[mention.value] = None
    first = {entity: next(iter(found)) for entity, found in values.items()}
    several = next((e for e, found in values.items() if len(found) > 1 and e in catalog.entities.remembered), None)
    return [first | {several: value} for value in values[several]] if several else [first] if first else []


def _meaning(
    group: ClauseGroup, named: dict[str, str], utterance: Utterance, memory: Memory, catalog: Catalog
) -> Asked:
    head = group.head
    told = [c for c in group.around if c.role != "fine" and not (c.bare and c.start < head.start)]
    story = [c for c in told if c.role is None and c.start < head.start and not c.asks]
    story = [c for c in story if (c.goods and head.goods) or cues.NEGATOR.search(c.words)]
    carrying = [head, *(c for c in told if c.role in (None, "detail", "regret") and c not in story)]
    guess = _best_guess(head, carrying, [head, *told], utterance, catalog)
    if catalog.writes(guess.label):  # a part of an address may have been taken for background
        carrying += [c for c in told if c.role == "background" and c.start > head.start and not c.goods]
    text, context = utterance.span(carrying), utterance.span([head, *told])
    words, last = " ".join(clause.words for clause in carrying), catalog.intents.get(memory.last_label or "")
    if last and not last.writes and last.entities and not cues.residue(cues.without_goods(words)):
        return Request(memory.last_label or "", text, named=named)  # "and B?" asks the last question again
    guess = _disambiguated(guess, words, named, memory, catalog)
    if group.looks_up or (cues.ASKS_IF_DONE.search(words) and not cues.HOW_TO.search(words)):
        guess = _as_a_lookup(guess, catalog, needed=group.looks_up)
    if guess.route in (HUMAN, OUT_OF_SCOPE) and guess.route_sure:
        return request_for(guess.label, text, named)
    doubtful = head.role == "background" or (head.role == "detail" and head.joined)
    second_thought = head.role in ("fine", "retraction") or any(_may_take_back(c, head) for c in told)
    best = tuple(label for label in guess.ranked if label not in (HUMAN, OUT_OF_SCOPE))[:MENU_SIZE]
    if not guess.intent_sure or (catalog.writes(guess.label) and (doubtful or second_thought)):
        return Unsure(context, best, named, guess.route if guess.route_sure else None, guess.label, second_thought)
    typical = guess.typical and head.role is None
    card, known = catalog.intents[guess.label], catalog.entities_known_to(guess.route)
    return Request(
        guess.label,
        text,
        context if context != text else "",
        {entity: value for entity, value in named.items() if entity in known},
        covered=guess.covered and typical,
        candidates=best if guess.covered and not typical else (),
        conditional=group.conditional,
        how_to=bool(card.explain and not named and cues.HOW_TO.search(head.words)),
        afresh=guess.label == memory.last_label and not card.writes and head.joined and not cues.PRONOUN.search(words),
        mistyped="" if named or not card.entities else mistyped_id([head, *group.around]),
    )


def _may_take_back(clause: Clause, head: Clause) -> bool:
    """A second thought that is not understood may be a retraction, so it leaves the request unsure."""
    if clause.start < head.start or clause.ids or clause.goods or clause.has_number_or_email:
        return False
    turns, denies = bool(clause.markers - {"yes"}), cues.NEGATOR.search(clause.words) is not None
    unread = (
        clause.role is None and not clause.guess.intent_sure and (turns or (denies and not clause.guess.route_sure))
    )
    return unread or (clause.role != "regret" and turns and denies)


def _best_guess(head: Clause, carrying: list[Clause], told: list[Clause], said: Utterance, catalog: Catalog) -> Guess:
    """Context can settle a request, but a trailing address or a story must not unsettle a clear one."""
    own = [clause for clause in carrying if clause.role is None]
    guess = said.guess(own, catalog) if head in own else head.guess
    rivals = guess.label != head.guess.label and catalog.writes(guess.label) and _writes(head, catalog)
    if head.guess.intent_sure and (rivals or not guess.intent_sure):
        return replace(head.guess, covered=guess.covered)
    if rivals and head.guess.route_sure and head.ids:
        return head.guess
    for clauses in (carrying, told):
        if not guess.intent_sure and len(clauses) > 1:
            wider = said.guess(clauses, catalog)
            guess = wider if wider.route_sure or not guess.route_sure else guess
    return guess


def _disambiguated(guess: Guess, words: str, named: dict[str, str], memory: Memory, catalog: Catalog) -> Guess:
    """Choose between intents that a short request fits equally, by what it names and what is in focus."""
    if guess.route == HUMAN:
        return guess
    guess = _by_subject(guess, words, named, memory, catalog)
    own = [label for label in guess.ranked if route_of(label) == guess.route]
    reads = [label for label in own if not catalog.writes(label)]
    rivals = [label for label in guess.ranked[:MENU_SIZE] if label in own and catalog.writes(label)]
    able = [label for label in rivals if named.keys() & catalog.intents[label].entities]
    if guess.label in rivals and named.keys() & catalog.entities_known_to(guess.route) and able[:1] != rivals[:1]:
        # "A needs a new address" means the write on A, and never one that would pass A over.
        return _settled(guess, (able or rivals)[0], sure=bool(able) and guess.route_sure)
    if len(able) == 1 and list(guess.ranked[:2]) == rivals[:2]:
        return _settled(guess, able[0], sure=guess.route_sure)
    left = cues.residue(words)
    alone = left.isalpha() and (left.isascii() or len(left) <= 3) and not named and guess.route_sure
    if reads and alone and len(own) > 1 and set(own) <= set(guess.fitting) and not cues.WISH.search(left):
        return _settled(guess, reads[0], sure=len(reads) == 1)  # "points?" asks to see them
    return guess


def _as_a_lookup(guess: Guess, catalog: Catalog, *, needed: bool) -> Guess:
    """ "Was it cancelled?" has every word of a request to cancel, and is none."""
    reads = [label for label in guess.ranked if route_of(label) == guess.route and not catalog.writes(label)]
    if not reads or (not catalog.writes(guess.label) and (guess.intent_sure or not needed)):
        return guess
    return _settled(guess, next((r for r in reads if catalog.intents[r].entities), reads[0]), sure=guess.route_sure)


def _by_subject(guess: Guess, words: str, named: dict[str, str], memory: Memory, catalog: Catalog) -> Guess:
    """ "Cancel it" means the thing that it names, else the specialist last in play, else the id last in play."""
    nouns = {noun: entity for noun, entity in catalog.entities.nouns.items() if noun in words.lower()}
    kinds, fitting = {*named, *nouns.values()}, guess.fitting
    foreign = not kinds <= catalog.entities_known_to(guess.route)
    last_route, last_entity = route_of(memory.last_label or ""), next(reversed(memory.facts), None)
    if named and not foreign and guess.route_sure and guess.route == last_route:
        return guess
    if nouns and (foreign or memory.last_label) and len(words) <= _SHORT:  # the noun need not be in any example
        fitting += catalog.guess(re.sub(rf"(?:{'|'.join(nouns)})s?\b", " ", words, flags=re.I)).fitting
    fitting = tuple(label for label in dict.fromkeys(fitting) if kinds <= catalog.entities_known_to(route_of(label)))
    meant = (
        [label for label in fitting if route_of(label) == last_route]
        or [label for label in fitting if last_entity in catalog.intents[label].entities]
        or (list(fitting) if foreign else [])
    )
    if len(meant) != 1 or (guess.label not in fitting and not foreign):
        return guess
    # Between specialists that share the id in play, a sure guess stands.
    shared = last_entity in catalog.entities_known_to(guess.route) & catalog.entities_known_to(route_of(meant[0]))
    stands = (guess.route == route_of(meant[0]) and guess.route_sure) or (guess.intent_sure and shared and not foreign)
    return guess if stands else _settled(guess, meant[0], sure=True)


def _settled(guess: Guess, label: str, *, sure: bool) -> Guess:
    if label == guess.label and sure == guess.intent_sure:
        return guess
    ranked = (label, *(other for other in guess.ranked if other != label))
    return replace(guess, ranked=ranked, route_sure=guess.route_sure or sure, intent_sure=sure, typical=sure)
