"""Erasing a customer's words wherever the desk keeps them.

A conversation goes first, in one step that also lists its customer as pending. Any gateway then follows that up in
the unsure list, the photos, the dead letters and the traces, and has Redis rewrite its file. So no crash leaves an
erasure half done for good.
"""

import asyncio
from functools import partial

from router.bus.connection import Bus
from router.core.background import Job, every
from router.gateway.dead_letters import erase_letters
from router.gateway.photos import Photos
from router.records.index import Index
from router.records.trace_erasure import TraceEraser
from router.settings import Settings
from router.store import erasure
from router.store.conversations import Conversations, gone
from router.store.database import Database
from router.store.erasure import request_rewrite, rewrite_if_requested
from router.store.feedback import UnsureLog

_LOOK_SECONDS = 5
_TIDY_SECONDS = 60


class Eraser:
    def __init__(self, settings: Settings, bus: Bus, database: Database, traces: Index) -> None:
        self._bus, self._database = bus, database
        self._unsure = UnsureLog(database, settings.keep_unsure)
        self._traces = TraceEraser(bus, traces, partial(gone, database))
        self._photos = Photos(settings, bus, database)
        self._following_up = asyncio.Lock()
        self._erased = asyncio.Event()

    def jobs(self) -> list[Job]:
        return [
            every(_LOOK_SECONDS, self.follow_up, self._erased),
            every(_LOOK_SECONDS, self.rewrite_redis_file),
            every(_TIDY_SECONDS, self._traces.tidy),
            every(_TIDY_SECONDS, self._photos.erase_orphans),
        ]

    async def conversation(self, conversation_id: str, customer: str) -> erasure.Erased:
        """Raises `Missing` for another customer's. What it left elsewhere is erased in the background."""
        await Conversations(self._database).head(conversation_id, customer)
        await self._unsure.erase_quotes([conversation_id])
        verdict = await erasure.erase_conversation(self._database, conversation_id, customer)
        self._erased.set()
        return verdict

    async def conversations(self, customer: str) -> int:
        """Erase all of a customer's, and return how many were busy and are left."""
        await erasure.note_erasure(self._database, customer)
        found = await erasure.every_conversation(self._database, customer)
        await self._unsure.erase_quotes(found)
        verdicts = await asyncio.gather(*(erasure.erase_conversation(self._database, each, customer) for each in found))
        return verdicts.count("busy")

    async def follow_up(self) -> None:
        """When this returns, every erasure made before it has reached the other stores. Redis's part needs no NATS."""
        async with self._following_up:
            pending = await erasure.pending(self._database)
            if pending.fresh:
                await self._unsure.erase_orphans()
                await request_rewrite(self._database)
                await self._photos.erase_orphans()
                await erase_letters(self._bus, pending.fresh)
            if pending.recent:
                await self._traces.erase(pending.recent)
                await erasure.followed_up(self._database, pending)

    async def rewrite_redis_file(self) -> None:
        await rewrite_if_requested(self._database, self._unsure)
