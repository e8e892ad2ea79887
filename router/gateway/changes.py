"""Hearing that a conversation changed, over one Redis subscription for the whole process.

News only hurries things along: every watcher also looks for itself after a silence.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from router.store import keys
from router.store.database import Database

_PING_SECONDS = 2


class Watcher:
    def __init__(self) -> None:
        self.answers: dict[int, str] = {}
        """The JSON of answers that came with the news, by turn number."""
        self.deaf = False
        """News may have been missed."""
        self._changed = False
        self._woken = asyncio.Event()

    def wake(self) -> None:
        self._changed = True
        self._woken.set()

    async def changed(self, seconds: float) -> bool:
        """Return False after that long without news."""
        timer = asyncio.get_running_loop().call_later(seconds, self._woken.set)  # far cheaper than a cancel scope
        try:
            await self._woken.wait()
        finally:
            timer.cancel()
        self._woken.clear()
        changed, self._changed = self._changed, False
        return changed


class Changes:
    def __init__(self, database: Database) -> None:
        self._redis = database.redis
        self._watchers: dict[str, set[Watcher]] = {}
        self.closing = False

    @contextmanager
    def watching(self, conversation_id: str) -> Iterator[Watcher]:
        watcher = Watcher()
        watchers = self._watchers.setdefault(conversation_id, set())
        watchers.add(watcher)
        try:
            yield watcher
        finally:
            watchers.remove(watcher)
            if not watchers:
                del self._watchers[conversation_id]

    def close(self) -> None:
        """End the event streams, whose clients resume on another replica."""
        self.closing = True
        self._wake_everyone()

    async def listen(self) -> None:
        """Raises when the connection fails or goes silent."""
        async with self._redis.pubsub() as subscription:
            await subscription.subscribe(keys.NEWS)
            pinged = False
            while True:
                message = await subscription.get_message(timeout=_PING_SECONDS)
                if message is None and pinged:
                    raise ConnectionError("Redis did not answer a ping")
                if pinged := message is None:
                    await subscription.ping()
                elif message["type"] == "message":
                    self._pass_on(*message["data"].split(" ", 2))
                elif message["type"] == "subscribe":
                    self._wake_everyone()

    def _pass_on(self, conversation_id: str, number: str = "", answer: str = "") -> None:
        for watcher in self._watchers.get(conversation_id, ()):
            if answer:
                watcher.answers[int(number)] = answer
            watcher.wake()

    def _wake_everyone(self) -> None:
        for watchers in self._watchers.values():
            for watcher in watchers:
                watcher.deaf = True
                watcher.wake()
