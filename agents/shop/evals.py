"""The hooks by which `switchdesk eval` gives each case fresh data, and sees what it changed."""

import sqlite3
from contextlib import closing
from datetime import date
from pathlib import Path

from .data import demo
from .data.database import RECORD_TABLES, clear, transaction
from .settings import database_in


def reset(data_dir: Path) -> None:
    with closing(_open(data_dir)) as db, transaction(db):
        clear(db)
        demo.seed(db, date.today())


def change(data_dir: Path, statement: str) -> None:
    """One SQL statement."""
    with closing(_open(data_dir)) as db:
        if not db.execute(statement).rowcount:
            raise ValueError("it changed no row")


def records(data_dir: Path) -> dict[str, object]:
    """The answers kept for idempotency are left out, since a refused write leaves one too."""
    with closing(_open(data_dir)) as db:
        return {table: [tuple(row) for row in db.execute(f"SELECT * FROM {table}")] for table in RECORD_TABLES}


def _open(data_dir: Path) -> sqlite3.Connection:
    db = sqlite3.connect(database_in(data_dir), isolation_level=None)
    db.row_factory = sqlite3.Row
    db.execute("PRAGMA synchronous = OFF")  # this data is thrown away
    return db
