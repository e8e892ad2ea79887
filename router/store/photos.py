"""The list of a conversation's photos. It lies in the conversation's hash, and so expires and is erased with it."""

import json
from typing import Literal

from router.core.photos import Photo
from router.core.records import read_stored
from router.settings.sections import PhotoLimits
from router.store import keys
from router.store.conversations import Missing
from router.store.database import Database


class TooManyPhotos(Exception):
    def __init__(self, what: Literal["full", "spent"]) -> None:
        self.what = what


class PhotoList:
    """Every method checks the customer, and raises `Missing` for another's conversation."""

    def __init__(self, database: Database, limits: PhotoLimits) -> None:
        self._database, self._limits = database, limits

    async def read(self, conversation_id: str, customer: str) -> list[Photo]:
        """The oldest comes first."""
        if keys.is_conversation_id(conversation_id):
            owner, stored = await self._database.redis.hmget(keys.conversation(conversation_id), "customer", "photos")
            if owner == customer:
                photos = (read_stored(Photo, each) for each in json.loads(stored or "{}").values())
                return sorted(photos, key=lambda photo: photo.at)
        raise Missing

    async def admit(self, conversation_id: str, customer: str, photo_id: str) -> None:
        """Count an upload against the customer's day, whether or not it turns out to be a photo."""
        await self._change(conversation_id, customer, "admit", photo_id)

    async def add(self, conversation_id: str, customer: str, photo: Photo) -> None:
        await self._change(conversation_id, customer, "add", photo.id, photo.model_dump_json())

    async def remove(self, conversation_id: str, customer: str, photo_id: str) -> None:
        await self._change(conversation_id, customer, "remove", photo_id)

    async def _change(self, conversation_id: str, customer: str, action: str, photo_id: str, record: str = "") -> None:
        arguments = customer, action, photo_id, self._limits.per_conversation, self._limits.per_day, record
        verdict = await self._database.run("photo", conversation_id, [f"sd:rate:photos:{customer}"], *arguments)
        if verdict != "ok":
            raise Missing if verdict == "missing" else TooManyPhotos(verdict)
