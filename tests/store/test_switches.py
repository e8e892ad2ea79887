"""What stands behind Redis's switches."""

import pytest

from router.bus.streams import start_desk_streams
from router.store import keys
from router.store.controls import Controls
from router.store.database import open_database
from tests.deploy.servers import ports, running, settings
from tests.deploy.test_server_faults import nats_with


@pytest.fixture
def connect(tmp_path):
    """Each connection stands for a process, with its own memory."""
    port = ports("redis")["redis"]
    with running(["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""], tmp_path / "log", port=port):
        yield lambda: open_database(settings(redis_url=f"redis://127.0.0.1:{port}"))


async def test_the_latest_position_of_each_switch_wins_whoever_restores_first(connect):
    async with connect() as one, connect() as other:
        behind, ahead = Controls(one), Controls(other)
        await behind.switch("a.tool", on=False)
        await ahead.switch("a.tool", on=True)
        await ahead.switch("writes", on=False)
        await one.redis.flushall()

        await behind.switch("b.tool", on=False)

        assert await ahead.switched_off() == await behind.switched_off() == {"writes", "b.tool"}


async def test_what_an_older_release_switches_is_believed_and_kept(connect):
    async with connect() as database:
        controls = Controls(database)
        await database.redis.sadd(keys.SWITCHES, "writes", "a.tool")
        assert await controls.switched_off() == {"writes", "a.tool"}
        await database.redis.srem(keys.SWITCHES, "a.tool")
        assert await controls.switched_off() == {"writes"}

        await database.redis.flushall()

        assert await controls.switched_off() == {"writes"}


async def test_writes_are_off_while_redis_is_new_and_nats_cannot_say(connect, tmp_path):
    async with connect() as database:
        async with nats_with("max_file_store: 10GB", tmp_path) as (bus, chosen):
            await start_desk_streams(bus, chosen)
            controls = Controls(database, bus)
            assert await controls.switched_off() == set()
        assert await controls.switched_off() == set()

        await database.redis.flushall()

        assert await controls.switched_off() == {"writes"}
