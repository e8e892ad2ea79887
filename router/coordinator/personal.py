"""The names and addresses that backends hold for a customer, which masking needs. They are kept in memory only."""

import asyncio
import time
from collections import OrderedDict
from dataclasses import dataclass

import structlog

from router.bus.dispatch import Dispatcher, Unanswered
from router.core.guests import guest_order
from router.messages import Identity, Lookup, Manifest, Personal

log = structlog.get_logger()


_MAX_CUSTOMERS = 5_000
_FRESH_SECONDS = 600
_RETRY_SECONDS = 5

_Values = tuple[Personal, ...] | None


@dataclass(frozen=True, slots=True)
class _Entry:
    until: float
    values: _Values


def _key(identity: Identity) -> str:
    """What a backend holds for a guest depends on the order that their conversation has."""
    return f"{identity.customer} {order}" if (order := guest_order(identity)) else identity.customer


class KnownCustomers:
    def __init__(self, dispatcher: Dispatcher, wait_seconds: float) -> None:
        """A lookup queues behind the specialist's tasks, so on a busy desk it needs as much patience as they do."""
        self._dispatcher, self._wait_seconds = dispatcher, wait_seconds
        self._entries = OrderedDict[str, _Entry]()
        self._looking: dict[str, asyncio.Task[_Values]] = {}

    async def of(self, identity: Identity, sources: list[Manifest], trace_id: str) -> _Values:
        """None when a source did not answer, so that there may be names which masking would miss."""
        customer = _key(identity)
        if (entry := self._entries.get(customer)) and entry.until > time.monotonic():
            return entry.values
        if customer not in self._looking:
            self._looking[customer] = asyncio.create_task(self._learn(identity, sources, trace_id))
        return await asyncio.shield(self._looking[customer])

    async def _learn(self, identity: Identity, sources: list[Manifest], trace_id: str) -> _Values:
        """The values are kept and the task is not, since it would keep its turn's whole trace alive."""
        try:
            values = await self._look_up(identity, sources, trace_id)
        finally:
            del self._looking[_key(identity)]
        entries, now = self._entries, time.monotonic()
        entries.pop(_key(identity), None)
        while entries and (len(entries) >= _MAX_CUSTOMERS or next(iter(entries.values())).until < now):
            entries.popitem(last=False)
        entries[_key(identity)] = _Entry(now + (_RETRY_SECONDS if values is None else _FRESH_SECONDS), values)
        return values

    async def _look_up(self, identity: Identity, sources: list[Manifest], trace_id: str) -> _Values:
        values: list[Personal] = []
        deadline = time.time() + self._wait_seconds
        for manifest in sources:
            lookup = Lookup(
                id=self._dispatcher.new_id(),
                coordinator=self._dispatcher.id,
                trace_id=trace_id,
                specialist=manifest.name,
                version=manifest.version,
                identity=identity,
                language="en",
                deadline=deadline,
            )
            try:
                known = await self._dispatcher.known(lookup)
                if known.status == "failed":
                    raise Unanswered("its lookup failed")
            except Unanswered as error:
                log.warning("a customer's details are not known", specialist=manifest.name, cause=str(error))
                return None
            values += known.personal
        return tuple(values)
