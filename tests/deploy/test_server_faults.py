"""Servers of the operator's own that are short of room, or change their role."""

import asyncio
import re
from contextlib import ExitStack, asynccontextmanager, closing, suppress

import pytest
import redis
from redis.exceptions import ReadOnlyError

from router.bus.connection import open_bus
from router.bus.streams import ensure_task_queue, start_desk_streams
from router.core.background import every, in_background
from router.errors import SetupError
from router.gateway.changes import Changes
from router.store import keys
from router.store.database import open_database
from tests.deploy.servers import ports, running, settings
from tests.deploy.test_accounts import until
from tests.support.desk import ROOT


@asynccontextmanager
async def nats_with(limits, directory, **given):
    port = ports("nats")["nats"]
    (directory / "nats.conf").write_text(f'listen: "127.0.0.1:{port}"\njetstream {{ store_dir: ".", {limits} }}\n')
    chosen = settings(nats_url=f"nats://127.0.0.1:{port}", **given)
    with running(["nats-server", "-c", "nats.conf"], directory / "nats.log", port=port):
        async with open_bus(chosen, "test") as bus:
            yield bus, chosen


@pytest.mark.parametrize(
    ("limits", "cause"),
    [
        ("max_file_store: 900MB", "too little disk: the desk reserves 1088 MiB, of which trace_megabytes is 1024"),
        ("max_memory_store: 0, max_file_store: 10GB", "no memory storage.*max_memory_store.*memoryStore.enabled"),
    ],
)
async def test_a_nats_without_room_is_named_as_the_cause(tmp_path, limits, cause):
    async with nats_with(limits, tmp_path) as (bus, chosen):
        with pytest.raises(SetupError, match=cause):
            await start_desk_streams(bus, chosen)


async def test_the_cure_for_too_little_disk_works(tmp_path):
    async with nats_with("max_file_store: 900MB", tmp_path, trace_megabytes=400) as (bus, chosen):
        await start_desk_streams(bus, chosen)
        assert (await bus.jetstream.stream_info("SD_TRACES")).config.max_bytes == 400 * 2**20


@asynccontextmanager
async def forwarding(target):
    """An address like a managed Redis's: new connections go to `target[0]`, and old ones stay where they are."""

    async def pipe(reader, writer):
        with closing(writer), suppress(ConnectionError):
            while data := await reader.read(65_536):
                writer.write(data)

    async def join(reader, writer):
        theirs = await asyncio.open_connection("127.0.0.1", target[0])
        await asyncio.gather(pipe(reader, theirs[1]), pipe(theirs[0], writer))

    with closing(await asyncio.start_server(join, "127.0.0.1", 0)) as server:
        yield server.sockets[0].getsockname()[1]


async def test_after_a_failover_one_write_fails_and_every_connection_moves_to_the_new_primary(tmp_path):
    old, new = ports("old", "new").values()
    with ExitStack() as stack:
        for port in (old, new):
            command = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""]
            stack.enter_context(running(command, tmp_path / f"{port}.log", port=port))
        demoted, promoted = (stack.enter_context(redis.Redis("127.0.0.1", port, protocol=2)) for port in (old, new))
        target = [old]
        async with forwarding(target) as port, open_database(settings(redis_url=f"redis://127.0.0.1:{port}")) as store:

            async def subscribed():
                return (promoted if target == [new] else demoted).pubsub_numsub(keys.NEWS)[0][1]

            async with in_background(every(0.05, Changes(store).listen)):
                await until(subscribed)
                await asyncio.gather(*(store.redis.incr("before") for _ in range(8)))
                demoted.replicaof("127.0.0.1", new)
                target[0] = new

                with pytest.raises(ReadOnlyError):
                    await store.redis.eval("return redis.call('INCR', KEYS[1])", 1, "after")
                await asyncio.gather(*(store.redis.incr("after") for _ in range(8)))

                assert promoted.get("after") == b"8"
                demoted.publish(keys.NEWS, "c")  # sooner than its next ping
                await until(subscribed)


@pytest.mark.parametrize(
    "form", ["{}.v1_0_0.1.1.1.1.0", "_.hash.{}.v1_0_0.1.1.1.1.0", "hub.hash.{}.v1_0_0.1.1.1.1.0.x"]
)
async def test_a_specialist_acknowledges_in_either_form_and_only_its_own_tasks(fenced, form):
    await ensure_task_queue(fenced.desk, fenced.settings, "orders", "1.0.0")
    orders, heard = await fenced.connect("orders"), await fenced.desk.client.subscribe("$JS.ACK.>")
    await fenced.desk.client.flush()
    theirs, own = (f"$JS.ACK.{form.format(stream)}" for stream in ("SD_TASKS_invoices", "SD_TASKS_orders"))

    for subject in (theirs, "$JS.ACK.SD_TASKS_invoices.v1_0_0.SD_TASKS_orders.1.1.1.0", own):
        await orders.client.publish(subject, b"+WPI")

    assert (await heard.next_msg(5)).subject == own


def test_compose_and_kubernetes_pin_one_nats_that_has_the_fix_for_go_2025_3600():
    files = ("docker-compose.yml", "deploy/kubernetes/nats.yaml")
    [tag] = {re.search(r"image: nats:([\d.]+)", (ROOT / file).read_text())[1] for file in files}
    version = tuple(map(int, tag.split(".")))

    assert len(version) == 3 and version >= (2, 11, 1)
