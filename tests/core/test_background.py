import asyncio
from contextlib import suppress

import pytest

from router.core.background import BackgroundWork, in_background


async def test_a_job_that_swallows_a_cancellation_still_ends():
    started = asyncio.Event()

    async def job():
        started.set()
        with suppress(asyncio.CancelledError):
            await asyncio.Event().wait()
        await asyncio.Event().wait()

    async with asyncio.timeout(30), in_background(job()):
        await started.wait()


async def test_an_error_of_the_block_is_raised_as_itself():
    with pytest.raises(KeyError):
        async with in_background(asyncio.Event().wait()):
            raise KeyError


async def test_work_in_hand_finishes_though_other_work_fails_or_is_cancelled():
    done = []

    async def work(error=None):
        if error:
            raise error
        await asyncio.sleep(0.01)
        done.append(True)

    afterwards = BackgroundWork()
    async with afterwards.running():
        for error in (ValueError, asyncio.CancelledError, None):
            afterwards.do(work(error))
    assert done == [True]
