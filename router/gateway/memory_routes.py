"""The routes by which a customer sees and erases what is kept about them."""

from collections.abc import Iterator
from contextlib import contextmanager

import structlog
from fastapi import APIRouter
from pydantic import BaseModel, Field

from router.gateway.access import Customer
from router.gateway.eraser import Eraser
from router.gateway.problems import Problem
from router.infra.bus import BUS_ERRORS
from router.memory.facts import Fact
from router.memory.history import Recap
from router.memory.keeper import FactsUnavailable, Keeper
from router.settings import Settings
from router.store import keys
from router.store.conversations import Conversations, Missing
from router.store.database import Database
from router.store.leases import stored_memory

log = structlog.get_logger()

_BUSY = "a turn is being answered, or a confirmed request is not settled yet"


class Kept(BaseModel):
    facts: list[Fact] = Field(description="The latest first.")
    conversation_days: int = Field(description="How long a conversation is kept after its last turn.")


def add_memory_routes(api: APIRouter, settings: Settings, database: Database, eraser: Eraser) -> None:
    keeper, conversations = Keeper(settings, database), Conversations(database)

    @api.get("/v1/memory", tags=["memory"])
    async def list_facts(caller: Customer) -> Kept:
        """What is remembered of the customer from one conversation to the next."""
        with _reaching_the_store():
            return Kept(facts=await keeper.facts(caller.customer), conversation_days=settings.retention_days)

    @api.delete("/v1/memory/facts/{name}", tags=["memory"], status_code=204)
    async def erase_fact(caller: Customer, name: str) -> None:
        with _reaching_the_store():
            if all(fact.name != name for fact in await keeper.facts(caller.customer)):
                raise Problem(404, "not_found", "No fact of that name is kept.")
            await keeper.erase(caller.customer, name)

    @api.delete("/v1/memory/facts", tags=["memory"], status_code=204)
    async def erase_facts(caller: Customer) -> None:
        with _reaching_the_store():
            await keeper.erase(caller.customer)

    @api.delete("/v1/memory", tags=["memory"], status_code=204)
    async def erase_everything(caller: Customer) -> None:
        """Every fact and conversation, with their traces, unsure messages and dead letters.

        After a 409, all is erased but the conversations that are still busy.
        """
        left = await eraser.conversations(caller.customer)
        await erase_facts(caller)
        try:
            await eraser.follow_up()
        except BUS_ERRORS as error:
            log.error("an erasure is unfinished", cause=repr(error))
            detail = "Traces or dead letters could not be erased yet. The desk keeps trying; ask again to be sure."
            raise Problem(503, "unavailable", detail, retry_after=2) from error
        if left:
            raise Problem(409, "conversation_busy", f"All is erased but {left} conversation(s), where {_BUSY}.")

    @api.get("/v1/conversations/{id}/summary", tags=["memory"])
    async def get_summary(caller: Customer, id: str) -> Recap:
        """What a model is told of the conversation's older turns. It is empty on a desk that has no model."""
        await conversations.head(id, caller.customer)
        return stored_memory(*await database.redis.hmget(keys.conversation(id), "memory", "recap")).history.recap

    @api.delete("/v1/conversations/{id}", tags=["memory"], status_code=204)
    async def delete_conversation(caller: Customer, id: str) -> None:
        """With its summary and its open proposals. It is a 409 while a turn or a confirmed write is under way."""
        match await eraser.conversation(id, caller.customer):
            case "missing":
                raise Missing
            case "busy":
                raise Problem(409, "conversation_busy", f"It cannot be erased while {_BUSY}.")


@contextmanager
def _reaching_the_store() -> Iterator[None]:
    try:
        yield
    except FactsUnavailable as error:
        log.error("the store of facts failed", cause=str(error))
        raise Problem(503, "unavailable", "The store of facts is away. Try again.", retry_after=1) from error
