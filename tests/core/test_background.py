import asyncio
from contextlib import suppress

from router.core.background import in_background


async def test_a_job_that_swallows_a_cancellation_still_ends():
    started = asyncio.Event()

    async def job():
        started.set()
        with suppress(asyncio.CancelledError):
            await asyncio.Event().wait()
        await asyncio.Event().wait()

    async with asyncio.timeout(30), in_background(job()):
        await started.wait()
