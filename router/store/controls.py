"""What replicas and operators share besides conversations: switches, rate limits, one-time permits, write stops."""

from router.infra.bus import Bus
from router.messages import RateLimit
from router.store import keys
from router.store.database import Database
from router.store.switches import WRITES as WRITES
from router.store.switches import Switches

_STOPPED = "writes_stopped"


class Controls:
    def __init__(self, database: Database, bus: Bus | None = None) -> None:
        """Whoever sets or enforces switches gives the `bus`, on which their copy is kept."""
        self.switches = Switches(database, bus)
        self._redis = database.redis
        self._keep_seconds = database.keep_seconds

    async def switched_off(self) -> frozenset[str]:
        return await self.switches.off()

    async def switch(self, name: str, *, on: bool) -> None:
        await self.switches.set(name, on=on)

    async def stop_writes(self, conversation_id: str) -> None:
        await self._redis.hset(keys.conversation(conversation_id), _STOPPED, 1)

    async def writes_stopped(self, conversation_id: str) -> bool:
        return bool(await self._redis.hexists(keys.conversation(conversation_id), _STOPPED))

    async def resume_writes(self, conversation_id: str) -> bool:
        """Whether they had been stopped."""
        return bool(await self._redis.hdel(keys.conversation(conversation_id), _STOPPED))

    async def within(self, limit: RateLimit, tool: str, customer: str) -> bool:
        """Count a call in a window that opens with its first."""
        key = f"sd:rate:{tool}:{customer if limit.per == 'customer' else ''}"
        async with self._redis.pipeline() as batch:
            count, _ = await batch.incr(key).expire(key, limit.seconds, nx=True).execute()
        return bool(count <= limit.calls)

    async def take_once(self, proposal_id: str, taker: str) -> str:
        """Who took a proposal's one attempt: `taker`, unless somebody had before."""
        earlier = await self._redis.set(f"sd:once:{proposal_id}", taker, nx=True, get=True, ex=self._keep_seconds)
        return str(earlier or taker)
