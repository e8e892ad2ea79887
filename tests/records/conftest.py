import pytest

from tests.levels.conftest import bare_redis, database  # noqa: F401
from tests.support.desk import eventually


@pytest.fixture
def operator(desk):
    with desk.customer("auditor", roles=["operator"]).http as http:
        yield http


@pytest.fixture
def trail(operator):
    """The records that match, oldest first, once there are `count`."""

    def records(count=1, **wanted):
        def enough():
            found = operator.get("/v1/operator/audit", params=wanted).raise_for_status().json()["records"]
            return len(found) >= count and found[::-1]

        return eventually(enough)

    return records
