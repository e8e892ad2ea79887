"""Opening the SQLite file, and the transactions that everything else runs in."""

import asyncio
import secrets
import sqlite3
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from ..domain.refusals import Code, Refusal

VERSION = 1
LOCK_WAIT_SECONDS = 5.0
RECORD_TABLES = (  # each before those that it refers to
    *("outbox", "invoices", "units", "refunds", "ledger"),
    *("orders", "variants", "products", "payment_methods", "customers"),
)

T = TypeVar("T")


class DatabaseFileError(Exception):
    """The file is not one that this release of the shop can use."""


def connect(path: Path) -> sqlite3.Connection:
    """Open a shop database, creating an empty one if there is none."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists():
        path.touch(mode=0o600)
    db = sqlite3.connect(path, timeout=LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False)
    db.row_factory = sqlite3.Row
    try:
        empty = _is_empty(db, path)
        db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON")
        if empty:
            with transaction(db):
                if _is_empty(db, path):  # another process may have been first
                    _create_schema(db)
    except sqlite3.DatabaseError as error:
        db.close()
        raise DatabaseFileError(f"{path} cannot be opened as a shop database: {error}.") from error
    except DatabaseFileError:
        db.close()
        raise
    return db


def _is_empty(db: sqlite3.Connection, path: Path) -> bool:
    version, tables = db.execute(
        "SELECT user_version, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version"
    ).fetchone()
    if version > VERSION:
        raise DatabaseFileError(
            f"{path} was written by a newer release (schema {version}, and this one reads {VERSION}). "
            "Upgrade Switchdesk or use another data directory."
        )
    if version < VERSION and tables:
        raise DatabaseFileError(f"{path} is some other program's database.")
    return not tables


def _create_schema(db: sqlite3.Connection) -> None:
    # One statement at a time, because executescript would commit the open transaction.
    for statement in Path(__file__).with_name("schema.sql").read_text(encoding="utf-8").split(";\n"):
        db.execute(statement)
    db.execute("INSERT INTO secrets VALUES ('links', ?)", (secrets.token_bytes(32),))
    db.execute(f"PRAGMA user_version = {VERSION}")


@contextmanager
def transaction(db: sqlite3.Connection, *, commit: bool = True) -> Iterator[None]:
    """Hold the write lock from the first read, so that nothing checked can change before it is acted on."""
    db.execute("BEGIN IMMEDIATE")
    try:
        yield
        if commit:
            db.commit()
    finally:
        db.rollback()


@contextmanager
def snapshot(db: sqlite3.Connection) -> Iterator[sqlite3.Connection]:
    """Let several reads see one state."""
    db.execute("BEGIN")
    try:
        yield db
    finally:
        db.rollback()


def insert(db: sqlite3.Connection, table: str, **columns: object) -> int:
    """Add a row and return its rowid. The table and column names must come from code, never from input."""
    marks = ", ".join("?" * len(columns))
    cursor = db.execute(f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({marks})", tuple(columns.values()))
    return cursor.lastrowid or 0


def clear(db: sqlite3.Connection) -> None:
    """Delete every record and kept answer. The key that signs links stays, because a running shop holds it."""
    for table in ("answers", *RECORD_TABLES):
        db.execute(f"DELETE FROM {table}")


def link_key(db: sqlite3.Connection) -> bytes:
    return bytes(db.execute("SELECT value FROM secrets WHERE name = 'links'").fetchone()[0])


class Database:
    """Reads are indexed and run on the event loop. Writes wait for the disk, so they queue on a thread of their own."""

    def __init__(self, path: Path) -> None:
        self._writer = connect(path)
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="shop-writer")
        self.reader = connect(path)
        self.reader.execute("PRAGMA query_only = ON")

    async def write(self, work: Callable[[sqlite3.Connection], T], *, commit: bool = True) -> T:
        """Run `work` in one transaction. Once begun, it finishes even if the caller is cancelled."""

        def run() -> T:
            try:
                with transaction(self._writer, commit=commit):
                    return work(self._writer)
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                    raise Refusal(Code.busy) from error
                raise

        return await asyncio.get_running_loop().run_in_executor(self._thread, run)

    def close(self) -> None:
        self._thread.shutdown()
        self.reader.close()
        self._writer.close()
