"""Sending Lua scripts and reads to Redis. Those that arrive while it is busy go together, for one disk sync.

Thousands of streams and waiting requests can wake at once. With a connection each they would queue for the pool,
and the scripts that renew leases would queue behind them.
"""

import asyncio
from importlib.resources import files
from itertools import islice
from typing import Any

from hiredis import pack_command
from redis.asyncio import Redis
from redis.exceptions import NoScriptError, ResponseError

_AT_ONCE = 200


class Scripts:
    """A script is never sent twice, unless Redis says that it did not run."""

    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        source = {
            file.name.removesuffix(".lua"): file.read_text() for file in (files("router.store") / "lua").iterdir()
        }
        shared = source.pop("prelude") + source.pop("admission") + source.pop("accounts") + source.pop("confirmed")
        self._scripts = {name: redis.register_script(shared + text) for name, text in source.items()}
        self._waiting: list[tuple[bytes, asyncio.Future[Any]]] = []
        self._sending: asyncio.Task[None] | None = None

    async def run(self, name: str, keys: list[str], arguments: list[str | int]) -> Any:
        script, answer = self._scripts[name], asyncio.get_running_loop().create_future()
        command: tuple[Any, ...] = ("EVALSHA", script.sha, len(keys), *keys, *arguments)
        self._waiting.append((pack_command(command), answer))
        self._sending = self._sending or asyncio.create_task(self._send())
        try:
            return await answer
        except NoScriptError:  # a restarted server; this call loads it
            return await script(keys, arguments)

    async def _send(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting[:_AT_ONCE], self._waiting[_AT_ONCE:]
            try:
                results = await self._exchange([command for command, _ in batch])
            except Exception as error:  # those behind it would only wait to fail in turn
                batch, self._waiting = batch + self._waiting, []
                results = [error] * len(batch)
            for (_, answer), result in zip(batch, results, strict=True):
                if not answer.done():
                    (answer.set_exception if isinstance(result, Exception) else answer.set_result)(result)
        self._sending = None

    async def _exchange(self, commands: list[bytes]) -> list[Any]:
        """What a pipeline does, for much less CPU."""
        pool: Any = self._redis.connection_pool  # its methods are not annotated
        connection, results = await pool.get_connection(), []
        try:
            await connection.send_packed_command(b"".join(commands))
            for _ in commands:
                try:
                    results.append(await connection.read_response())
                except ResponseError as error:
                    results.append(error)
        except BaseException:
            await connection.disconnect(nowait=True)  # or its next user would read these replies
            raise
        finally:
            await pool.release(connection)
        return results


RedisCommand = tuple[str | int, ...]


class Reads:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._waiting: dict[RedisCommand, list[asyncio.Future[Any]]] = {}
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
