"""Which operators are at the console, and which of those take new tickets."""

from router.store.database import Database

_PRESENT = "sd:staff:present"
_ON_DUTY = "sd:staff:on_duty"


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

    async def present(self) -> list[str]:
        return await self._current(_PRESENT)

    async def on_duty(self) -> list[str]:
        return await self._current(_ON_DUTY)

    async def _current(self, key: str) -> list[str]:
        return sorted(await self._redis.zrangebyscore(key, await self._database.now_ms(), "+inf"))
