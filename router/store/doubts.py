"""Messages that the local classifier was unsure of, kept for a shop to review. They name no customer."""

import time
from datetime import datetime
from typing import Literal

from router.messages import Language, Strict
from router.store.database import Database

_KEY = "sd:doubts"


class Doubt(Strict):
    text: str
    """Masked."""
    route: str = ""
    """Where it ended; empty if nobody settled it."""
    intent: str = ""
    settled_by: Literal["customer", "model", "classifier", "nobody"] = "nobody"
    """`classifier` when it was sure of the route, and left the intent to that specialist's agent loop."""
    guess: str = ""
    language: Language
    at: datetime


class Doubts:
    def __init__(self, database: Database, most: int) -> None:
        self._redis = database.redis
        self._keep_seconds = database.keep_seconds
        self._most = most

    async def add(self, doubts: list[Doubt]) -> None:
        async with self._redis.pipeline() as batch:
            for doubt in doubts:
                batch.xadd(_KEY, {"doubt": doubt.model_dump_json()}, maxlen=self._most, approximate=False)
            await batch.xtrim(_KEY, minid=self._oldest(), approximate=False).expire(_KEY, self._keep_seconds).execute()

    async def latest(self, limit: int) -> list[Doubt]:
        """Each text once, with the latest route that it ended on. The latest first."""
        found: dict[str, Doubt] = {}
        for _, fields in await self._redis.xrange(_KEY, min=self._oldest()):
            new = Doubt.model_validate_json(fields["doubt"])
            old = found.pop(new.text, new)
            found[new.text] = (new if new.route else old).model_copy(
                update={"guess": new.guess or old.guess, "at": new.at}
            )
        return list(reversed(found.values()))[:limit]

    def _oldest(self) -> int:
        return max(0, int((time.time() - self._keep_seconds) * 1000))
