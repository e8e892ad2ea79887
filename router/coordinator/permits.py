"""A specialist asks a coordinator for a permit before a call that has a rate limit, or that may be made only once."""

import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import anyio
from nats.aio.msg import Msg
from pydantic import ValidationError

from router.bus import subjects
from router.bus.connection import BUS_ERRORS, Bus
from router.core.background import contained, task_group
from router.errors import causes
from router.messages import Permit, PermitRequest, encode
from router.store import keys
from router.store.controls import Controls
from router.store.database import STORE_ERRORS

_PERMITS_AT_ONCE = 64


@asynccontextmanager
async def serve_permits(bus: Bus, controls: Controls) -> AsyncIterator[None]:
    room = anyio.Semaphore(_PERMITS_AT_ONCE, fast_acquire=True)

    async def answer(message: Msg) -> None:
        specialist = message.subject.rpartition(".")[2]
        try:
            request = PermitRequest.model_validate_json(message.data)
            # NATS does not check where a reply may go, so a specialist is answered only in its own inbox or account.
            if message.reply.startswith((f"{subjects.inbox(specialist)}.", f"{subjects.ACROSS_ACCOUNTS}.")):
                await message.respond(encode(Permit(granted=await _granted(controls, specialist, request))))
        except ValidationError as error:
            await bus.dead_letter(message, causes(error))
        except (*BUS_ERRORS, *STORE_ERRORS):
            pass  # silence is a refusal
        finally:
            room.release()

    async with task_group() as group:

        async def receive(message: Msg) -> None:
            await room.acquire()
            group.create_task(contained(answer(message), "a permit request failed"))

        subscription = await bus.client.subscribe(subjects.permit("*"), queue="coordinators", cb=receive)
        try:
            yield
        finally:
            with suppress(*BUS_ERRORS), anyio.move_on_after(1, shield=True):
                await subscription.unsubscribe()


async def _granted(controls: Controls, specialist: str, request: PermitRequest) -> bool:
    tool = f"{specialist}.{request.tool}"
    if request.rate_limit and not await controls.within(request.rate_limit, tool, request.customer):
        return False
    if request.proposal_id is None:
        return True
    taker = f"{specialist} {secrets.token_hex(8)}"
    known = bool(keys.conversation_of_proposal(request.proposal_id))
    return known and await controls.take_once(request.proposal_id, taker) == taker
