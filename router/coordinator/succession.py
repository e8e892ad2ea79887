"""Finding a version to send work to, while one may be giving way to another."""

import asyncio
import time

from router.coordinator.desk import Desk
from router.messages import Manifest

_ARRIVAL_SECONDS = 10
"""A replica whose contract has not reached the catalog by then has one that is being ignored."""


async def ready_versions(desk: Desk, specialist: str, deadline: float) -> list[Manifest]:
    """The live versions. A new one's heartbeat comes before its contract and its queue, so those are waited for."""
    patience = min(deadline, time.time() + _ARRIVAL_SECONDS)
    while True:
        live = desk.live_versions(specialist)
        if live or not desk.replicas.live(specialist) or time.time() >= patience:
            return live
        await asyncio.sleep(0.05)
