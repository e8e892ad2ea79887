"""Accepting turns, waiting for them and reading them back."""

import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from time import monotonic

import structlog

from router.bus import subjects
from router.bus.connection import BUS_ERRORS, Bus
from router.core.conversation import Answer, Submission
from router.core.guests import is_guest, with_order
from router.core.records import read_stored
from router.gateway import shapes
from router.gateway.changes import Changes, Watcher
from router.gateway.problems import key_reused
from router.messages import Wake
from router.store import keys
from router.store.conversations import Conversations, Missing, StoredTurn
from router.store.database import STORE_ERRORS

log = structlog.get_logger()


PAGE_TURNS = 50
_LOOK_SECONDS = 2


def new_trace_id() -> str:
    return secrets.token_hex(16)


@dataclass(frozen=True)
class Waker:
    bus: Bus
    offer: Callable[[str], bool] | None
    """To a coordinator in this process."""

    async def __call__(self, conversation_id: str) -> None:
        if not (self.offer and self.offer(conversation_id)):
            with suppress(*BUS_ERRORS):  # the sweeper finds a turn whose wake-up is lost
                await self.bus.send(subjects.WAKE, Wake(conversation_id=conversation_id))


class Turns:
    def __init__(self, conversations: Conversations, changes: Changes, wake: Waker) -> None:
        self._conversations, self._changes, self._wake = conversations, changes, wake

    async def submit(
        self, conversation_id: str, customer: str, submission: Submission, wait: float, email: str | None
    ) -> shapes.Turn:
        actor = submission.actor
        if is_guest(actor.customer) and (order_id := await self._conversations.guest_order(conversation_id, customer)):
            submission = submission.model_copy(update={"actor": with_order(actor, order_id)})
        with self._changes.watching(conversation_id) as watcher:
            inbound, is_new = await self._conversations.accept(conversation_id, customer, submission, email)
            if is_new:
                log.info("accepted", trace_id=inbound.trace_id, turn_id=keys.turn_id(conversation_id, inbound.number))
                await self._wake(conversation_id)
                return await self._awaited(conversation_id, customer, StoredTurn(inbound, None), watcher, wait)
        same = (inbound.text, inbound.form, inbound.edits) == (submission.text, submission.form, submission.edits)
        if submission.idempotency_key and not same:
            raise key_reused()
        return await self.get(keys.turn_id(conversation_id, inbound.number), customer, wait)

    async def get(self, turn_id: str, customer: str, wait: float) -> shapes.Turn:
        conversation_id, number = located(turn_id)
        with self._changes.watching(conversation_id) as watcher:
            [stored] = await self._conversations.turns(conversation_id, customer, [number])
            if stored.answer is None:
                return await self._awaited(conversation_id, customer, stored, watcher, wait)
        return (await self._views(conversation_id, [stored]))[0]

    async def numbered(self, conversation_id: str, customer: str, numbers: list[int]) -> list[shapes.Turn]:
        return await self._views(conversation_id, await self._conversations.turns(conversation_id, customer, numbers))

    async def history(self, conversation_id: str, customer: str, before: int | None) -> shapes.Conversation:
        """The head is read first, so following on from `last_event_id` can repeat a change but never miss one."""
        conversations = self._conversations
        head = await conversations.head(conversation_id, customer)
        last = head.accepted if before is None else min(before - 1, head.accepted)
        first = max(last - PAGE_TURNS + 1, 1)
        remembered = await conversations.open_proposals(conversation_id)
        states = await conversations.states(conversation_id, [proposal.id for proposal in remembered])
        standing = (shapes.as_it_stands(proposal.shown(), states) for proposal in remembered)
        notices = await conversations.notices(conversation_id, customer, head.notices, first if first > 1 else 0)
        stored = await conversations.turns(conversation_id, customer, list(range(first, last + 1)))
        # An unfinished turn's progress and text exist only as events, so following on starts with those.
        unfinished = [turn.inbound.event for turn in stored if turn.answer is None]
        return shapes.Conversation(
            id=conversation_id,
            turns=await self._views(conversation_id, stored),
            earlier=first if first > 1 else None,
            proposals=[proposal for proposal in standing if proposal.state == "pending"],
            notices=[notice for notice in notices if notice.after_turn <= last],
            with_staff=head.with_staff,
            unread=head.unread,
            last_event_id=min([head.events, *unfinished]),
        )

    async def _awaited(
        self, conversation_id: str, customer: str, stored: StoredTurn, watcher: Watcher, wait: float
    ) -> shapes.Turn:
        """An accepted turn is never answered with an error: if Redis goes away, it is given as it last stood."""
        number, until = stored.inbound.number, monotonic() + wait
        while stored.answer is None and (left := until - monotonic()) > 0:
            heard = await watcher.changed(min(left, _LOOK_SECONDS))
            if answer := watcher.answers.get(number):
                stored = StoredTurn(stored.inbound, read_stored(Answer, answer))
            elif watcher.deaf or not heard:
                watcher.deaf = False
                with suppress(*STORE_ERRORS):
                    [stored] = await self._conversations.turns(conversation_id, customer, [number])
        return shapes.turn_view(conversation_id, stored, {})

    async def _views(self, conversation_id: str, turns: list[StoredTurn]) -> list[shapes.Turn]:
        shown = [proposal.id for turn in turns if turn.answer for proposal in turn.answer.proposals]
        states = await self._conversations.states(conversation_id, shown)
        return [shapes.turn_view(conversation_id, turn, states) for turn in turns]


def located(turn_id: str) -> tuple[str, int]:
    if found := keys.split_turn_id(turn_id):
        return found
    raise Missing
