import sqlite3
from contextlib import closing
from pathlib import Path

import pytest


@pytest.fixture
def shop(modelled_desk):
    """The shop's database, to plant things in and to watch. It is put back afterwards."""
    path = Path(modelled_desk.environment["SHOP_DATA_DIR"]) / "shop.sqlite"
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        yield database
    modelled_desk.reset()
