"""Long-term memory of customers: its rules, whichever store holds it, and the default store in Redis."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta

from router.errors import SetupError
from router.memory.facts import Fact, FactStore, may_keep
from router.messages import FactCard
from router.settings import Settings
from router.store import keys
from router.store.database import Database
from router.store.erasure import request_rewrite

MAX_FACTS = 64


class RedisFacts:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def facts(self, customer: str) -> Sequence[Fact]:
        return _facts_in(await self._database.redis.hvals(keys.facts_of(customer)))

    async def put(self, customer: str, fact: Fact) -> None:
        at, expires = (round(time.timestamp() * 1000) for time in (fact.at, fact.expires_at))
        entry = f"{at} {expires} {fact.model_dump_json()}"
        await self._database.run("remember", "", [keys.facts_of(customer)], fact.name, entry, MAX_FACTS)

    async def erase(self, customer: str, names: Sequence[str]) -> None:
        if names:
            await self._database.redis.hdel(keys.facts_of(customer), *names)


def _facts_in(entries: Sequence[str]) -> list[Fact]:
    return [Fact.model_validate_json(entry.split(" ", 2)[2]) for entry in entries]


_EVERY_FACT = "*"


class FactsUnavailable(Exception):
    """The store failed or was late. Its own message is left out, since that may quote a fact."""


class CustomerMemory:
    def __init__(self, settings: Settings, database: Database, store: FactStore | None = None) -> None:
        self._settings, self._database = settings.memory, database
        self._store = store or _named_store(settings) or RedisFacts(database)

    async def facts(self, customer: str, claimed: Sequence[str] | None = None) -> list[Fact]:
        """The latest first. `claimed` is what a turn's claim read from the default store, which saves asking it."""
        stored: Sequence[Fact]
        async with self._asking():
            at_hand = claimed is not None and isinstance(self._store, RedisFacts)
            stored = _facts_in(claimed or ()) if at_hand else await self._store.facts(customer)
            now = datetime.now(UTC)
            return sorted((fact for fact in stored if fact.expires_at > now), key=lambda fact: fact.at, reverse=True)

    async def learn(self, customer: str, values: Mapping[str, str], cards: Mapping[str, FactCard], at_ms: int) -> None:
        """`at_ms` is when the customer said so, by Redis's clock: anything said or erased since then wins."""
        at = datetime.fromtimestamp(at_ms / 1000, UTC)
        known = {fact.name: fact for fact in await self.facts(customer)}
        fresh = [n for n, v in values.items() if n in cards and may_keep(v) and (n not in known or known[n].at <= at)]
        fresh = [name for name in fresh if (of := cards[name].of) not in values or of in fresh]
        if not (names := await self._not_erased(customer, fresh, at_ms)):
            return
        replaced = {name for name in names if name not in known or known[name].value != values[name]}
        async with self._asking():
            if orphans := [name for name, card in cards.items() if card.of in replaced and name in known]:
                await self._store.erase(customer, orphans)
            for name in names:
                expires = at + timedelta(days=cards[name].days or self._settings.days)
                fact = Fact(name=name, label=cards[name].title, value=values[name], at=at, expires_at=expires)
                await self._store.put(customer, fact)
            # An erasure marks first and erases second, so one that this write slipped past shows here.
            if overtaken := set(names) - set(await self._not_erased(customer, names, at_ms)):
                await self._store.erase(customer, sorted(overtaken))
                await request_rewrite(self._database)

    async def forget(self, customer: str, names: Sequence[str]) -> None:
        """Drop facts that turned out wrong. Unlike an erasure, this lets a turn that is under way learn them again."""
        async with self._asking():
            await self._store.erase(customer, names)

    async def erase(self, customer: str, name: str | None = None) -> None:
        """One fact, or all. A turn that was accepted before now can no longer bring it back."""
        key, now = keys.erased_facts_of(customer), await self._database.now_ms()
        async with self._database.redis.pipeline() as batch:
            await batch.hset(key, name or _EVERY_FACT, now).expire(key, self._database.keep_seconds).execute()
        async with self._asking():
            if names := [name] if name else [fact.name for fact in await self._store.facts(customer)]:
                await self._store.erase(customer, names)
        if names:
            await request_rewrite(self._database)

    async def _not_erased(self, customer: str, names: list[str], at_ms: int) -> list[str]:
        every, *each = await self._database.redis.hmget(keys.erased_facts_of(customer), _EVERY_FACT, *names)
        return [name for name, own in zip(names, each, strict=True) if max(int(every or 0), int(own or 0)) < at_ms]

    @asynccontextmanager
    async def _asking(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(self._settings.store_seconds):
                yield
        except Exception as error:  # a shop's own code
            raise FactsUnavailable(type(error).__name__) from None


def _named_store(settings: Settings) -> FactStore | None:
    if (reference := settings.memory.store) is None:
        return None
    from router.contract.loading import import_from

    try:
        store: FactStore = import_from(settings.workspace, reference)()
    except Exception as error:
        raise SetupError(f"`memory.store` must name a class that takes no arguments: {error}") from error
    if missing := [method for method in ("facts", "put", "erase") if not callable(getattr(store, method, None))]:
        raise SetupError(f"`memory.store`: {reference} has no method `{missing[0]}`. See docs/reference/python.md.")
    return store
