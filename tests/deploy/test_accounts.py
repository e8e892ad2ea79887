"""What a specialist's NATS user can and cannot do under deploy/nats-accounts.conf."""

import asyncio
import json

import pytest
from nats.errors import NoRespondersError
from nats.js.errors import APIError

from router.bus import subjects
from router.bus.discovery import retire
from router.bus.streams import ensure_task_queue

OWN_TASK, OTHER_TASK = subjects.task("orders", "1.0.0"), subjects.task("invoices", "1.0.0")
OWN_KEY, OTHER_KEY = subjects.contract("orders", "1.0.0"), subjects.contract("invoices", "1.0.0")
PULL = "$JS.API.CONSUMER.MSG.NEXT.SD_TASKS_orders.v1_0_0"
INFO = "$JS.API.CONSUMER.INFO.SD_TASKS_orders.v1_0_0"


@pytest.fixture
async def desk(fenced):
    for name in ("orders", "invoices"):
        await ensure_task_queue(fenced.desk, fenced.settings, name, "1.0.0")
    await fenced.desk.jetstream.publish(OTHER_KEY, b"theirs")
    return fenced.desk


@pytest.fixture
async def orders(fenced):
    return await fenced.connect("orders")


async def until(check):
    async with asyncio.timeout(10):
        while not await check():  # noqa: ASYNC110
            await asyncio.sleep(0.01)


async def refused(bus, action, subject):
    async def said():
        return f'permissions violation for {action} to "{subject.lower()}"' in bus.last_error.lower()

    await until(said)


async def ask(bus, subject, body):
    """The client's own `request` cannot match a task, which arrives under the subject it was queued with."""
    inbox = await bus.client.subscribe(bus.client.new_inbox())
    await bus.client.publish(subject, body, reply=inbox.subject)
    return await inbox.next_msg(10)


async def queued(desk, name):
    return (await desk.jetstream.stream_info(subjects.task_stream(name))).state.messages


async def stored(desk, key):
    return (await desk.jetstream.get_last_msg("KV_sd_contracts", key)).data


async def test_a_specialist_takes_and_acknowledges_its_own_tasks(desk, orders):
    await desk.jetstream.publish(OWN_TASK, b"work")

    task = await ask(orders, PULL, b"1")
    await task.ack_sync(10)

    async def emptied():
        return await queued(desk, "orders") == 0

    assert task.data == b"work"
    await until(emptied)


async def test_a_replica_that_has_stopped_listening_is_sent_no_task(desk, orders):
    inbox = orders.client.new_inbox()
    listening = await orders.client.subscribe(inbox)
    await orders.client.publish(PULL, json.dumps({"batch": 8, "expires": 30 * 10**9}).encode(), reply=inbox)

    async def waiting():
        return (await desk.jetstream.consumer_info("SD_TASKS_orders", "v1_0_0")).num_waiting

    await until(waiting)
    await listening.drain()
    await orders.client.flush()  # the drain's own ping can overtake its unsubscription
    await desk.jetstream.publish(OWN_TASK, b"work")

    assert (await ask(orders, PULL, b"1")).metadata.num_delivered == 1


async def test_a_specialist_reaches_the_desk_on_its_own_subjects(desk, orders):
    own = [subjects.result("orders", "c", "r"), subjects.heartbeat("orders")]
    heard = await desk.client.subscribe("sd.>")
    await desk.client.flush()

    for subject in [*own, subjects.dead("orders"), subjects.permit("orders")]:
        await orders.client.publish(subject, b"mine")
        assert (await heard.next_msg(10)).subject == subject

    await orders.jetstream.publish(OWN_KEY, b"mine")
    assert await stored(desk, OWN_KEY) == b"mine"
    await retire(orders, "orders", "1.0.0")
    assert not await stored(desk, OWN_KEY)


async def test_a_ping_tells_a_live_replica_from_none(desk, orders):
    async def answer(message):
        await message.respond(b"")

    replica = await orders.client.subscribe(subjects.ping("orders", "1.0.0"), queue="replicas", cb=answer)
    await orders.client.flush()
    await orders.client.flush()  # the client writes a ping ahead of what it has buffered
    await desk.ping("orders", "1.0.0", 10)

    await replica.drain()
    with pytest.raises(NoRespondersError):
        await desk.ping("orders", "1.0.0", 10)


async def test_every_other_subject_is_refused(desk, orders):
    for subject in [
        OWN_TASK,
        OTHER_TASK,
        OTHER_KEY,
        subjects.WAKE,
        subjects.AUDIT,
        subjects.ROLL_CALL,
        subjects.result("invoices", "c", "r"),
        subjects.heartbeat("coordinator"),
        subjects.permit("invoices"),
        subjects.pong("invoices", "x"),
        "_INBOX_coordinator.x",
        "_R_.x",
        "$JS.API.CONSUMER.MSG.NEXT.SD_TASKS_invoices.v1_0_0",
        "$JS.ACK.SD_TASKS_invoices.v1_0_0.1.1.1.1.0",
        "$JS.API.CONSUMER.CREATE.SD_TASKS_orders",
        "$JS.API.STREAM.UPDATE.SD_TASKS_orders",
        "$JS.API.STREAM.PURGE.SD_TASKS_invoices",
        "$JS.API.STREAM.MSG.GET.SD_AUDIT",
    ]:
        await orders.client.publish(subject, b"{}")
        await refused(orders, "publish", subject)

    for subject in [">", OTHER_TASK, "sd.result.>", "_INBOX_coordinator.>", "_INBOX_invoices.>", "$KV.>"]:
        await orders.client.subscribe(subject)
        await refused(orders, "subscription", subject)

    assert (await queued(desk, "orders"), await queued(desk, "invoices")) == (0, 0)
    assert await stored(desk, OTHER_KEY) == b"theirs"


@pytest.mark.parametrize("reply", [OTHER_TASK, OTHER_KEY, "$JS.API.STREAM.PURGE.KV_sd_contracts"])
async def test_a_reply_subject_does_not_lead_into_the_desk(desk, orders, reply):
    for body in (b"first", b"second"):
        await desk.jetstream.publish(OWN_TASK, body)
    overheard = await desk.client.subscribe(reply)
    await desk.client.flush()

    for subject, body in [(PULL, b"1"), (INFO, b""), (OWN_KEY, b"mine"), (subjects.dead("orders"), b"mine")]:
        await orders.client.publish(subject, body, reply=reply)
        await ask(orders, subject, body)  # answered in order, so the first has been too
    await desk.client.flush()

    assert overheard.pending_msgs == 0
    assert await queued(desk, "invoices") == 0
    assert await stored(desk, OTHER_KEY) == b"theirs"


async def test_a_roll_up_header_erases_nobodys_contract(desk, orders):
    with pytest.raises(APIError, match="rollup not permitted"):
        await orders.jetstream.publish(OWN_KEY, b"mine", headers={"Nats-Rollup": "all"})

    assert await stored(desk, OTHER_KEY) == b"theirs"
