"""Narrow windows that a random run would seldom hit."""

import asyncio
import os
import signal

import pytest

from router.bus import subjects
from router.bus.connection import open_bus
from router.bus.discovery import Directory, retire
from router.bus.streams import start_desk_streams
from router.store import keys
from router.store.database import open_database
from tests.deploy.servers import ports, running, settings
from tests.records.test_trail import CANCEL, refusing_audit, settings_of
from tests.support.customer import proposed
from tests.support.desk import eventually


@pytest.fixture
async def bus(tmp_path):
    port = ports("nats")["nats"]
    with running(["nats-server", "-a", "127.0.0.1", "-p", port, "-js", "-sd", "."], tmp_path / "nats.log", port=port):
        given = settings(nats_url=f"nats://127.0.0.1:{port}")
        async with open_bus(given, "test") as opened:
            await start_desk_streams(opened, given)
            yield opened


async def test_a_drained_subscription_has_all_that_was_sent_before(bus):
    heard = []

    async def hear(message):
        heard.append(message.data)

    for _ in range(200):
        subscription = await bus.client.subscribe("news", cb=hear)
        await bus.client.publish("news", b"x" * 50_000)
        await subscription.drain()
    assert len(heard) == 200


async def test_the_directory_is_read_without_a_consumer_that_could_go_silent(bus):
    directory = Directory(bus)
    await directory.read()
    assert directory.manifests == ()
    await retire(bus, "orders", "1.0.0")
    asked = await bus.client.subscribe("$JS.API.CONSUMER.>")
    await directory.read()
    assert (directory.manifests, asked.pending_msgs) == ((), 0)
    assert (await bus.jetstream.stream_info(f"KV_{subjects.CONTRACTS_BUCKET}")).state.messages == 1


async def test_an_outcome_that_only_a_crashed_coordinator_knew_is_still_recorded(battered_desk):
    desk, customer = battered_desk, battered_desk.customer()
    operator = desk.token("auditor", roles=["operator"])
    proposal = proposed(customer.say(CANCEL))

    def records(**query):
        wanted = "&".join(f"{name}={value}" for name, value in query.items())
        return desk.request(operator, "GET", f"/v1/operator/audit?{wanted}")["records"]

    eventually(
        lambda: records(proposal_id=proposal["id"]) and records(conversation_id=customer.conversation, action="preview")
    )
    eventually(lambda: not records(actor="auditor", outcome="started"))
    async with refusing_audit(desk, after=1):  # room for the confirmation, and none for the outcome
        assert "is cancelled" in (await asyncio.to_thread(customer.confirm, proposal))["reply"]
        await asyncio.to_thread(customer.reject, proposal)  # too late, and tells the outcome again
        os.kill(desk.state["pids"]["desk"], signal.SIGKILL)
    async with open_database(settings_of(desk)) as database:
        await database.redis.zadd(keys.UNSETTLED, {proposal["id"]: 0}, xx=True)  # spares the reconciler's wait
    desk.recover()

    [write] = eventually(lambda: records(proposal_id=proposal["id"], action="write", outcome="ok"))
    assert (write["actor"], len(desk.refunds("SO-10088"))) == ("desk", 1)
