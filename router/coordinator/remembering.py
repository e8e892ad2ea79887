"""Where a turn meets memory: what its tasks are told, and what is kept when it ends.

A store of facts that fails costs a turn its recall and nothing else.
"""

import time
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime

import structlog

from router.coordinator.desk import Turn
from router.coordinator.steps import Result
from router.coordinator.tracing import Cause
from router.errors import ModelError
from router.language.text import clip, detect_language
from router.memory import preferences
from router.memory.facts import LANGUAGE, Fact, recall
from router.memory.history import TURN_CHARS, History, PastTurn
from router.memory.keeper import FactsUnavailable
from router.memory.quoting import shortened
from router.memory.summaries import summarise
from router.messages import MAX_SUMMARY_CHARS, Exchange, FactCard, Identity, Language, Manifest, Text
from router.models.budget import Meter
from router.store.leases import Ending
from router.store.memory import Part

log = structlog.get_logger()

_LANGUAGE_CARD = {LANGUAGE: FactCard(title=Text(en="Language", zh="语言"))}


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
    card, routine = manifest.intents.get(part.intent or ""), part.covered and turn.desk.settings.skills_first
    for_a_model = turn.models is not None and not (card and routine and not part.earlier)
    wanted = manifest.remember if for_a_model else card.recalls if card else ()
    facts = await _facts(turn) if wanted or for_a_model else []
    recalled = recall(facts, wanted, f"{part.request} {part.text}" if for_a_model else None, datetime.now(UTC))
    earlier, recap = turn.lease.memory.history.told_to(part.specialist) if for_a_model else ((), "")
    return Context(part.earlier or earlier, clip(recap, MAX_SUMMARY_CHARS), recalled)


async def learn(turn: Turn, values: dict[str, str], cards: dict[str, FactCard]) -> bool:
    """False if there was nothing to keep, or the store failed."""
    if values and turn.desk.settings.memory.facts:
        with _best_effort():
            await turn.desk.keeper.learn(turn.lease.customer, values, cards, turn.lease.inbound.accepted_ms)
            return True
    return False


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


def follow_up(turn: Turn, ending: Ending) -> None:
    """Start what a stored turn leaves to do. Most leave nothing."""
    inbound, settings, afterwards = turn.lease.inbound, turn.desk.settings.memory, turn.desk.afterwards
    changed = inbound.number == 1 or turn.language != turn.lease.memory.language
    if settings.facts and changed and _shows_language(inbound.text):
        afterwards.do(_keep_language(turn))
    if turn.models is None:
        return
    if ending.memory.history.summarised_in == inbound.number:
        afterwards.do(_offer_summary(turn, ending.memory.history))
    if settings.facts and settings.preferences and preferences.may_state_one(inbound.text):
        afterwards.do(_keep_preferences(turn))


async def _keep_language(turn: Turn) -> None:
    if _language_in(await _facts(turn)) != turn.language:
        await learn(turn, {LANGUAGE: turn.language}, _LANGUAGE_CARD)


async def _offer_summary(turn: Turn, history: History) -> None:
    desk, lease, models = turn.desk, turn.lease, turn.models
    assert models is not None
    async with _metered(turn, "summary") as meter:
        recap = await summarise(history, models, turn.masker, meter, time.time() + desk.settings.turn_seconds)
    await desk.leases.offer_recap(lease.conversation_id, recap)


async def _keep_preferences(turn: Turn) -> None:
    desk, lease, models = turn.desk, turn.lease, turn.models
    assert models is not None
    deadline = time.time() + desk.settings.turn_seconds
    try:
        async with _metered(turn, "preferences") as meter:
            stated = await preferences.extract(lease.inbound.text, models, turn.masker, meter, deadline)
    except ModelError as error:
        log.warning("no preference was extracted", cause=str(error))
    else:
        await learn(turn, stated, preferences.CARDS)


@asynccontextmanager
async def _metered(turn: Turn, kind: str) -> AsyncIterator[Meter]:
    """A quarter of a turn's budget, so that holding it does not starve the next turn."""
    desk, lease = turn.desk, turn.lease
    budget, owner = Meter(desk.settings.budget).share(4), Identity(customer=lease.customer)
    cause = Cause(lease.inbound.trace_id, lease.conversation_id, owner, turn.language, turn.masker.known)
    with desk.tracer.aside(kind, cause):
        async with desk.governor.ledger.metered(lease.conversation_id, lease.customer, budget) as meter:
            yield meter


async def _facts(turn: Turn) -> list[Fact]:
    with _best_effort():
        if turn.desk.settings.memory.facts:
            return await turn.desk.keeper.facts(turn.lease.customer, turn.lease.facts)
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
