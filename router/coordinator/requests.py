"""From a message that starts something new to the steps that answer it. No I/O."""

from collections.abc import Sequence
from functools import cache

from router.coordinator.catalog import Catalog
from router.coordinator.classifier import HUMAN, OUT_OF_SCOPE
from router.coordinator.classifier.labels import GOODS_FILE, read_lines
from router.coordinator.classifier.names import Names
from router.coordinator.classifier.words import GOODS
from router.coordinator.clauses import Clause, read_clauses
from router.coordinator.steps import Decide, HandOff, OutOfScope, Say, Step, Unsure
from router.coordinator.ties import break_tie
from router.language import cues
from router.language.entities import Mention, without
from router.language.references import without_slips
from router.language.text import fold
from router.language.wording import Wording
from router.messages import Choice, Language
from router.store.memory import Memory, OpenQuestion, Part
from router.store.records import Proposal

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


@cache
def _goods() -> Names:
    return Names(read_lines(GOODS_FILE))


def is_bare(text: str, catalog: Catalog) -> bool:
    """Whether the text is an id and nothing more."""
    mentions = catalog.entities.find(text)
    return bool(mentions) and not cues.residue(without(fold(text), mentions))
