"""The desk's level, the votes that move it, and the alerts that have been raised: the same for every replica."""

from collections.abc import Mapping
from hashlib import blake2b

from redis.exceptions import WatchError

from router.levels.descent import Position, Tally
from router.levels.policy import Levels, SignalName, Spending
from router.levels.spend import Period
from router.messages import Budget, Level, Strict, Values
from router.settings import Settings
from router.store.database import Database
from router.store.outbox import Outbox
from router.store.records import read_stored

POSITION = "sd:level"
_CHARTER = "sd:level:charter"
_COUNTS = "sd:level:counts"
_MAX_VOTERS = 100_000
_DAY_SECONDS = 86_400

Votes = Mapping[tuple[SignalName, str], tuple[int, bool]]
"""By signal and customer: when their turn was accepted, and whether it went badly."""


class Charter(Strict):
    """The settings that coordinators go by. A gateway reports these, since it may have been given none of them."""

    top: Level
    levels: Levels
    spending: Spending
    turn: Budget

    @classmethod
    def of(cls, settings: Settings) -> "Charter":
        top: Level = "agent" if settings.model_for("main") else "rules"
        return cls(top=top, levels=settings.levels, spending=settings.spending, turn=settings.budget)


class Board:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._redis, self._own = database.redis, Charter.of(settings)
        self.outbox = Outbox(database, settings.webhook)

    async def publish_charter(self) -> None:
        await self._redis.set(_CHARTER, self._own.model_dump_json(), ex=_DAY_SECONDS)

    async def charter(self) -> Charter:
        stored = await self._redis.get(_CHARTER)
        return read_stored(Charter, stored) if stored else self._own

    async def position(self) -> Position:
        return Position.model_validate(await self._redis.hgetall(POSITION))

    async def move(self, old: Position, new: Position, event: Values | None = None) -> bool:
        """Compare-and-set. With an `event`, the move is counted and goes to the webhook."""
        async with self._redis.pipeline() as batch:
            await batch.watch(POSITION)
            if Position.model_validate(await batch.hgetall(POSITION)) != old:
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
            batch.set(key, 1, ex=9 * _DAY_SECONDS).hincrby(_COUNTS, f"alerts:{period.period}")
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
        """A customer's vote on a signal replaces their last one."""
        ballots: dict[SignalName, tuple[dict[str, int], dict[str, int]]] = {}
        for (signal, customer), (at_ms, badly) in votes.items():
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

    async def tallies(self, position: Position, policy: Levels, now_ms: int) -> dict[SignalName, Tally]:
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
