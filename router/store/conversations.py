"""Conversations as the gateway sees them. Every read checks the customer, so another's looks like none."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal, cast

from router.core.conversation import Answer, Inbound, Notice, Submission, TurnKind
from router.core.proposal import Proposal, ProposalState
from router.core.records import read_stored
from router.dialogue import cues
from router.dialogue.state import Memory
from router.language.text import clip, fold
from router.store import keys
from router.store.batching import Batcher
from router.store.database import Database

MAX_WAITING_TURNS = 20
MAX_TURNS = 5_000
MAX_CONVERSATIONS = 1_000
EVENTS_AT_ONCE = 200
_NOTICES_AT_ONCE = 100
_EMPTY_SECONDS = 86_400
_OPPOSITE: dict[TurnKind, TurnKind] = {"approve": "deny", "deny": "approve"}


class NotAdmitted(Exception):
    """Nothing was stored, and the same request can be sent again."""

    def __init__(self, cause: Literal["rate", "backlog"], wait_ms: int) -> None:
        self.cause, self.wait_ms = cause, wait_ms


def admitted(reply: list[Any]) -> list[Any]:
    """Return a script's reply, or raise `NotAdmitted` if it is a refusal."""
    if reply and reply[0] == "refused":
        raise NotAdmitted(*reply[1:])
    return reply


Rating = Literal["up", "down"]


class AlreadyRuled(Exception):
    """Another operator's opposite decision on the proposal was accepted first."""


class Missing(Exception):
    """There is no such thing, or it is another customer's."""


class Overfull(Exception):
    def __init__(self, what: Literal["waiting", "full"]) -> None:
        self.what = what


@dataclass(frozen=True, slots=True)
class StoredTurn:
    inbound: Inbound
    answer: Answer | None
    running: bool = False
    rating: Rating | None = None


@dataclass(frozen=True, slots=True)
class Counters:
    accepted: int
    finished: int
    events: int
    notices: int
    with_staff: bool
    unread: bool


@dataclass(frozen=True, slots=True)
class Listed:
    id: str
    title: str
    updated_at: datetime
    unread: bool


@dataclass(frozen=True, slots=True)
class StoredEvent:
    id: int
    type: str
    turn: int
    data: str


def once_field(kind: str, key: str) -> str:
    return f"once:{kind}:{key}"


def opening_terms(database: Database) -> tuple[int, ...]:
    """What `open_conversation` in `lua/admission.lua` takes after the customer."""
    limits = database.admission
    return _EMPTY_SECONDS, database.keep_seconds, MAX_CONVERSATIONS, limits.per_minute, limits.backlog


class Conversations:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._redis = database.redis
        self._read = Batcher(database.redis).read  # its own, so that no script waits behind reads
        self.limits = database.admission

    async def create(self, customer: str) -> str:
        conversation_id, index = keys.new_conversation_id(), keys.conversations_of(customer)
        admitted(await self._database.run("open", conversation_id, [index], customer, *opening_terms(self._database)))
        return conversation_id

    async def accept(
        self, conversation_id: str, customer: str, submission: Submission, email: str | None = None
    ) -> tuple[Inbound, bool]:
        """The turn, and whether it is new. Once this returns, the turn will be answered. `email` is the customer's."""
        if not keys.is_conversation_id(conversation_id):
            raise Missing
        key = submission.proposal_id or submission.idempotency_key
        opposite = _OPPOSITE.get(submission.kind)
        reply = await self._database.run(
            "accept",
            conversation_id,
            [keys.DUE, keys.conversations_of(customer)],
            customer,
            submission.model_dump_json(exclude_defaults=True),
            once_field(submission.kind, key) if key else "",
            submission.proposal_id or "",
            clip(" ".join(submission.text[:200].split()), 60),
            self._database.keep_seconds,
            MAX_WAITING_TURNS,
            MAX_TURNS,
            once_field(opposite, key) if opposite and key else "",
            int(cues.is_parting(fold(submission.text))),
            email or "",
            *self._allowance(submission),
        )
        verdict, *inbound = admitted(reply)
        if verdict == "ruled":
            raise AlreadyRuled
        if not inbound:
            raise Missing if verdict == "missing" else Overfull(verdict)
        return read_stored(Inbound, inbound[0]), verdict == "accepted"

    def _allowance(self, submission: Submission) -> tuple[str | int, ...]:
        """A decision ends work that the desk has begun, so it finds room when messages do not. An operator's always."""
        limits = self.limits
        match submission.kind:
            case "message":
                return "messages", limits.per_minute, limits.backlog
            case "confirm" | "reject":
                return "decisions", limits.per_minute, limits.backlog + limits.backlog // 2 + 1
            case _:
                return ()

    async def owner(self, conversation_id: str) -> str:
        """This is for operators, who may read anyone's."""
        valid = keys.is_conversation_id(conversation_id)
        if valid and (customer := await self._redis.hget(keys.conversation(conversation_id), "customer")):
            return str(customer)
        raise Missing

    async def guest_order(self, conversation_id: str, customer: str) -> str | None:
        [order_id] = await self._fields(conversation_id, customer, "guest_order")
        return order_id

    async def grant(self, conversation_id: str, order_id: str, email: str) -> bool:
        """Open an order to a guest's conversation, unless it has one. The caller has checked the customer."""
        key = keys.conversation(conversation_id)
        async with self._redis.pipeline() as batch:
            batch.hsetnx(key, "guest_order", order_id).hsetnx(key, "known_email", email)
            granted, *_ = await batch.expire(key, _EMPTY_SECONDS, nx=True).execute()
        return bool(granted)

    async def returning_guest(self, conversation_id: str, order_id: str, email: str) -> str | None:
        """The conversation's guest, if it has that order and they have proved no address but that one."""
        if not (email and keys.is_conversation_id(conversation_id)):
            return None
        guest, proved = await self._redis.hmget(keys.conversation(conversation_id), "customer", "guest_order")
        if guest is None or proved != order_id:
            return None
        async with self._redis.pipeline(transaction=False) as batch:
            for each in {conversation_id, *await self._redis.zrange(keys.conversations_of(guest), 0, -1)}:
                batch.hmget(keys.conversation(each), "guest_order", "known_email")
            addresses = {(address or "").casefold() for order, address in await batch.execute() if order}
        return guest if addresses == {email.casefold()} else None

    async def mark_read(self, conversation_id: str, customer: str, through: int) -> None:
        """The customer has been shown the events up to that one."""
        valid = keys.is_conversation_id(conversation_id)
        if not (valid and await self._database.run("read", conversation_id, [], customer, through)):
            raise Missing

    async def head(self, conversation_id: str, customer: str) -> Counters:
        names = "operator", "unread", "accepted", "finished", "events", "notices"
        operator, unread, *counts = await self._fields(conversation_id, customer, *names)
        accepted, finished, events, notices = (int(count or 0) for count in counts)
        return Counters(accepted, finished, events, notices, with_staff=operator is not None, unread=unread is not None)

    async def turns(self, conversation_id: str, customer: str, numbers: list[int]) -> list[StoredTurn]:
        names = [f"{side}:{number}" for number in numbers for side in ("in", "out", "rating")]
        finished, fence, *stored = await self._fields(conversation_id, customer, "finished", "fence", *names)
        if None in stored[::3]:
            raise Missing
        return [
            StoredTurn(
                read_stored(Inbound, inbound or ""),
                read_stored(Answer, answer) if answer else None,
                running=fence is not None and number == int(finished or 0) + 1,
                rating=cast(Rating | None, rating),
            )
            for number, inbound, answer, rating in zip(numbers, stored[::3], stored[1::3], stored[2::3], strict=True)
        ]

    async def rate(self, conversation_id: str, number: int, rating: Rating | None) -> None:
        """The caller has checked the customer."""
        key, field = keys.conversation(conversation_id), f"rating:{number}"
        async with self._redis.pipeline() as batch:
            batch.hset(key, field, rating) if rating else batch.hdel(key, field)
            await batch.expire(key, _EMPTY_SECONDS, nx=True).execute()  # should it have expired since that check

    async def states(self, conversation_id: str, proposal_ids: list[str]) -> dict[str, ProposalState]:
        if not proposal_ids:
            return {}
        states = await self._read("HMGET", keys.conversation(conversation_id), *(f"state:{p}" for p in proposal_ids))
        return {proposal_id: state or "expired" for proposal_id, state in zip(proposal_ids, states, strict=True)}

    async def memory(self, conversation_id: str) -> Memory:
        return read_stored(Memory, await self._redis.hget(keys.conversation(conversation_id), "memory") or "{}")

    async def open_proposals(self, conversation_id: str) -> list[Proposal]:
        return [entry.proposal for entry in (await self.memory(conversation_id)).open]

    async def notices(self, conversation_id: str, customer: str, count: int, since_turn: int) -> list[Notice]:
        """Those that follow that turn or a later one, oldest first."""
        found: list[Notice] = []
        for last in range(count, 0, -_NOTICES_AT_ONCE):
            names = [f"notice:{number}" for number in range(max(last - _NOTICES_AT_ONCE, 0) + 1, last + 1)]
            stored = [read_stored(Notice, n or "") for n in await self._fields(conversation_id, customer, *names)]
            if not (wanted := [notice for notice in stored if notice.after_turn >= since_turn]):
                break
            found = wanted + found
        return found

    async def events(self, conversation_id: str, after: int) -> list[StoredEvent]:
        """The caller has checked the customer. Raises `Missing` once it is erased, which ends its streams."""
        entries = await self._read(
            "XRANGE", keys.events(conversation_id), f"{after + 1}-0", "+", "COUNT", EVENTS_AT_ONCE
        )
        if not entries and not await self._read("HEXISTS", keys.conversation(conversation_id), "customer"):
            raise Missing
        return [StoredEvent(int(at[:-2]), entry["type"], int(entry["turn"]), entry["data"]) for at, entry in entries]

    async def page(self, customer: str, before: int | None, limit: int) -> tuple[list[Listed], int | None]:
        """The latest first, and where the next page starts."""
        start = "+inf" if before is None else f"({before}"
        index = keys.conversations_of(customer)
        entries = await self._redis.zrevrangebyscore(index, start, "-inf", start=0, num=limit + 1, withscores=True)
        async with self._redis.pipeline(transaction=False) as batch:
            for conversation_id, _ in entries[:limit]:
                batch.hmget(keys.conversation(conversation_id), "customer", "title", "unread")
            heads = await batch.execute()
        listed = [
            Listed(conversation_id, title or "", datetime.fromtimestamp(score / 1e6, UTC), unread is not None)
            for (conversation_id, score), (owner, title, unread) in zip(entries, heads, strict=False)
            if owner == customer
        ]
        return listed, int(entries[limit - 1][1]) if len(entries) > limit else None

    async def _fields(self, conversation_id: str, customer: str, *names: str) -> list[str | None]:
        if not keys.is_conversation_id(conversation_id):
            raise Missing
        owner, *values = await self._read("HMGET", keys.conversation(conversation_id), "customer", *names)
        if owner != customer:
            raise Missing
        return list(values)


async def gone(database: Database, conversation_ids: Iterable[str]) -> set[str]:
    """Those of the conversations that were erased or have expired."""
    asked = list(set(conversation_ids))
    async with database.redis.pipeline(transaction=False) as batch:
        for conversation_id in asked:
            batch.hexists(keys.conversation(conversation_id), "customer")
        return {each for each, kept in zip(asked, await batch.execute(), strict=True) if not kept}
