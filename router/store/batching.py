"""Sending Lua scripts and reads to Redis. Those that arrive while it is busy go together, for one disk sync.

Thousands of streams and waiting requests can wake at once. With a connection each they would queue for the pool,
and the scripts that renew leases would queue behind them.
"""

import asyncio
from collections.abc import Hashable, Iterator
from importlib.resources import files
from importlib.resources.abc import Traversable
from itertools import islice
from typing import Any, NamedTuple

from hiredis import pack_command
from redis.asyncio import Redis
from redis.exceptions import NoScriptError, ResponseError

_AT_ONCE = 200


class _Command(NamedTuple):
    name: str
    packed: bytes
    answers: list[asyncio.Future[Any]]


class Batcher:
    """Sends commands in the order given, on one connection at a time. It never sends one twice."""

    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._waiting: dict[Hashable, _Command] = {}
        self._sending: asyncio.Task[None] | None = None

    def read(self, *command: str | int) -> asyncio.Future[Any]:
        """Those who ask the same thing before it is sent share one reply, which they must not change."""
        return self._add(command, key=command)

    def write(self, *command: str | int) -> asyncio.Future[Any]:
        return self._add(command, key=object())

    def _add(self, command: tuple[Any, ...], key: Hashable) -> asyncio.Future[Any]:
        """The command is packed here, so one that cannot be encoded fails only its own caller."""
        answer = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(key, _Command(command[0], pack_command(command), [])).answers.append(answer)
        self._sending = self._sending or asyncio.create_task(self._send())
        return answer

    async def _send(self) -> None:
        while self._waiting:
            batch = [self._waiting.pop(key) for key in list(islice(self._waiting, _AT_ONCE))]
            try:
                results = await self._exchange(batch)
            except Exception as error:  # those behind it would only wait to fail in turn
                batch, self._waiting = [*batch, *self._waiting.values()], {}
                results = [error] * len(batch)
            for command, result in zip(batch, results, strict=True):
                for answer in command.answers:
                    if not answer.done():
                        (answer.set_exception if isinstance(result, Exception) else answer.set_result)(result)
        self._sending = None

    async def _exchange(self, commands: list[_Command]) -> list[Any]:
        """This does what a pipeline does, for much less CPU."""
        pool: Any = self._redis.connection_pool  # its methods are not annotated
        connection, results = await pool.get_connection(), []
        try:
            await connection.send_packed_command(b"".join(command.packed for command in commands))
            for command in commands:
                try:
                    results.append(await self._redis.parse_response(connection, command.name))
                except ResponseError as error:
                    results.append(error)
        except BaseException:
            await connection.disconnect(nowait=True)  # or its next user would read these replies
            raise
        finally:
            await pool.release(connection)
        return results


def _sources(folder: Traversable) -> Iterator[tuple[str, str]]:
    for each in folder.iterdir():
        yield from _sources(each) if each.is_dir() else [(each.name.removesuffix(".lua"), each.read_text())]


class Scripts:
    """Runs the scripts in `lua/`. One is sent again only when Redis says that it did not run."""

    def __init__(self, redis: Redis) -> None:
        source = dict(_sources(files("router.store") / "lua"))
        shared = source.pop("prelude") + source.pop("admission") + source.pop("accounts") + source.pop("confirmed")
        self._scripts = {name: redis.register_script(shared + text) for name, text in source.items()}
        self._batcher = Batcher(redis)

    async def run(self, name: str, keys: list[str], arguments: list[str | int]) -> Any:
        script = self._scripts[name]
        try:
            return await self._batcher.write("EVALSHA", script.sha, len(keys), *keys, *arguments)
        except NoScriptError:  # a restarted server; this call loads it
            return await script(keys, arguments)
