"""Keeping, reading and erasing a conversation's photos. Redis lists them, and NATS holds their bytes.

The bytes are stored first and erased first, and each is named for its conversation. So whatever a crash leaves
unlisted still goes when the conversation does.
"""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import anyio
import structlog

from router.bus.connection import BUS_ERRORS, Bus
from router.bus.photos import PhotoBucket
from router.core.guests import is_guest
from router.core.photos import Photo
from router.gateway.images import Jpeg, reencode
from router.gateway.problems import Problem, overloaded
from router.settings import Settings
from router.store.conversations import Conversations, Missing, gone
from router.store.database import Database
from router.store.photos import PhotoList, TooManyPhotos
from router.store.tickets import Tickets

log = structlog.get_logger()

_DECODING = 2
_WAITING = 16


class Photos:
    """Another customer's conversation or photo raises `Missing`, like one that does not exist."""

    def __init__(self, settings: Settings, bus: Bus, database: Database) -> None:
        self._database, self._limits = database, settings.photos
        self._lifetime = timedelta(days=settings.retention_days)
        self._list, self._bucket = PhotoList(database, settings.photos), PhotoBucket(bus, settings)
        self._tickets, self._conversations = Tickets(database, settings), Conversations(database)
        self._decoders = anyio.CapacityLimiter(_DECODING)

    def check_size(self, size: int) -> None:
        if size > self._limits.megabytes * 2**20:
            raise Problem(413, "photo_too_large", f"A photo may have {self._limits.megabytes} MiB at most.")

    async def keep(self, conversation_id: str, customer: str, upload: bytes) -> Photo:
        """The same file again is the same photo, so a request can be repeated."""
        self.check_size(len(upload))
        if is_guest(customer) and not await self._conversations.guest_order(conversation_id, customer):
            raise Problem(403, "not_verified", "A guest can send photos once they have verified an order.")
        photo_id = (await anyio.to_thread.run_sync(hashlib.sha256, conversation_id.encode() + upload)).hexdigest()[:24]
        photo = next((each for each in await self.listed(conversation_id, customer) if each.id == photo_id), None)
        if photo is None:
            with self._as_problems():
                photo = await self._store(conversation_id, customer, photo_id, upload)
        await self._tickets.show_photos(conversation_id)
        return photo

    async def listed(self, conversation_id: str, customer: str) -> list[Photo]:
        """A conversation that goes on can outlive its first photos."""
        oldest = datetime.now(UTC) - self._lifetime
        return [photo for photo in await self._list.read(conversation_id, customer) if photo.at > oldest]

    async def read(self, conversation_id: str, customer: str, photo_id: str) -> bytes:
        name = await self._owned(conversation_id, customer, photo_id)
        with self._as_problems():
            data = await self._bucket.get(name)
        if data is None:
            raise Missing
        return data

    async def erase(self, conversation_id: str, customer: str, photo_id: str) -> None:
        name = await self._owned(conversation_id, customer, photo_id)
        with self._as_problems():
            await self._bucket.erase(name)
        await self._list.remove(conversation_id, customer, photo_id)

    async def erase_orphans(self) -> None:
        """Erase the photos of every conversation that was erased or has expired."""
        conversations = {name: name.partition("/")[0] for name in await self._bucket.names()}
        ended = await gone(self._database, conversations.values())
        for name, conversation_id in conversations.items():
            if conversation_id in ended:
                await self._bucket.erase(name)

    async def _store(self, conversation_id: str, customer: str, photo_id: str, upload: bytes) -> Photo:
        await self._list.admit(conversation_id, customer, photo_id)
        jpeg, name = await self._reencoded(upload), f"{conversation_id}/{photo_id}"
        photo = Photo(id=photo_id, width=jpeg.width, height=jpeg.height, size=len(jpeg.data), at=datetime.now(UTC))
        await self._bucket.put(name, jpeg.data)
        try:
            await self._list.add(conversation_id, customer, photo)
        except (Missing, TooManyPhotos):  # it was erased or filled meanwhile
            await self._bucket.erase(name)
            raise
        return photo

    async def _reencoded(self, upload: bytes) -> Jpeg:
        if self._decoders.statistics().tasks_waiting >= _WAITING:
            raise overloaded("The desk has all the photos that it can take just now. Try again shortly.")
        return await anyio.to_thread.run_sync(reencode, upload, self._limits.megapixels, limiter=self._decoders)

    async def _owned(self, conversation_id: str, customer: str, photo_id: str) -> str:
        if all(photo.id != photo_id for photo in await self.listed(conversation_id, customer)):
            raise Missing
        return f"{conversation_id}/{photo_id}"

    @contextmanager
    def _as_problems(self) -> Iterator[None]:
        try:
            yield
        except TooManyPhotos as error:
            if error.what == "full":
                detail = f"A conversation holds {self._limits.per_conversation} photos at most."
                raise Problem(409, "too_many_photos", detail) from error
            detail = f"A customer may send {self._limits.per_day} photos in a day."
            raise Problem(429, "too_many_photos", detail) from error
        except BUS_ERRORS as error:
            log.error("the store of photos failed; check NATS and photos.store_megabytes", cause=repr(error))
            raise Problem(503, "photos_unavailable", "The store of photos is away or full.", retry_after=2) from error
