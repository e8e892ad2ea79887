"""When Redis's append-only file is rewritten after an erasure, and how often a customer may ask for one."""

import pytest
from redis.exceptions import NoPermissionError

from router.memory.customers import CustomerMemory
from router.messages import FactCard, Text
from router.store.conversations import NotAdmitted
from router.store.database import open_database
from router.store.erasure import REST_SECONDS, note_erasure, rewrite_if_requested
from router.store.feedback import UnsureLog
from tests.deploy.servers import ports, running, settings
from tests.support.desk import eventually

RESTING = "sd:rewrite:resting"


async def test_a_refused_rewrite_is_tried_again_after_a_rest_and_then_no_more(tmp_path):
    port = ports("redis")["redis"]
    command = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "", "--appendonly", "yes"]
    with running([*command, "--rdbcompression", "no"], tmp_path / "log", port=port):
        async with open_database(given := settings(redis_url=f"redis://127.0.0.1:{port}/0")) as database:
            redis, keeper, doubts = database.redis, CustomerMemory(given, database), UnsureLog(database, 9)

            async def rewrites():
                await rewrite_if_requested(database, doubts)
                return (await redis.info("persistence"))["aof_rewrites"]

            await keeper.learn("c", {"title": "Acme"}, {"title": FactCard(title=Text(en="T"))}, await database.now_ms())
            assert await rewrites() == 0
            await keeper.erase("c")
            await redis.execute_command("ACL", "SETUSER", "default", "-bgrewriteaof")
            with pytest.raises(NoPermissionError):
                await rewrites()
            await redis.execute_command("ACL", "SETUSER", "default", "+bgrewriteaof")
            assert await rewrites() == 0 and 0 < await redis.ttl(RESTING) <= REST_SECONDS
            for _ in range(2):
                await redis.delete(RESTING)
                assert await rewrites() == 1
            files = tmp_path / "appendonlydir"
            eventually(lambda: not list(files.glob("*.1.*")))
            assert [file.name for file in files.iterdir() if b"Acme" in file.read_bytes()] == []


async def test_erasing_everything_has_a_rate_limit_for_each_customer(database):
    database.admission = database.admission.model_copy(update={"per_minute": 1})
    await note_erasure(database, "ann")
    with pytest.raises(NotAdmitted):
        await note_erasure(database, "ann")
    await note_erasure(database, "bob")
