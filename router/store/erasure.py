"""Erasing a customer's conversations, with their summaries, proposals and events."""

import asyncio
from typing import Literal

from router.store import keys
from router.store.database import Database

Erased = Literal["erased", "missing", "busy"]


async def erase_conversation(database: Database, conversation_id: str, customer: str) -> Erased:
    if not keys.is_conversation_id(conversation_id):
        return "missing"
    erased: Erased = await database.run("erase", conversation_id, [keys.DUE, keys.conversations_of(customer)], customer)
    return erased


async def erase_conversations(database: Database, customer: str) -> int:
    """How many were busy, and are left."""
    listed = await database.redis.zrange(keys.conversations_of(customer), 0, -1)
    return (await asyncio.gather(*(erase_conversation(database, each, customer) for each in listed))).count("busy")
