"""Photos' bytes, in NATS's object store. It is in the desk's own account, which no specialist can reach.

A gateway makes the bucket for the first photo, so a desk that gets none reserves no disk for them.
"""

import asyncio
from base64 import urlsafe_b64decode, urlsafe_b64encode
from contextlib import suppress

from nats.js import api
from nats.js.errors import NotFoundError

from router.bus.connection import Bus
from router.bus.streams import ensure_stream
from router.bus.subjects import PHOTO_BUCKET
from router.settings import Settings

_STREAM = f"OBJ_{PHOTO_BUCKET}"
_CHUNKS = f"$O.{PHOTO_BUCKET}.C."
_RECORDS = f"$O.{PHOTO_BUCKET}.M."
_READ_SECONDS = 10


class PhotoBucket:
    def __init__(self, bus: Bus, settings: Settings) -> None:
        self._bus, self._settings = bus, settings

    async def put(self, name: str, data: bytes) -> None:
        """The client's `create_object_store` cannot change a bucket's limits, so this describes the same stream."""
        config = api.StreamConfig(
            name=_STREAM,
            subjects=[f"{_CHUNKS}>", f"{_RECORDS}>"],
            max_age=self._settings.retention_days * 86_400,
            max_bytes=self._settings.photos.store_megabytes * 2**20,
            discard=api.DiscardPolicy.NEW,
            allow_rollup_hdrs=True,
            allow_direct=True,
        )
        await ensure_stream(self._bus, self._settings, config)
        await (await self._bus.jetstream.object_store(PHOTO_BUCKET)).put(name, data)

    async def get(self, name: str) -> bytes | None:
        """The client would wait for ever for chunks that were erased under it."""
        with suppress(NotFoundError):
            async with asyncio.timeout(_READ_SECONDS):
                return (await (await self._bus.jetstream.object_store(PHOTO_BUCKET)).get(name)).data
        return None

    async def names(self) -> list[str]:
        with suppress(NotFoundError):
            info = await self._bus.jetstream.stream_info(_STREAM, subjects_filter=f"{_RECORDS}>")
            return [urlsafe_b64decode(each.removeprefix(_RECORDS)).decode() for each in info.state.subjects or ()]
        return []

    async def erase(self, name: str) -> None:
        """The client's `delete` writes a marker, which a full bucket refuses. This only purges, the bytes first."""
        jetstream = self._bus.jetstream
        with suppress(NotFoundError):
            info = await (await jetstream.object_store(PHOTO_BUCKET)).get_info(name, show_deleted=True)
            await jetstream.purge_stream(_STREAM, subject=f"{_CHUNKS}{info.nuid}")
            await jetstream.purge_stream(_STREAM, subject=_RECORDS + urlsafe_b64encode(name.encode()).decode())
