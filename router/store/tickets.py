"""Tickets. Each lies in its conversation's hash; a list for each state holds only conversations' ids."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import get_args

import structlog

from router.contract.templates import render
from router.core import tickets as moves
from router.core.conversation import Notice, NoticeKind
from router.core.records import read_stored
from router.core.tickets import Cause, Conflict, Handoff, Move, StaffNote, Ticket, TicketContext, TicketState
from router.dialogue.state import Memory
from router.settings import Settings
from router.store import keys
from router.store.conversations import Missing, once_field
from router.store.database import Database
from router.store.outbox import Outbox

log = structlog.get_logger()

_PRESENT = "sd:staff:present"
_ON_DUTY = "sd:staff:on_duty"
_PHOTOS_FOR = "photos_for"
MAX_NOTICES = 2_000
MAX_NOTES = 100
_CLOSED_LISTED = 500
_LISTS: dict[TicketState, str] = {state: f"sd:tickets:{state}" for state in get_args(TicketState)}
"""`lua/erase.lua` spells these too."""
_KINDS: dict[moves.TicketNotice | None, NoticeKind] = {
    "staff_joined": "joined",
    "staff_left": "left",
    "staff_away": "left",
}


class Presence:
    """Each set scores an operator by when they lapse, on Redis's clock."""

    def __init__(self, database: Database, away_seconds: float) -> None:
        self._database, self._redis, self._away_ms = database, database.redis, int(away_seconds * 1000)

    async def heard(self, operator: str, *, on_duty: bool | None = None) -> None:
        """None leaves their duty as it is."""
        now = await self._database.now_ms()
        async with self._redis.pipeline() as batch:
            for key in (_PRESENT, _ON_DUTY) if on_duty else (_PRESENT,):
                batch.zadd(key, {operator: now + self._away_ms})
                batch.zremrangebyscore(key, "-inf", now).pexpire(key, self._away_ms)
            if on_duty is False:
                batch.zrem(_ON_DUTY, operator)
            await batch.execute()

    async def left(self, operator: str) -> None:
        await self._redis.zrem(_ON_DUTY, operator)
        await self._redis.zrem(_PRESENT, operator)

    async def present(self) -> list[str]:
        return await self._current(_PRESENT)

    async def on_duty(self) -> list[str]:
        return await self._current(_ON_DUTY)

    async def _current(self, key: str) -> list[str]:
        return sorted(await self._redis.zrangebyscore(key, await self._database.now_ms(), "+inf"))


@dataclass(frozen=True, slots=True)
class TicketRow:
    ticket: Ticket
    title: str
    unanswered_ms: int | None
    """Since when the customer has waited for the operator who has the conversation."""


class Tickets:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database, self._redis, self._settings = database, database.redis, settings
        self._outbox = Outbox(database, settings.webhook)
        self.presence = Presence(database, settings.handoff.away_seconds)

    async def on_duty(self) -> bool:
        return bool(await self.presence.on_duty())

    async def open(self, handoff: Handoff) -> bool:
        """Return whether the conversation's ticket now holds this cause."""
        cause = Cause(reason=handoff.reason, proposal_id=handoff.proposal_id)
        with suppress(Missing):  # it expired under the reconciler
            return cause in (await self._change(handoff.conversation_id, partial(moves.ask, cause=cause))).causes
        return False

    async def await_photos(self, handoff: Handoff) -> None:
        """A write that asked for photos was made. Staff get a ticket once there is one, whichever came first."""
        proposal_id = handoff.proposal_id or ""
        await self._database.run("mark", handoff.conversation_id, [], handoff.customer, _PHOTOS_FOR, proposal_id)
        await self.show_photos(handoff.conversation_id)

    async def show_photos(self, conversation_id: str) -> None:
        """Open a ticket if the conversation has both a photo and a write that asked for one."""
        proposal_id, photos = await self._redis.hmget(keys.conversation(conversation_id), _PHOTOS_FOR, "photos")
        if proposal_id and json.loads(photos or "{}"):
            cause = Cause(reason="photos", proposal_id=proposal_id)
            with suppress(Missing):
                await self._change(conversation_id, partial(moves.ask, cause=cause))

    async def claim(self, conversation_id: str, operator: str) -> Ticket:
        await self.presence.heard(operator)  # first, or a sweep could take it straight back
        return await self._change(conversation_id, partial(moves.claim, operator=operator))

    async def release(self, conversation_id: str, operator: str) -> Ticket:
        return await self._change(conversation_id, partial(moves.release, operator=operator))

    async def pass_on(self, conversation_id: str, operator: str, colleague: str) -> Ticket:
        return await self._change(conversation_id, partial(moves.pass_on, operator=operator, colleague=colleague))

    async def close(self, conversation_id: str, operator: str) -> Ticket:
        return await self._change(conversation_id, partial(moves.close, operator=operator))

    async def say(self, conversation_id: str, operator: str, text: str, key: str | None) -> Notice:
        await self.presence.heard(operator)
        once = once_field("staff", json.dumps([operator, key])) if key else ""
        verdict, *said = await self._database.run("speak", conversation_id, [], operator, text, once, MAX_NOTICES)
        if not said:
            raise Conflict(verdict)
        return read_stored(Notice, said[0])

    async def add_note(self, conversation_id: str, operator: str, text: str, key: str | None) -> StaffNote:
        once = once_field("note", json.dumps([operator, key])) if key else ""
        verdict, *kept = await self._database.run("annotate", conversation_id, [], operator, text, once, MAX_NOTES)
        if not kept:
            raise Missing if verdict == "missing" else Conflict("notes_full")
        return read_stored(StaffNote, kept[0])

    async def notes(self, conversation_id: str) -> list[StaffNote]:
        """Oldest first. They are for operators alone."""
        key = keys.conversation(conversation_id)
        if not (count := int(await self._redis.hget(key, "staff_notes") or 0)):
            return []
        stored = await self._redis.hmget(key, [f"staff_note:{number}" for number in range(1, count + 1)])
        return [read_stored(StaffNote, note) for note in stored if note]

    async def authors(self, conversation_id: str, notices: list[Notice]) -> dict[int, str]:
        """Who wrote each message from staff, by its number. The notice leaves that out, since the customer reads it."""
        if not (numbers := [notice.number for notice in notices if notice.kind == "staff"]):
            return {}
        names = await self._redis.hmget(keys.conversation(conversation_id), [f"author:{n}" for n in numbers])
        return {number: name for number, name in zip(numbers, names, strict=True) if name}

    async def latest(self, conversation_id: str) -> Ticket | None:
        stored = await self._redis.hget(keys.conversation(conversation_id), "ticket")
        return read_stored(Ticket, stored) if stored else None

    async def listed(self, state: TicketState, limit: int) -> list[TicketRow]:
        """Open ones come oldest first, and closed ones latest first."""
        ids = await self._redis.zrange(_LISTS[state], 0, limit - 1, desc=state == "closed")
        return await self._read(state, ids)

    async def count(self, state: TicketState) -> int:
        return int(await self._redis.zcard(_LISTS[state]))

    async def claimed_by(self, operator: str) -> list[TicketRow]:
        rows = await self._read("claimed", await self._redis.zrange(_LISTS["claimed"], 0, -1))
        return [row for row in rows if row.ticket.operator == operator]

    async def sign_out(self, operator: str) -> None:
        """The operator goes off duty, and their conversations return to the queue at once."""
        await self.presence.left(operator)
        for row in await self.claimed_by(operator):
            with suppress(Missing):
                await self._change(row.ticket.conversation_id, partial(_take_back, row.ticket))

    async def sweep(self) -> None:
        """Take conversations back from operators who have gone or do not answer. Replicas may all call this."""
        if claimed := await self._redis.zrange(_LISTS["claimed"], 0, -1):
            rows = await self._read("claimed", claimed)
            present = await self.presence.present()
            overdue = await self._database.now_ms() - self._settings.handoff.reply_seconds * 1000
            for row in rows:
                ticket = row.ticket
                if ticket.operator not in present or (row.unanswered_ms and row.unanswered_ms < overdue):
                    log.warning("an operator left a customer waiting", conversation_id=ticket.conversation_id)
                    with suppress(Missing):
                        await self._change(ticket.conversation_id, partial(_take_back, ticket))

    async def prune(self) -> None:
        """Unlist the tickets whose conversations have expired. The last page comes first, since ranks shift."""
        for start in reversed(range(0, await self.count("waiting"), 500)):
            await self._read("waiting", await self._redis.zrange(_LISTS["waiting"], start, start + 499))

    async def _read(self, state: TicketState, ids: list[str]) -> list[TicketRow]:
        async with self._redis.pipeline(transaction=False) as batch:
            for conversation_id in ids:
                batch.hmget(keys.conversation(conversation_id), "ticket", "title", "unanswered")
            rows = await batch.execute()
        if expired := [conversation_id for conversation_id, row in zip(ids, rows, strict=True) if row[0] is None]:
            await self._redis.zrem(_LISTS[state], *expired)
        found = (
            TicketRow(read_stored(Ticket, stored), title or "", int(since) if since else None)
            for stored, title, since in rows
            if stored
        )
        return [row for row in found if row.ticket.state == state]

    async def _change(self, conversation_id: str, decide: Callable[[TicketContext], Move | None]) -> Ticket:
        """The ticket afterwards. Whoever loses a race decides again on what the winner stored."""
        while keys.is_conversation_id(conversation_id):
            key = keys.conversation(conversation_id)
            customer, stored, memory = await self._redis.hmget(key, "customer", "ticket", "memory")
            if customer is None:
                break
            latest = read_stored(Ticket, stored) if stored else None
            if (move := decide(TicketContext(conversation_id, customer, latest, datetime.now(UTC)))) is None:
                if latest is None:
                    break
                return latest
            if await self._store(stored or "", move, read_stored(Memory, memory or "{}")):
                return move.ticket
        raise Missing

    async def _store(self, expected: str, move: Move, memory: Memory) -> bool:
        ticket, language = move.ticket, memory.language
        data = ticket.model_dump(mode="json")
        wording = self._settings.wording
        told = render(getattr(wording, move.told)[language], {}, language) if move.told else ""
        change = {
            "place": str((ticket.changed_at if ticket.state == "closed" else ticket.opened_at).timestamp()),
            "told": told,
            "told_if_queued": render(wording.ticket_closed[language], {}, language),
            "send_again": render(wording.send_again[language], {}, language),
            "kind": _KINDS.get(move.told, "update"),
            "webhook": [command for event in move.events for command in self._outbox.commands(f"ticket.{event}", data)],
        }
        arguments = expected, ticket.model_dump_json(), json.dumps(change), self._database.keep_seconds, _CLOSED_LISTED
        return bool(await self._database.run("ticket", ticket.conversation_id, list(_LISTS.values()), *arguments))


def _take_back(seen: Ticket, context: TicketContext) -> Move | None:
    return moves.release(context, seen.operator or "") if context.latest == seen else None
