"""The webhook's queue, against a real Redis and a receiver on loopback."""

import asyncio

import pytest
from pydantic import ValidationError
from structlog.testing import capture_logs

from router.errors import causes
from router.settings.sections import Webhook
from router.store import outbox
from tests.levels.receiver import SECRET, Receiver


async def queued(database, url):
    box = outbox.Outbox(database, Webhook(url=url, secret=SECRET))
    async with database.redis.pipeline() as batch:
        box.add(batch, "thing.happened", {"title": "发票"})
        await batch.execute()
    return box


async def skip_the_pause(database):
    for event_id in await database.redis.zrange(outbox.DUE, 0, -1):
        await database.redis.zadd(outbox.DUE, {event_id: 0})


async def test_a_failure_or_redirect_is_tried_again_later_under_the_same_id(database, receiver):
    receiver.statuses = [500, 307]
    box = await queued(database, receiver.url)
    for attempts in (1, 2, 3):
        await box.deliver()
        await box.deliver()
        assert len(receiver.heard) == attempts
        await skip_the_pause(database)
    assert receiver.events("thing.happened") == [{"title": "发票"}] * 3
    assert len({(path, headers["webhook-id"]) for path, headers, _ in receiver.heard}) == 1
    assert await database.redis.keys() == []


@pytest.mark.parametrize(("status", "attempts"), [(503, 9), (410, 1)])
async def test_retries_end(database, receiver, status, attempts):
    receiver.statuses = [status] * 20
    box = await queued(database, receiver.url)
    with capture_logs() as logs:
        for _ in range(12):
            await box.deliver()
            await skip_the_pause(database)
    assert len(receiver.heard) == attempts and not await box.waiting()
    assert logs[-1]["event"] == "a webhook was given up" and receiver.url not in str(logs)


async def test_an_event_outlives_the_replica_that_was_sending_it(database, receiver):
    with Receiver() as silent:  # it listens, and never answers
        sending = asyncio.create_task((await queued(database, silent.url)).deliver())
        connection, _ = await asyncio.to_thread(silent.get_request)
        sending.cancel()
        await asyncio.wait([sending])
        connection.close()
    survivor = outbox.Outbox(database, Webhook(url=receiver.url, secret=SECRET))
    await survivor.deliver()
    assert not receiver.heard
    await skip_the_pause(database)
    await survivor.deliver()
    assert len(receiver.events("thing.happened")) == 1


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"url": "https://example.com/hook"}, "needs a `secret`"),
        ({"url": "ftp://example.com", "secret": SECRET}, "scheme"),
        ({"secret": "whsec_c2hvcnQ="}, "24 to 64"),
        ({"secret": "密码" * 20}, "24 to 64"),
    ],
)
def test_a_bad_setting_names_its_cause(given, cause):
    with pytest.raises(ValidationError) as error:
        Webhook(**given)
    assert cause in causes(error.value)
