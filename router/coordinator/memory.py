"""A turn recalls and learns facts about the customer, and keeps the conversation's history.

A store of facts that fails costs a turn its recall and nothing else.
"""

import time
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime

import structlog

from router.coordinator.desk import Desk, Turn
from router.coordinator.tracing import ParentTurn
from router.core.guests import is_guest
from router.core.proposal import Proposal
from router.dialogue.history import TURN_CHARS, History, PastTurn
from router.dialogue.state import Part
from router.dialogue.steps import Result
from router.errors import ModelError
from router.language.lexicon import sentence
from router.language.text import clip, detect_language, shortened
from router.levels.budget import Meter
from router.memory import extraction
from router.memory.customers import FactsUnavailable
from router.memory.extraction import summarise
from router.memory.facts import LANGUAGE, Fact, recall, taught_by
from router.messages import MAX_SUMMARY_CHARS, Exchange, FactCard, Identity, Language, Manifest
from router.store.leases import Ending

log = structlog.get_logger()


_LANGUAGE_CARD = {LANGUAGE: FactCard(title=sentence("memory.language"))}


@dataclass(frozen=True, slots=True)
class Context:
    earlier: tuple[Exchange, ...]
    recap: str
    recalled: dict[str, str]


async def opening_language(turn: Turn) -> Language:
    """A conversation that opens with a bare id is answered in the language of the customer's last one."""
    inbound = turn.lease.inbound
    if inbound.number > 1 or _shows_language(inbound.text):
        return turn.language
    return _language_in(await _facts(turn))


async def context_for(turn: Turn, part: Part, manifest: Manifest) -> Context:
    """A skill is told only the facts that its slots name. The rest is for a task that may reach a model."""
    card, routine = (
        manifest.intents.get(part.intent or ""),
        part.is_routine(skills_first=turn.desk.settings.skills_first),
    )
    for_a_model = turn.models is not None and not (card and routine)
    wanted = manifest.remember if for_a_model else card.recalls if card else ()
    facts = await _facts(turn) if wanted or for_a_model else []
    recalled = recall(facts, wanted, f"{part.request} {part.text}" if for_a_model else None, datetime.now(UTC))
    earlier, recap = turn.lease.memory.history.told_to(part.specialist) if for_a_model else ((), "")
    return Context(part.earlier or earlier, clip(recap, MAX_SUMMARY_CHARS), recalled)


async def learn(turn: Turn, values: dict[str, str], cards: dict[str, FactCard]) -> bool:
    """Return False if there was nothing to keep, or the store failed. Nothing is kept of a guest."""
    if values and turn.desk.settings.memory.facts and not is_guest(turn.lease.customer):
        with _best_effort():
            await turn.desk.customers.learn(turn.lease.customer, values, cards, turn.lease.inbound.accepted_ms)
            return True
    return False


async def unlearn(turn: Turn, declined: Proposal) -> None:
    """Forget what the customer gave for a proposal that they declined, since that may be what was wrong with it."""
    versions, customer = turn.catalog.versions.get(declined.specialist, []), turn.lease.customer
    cards = {name: card for manifest in versions for name, card in manifest.remember.items()}
    if cards and turn.desk.settings.memory.facts:
        with _best_effort():
            if names := taught_by(declined.draft, declined.request, await turn.desk.customers.facts(customer), cards):
                await turn.desk.customers.forget(customer, names)


def next_history(turn: Turn, results: Sequence[Result], reply: str, model_calls: int) -> History:
    """Only a model reads it, so a desk without one keeps none."""
    if turn.desk.models is None:
        return History()
    inbound = turn.lease.inbound
    past = PastTurn(
        number=inbound.number,
        customer=shortened(inbound.text, TURN_CHARS) or f"({inbound.kind})",
        desk=shortened(reply, TURN_CHARS),
        specialists=tuple(dict.fromkeys(r.route for r in results if r.route and r.route in turn.catalog.versions)),
        decided=all(result.closed for result in results) and bool(results),
    )
    return turn.lease.memory.history.after(past, used_a_model=model_calls > 0)


def follow_up(desk: Desk, turn: Turn, ending: Ending) -> None:
    """Start what a stored turn leaves to do. Most leave nothing."""
    inbound, settings = turn.lease.inbound, desk.settings.memory
    changed = inbound.number == 1 or turn.language != turn.lease.memory.language
    if settings.facts and changed and _shows_language(inbound.text):
        desk.background.do(_keep_language(turn))
    if turn.models is None:
        return
    if ending.memory.history.summarised_in == inbound.number:
        desk.background.do(_offer_summary(desk, turn, ending.memory.history))
    if (
        settings.facts
        and settings.preferences
        and not is_guest(turn.lease.customer)
        and extraction.may_state_one(inbound.text)
    ):
        desk.background.do(_keep_preferences(desk, turn))


async def _keep_language(turn: Turn) -> None:
    if _language_in(await _facts(turn)) != turn.language:
        await learn(turn, {LANGUAGE: turn.language}, _LANGUAGE_CARD)


async def _offer_summary(desk: Desk, turn: Turn, history: History) -> None:
    lease, models = turn.lease, turn.models
    assert models is not None
    async with _metered(desk, turn, "summary") as meter:
        recap = await summarise(history, models, turn.masker, meter, time.time() + desk.settings.turn_seconds)
    await desk.leases.offer_recap(lease.conversation_id, recap)


async def _keep_preferences(desk: Desk, turn: Turn) -> None:
    lease, models = turn.lease, turn.models
    assert models is not None
    deadline = time.time() + desk.settings.turn_seconds
    try:
        async with _metered(desk, turn, "preferences") as meter:
            stated = await extraction.extract(lease.inbound.text, models, turn.masker, meter, deadline)
    except ModelError as error:
        log.warning("no preference was extracted", cause=str(error))
    else:
        await learn(turn, stated, extraction.preference_cards())


@asynccontextmanager
async def _metered(desk: Desk, turn: Turn, kind: str) -> AsyncIterator[Meter]:
    """Hold a quarter of a turn's budget, so that holding it does not starve the next turn."""
    lease = turn.lease
    budget, owner = Meter(desk.settings.budget).share(4), Identity(customer=lease.customer)
    cause = ParentTurn(lease.inbound.trace_id, lease.conversation_id, owner, turn.language, turn.masker.known)
    with desk.tracer.aside(kind, cause):
        async with desk.governor.ledger.metered(lease.conversation_id, lease.customer, budget) as meter:
            yield meter


async def _facts(turn: Turn) -> list[Fact]:
    with _best_effort():
        if turn.desk.settings.memory.facts:
            return await turn.desk.customers.facts(turn.lease.customer, turn.lease.facts)
    return []


def _shows_language(text: str) -> bool:
    return detect_language(text, "en") == detect_language(text, "zh")


def _language_in(facts: Sequence[Fact]) -> Language:
    return "zh" if any((fact.name, fact.value) == (LANGUAGE, "zh") for fact in facts) else "en"


@contextmanager
def _best_effort() -> Iterator[None]:
    try:
        yield
    except FactsUnavailable as error:
        log.error("the store of facts failed", cause=str(error))
