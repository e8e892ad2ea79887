"""The names and addresses that backends hold for a customer, which masking needs. They are kept in memory only."""

import asyncio
import time
from collections import OrderedDict
from dataclasses import dataclass

import structlog

from router.coordinator.dispatch import Dispatcher, Unanswered
from router.messages import Identity, Lookup, Manifest, Personal

log = structlog.get_logger()

_MAX_CUSTOMERS = 5_000
_FRESH_SECONDS = 600
_RETRY_SECONDS = 5
_WAIT_SECONDS = 3


@dataclass(slots=True)
class _Entry:
    until: float
    values: asyncio.Task[tuple[Personal, ...] | None]


class KnownCustomers:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher
        self._entries = OrderedDict[str, _Entry]()

    async def of(self, identity: Identity, sources: list[Manifest], trace_id: str) -> tuple[Personal, ...] | None:
        """None when a source did not answer, so that there may be names which masking would miss."""
        entry = self._entries.pop(identity.customer, None)
        if entry is None or entry.until < time.monotonic():
            looking = asyncio.create_task(self._look_up(identity, sources, trace_id))
            entry = _Entry(time.monotonic() + _FRESH_SECONDS, looking)
        self._entries[identity.customer] = entry
        if len(self._entries) > _MAX_CUSTOMERS:
            self._entries.popitem(last=False)
        if (values := await asyncio.shield(entry.values)) is None:
            entry.until = min(entry.until, time.monotonic() + _RETRY_SECONDS)
        return values

    async def _look_up(self, identity: Identity, sources: list[Manifest], trace_id: str) -> tuple[Personal, ...] | None:
        values: list[Personal] = []
        for manifest in sources:
            lookup = Lookup(
                id=self._dispatcher.new_id(),
                coordinator=self._dispatcher.id,
                trace_id=trace_id,
                specialist=manifest.name,
                version=manifest.version,
                identity=identity,
                language="en",
                deadline=time.time() + _WAIT_SECONDS,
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
