"""A pool of connections that follows Redis's address to its new primary.

A server that is demoted to a replica keeps its clients, and refuses their writes for as long as they stay.
"""

from typing import Any
from weakref import WeakSet

from redis.asyncio import BlockingConnectionPool
from redis.asyncio.connection import AbstractConnection
from redis.exceptions import MasterDownError, ReadOnlyError


class PrimaryPool(BlockingConnectionPool):
    """Once one connection has met a replica, each connects afresh before its next use. No command is repeated."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._current = current = WeakSet[AbstractConnection]()

        class Watched(self.connection_class):  # type: ignore[name-defined,misc]  # the URL's scheme chose it
            async def read_response(self, *arguments: Any, **keywords: Any) -> Any:
                if keywords.get("push_request") and self not in current:  # a subscription never goes back to the pool
                    raise ConnectionError("The Redis that was subscribed to is no longer the primary.")
                try:
                    return await super().read_response(*arguments, **keywords)
                except (ReadOnlyError, MasterDownError):
                    current.clear()
                    raise

        self.connection_class = Watched

    async def ensure_connection(self, connection: AbstractConnection) -> None:
        if connection not in self._current:
            await connection.disconnect(nowait=True)
            self._current.add(connection)
        await super().ensure_connection(connection)
