from tests.levels.conftest import bare_redis, database  # noqa: F401
