import sqlite3
from contextlib import closing

import pytest

from tests.shop.client import running_shop


@pytest.fixture(scope="session")
def fresh_shop(tmp_path_factory):
    """Call it for the one running shop, put back to its demo data."""
    with (
        running_shop(tmp_path_factory.mktemp("shop")) as shop,
        closing(sqlite3.connect(shop.database)) as live,
        closing(sqlite3.connect(":memory:")) as demo,
    ):
        live.backup(demo)

        def restored():
            demo.backup(live)
            return shop

        yield restored


@pytest.fixture
def shop(fresh_shop):
    return fresh_shop()
