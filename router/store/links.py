"""Which conversation a frontend's thread or resent history belongs to.

A link is a field of its conversation, so it expires and is erased with it, and is only ever looked
for among one customer's conversations.
"""

from typing import Literal

from router.core.records import read_stored
from router.messages import Language, Strict
from router.store import keys
from router.store.conversations import admitted, opening_terms
from router.store.database import Database

_THREAD_TOLD = "link:told"


class Delivered(Strict):
    """How much of a conversation a frontend has been sent."""

    turns: int = 0
    notices: int = 0
    language: Language = "en"


class Links:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def thread(self, customer: str, digest: str) -> tuple[str, Delivered]:
        """Its conversation, which is made if there is none."""
        conversation_id, _ = await self._find(customer, f"link:thread:{digest}", "thread")
        told = await self._database.redis.hget(keys.conversation(conversation_id), _THREAD_TOLD)
        return conversation_id, read_stored(Delivered, told or "{}")

    async def mark_thread(self, conversation_id: str, customer: str, told: Delivered) -> None:
        await self._database.run("mark", conversation_id, [], customer, _THREAD_TOLD, told.model_dump_json())

    async def history(self, customer: str, digest: str) -> tuple[str, Delivered] | None:
        found = await self._find(customer, f"link:history:{digest}", "")
        return (found[0], read_stored(Delivered, found[1])) if found else None

    async def mark_history(self, conversation_id: str, customer: str, digest: str, told: Delivered) -> None:
        await self._database.run(
            "mark", conversation_id, [], customer, f"link:history:{digest}", told.model_dump_json()
        )

    async def opening(self, customer: str, digest: str, repeat_seconds: int) -> str:
        """A new conversation, unless this request opened one that is unanswered, or that recent and gone no further."""
        return (await self._find(customer, f"link:opening:{digest}", "opening", repeat_seconds))[0]

    async def _find(
        self, customer: str, mark: str, mode: Literal["", "thread", "opening"], repeat_seconds: int = 0
    ) -> list[str]:
        limits = (repeat_seconds * 1000, *opening_terms(self._database))
        found: list[str] = await self._database.run(
            "link", keys.new_conversation_id(), [keys.conversations_of(customer)], customer, mark, mode, *limits
        )
        return admitted(found)
