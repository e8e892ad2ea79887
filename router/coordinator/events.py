"""A running turn's events go to Redis in batches, and each batch renews its lease, even an empty one."""

import asyncio
from contextlib import suppress

from pydantic import JsonValue
from pydantic_core import to_json

from router.store import keys
from router.store.database import STORE_ERRORS
from router.store.leases import LEASE_MS, Event, Lease, LeaseLost, Leases

_GATHER_SECONDS = 0.1
_MAX_EVENTS = 200
_RENEW_SECONDS = LEASE_MS / 1000 / 4


class TurnEvents:
    """Events gather for 100 ms before they are stored, so a quick turn writes them all with its answer."""

    def __init__(self, leases: Leases, lease: Lease) -> None:
        self._leases, self._lease = leases, lease
        self._turn_id = keys.turn_id(lease.conversation_id, lease.inbound.number)
        self._unsent: list[Event] = []
        self._count = 0
        self._sending: asyncio.Task[None] | None = None
        self._closed = False
        self._timer = asyncio.get_running_loop().call_later(_RENEW_SECONDS, self._flush)

    def add(self, kind: str, **fields: JsonValue) -> None:
        if kind == "tool" and (self._count >= _MAX_EVENTS or self._closed):
            return
        self._count += 1
        self._unsent.append((kind, to_json({"type": kind, "turn_id": self._turn_id, **fields}).decode()))
        if len(self._unsent) == 1 and not self._sending:
            self._schedule(_GATHER_SECONDS)

    async def close(self) -> list[Event]:
        """Stop, and return the events that are not stored yet. Later ones join that list."""
        self._closed = True
        self._timer.cancel()
        if self._sending:
            await self._sending
        return self._unsent

    def _schedule(self, seconds: float) -> None:
        self._timer.cancel()
        if not self._closed:
            self._timer = asyncio.get_running_loop().call_later(seconds, self._flush)

    def _flush(self) -> None:
        self._sending = asyncio.create_task(self._send())

    async def _send(self) -> None:
        events, self._unsent = self._unsent, []
        # Either failure shows again when the turn tries to finish, and the answer repeats any lost text.
        with suppress(LeaseLost, *STORE_ERRORS):
            await self._leases.report(self._lease, events)
        self._sending = None
        self._schedule(_GATHER_SECONDS if self._unsent else _RENEW_SECONDS)
