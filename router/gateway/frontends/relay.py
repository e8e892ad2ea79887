"""One request's share of a conversation, for protocols in which the desk can speak only when asked.

It tells what the frontend missed, carries out its turns, and keeps count of what has been told.
"""

import json
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass

from router.core.conversation import Submission
from router.core.proposal import Proposal
from router.gateway.auth import Caller
from router.gateway.changes import Changes
from router.gateway.forms import Forms
from router.gateway.frontends.questions import BREAK
from router.gateway.photos import Photos
from router.gateway.problems import Problem
from router.gateway.shapes import Turn
from router.gateway.turns import PAGE_TURNS, Turns
from router.settings.wording import Wording
from router.store.conversations import EVENTS_AT_ONCE, Conversations
from router.store.links import Delivered, Links

STAFF_WAIT_SECONDS = 20
_TURN_WAIT_SECONDS = 120
_LOOK_SECONDS = 2


class ReplyStream:
    """A turn that runs again after a crash repeats its paragraphs, and may word them differently."""

    def __init__(self) -> None:
        self._sent: list[str] = []

    def add(self, index: int, paragraph: str) -> str:
        if index != len(self._sent):
            return ""
        self._sent.append(paragraph)
        return BREAK + paragraph if index else paragraph

    def rest(self, reply: str) -> str:
        """What is left of the final reply: all of it, if it departs from what was sent."""
        sent = BREAK.join(self._sent)
        return reply.removeprefix(sent) if reply.startswith(sent) else BREAK + reply


@dataclass(frozen=True)
class Services:
    conversations: Conversations
    turns: Turns
    forms: Forms
    changes: Changes
    links: Links
    wording: Wording
    photos: Photos


@dataclass(frozen=True)
class Aside:
    """A whole message that is no reply to this request."""

    text: str
    staff: bool = False


@dataclass(frozen=True)
class ReplyText:
    """More of the reply."""

    text: str


@dataclass(frozen=True)
class Routed:
    routes: list[str]


@dataclass(frozen=True)
class ToolStep:
    specialist: str
    tool: str
    status: str
    label: str


@dataclass(frozen=True)
class Idle:
    """Nothing has happened for a while."""


RelayEvent = Aside | ReplyText | Routed | ToolStep | Turn | Idle


class Relay:
    def __init__(self, services: Services, caller: Caller, conversation_id: str, told: Delivered) -> None:
        self._services, self._caller, self._customer = services, caller, caller.customer
        self.conversation_id, self.told = conversation_id, told
        self.last: Turn | None = None
        self._heard_after = 0
        self.unread_proposal = False
        """One has been shown since the request was written, so a yes in that request is not for it."""

    async def missed(self) -> list[Turn]:
        """The turns after the last one told, as they stand."""
        head = await self._services.conversations.head(self.conversation_id, self._customer)
        numbers = list(range(self.told.turns + 1, head.accepted + 1))[-PAGE_TURNS:]
        return await self._services.turns.numbered(self.conversation_id, self._customer, numbers) if numbers else []

    async def catch_up(self, missed: list[Turn]) -> AsyncIterator[RelayEvent]:
        for turn in missed:
            async for notice in self._notices(before=turn.number):
                yield notice
            async for happening in self.follow(turn):
                yield happening
        async for happening in self._notices():
            yield happening

    async def submit(self, submission: Submission) -> Turn:
        return await self._services.turns.submit(
            self.conversation_id, self._customer, submission, 0, self._caller.email
        )

    async def follow(self, turn: Turn) -> AsyncIterator[RelayEvent]:
        """Its progress and its reply, and last the finished turn."""
        services, reply, until = self._services, ReplyStream(), time.time() + _TURN_WAIT_SECONDS
        with services.changes.watching(self.conversation_id) as watcher:
            [stored] = await services.conversations.turns(self.conversation_id, self._customer, [turn.number])
            after, quiet = stored.inbound.event, False
            while turn.status != "done":
                events = await services.conversations.events(self.conversation_id, after)
                own = [event for event in events if event.turn == turn.number]
                for event in own:
                    if event.data and (happening := _progress(event.type, event.data, reply)):
                        yield happening
                after = events[-1].id if events else after
                if quiet or any(event.type == "finished" for event in own):
                    [turn] = await services.turns.numbered(self.conversation_id, self._customer, [turn.number])
                if turn.status != "done" and len(events) < EVENTS_AT_ONCE:
                    if self._out_of_time(until):
                        detail = "The turn is accepted and not answered yet. Send the same request again for its reply."
                        raise Problem(503, "still_working", detail, retry_after=1)
                    if quiet := not await watcher.changed(_LOOK_SECONDS):
                        yield Idle()
        if rest := reply.rest(turn.reply):
            yield ReplyText(rest)
        self.last = turn
        self.unread_proposal |= any(proposal.state == "pending" for proposal in turn.proposals)
        self.told = Delivered(
            turns=max(self.told.turns, turn.number), notices=self.told.notices, language=turn.language
        )
        yield turn

    async def hear_staff(self) -> AsyncIterator[RelayEvent]:
        """After a turn on which the bot was silent, wait a little for the person who has the conversation."""
        until = time.time() + STAFF_WAIT_SECONDS
        with self._services.changes.watching(self.conversation_id) as watcher:
            while self.unanswered:
                async for happening in self._notices():
                    yield happening
                if not self.unanswered or self._out_of_time(until):
                    return
                if not await watcher.changed(_LOOK_SECONDS):
                    yield Idle()

    @property
    def unanswered(self) -> bool:
        return self.last is not None and self.last.silent and self._heard_after < self.last.number

    async def pending(self) -> list[Proposal]:
        conversations = self._services.conversations
        remembered = await conversations.open_proposals(self.conversation_id)
        states = await conversations.states(self.conversation_id, [proposal.id for proposal in remembered])
        return [p for p in remembered if states[p.id] == "pending" and p.expires_at.timestamp() > time.time()]

    def overtaken(self) -> Aside:
        return Aside(self._services.wording.overtaken[self.told.language])

    async def _notices(self, before: int | None = None) -> AsyncIterator[Aside]:
        conversations = self._services.conversations
        head = await conversations.head(self.conversation_id, self._customer)
        if head.notices > self.told.notices:
            for notice in await conversations.notices(self.conversation_id, self._customer, head.notices, 0):
                if notice.number > self.told.notices and (before is None or notice.after_turn < before):
                    self.told = self.told.model_copy(update={"notices": notice.number})
                    self._heard_after = notice.after_turn
                    yield Aside(notice.text, staff=notice.kind == "staff")
        if head.unread and self.told.notices >= head.notices and self.told.turns >= head.finished:
            await conversations.mark_read(self.conversation_id, self._customer, head.events)

    def _out_of_time(self, until: float) -> bool:
        return self._services.changes.closing or time.time() > min(until, self._caller.expires)


def _progress(kind: str, data: str, reply: ReplyStream) -> RelayEvent | None:
    event = json.loads(data)
    match kind:
        case "routing":
            return Routed(event["routes"])
        case "tool":
            return ToolStep(event["specialist"], event["tool"], event["status"], event["label"])
        case "text" if more := reply.add(event["index"], event["text"]):
            return ReplyText(more)
    return None
