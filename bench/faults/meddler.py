"""A client of the run's own NATS that repeats messages, or sends damaged ones in their place."""

import asyncio
import json
import random
from collections import Counter
from contextlib import suppress

import nats
from nats.aio.client import Client
from nats.aio.msg import Msg

from router.bus import subjects
from router.bus.connection import BUS_ERRORS

_SUBJECTS = (subjects.WAKE, "sd.task.>", "sd.result.>", "sd.alive.*")
_OWN = {"Meddled": "yes"}
_CORRUPTED_SHARE = 0.3


async def meddle(urls: list[str], seconds: float, chance: random.Random, sent: Counter[str], *, corrupt: bool) -> None:
    async def ignore(_: Exception) -> None:
        """Another fault may have taken NATS away."""

    async def hear(message: Msg) -> None:
        if "Meddled" in (message.headers or {}):
            return
        if not corrupt:
            group.create_task(send(message.subject, message.data, chance.choice((0, 0, 0.05, 0.5))))
        elif chance.random() < _CORRUPTED_SHARE:
            group.create_task(send(message.subject, _damaged(message.data, chance), 0))
            if message.subject.startswith("sd.task."):  # a damaged answer, which overtakes the true one
                task = json.loads(message.data)
                answer = subjects.result(task["specialist"], task["coordinator"], task["id"])
                group.create_task(send(answer, chance.randbytes(40), 0))

    async def send(subject: str, data: bytes, delay: float) -> None:
        await asyncio.sleep(delay)
        with suppress(*BUS_ERRORS):
            await client.publish(subject, data, headers=_OWN)
            sent["corrupted" if corrupt else "duplicated"] += 1

    client: Client = await nats.connect(urls, error_cb=ignore, reconnect_time_wait=0.25, max_reconnect_attempts=200)
    try:
        async with asyncio.TaskGroup() as group:
            listening = [await client.subscribe(subject, cb=hear) for subject in _SUBJECTS]
            await asyncio.sleep(seconds)
            for subscription in listening:
                await subscription.unsubscribe()
    finally:
        with suppress(*BUS_ERRORS):
            await client.close()


def _damaged(data: bytes, chance: random.Random) -> bytes:
    """Never a valid message with other values: the wire has no checksum to catch that."""
    cut = chance.randrange(1, len(data))
    ways = (data[:cut], data[:cut] + b"\xff\x00" + data[cut:], b'{"stray":1,' + data[1:], b"[]", b"")
    return chance.choice(ways)
