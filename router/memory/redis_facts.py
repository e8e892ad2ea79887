"""The default `FactStore`: a hash for each customer, which expires with its last fact."""

from collections.abc import Sequence

from router.memory.facts import Fact
from router.store import keys
from router.store.database import Database

MAX_FACTS = 64


class RedisFacts:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def facts(self, customer: str) -> Sequence[Fact]:
        return parsed(await self._database.redis.hvals(keys.facts_of(customer)))

    async def put(self, customer: str, fact: Fact) -> None:
        at, expires = (round(time.timestamp() * 1000) for time in (fact.at, fact.expires_at))
        entry = f"{at} {expires} {fact.model_dump_json()}"
        await self._database.run("remember", "", [keys.facts_of(customer)], fact.name, entry, MAX_FACTS)

    async def erase(self, customer: str, names: Sequence[str]) -> None:
        if names:
            await self._database.redis.hdel(keys.facts_of(customer), *names)


def parsed(entries: Sequence[str]) -> list[Fact]:
    return [Fact.model_validate_json(entry.split(" ", 2)[2]) for entry in entries]
