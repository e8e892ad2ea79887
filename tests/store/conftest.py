from tests.levels.conftest import bare_redis, database, receiver  # noqa: F401
