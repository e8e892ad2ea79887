"""A SQLite index of a JetStream stream. The stream is the truth: the file can be deleted, and is then made again."""

import asyncio
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import structlog
from nats.js.errors import NotFoundError

from router.bus.connection import Bus

log = structlog.get_logger()

LISTED = "(SELECT value FROM json_each(?))"
"""SQL for the values of a parameter that is a JSON list."""
_AT_ONCE = 16
_PATIENCE_SECONDS = 2


class IndexUnavailable(OSError):
    """The file cannot be written or read. The message is for an operator."""


@dataclass(frozen=True)
class Layout:
    stream: str
    schema: str
    """Makes the table `rows`, whose first column is `sequence`, and its indexes. Changing it rebuilds the file."""
    rows: Callable[[bytes], Iterable[Sequence[Any]]]
    """A message's rows, less their first column. Of rows with one unique key, the latest stands."""


class Index:
    def __init__(self, bus: Bus, layout: Layout, directory: Path) -> None:
        self._bus, self._layout, self._path = bus, layout, directory / f"{layout.stream.lower()}.sqlite"
        self._catching_up: asyncio.Task[None] | None = None
        self._behind = False

    async def query(self, sql: str, parameters: Sequence[Any] = ()) -> list[sqlite3.Row]:
        """It holds all that the stream does, unless a rebuild is still under way."""
        try:
            return await self._query(sql, parameters)
        except IndexUnavailable:  # a damaged file has been removed by now
            return await self._query(sql, parameters)

    @property
    def behind(self) -> bool:
        """Whether the last query may have missed something: a rebuild is under way, or NATS did not answer."""
        return self._behind

    async def _query(self, sql: str, parameters: Sequence[Any]) -> list[sqlite3.Row]:
        for _ in range(1 + (self._catching_up is not None)):  # one that is running may have looked too early
            await asyncio.wait([following := self._started()], timeout=_PATIENCE_SECONDS)
        failure = following.exception() if following.done() else TimeoutError()
        if isinstance(failure, IndexUnavailable):
            raise failure
        self._behind = failure is not None
        return await asyncio.to_thread(self._execute, sql, parameters)

    async def change(self, sql: str, parameters: Sequence[Any] = ()) -> None:
        """Run a statement on this gateway's file alone."""
        await asyncio.to_thread(self._execute, sql, parameters)

    async def message(self, sequence: int) -> bytes | None:
        """Return the stream's message, or None once it has aged out."""
        try:
            return (await self._bus.jetstream.get_msg(self._layout.stream, sequence, direct=True)).data
        except NotFoundError:
            return None

    async def catch_up(self) -> None:
        await self._started()

    def _started(self) -> asyncio.Task[None]:
        if self._catching_up is None:
            self._catching_up = asyncio.create_task(self._follow())
            self._catching_up.add_done_callback(self._ended)
        return self._catching_up

    def _ended(self, task: asyncio.Task[None]) -> None:
        self._catching_up = None
        if not task.cancelled() and (error := task.exception()):
            log.warning("an index is behind", stream=self._layout.stream, cause=repr(error))

    async def _follow(self) -> None:
        # Gateways can share the file. Read in this order, another's progress is never ahead of the stream's end.
        seen = await asyncio.to_thread(self._execute, "SELECT sequence FROM progress", ())
        info = await self._bus.jetstream.stream_info(self._layout.stream)
        rewound = any(row["sequence"] > info.state.last_seq for row in seen)
        first, last = info.state.first_seq, info.state.last_seq
        done = await asyncio.to_thread(self._resume, f"{info.created} {self._layout.schema}", first, rewound)
        for start in range(max(done + 1, first, 1), last + 1, _AT_ONCE):
            sequences = range(start, min(start + _AT_ONCE, last + 1))
            await asyncio.to_thread(self._add, done, sequences, await asyncio.gather(*map(self.message, sequences)))
            done = sequences[-1]

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        """Open the file for one transaction."""
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self._path, timeout=10)) as connection, connection:
                connection.row_factory = sqlite3.Row
                connection.executescript(
                    "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;"
                    "CREATE TABLE IF NOT EXISTS progress (made_from TEXT, sequence INTEGER);"
                )
                yield connection
        except (OSError, sqlite3.DatabaseError) as error:
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_IOERR) & 0xFF
            if code == sqlite3.SQLITE_ERROR:  # the SQL's fault
                raise
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                for suffix in ("", "-wal", "-shm"):
                    Path(f"{self._path}{suffix}").unlink(missing_ok=True)
            raise IndexUnavailable(
                f"The gateway cannot use {self._path}: {error}. It needs a data directory that it can write to."
            ) from error

    def _resume(self, made_from: str, first: int, rewound: bool) -> int:
        """The last sequence that is indexed. Rows that the stream has dropped are dropped."""
        with self._connect() as connection:
            stored = connection.execute("SELECT * FROM progress").fetchone()
            if stored and stored["made_from"] == made_from and not rewound:
                connection.execute("DELETE FROM rows WHERE sequence < ?", (first,))
                return int(stored["sequence"])
            emptying = "BEGIN IMMEDIATE; DROP TABLE IF EXISTS rows; DELETE FROM progress;"
            connection.executescript(emptying + self._layout.schema)
            connection.execute("INSERT INTO progress VALUES (?, 0)", (made_from,))
            connection.executescript("VACUUM")  # free pages can hold rows that were deleted without `secure_delete`
            return 0

    def _add(self, after: int, sequences: range, messages: list[bytes | None]) -> None:
        rows: list[Sequence[Any]] = []
        for sequence, message in zip(sequences, messages, strict=True):
            try:
                rows += [(sequence, *row) for row in self._layout.rows(message)] if message else []
            except ValueError:
                log.error("a record cannot be read", stream=self._layout.stream, sequence=sequence)
        with self._connect() as connection:
            # Of two gateways that share the file, the slower must not put back rows that the faster has replaced.
            connection.execute("BEGIN IMMEDIATE")
            done = connection.execute("SELECT ifnull(max(sequence), 0) FROM progress").fetchone()[0]
            if done < after:  # the other has begun it again, so these rows would leave a gap
                raise IndexUnavailable("another gateway is making it again")
            if rows := [row for row in rows if row[0] > done]:
                connection.executemany(f"INSERT OR REPLACE INTO rows VALUES ({','.join('?' * len(rows[0]))})", rows)
            connection.execute("UPDATE progress SET sequence = ?", (max(sequences[-1], done),))

    def _execute(self, sql: str, parameters: Sequence[Any]) -> list[sqlite3.Row]:
        with self._connect() as connection:
            made = connection.execute("SELECT 1 FROM progress").fetchone()
            return connection.execute(sql, parameters).fetchall() if made else []
