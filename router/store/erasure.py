"""Erasing a customer's conversations, and the list of customers whose erasure has yet to reach everything else."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from router.store import keys
from router.store.admission import admitted
from router.store.database import Database

Erased = Literal["erased", "missing", "busy"]

_FOLLOWED_UP = "sd:erasures:followed"
_RECHECK_MS = 60_000


@dataclass(frozen=True, slots=True)
class Pending:
    """The customers who had erased something by `at_ms`, on Redis's clock."""

    at_ms: int
    fresh: frozenset[str]
    """Those whose erasure no gateway has followed up yet."""
    recent: frozenset[str]
    """Those and the last minute's, since a trace can be stored just after a gateway has looked for it."""


async def erase_conversation(database: Database, conversation_id: str, customer: str) -> Erased:
    """Erase it with its summary, proposals and events, and put the customer on the pending list in the same step."""
    if not keys.is_conversation_id(conversation_id):
        return "missing"
    lists = [keys.DUE, keys.conversations_of(customer), keys.ERASURES]
    erased: Erased = await database.run("erase", conversation_id, lists, customer)
    return erased


async def note_erasure(database: Database, customer: str) -> None:
    """Put the customer on the pending list, though they may have no conversation left. It has a rate limit."""
    admitted(await database.run("erasing", "", [keys.ERASURES], customer, database.admission.per_minute))


async def every_conversation(database: Database, customer: str) -> set[str]:
    """A customer's list holds only their latest conversations, so this scans them all, a thousand keys at a time."""
    found, cursor = set(await database.redis.zrange(keys.conversations_of(customer), 0, -1)), "0"
    while True:
        cursor, owned = await database.run("owned", "", [], customer, cursor)
        found.update(owned)
        if cursor == "0":
            return found


async def gone(database: Database, conversation_ids: Iterable[str]) -> set[str]:
    """Those of the conversations that were erased or have expired."""
    asked = list(set(conversation_ids))
    async with database.redis.pipeline(transaction=False) as batch:
        for conversation_id in asked:
            batch.hexists(keys.conversation(conversation_id), "customer")
        return {each for each, kept in zip(asked, await batch.execute(), strict=True) if not kept}


async def pending(database: Database) -> Pending:
    async with database.redis.pipeline() as batch:
        batch.time().get(_FOLLOWED_UP).zrange(keys.ERASURES, 0, -1, withscores=True)
        (seconds, microseconds), followed_ms, listed = await batch.execute()
    fresh = frozenset(customer for customer, at_ms in listed if at_ms >= int(followed_ms or 0))
    return Pending(seconds * 1000 + microseconds // 1000, fresh, frozenset(customer for customer, _ in listed))


async def followed_up(database: Database, done: Pending) -> None:
    """An erasure that was made after `done` was read stays fresh."""
    async with database.redis.pipeline() as batch:
        batch.set(_FOLLOWED_UP, done.at_ms, ex=database.keep_seconds)
        await batch.zremrangebyscore(keys.ERASURES, 0, done.at_ms - _RECHECK_MS).execute()
