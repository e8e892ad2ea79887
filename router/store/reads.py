"""Reads that go to Redis together, on one connection.

Thousands of streams and waiting requests can wake at once. With a connection each they would queue for the pool,
and the scripts that renew leases would queue behind them.
"""

import asyncio
from itertools import islice
from typing import Any

from redis.asyncio import Redis

_AT_ONCE = 200

Command = tuple[str | int, ...]


class Reads:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._waiting: dict[Command, list[asyncio.Future[Any]]] = {}
        self._sending: asyncio.Task[None] | None = None

    def __call__(self, *command: str | int) -> asyncio.Future[Any]:
        """Those who ask the same thing before it is sent share one reply, which they must not change."""
        answer = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(command, []).append(answer)
        self._sending = self._sending or asyncio.create_task(self._send())
        return answer

    async def _send(self) -> None:
        while self._waiting:
            batch = {command: self._waiting.pop(command) for command in list(islice(self._waiting, _AT_ONCE))}
            pipeline, askers = self._redis.pipeline(transaction=False), list(batch.values())
            for command in batch:
                pipeline.execute_command(*command)
            try:
                results = await pipeline.execute(raise_on_error=False)
            except Exception as error:  # those behind it would only wait to fail in turn
                askers, self._waiting = [*askers, *self._waiting.values()], {}
                results = [error] * len(askers)
            for answers, result in zip(askers, results, strict=True):
                for answer in answers:
                    if not answer.done():
                        (answer.set_exception if isinstance(result, Exception) else answer.set_result)(result)
        self._sending = None
