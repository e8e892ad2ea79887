"""The desk's level, the votes that move it, and the ledger of what conversations, customers and days have spent.

A turn's hold is taken by the script that claims it and charged by the one that finishes it, so budgets cost a turn
no trip to Redis, and a turn is charged once.
"""

import json
import secrets
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import date
from hashlib import blake2b
from typing import Any

import anyio
from redis.exceptions import WatchError

from router.core.guests import is_guest
from router.core.records import read_stored
from router.levels.budget import Amount, Meter, Period, chargeable, least_useful, period_of, today, week_until
from router.levels.descent import LevelState, Tally
from router.messages import Budget, Level, Strict, Usage, Values
from router.settings import Settings
from router.settings.sections import Levels, SignalName, Spending
from router.store.database import Database
from router.store.outbox import Outbox

_DAY_SECONDS = 86_400
_PAST_A_WEEK_SECONDS = 9 * _DAY_SECONDS  # a day's spending and its alerts are needed until its week has ended
_SPARE_SECONDS = 30
POSITION = "sd:level"
"""`lua/accounts.lua` spells this too."""
_CHARTER = "sd:level:charter"
_COUNTS = "sd:level:counts"
_MAX_VOTERS = 100_000


@dataclass(frozen=True, slots=True)
class Grant:
    hold: str = ""
    amount: Amount | None = None
    spent: str | None = None
    """The budget that has too little left: `conversation`, `customer`, `day` or `guests`."""

    @classmethod
    def read(cls, reply: list[Any]) -> "Grant":
        if not reply:
            return cls()
        return cls(reply[0], Amount(*reply[1:])) if reply[0] else cls(amount=Amount(), spent=reply[1])

    def cut(self, wanted: Budget) -> Budget:
        if self.amount is None or self.amount == Amount.of(wanted):
            return wanted
        return wanted.model_copy(update={"tokens": self.amount.tokens, "cost": self.amount.cost})

    def charge(self, usage: Usage) -> tuple[str | int, ...]:
        return (self.hold, *chargeable(usage, self.amount)) if self.hold and self.amount else ()


@dataclass(frozen=True, slots=True)
class Admission:
    """What Redis said as a turn was claimed."""

    pinned: Level | None = None
    automatic: Level = "agent"
    grant: Grant = Grant()

    @classmethod
    def read(cls, reply: list[Any]) -> "Admission":
        return cls(reply[0], reply[1] or "agent", Grant.read(reply[2]))


class Ledger:
    def __init__(self, database: Database, spending: Spending, turn: Budget, turn_seconds: float = 0) -> None:
        self._database, self._spending, self._turn, self._turn_seconds = database, spending, turn, turn_seconds
        self._terms = date.min, ""

    def terms(self) -> str:
        """What `Leases.claim` needs to hold a turn's budget."""
        if self._terms[0] != (day := today(self._spending)):
            self._terms = day, self._terms_for(day, self._turn)
        return self._terms[1]

    @asynccontextmanager
    async def metered(self, conversation_id: str, customer: str, budget: Budget | None = None) -> AsyncIterator[Meter]:
        """For model calls outside a turn: what the meter counts is charged when the block ends.

        It allows `budget` (a turn's, by default) or what is left. If nothing is, a call raises `BudgetSpent`.
        """
        budget, run = budget or self._turn, self._database.run
        terms = self._terms_for(today(self._spending), budget)
        grant = Grant.read(await run("hold", conversation_id, [], customer, secrets.token_hex(8), terms))
        meter = Meter(grant.cut(budget))
        try:
            yield meter
        finally:
            if charge := grant.charge(meter.usage):
                with anyio.move_on_after(3, shield=True):  # work that is cancelled has still been paid for
                    await run("charge", conversation_id, [], *charge)

    async def periods(self) -> list[Period]:
        """Today, and this week."""
        spending, days = self._spending, week_until(today(self._spending))
        spent = await self._spent([_account(day) for day in days])
        return [
            period_of("day", days[-1], spent[-1], spending.day, self._turn),
            period_of("week", days[0], Amount(*map(sum, zip(*spent, strict=True))), spending.week, self._turn),
        ]

    async def of_customer(self, customer: str) -> Period:
        day = today(self._spending)
        [spent] = await self._spent([f"{_account(day)}:{customer}"])
        return period_of("day", day, spent, self._spending.customer, self._turn)

    async def _spent(self, accounts: list[str]) -> list[Amount]:
        async with self._database.redis.pipeline(transaction=False) as batch:
            for account in accounts:
                batch.hmget(account, "spent_tokens", "spent_micros")
            return [Amount(int(tokens or 0), int(micros or 0)) for tokens, micros in await batch.execute()]

    def _terms_for(self, day: date, wanted: Budget) -> str:
        spending = self._spending
        *scopes, guests = [
            {"name": name, "limit": Amount.of(limit), "least": least_useful(limit, self._turn), "keep_seconds": keep}
            for name, limit, keep in (
                ("conversation", spending.conversation, self._database.keep_seconds),
                ("customer", spending.customer, 2 * _DAY_SECONDS),
                ("day", spending.day, _PAST_A_WEEK_SECONDS),
                ("guests", spending.guests, 2 * _DAY_SECONDS),
            )
        ]
        hold_ms = int((self._turn_seconds + _SPARE_SECONDS) * 1000)
        return json.dumps(
            {"day": _account(day), "wanted": Amount.of(wanted), "scopes": scopes, "guests": guests, "hold_ms": hold_ms}
        )


def _account(day: date) -> str:
    return f"sd:spend:{day}"


Votes = Mapping[tuple[SignalName, str], tuple[int, bool]]
"""By signal and customer: when their turn was accepted, and whether it went badly."""


class LevelPolicy(Strict):
    """The settings that coordinators go by. A gateway reports these, since it may have been given none of them."""

    top: Level
    levels: Levels
    spending: Spending
    turn: Budget

    @classmethod
    def of(cls, settings: Settings) -> "LevelPolicy":
        top: Level = "agent" if settings.model_for("main") else "rules"
        return cls(top=top, levels=settings.levels, spending=settings.spending, turn=settings.budget)


class LevelStore:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._redis, self._own = database.redis, LevelPolicy.of(settings)
        self.outbox = Outbox(database, settings.webhook)

    async def publish_charter(self) -> None:
        await self._redis.set(_CHARTER, self._own.model_dump_json(), ex=_DAY_SECONDS)

    async def charter(self) -> LevelPolicy:
        stored = await self._redis.get(_CHARTER)
        return read_stored(LevelPolicy, stored) if stored else self._own

    async def position(self) -> LevelState:
        return LevelState.model_validate(await self._redis.hgetall(POSITION))

    async def move(self, old: LevelState, new: LevelState, event: Values | None = None) -> bool:
        """Compare-and-set. With an `event`, the move is counted and goes to the webhook."""
        async with self._redis.pipeline() as batch:
            await batch.watch(POSITION)
            if LevelState.model_validate(await batch.hgetall(POSITION)) != old:
                return False
            batch.multi()
            batch.delete(POSITION).hset(POSITION, mapping=new.model_dump(exclude_none=True))
            if event:
                batch.hincrby(_COUNTS, f"moves:{new.moved}")
                self.outbox.add(batch, "level.changed", event)
            try:
                await batch.execute()
            except WatchError:
                return False
        return True

    async def alert(self, period: Period, percent: int) -> bool:
        """Whether this caller raised it. A limit that has been changed raises its alerts afresh."""
        key = f"sd:alert:{period.period}:{period.start}:{percent}:{period.limit.tokens}:{period.limit.cost:.6f}"
        async with self._redis.pipeline() as batch:
            await batch.watch(key)
            if await batch.exists(key):
                return False
            batch.multi()
            batch.set(key, 1, ex=_PAST_A_WEEK_SECONDS).hincrby(_COUNTS, f"alerts:{period.period}")
            self.outbox.add(batch, "budget.alert", {**period.model_dump(mode="json"), "threshold": percent})
            try:
                await batch.execute()
            except WatchError:
                return False
        return True

    async def counts(self) -> dict[str, int]:
        """`alerts:day`, `alerts:week`, `moves:down` and `moves:up`, once there has been one."""
        return {name: int(count) for name, count in (await self._redis.hgetall(_COUNTS)).items()}

    async def vote(self, votes: Votes) -> None:
        """A customer's vote on a signal replaces their last one. Guests have none, since anyone can be many."""
        ballots: dict[SignalName, tuple[dict[str, int], dict[str, int]]] = {}
        for (signal, customer), (at_ms, badly) in votes.items():
            if not is_guest(customer):
                ballots.setdefault(signal, ({}, {}))[badly][_voter(customer)] = at_ms
        async with self._redis.pipeline() as batch:
            for signal, sides in ballots.items():
                for badly, voters in zip((False, True), sides, strict=True):
                    if voters:
                        key = _voters(signal, badly=badly)
                        batch.zrem(_voters(signal, badly=not badly), *voters).zadd(key, voters)
                        batch.zremrangebyrank(key, 0, -_MAX_VOTERS - 1).expire(key, _DAY_SECONDS)
            await batch.execute()

    async def withdraw(self, signal: SignalName, customer: str) -> None:
        async with self._redis.pipeline() as batch:
            for badly in (False, True):
                batch.zrem(_voters(signal, badly=badly), _voter(customer))
            await batch.execute()

    async def tallies(self, position: LevelState, policy: Levels, now_ms: int) -> dict[SignalName, Tally]:
        async with self._redis.pipeline() as batch:
            for name, signal in policy.signals.items():
                start = max(position.since_ms, now_ms - int(signal.seconds * 1000))
                batch.zcount(_voters(name, badly=False), start, "+inf").zcount(_voters(name, badly=True), start, "+inf")
            counts = await batch.execute()
        return {
            name: Tally(customers=well + badly, troubled=badly)
            for name, well, badly in zip(policy.signals, counts[::2], counts[1::2], strict=True)
        }


def _voter(customer: str) -> str:
    return blake2b(customer.encode(), digest_size=8).hexdigest()


def _voters(signal: SignalName, *, badly: bool) -> str:
    return f"sd:votes:{signal}:{'badly' if badly else 'well'}"
