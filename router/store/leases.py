"""Conversations as a coordinator sees them: one turn at a time, under a fenced lease."""

import secrets
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from pydantic import ValidationError
from pydantic_core import to_json

from router.core.conversation import RULINGS, Answer, Inbound
from router.core.proposal import Confirmed, Proposal, ProposalState, ProposalStatus
from router.core.records import read_stored
from router.dialogue.history import Recap
from router.dialogue.state import Memory
from router.store import keys
from router.store.conversations import once_field
from router.store.database import Database
from router.store.levels import Admission

LEASE_MS = 4_000

Event = tuple[str, str]
"""A type, and its JSON."""


class LeaseLost(Exception):
    """Another replica has taken the turn over. Nothing more from this one is stored."""


@dataclass(frozen=True, slots=True)
class Lease:
    conversation_id: str
    fence: str
    customer: str
    memory: Memory
    inbound: Inbound
    attempts: int
    admission: Admission
    facts: list[str]
    """The customer's entries in the default store of facts, unparsed, since few turns need them."""
    confirmed: tuple[Confirmed, ...] = ()


@dataclass
class Ending:
    answer: Answer
    memory: Memory
    proposed: list[Proposal] = field(default_factory=list)
    superseded: list[str] = field(default_factory=list)
    told: list[str] = field(default_factory=list)
    """Proposals whose final outcome this answer gives, so that the reconciler need not."""
    reopened: list[str] = field(default_factory=list)
    """Proposals that this turn could not carry out, so that confirming again makes a new turn."""


def stored_memory(memory: str | None, offered_recap: str | None) -> Memory:
    stored = read_stored(Memory, memory or "{}")
    if not offered_recap:
        return stored
    return stored.model_copy(update={"history": stored.history.with_offer(read_stored(Recap, offered_recap))})


def _confirmed(rows: list[tuple[str, ProposalState, str, int]]) -> Iterator[Confirmed]:
    for record, state, told, number in rows:
        with suppress(ValidationError):  # a later release's, which must not hold up the customer's other requests
            standing = ProposalStatus(state=state, told=told)
            yield Confirmed(proposal=read_stored(Proposal, record), standing=standing, number=number)


class Leases:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def claim(self, conversation_id: str, terms: str = "") -> Lease | None:
        """With the ledger's `terms`, the turn's budget is held too."""
        fence = secrets.token_hex(8)
        claimed = await self._database.run("claim", conversation_id, [keys.DUE], fence, LEASE_MS, terms)
        if claimed is None:
            return None
        admission, customer, memory, inbound, attempts, recap, facts, under_way = claimed
        parsed = stored_memory(memory, recap), read_stored(Inbound, inbound)
        confirmed = tuple(_confirmed(under_way))
        return Lease(conversation_id, fence, customer, *parsed, attempts, Admission.read(admission), facts, confirmed)

    async def report(self, lease: Lease, events: list[Event]) -> None:
        """Append events, if any, and renew the lease."""
        flat = [piece for event in events for piece in event]
        arguments: list[str | int] = [lease.fence, LEASE_MS, lease.inbound.number, *flat]
        if not await self._database.run("report", lease.conversation_id, [keys.DUE], *arguments):
            raise LeaseLost

    async def finish(self, lease: Lease, ending: Ending, events: list[Event]) -> bool:
        """Return whether more turns are waiting."""
        changes = {
            "proposed": {proposal.id: proposal.model_dump_json() for proposal in ending.proposed},
            "superseded": ending.superseded,
            "told": ending.told,
            "charge": lease.admission.grant.charge(ending.answer.usage),
            "reopened": [once_field(kind, p) for p in ending.reopened for kind in ("confirm", "approve")],
            "events": events,
            "ruling": lease.inbound.kind in RULINGS,
        }
        waiting: int = await self._database.run(
            "finish",
            lease.conversation_id,
            [keys.DUE, keys.UNSETTLED],
            lease.fence,
            lease.inbound.number,
            ending.answer.model_dump_json(exclude_defaults=True),
            ending.memory.model_dump_json(exclude_defaults=True),
            to_json(changes).decode(),
        )
        if waiting < 0:
            raise LeaseLost
        return waiting > 0

    async def offer_recap(self, conversation_id: str, recap: Recap) -> None:
        """It needs no lease, since it is stored beside the memory, which only a turn writes."""
        await self._database.run("recap", conversation_id, [], recap.model_dump_json(), recap.through)

    async def overdue(self, limit: int) -> list[str]:
        """Conversations whose wake-up was lost or whose lease ran out."""
        now = await self._database.now_ms()
        return list(await self._database.redis.zrangebyscore(keys.DUE, "-inf", now, start=0, num=limit))
