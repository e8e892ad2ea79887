"""From a message that starts something new to the steps that answer it, choosing between intents that fit equally."""

import re
from collections.abc import Sequence
from dataclasses import replace

from router.classifier import HUMAN, OUT_OF_SCOPE, Guess
from router.classifier.features import GOODS, Names
from router.classifier.labels import route_of
from router.core.proposal import Proposal
from router.dialogue import cues
from router.dialogue.catalog import Catalog
from router.dialogue.clauses import Clause, read_clauses
from router.dialogue.references import without_slips
from router.dialogue.state import Memory, OpenQuestion, Part
from router.dialogue.steps import Decide, HandOff, OutOfScope, Say, Step, Unsure
from router.language.entities import Mention, without
from router.language.lexicon import per_vocabulary, shop_words
from router.language.text import fold
from router.messages import Choice, Language
from router.settings.wording import Wording

_SHORT = 40  # characters


def break_tie(folded: str, guess: Guess, mentions: Sequence[Mention], memory: Memory, catalog: Catalog) -> Guess:
    """ "Cancel it" means the thing that it names, else the specialist last in play, else the id last in play."""
    if guess.route == HUMAN:
        return guess
    nouns = {noun: entity for noun, entity in catalog.entities.nouns.items() if noun in folded.lower()}
    kinds = {mention.entity for mention in mentions} | set(nouns.values())
    fitting = guess.fitting
    foreign = not kinds <= catalog.entities_known_to(guess.route)
    last_route, last_entity = route_of(memory.last_label or ""), next(reversed(memory.facts), None)
    if mentions and not foreign and guess.route_sure and guess.route == last_route:
        return guess  # the id, the conversation and the classifier all agree
    # An entity's name need not be in any example.
    if nouns and (foreign or memory.last_label) and len(folded) <= _SHORT:
        fitting += catalog.guess(re.sub(rf"(?:{'|'.join(nouns)})s?\b", " ", folded, flags=re.I)).fitting
    fitting = tuple(label for label in dict.fromkeys(fitting) if kinds <= catalog.entities_known_to(route_of(label)))
    if guess.label not in fitting and not foreign:
        return guess
    meant = (
        [label for label in fitting if route_of(label) == last_route]
        or [label for label in fitting if last_entity in catalog.intents[label].entities]
        or (list(fitting) if foreign else [])
    )
    if len(meant) == 1 and (guess.route != route_of(meant[0]) or not guess.route_sure):
        # Between specialists that share the id in play, a sure guess stands.
        shared = last_entity in catalog.entities_known_to(guess.route) & catalog.entities_known_to(route_of(meant[0]))
        if not (guess.intent_sure and shared and not foreign):
            return _settled(guess, meant[0], sure=True)
    return guess if mentions else _reading_first(folded, guess, catalog)


def _reading_first(folded: str, guess: Guess, catalog: Catalog) -> Guess:
    """A specialist's subject alone, such as "points?", asks to see it and not to change it."""
    if len(guess.fitting) < 2 or not guess.route_sure or (guess.intent_sure and not catalog.writes(guess.label)):
        return guess
    own = [label for label in guess.ranked if route_of(label) == guess.route]
    reads = [label for label in own if not catalog.writes(label)]
    left = cues.residue(folded)
    alone = (left.isalpha() and (left.isascii() or len(left) <= 3)) and not cues.WISH.search(folded.rstrip("?呢"))
    if reads and alone and set(own) <= set(guess.fitting):
        return _settled(guess, reads[0], sure=len(reads) == 1)
    return guess


def _settled(guess: Guess, label: str, *, sure: bool) -> Guess:
    ranked = (label, *(other for other in guess.ranked if other != label))
    return replace(guess, ranked=ranked, route_sure=True, intent_sure=sure, covered=True, typical=sure)


MAX_PARTS = 6


def read_requests(
    text: str,
    memory: Memory,
    catalog: Catalog,
    wording: Wording,
    language: Language,
    withdrawable: Sequence[Proposal] = (),
) -> list[Step]:
    text = without_slips(text, catalog.entities)
    reading = read_clauses(text, catalog)
    steps: list[Step] = [
        Decide(proposal.id, "reject")
        for proposal in withdrawable
        if f"{proposal.specialist}.{proposal.draft.intent}" in reading.forbidden
        and (not reading.mentions or {m.value for m in reading.mentions} & set(proposal.draft.facts.values()))
    ]
    inherited: dict[str, str] = {}
    for clause in reading.clauses:
        words = text[clause.start : clause.end].strip()
        later = [m for m in reading.mentions if m.start >= clause.end] if not inherited else []
        for named in _subjects(clause.mentions or clause.lent, catalog) or [inherited or _only(later)]:
            step = _step(words, clause, named, memory, catalog, language)
            if len(steps) >= MAX_PARTS:
                step = Say(wording.too_many, " ".join(named.values()) if len(clause.mentions) > 1 else words)
            previous = steps[-1] if steps else None
            if isinstance(step, Part) and step.conditional and isinstance(previous, Part):
                steps[-1] = previous.model_copy(update={"then": (*previous.then, step)})
            elif step not in steps:
                steps.append(step)
            inherited = named
    return steps or [Say(wording.left_alone)]


def step_for(label: str, text: str, named: dict[str, str], *, covered: bool = True) -> Step:
    if label == HUMAN:
        return HandOff()
    if label == OUT_OF_SCOPE:
        return OutOfScope(text)
    specialist, _, intent = label.partition(".")
    return Part(text=text, specialist=specialist, intent=intent, named=named, covered=covered)


def _subjects(mentions: list[Mention], catalog: Catalog) -> list[dict[str, str]]:
    """ "Cancel A and B" is one request for each."""
    values: dict[str, list[str]] = {}
    for mention in mentions:
        if mention.value not in values.setdefault(mention.entity, []):
            values[mention.entity].append(mention.value)
    first = {entity: found[0] for entity, found in values.items()}
    several = next((e for e, found in values.items() if len(found) > 1 and e in catalog.entities.remembered), None)
    return [first | {several: value} for value in values[several]] if several else [first] if first else []


def _only(mentions: list[Mention]) -> dict[str, str]:
    """In "track it and resend the invoice for A", both mean A."""
    return {mentions[0].entity: mentions[0].value} if len({m.value for m in mentions}) == 1 else {}


def _step(
    text: str, clause: Clause, named: dict[str, str], memory: Memory, catalog: Catalog, language: Language
) -> Step:
    folded = fold(text)
    guess = break_tie(folded, clause.guess, clause.mentions or clause.lent, memory, catalog)
    label, sure = guess.label, guess.intent_sure or (guess.route_sure and guess.route in (HUMAN, OUT_OF_SCOPE))
    last = catalog.intents.get(memory.last_label or "")
    follows_on = last is not None and (
        is_bare(text, catalog) if named.keys() & last.entities else bool(last.entities) and only_names_goods(text)
    )
    if last and not last.writes and follows_on:
        return step_for(memory.last_label or "", text, named)  # "and SO-2?" asks the last question again
    if catalog.writes(label) and cues.ASKS_IF_DONE.search(folded) and not cues.HOW_TO.search(folded):
        reads = [other for other in guess.ranked if other.startswith(f"{guess.route}.") and not catalog.writes(other)]
        label = next((other for other in reads if catalog.intents[other].entities), reads[0] if reads else label)
    rivals = [other for other in guess.ranked[:2] if catalog.writes(other) and other.startswith(f"{guess.route}.")]
    able = [other for other in rivals if {m.entity for m in clause.mentions} & {*catalog.intents[other].entities}]
    if len(rivals) == 2 and len(able) == 1 and label in rivals:  # "change the address of A" means the write on A
        label, sure = able[0], guess.route_sure
    if catalog.writes(label) and cues.ASKS_WHAT_IT_IS.search(folded) and not cues.HOW_TO.search(folded):
        sure = False
    if not sure:
        own = [other for other in guess.ranked if other.startswith(f"{guess.route}.")] if guess.route_sure else []
        candidates = own or [other for other in guess.ranked if other != OUT_OF_SCOPE]
        return Unsure(text, tuple(candidates[:4]), named, guess.route if own else None, label)
    card = catalog.intents.get(label)
    plain = (guess.typical or label != guess.label) and (bool(named) or not cues.is_remark(folded))
    covered = guess.covered and plain and not (catalog.writes(label) and cues.only_talks_about(folded))
    if card and card.explain and not named and cues.HOW_TO.search(folded):
        offer = (Choice(value=label, label=catalog.title(label, language)),)
        unclear = Part(text=text, specialist=guess.route, covered=covered)
        return Say(card.explain, asks=OpenQuestion(kind="intent", text="", choices=offer, part=unclear))
    step = step_for(label, text, named, covered=covered)
    return step.model_copy(update={"conditional": True}) if isinstance(step, Part) and clause.conditional else step


def only_names_goods(text: str) -> bool:
    """ "And for the headphones?" asks nothing of its own."""
    if not (thing := cues.elliptical(fold(text))):
        return False
    words = _goods().split(_goods().fold(thing))
    return words[-1:] == [GOODS] and len(words) <= 3 and (thing.isascii() or not cues.WISH.search(thing))


@per_vocabulary
def _goods() -> Names:
    return Names(shop_words("goods"))


def is_bare(text: str, catalog: Catalog) -> bool:
    """Whether the text is an id and nothing more."""
    mentions = catalog.entities.find(text)
    return bool(mentions) and not cues.residue(without(fold(text), mentions))
