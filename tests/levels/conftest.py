import pytest

from router.store.database import open_database
from tests.deploy.servers import ports, running, settings
from tests.levels.receiver import receiving


@pytest.fixture(scope="session")
def bare_redis(tmp_path_factory):
    port, log = ports("redis")["redis"], tmp_path_factory.mktemp("levels") / "redis.log"
    with running(["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""], log, port=port):
        yield f"redis://127.0.0.1:{port}/0"


@pytest.fixture
async def database(bare_redis):
    async with open_database(settings(redis_url=bare_redis)) as opened:
        await opened.redis.flushall()
        yield opened


@pytest.fixture
def receiver():
    with receiving() as listening:
        yield listening
