"""A connector's record of its writes: each idempotency key with its first answer, and the steps taken so far.

Every change is synced before the call that it announces, so the file knows of all that the shop may have done.
"""

import json
import sqlite3
import time
import uuid
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, cast

from ..shop.api.idempotency import KEPT_SECONDS, Answer
from ..shop.domain.language import Language
from ..shop.domain.refusals import Refusal
from ..shop.settings import SettingsError
from .client import UnknownOutcome

T = TypeVar("T")

FORMAT = 1
_SCHEMA = f"""
    BEGIN;
    CREATE TABLE writes (
        id TEXT PRIMARY KEY, customer_id TEXT NOT NULL, key TEXT NOT NULL, action TEXT NOT NULL,
        order_id TEXT NOT NULL, request TEXT, fingerprint TEXT NOT NULL, language TEXT NOT NULL,
        started_at INTEGER NOT NULL, status INTEGER, answer TEXT, UNIQUE (customer_id, key)
    );
    CREATE INDEX unfinished ON writes (order_id) WHERE status IS NULL;
    CREATE INDEX by_age ON writes (started_at);
    CREATE TABLE steps (
        write_id TEXT NOT NULL REFERENCES writes ON DELETE CASCADE, name TEXT NOT NULL, result TEXT,
        PRIMARY KEY (write_id, name)
    );
    PRAGMA user_version = {FORMAT};
    COMMIT;
"""


@dataclass(frozen=True)
class Write:
    """One confirmed write. Its `id` is the same on every attempt, so it can mark what is made in the shop."""

    db: sqlite3.Connection
    id: str
    action: str
    order_id: str
    request: str
    fingerprint: str
    language: Language
    answer: Answer | None

    async def step(
        self, name: str, call: Callable[[], Awaitable[T]], look: Callable[[], Awaitable[T | None]] | None = None
    ) -> T:
        """Make one changing call at most once, and keep its result, which must be JSON.

        A finished step gives its result again. For one that was cut short, `look` asks the shop: it gives the result
        if the call took effect, or None to have it made again. Without `look`, the outcome stays unknown.
        A `Refusal` from `call` promises that this call changed nothing.
        """
        if self.done(name):
            return cast(T, self.result(name))
        interrupted, result = self.begun(name), None
        if interrupted:
            if look is None:
                raise UnknownOutcome(f"The step `{name}` was cut short.")
            result = await look()
        if result is None:
            self.db.execute("INSERT OR IGNORE INTO steps VALUES (?, ?, NULL)", (self.id, name))
            try:
                result = await call()
            except Refusal:
                if not interrupted:  # otherwise the first call may have landed late, and be why this one is refused
                    self.db.execute("DELETE FROM steps WHERE write_id = ? AND name = ?", (self.id, name))
                raise
        self.db.execute(
            "UPDATE steps SET result = ? WHERE write_id = ? AND name = ?", (json.dumps(result), self.id, name)
        )
        return result

    def keep(self, name: str, value: T) -> T:
        """Record a value that changes nothing, such as a preview, and give the first one recorded under this name."""
        self.db.execute("INSERT OR IGNORE INTO steps VALUES (?, ?, ?)", (self.id, f"={name}", json.dumps(value)))
        return cast(T, self.kept(name))

    def kept(self, name: str) -> Any:
        return self.result(f"={name}")

    def begun(self, name: str) -> bool:
        return name in self._steps()

    def done(self, name: str) -> bool:
        return self._steps().get(name) is not None

    def result(self, name: str) -> Any:
        """A finished step's result, and otherwise None."""
        return json.loads(self._steps().get(name) or "null")

    @property
    def touched(self) -> bool:
        """Whether the shop may hold a change of this write's."""
        return any(not name.startswith("=") for name in self._steps())

    def forget_steps(self) -> None:
        """Vouch that the shop holds nothing of this write any more. Only then can a `Refusal` follow a step."""
        self.db.execute("DELETE FROM steps WHERE write_id = ?", (self.id,))

    def _steps(self) -> dict[str, str | None]:
        return dict(self.db.execute("SELECT name, result FROM steps WHERE write_id = ?", (self.id,)))


class WriteLog:
    """One process holds the file at a time, since it is that process which keeps an order's writes in turn."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            path.touch(0o600)
        self._db = db = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        try:
            db.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;"
            )
            [(found,)] = db.execute("PRAGMA user_version")
            if found == 0:
                db.executescript(_SCHEMA)
        except sqlite3.Error as error:
            db.close()
            raise SettingsError(f"Cannot open {path}: {error}. Only one connector may use it at a time.") from error
        if found not in (0, FORMAT):
            db.close()
            raise SettingsError(f"{path} has format {found}, and this version reads format {FORMAT}.")

    def find(self, customer_id: str, key: str) -> Write | None:
        return next(iter(self._writes("customer_id = ? AND key = ?", customer_id, key)), None)

    def unfinished(self, order_id: str | None = None) -> list[Write]:
        return self._writes("status IS NULL AND order_id = coalesce(?, order_id)", order_id)

    def begin(
        self, customer_id: str, key: str, action: str, order_id: str, request: str, fingerprint: str, language: Language
    ) -> Write:
        write = Write(self._db, uuid.uuid4().hex, action, order_id, request, fingerprint, language, None)
        self._db.execute(
            "INSERT INTO writes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL)",
            (write.id, customer_id, key, action, order_id, request, fingerprint, language, int(time.time())),
        )
        return write

    def finish(self, write: Write, answer: Answer) -> Answer:
        self._db.execute("UPDATE writes SET status = ?, answer = ?, request = NULL WHERE id = ?", (*answer, write.id))
        self._db.execute(
            "DELETE FROM writes WHERE status IS NOT NULL AND started_at < ?", (int(time.time()) - KEPT_SECONDS,)
        )
        return answer

    def forget(self, write: Write) -> None:
        self._db.execute("DELETE FROM writes WHERE id = ?", (write.id,))

    def close(self) -> None:
        self._db.close()

    def _writes(self, condition: str, *values: object) -> list[Write]:
        columns = "id, action, order_id, coalesce(request, ''), fingerprint, language, status, answer"
        rows = self._db.execute(f"SELECT {columns} FROM writes WHERE {condition} ORDER BY rowid", values).fetchall()
        return [
            Write(self._db, name, action, order, request, mark, language, Answer(status, body) if status else None)
            for name, action, order, request, mark, language, status, body in rows
        ]
