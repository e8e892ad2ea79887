"""Erasing traces with several gateways, each with its own index, on a bare NATS and Redis."""

import asyncio
import random
import time
from datetime import UTC, datetime

import pytest
from nats.js.errors import NotFoundError

from router.bus import subjects
from router.bus.connection import open_bus
from router.bus.streams import ensure_desk_streams
from router.coordinator.tracing import ParentTurn, Tracer
from router.core.spans import span
from router.gateway.indexes import Indexes
from router.lessons.backlog import unsure_misses
from router.messages import Identity
from router.records.trace_erasure import TraceEraser
from router.records.trace_index import TraceQuery, find_traces
from router.records.traces import Head, Trace, heads_in, packed, without
from router.store import erasure
from router.store.conversations import Conversations
from router.store.feedback import UnsureLog, UnsureMessage
from tests.deploy.servers import ports, running, settings


@pytest.fixture
async def bus(tmp_path):
    port = ports("nats")["nats"]
    command = ["nats-server", "-js", "-a", "127.0.0.1", "-p", port, "-sd", tmp_path / "nats"]
    with running(command, tmp_path / "log", port=port):
        async with open_bus(given := settings(nats_url=f"nats://127.0.0.1:{port}"), "test") as opened:
            await ensure_desk_streams(opened, given)
            yield opened


@pytest.fixture
def gateways(bus, database, tmp_path):
    return [Indexes(bus, settings(data_dir=tmp_path / name), database) for name in ("one", "two", "two")]


def trace(customer, conversation, number=1, days_ago=0):
    facts = {"kind": "message", "seconds": 1, "language": "en", "level": "rules", "outcome": "answered"}
    ids = {"trace_id": f"{conversation}-{number}", "conversation_id": conversation, "number": number}
    at = time.time() - days_ago * 86_400
    head = Head(format=1, customer=customer, text=f"said {customer}", at=at, **ids, **facts)
    return packed(Trace(head=head, spans=()))


async def stream(bus):
    found = []
    for sequence in range((await bus.jetstream.stream_info(subjects.TRACE_STREAM)).state.last_seq):
        try:
            found += heads_in((await bus.jetstream.get_msg(subjects.TRACE_STREAM, sequence + 1)).data)
        except NotFoundError:
            continue
    return found


async def searched(gateway):
    return sorted(head.text for head in (await find_traces(gateway.traces, TraceQuery(limit=200))).traces)


@pytest.mark.parametrize("seed", range(3))
async def test_gateways_that_erase_at_once_lose_no_other_trace_and_no_figure(bus, database, gateways, tmp_path, seed):
    chance, names = random.Random(seed), ["ann", "bob", "cyd", "stays"]
    conversations = {name: await Conversations(database).create(name) for name in names}
    for number in range(1, 13):
        batch = (trace(name, conversations[name], number) for name in [*chance.sample(names[:3], 2), "stays"])
        await bus.jetstream.publish(subjects.TRACE, b"".join(batch))
    await asyncio.gather(*(gateway.traces.catch_up() for gateway in gateways))

    async def erase(gateway, name):
        await asyncio.sleep(chance.random() / 50)
        await gateway.eraser.conversations(name)
        await gateway.eraser.follow_up()

    await asyncio.gather(*map(erase, gateways, names))
    assert sorted(head.text for head in await stream(bus)) == [""] * 24 + ["said stays"] * 12
    for gateway in gateways:
        assert await searched(gateway) == ["said stays"] * 12
        [(turns,)] = await gateway.traces.query("SELECT sum(count) FROM tallies WHERE measure = 'turn'")
        assert turns == 36
    held = b"".join(file.read_bytes() for file in tmp_path.glob("*/index/*"))
    assert [name for name in names if f"said {name}".encode() in held] == ["stays"]


async def test_another_gateway_finishes_what_a_dead_one_began(bus, database, gateways):
    own, other = [await Conversations(database).create(name) for name in ("ann", "bob")]
    batches = [trace("ann", own, number) + trace("bob", other, number) for number in (1, 2)]
    for batch in batches:
        await bus.jetstream.publish(subjects.TRACE, batch)
    await erasure.erase_conversation(database, own, "ann")
    await bus.jetstream.publish(subjects.TRACE, without(batches[0], [own]))  # and it died before it could delete
    await gateways[1].eraser.follow_up()
    assert sorted(head.text for head in await stream(bus)) == ["", "", "said bob", "said bob"]


async def test_an_erasure_stays_pending_while_it_cannot_reach_the_stream(bus, database, gateways):
    await gateways[0].eraser.conversations("ann")
    await bus.jetstream.delete_stream(subjects.TRACE_STREAM)
    with pytest.raises(TimeoutError):
        await gateways[0].eraser.follow_up()
    assert (await erasure.pending(database)).fresh == {"ann"}


async def test_a_trace_that_is_stored_just_after_the_erasure_goes_too(bus, database, gateways):
    own = await Conversations(database).create("ann")
    await gateways[0].eraser.conversations("ann")
    await gateways[0].eraser.follow_up()
    await bus.jetstream.publish(subjects.TRACE, trace("ann", own))
    await gateways[1].eraser.follow_up()
    assert [head.text for head in await stream(bus)] == [""]


async def test_a_coordinator_stores_nothing_that_waited_through_an_erasure(bus, database):
    async def look_up(*_):
        return ()

    tracer, doubts = Tracer(bus, database), UnsureLog(database, 9)
    conversations = {name: await Conversations(database).create(name) for name in ("ann", "bob")}
    for name, conversation in conversations.items():
        cause = ParentTurn("t", conversation, Identity(customer=name), "en", ())
        with tracer.aside("summary", cause), span("tool", "read", f"said {name}"):
            pass
    await erasure.erase_conversation(database, conversations["ann"], "ann")
    await tracer.flush(look_up)
    stored = (await bus.jetstream.get_msg(subjects.TRACE_STREAM, 1)).data
    assert b"said bob" in stored and b"ann" not in stored
    for name, conversation in conversations.items():
        await doubts.add(conversation, [UnsureMessage(text=name, language="en", at=datetime.now(UTC))], f"trace-{name}")
    assert [doubt.text for doubt in await doubts.latest(9)] == ["bob"]
    assert [miss.trace_id for miss in await unsure_misses(doubts)] == ["trace-bob"]


async def test_a_copy_does_not_outlive_the_retention_of_its_traces(bus, gateways):
    for number, days_ago in enumerate((29, 31), 1):
        await bus.jetstream.publish(subjects.TRACE, trace(f"{days_ago} days ago", "c", number, days_ago))
    for gateway in gateways[:2]:
        await gateway.traces.catch_up()
    for gateway in gateways[:2]:
        await TraceEraser(bus, gateway.traces, gone=None).tidy()
        assert await searched(gateway) == [head.text for head in await stream(bus)] == ["said 29 days ago"]
