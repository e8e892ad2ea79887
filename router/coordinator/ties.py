"""Choosing between intents that a short request fits equally. No I/O."""

import re
from collections.abc import Sequence
from dataclasses import replace

from router.coordinator.catalog import Catalog
from router.coordinator.classifier import HUMAN, Guess
from router.coordinator.classifier.labels import route_of
from router.language import cues
from router.language.entities import Mention
from router.store.memory import Memory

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
