"""What replicas and operators share besides conversations: switches, rate limits and a write's one attempt.

Each change is stamped. Every process remembers what it last read and NATS keeps a copy on its disk, so a Redis that
was emptied or put back to an earlier state is given the later changes again before it is believed.
"""

import json
from contextlib import suppress

import structlog
from nats.js.errors import NotFoundError
from pydantic import TypeAdapter, ValidationError

from router.bus import subjects
from router.bus.connection import BUS_ERRORS, Bus
from router.messages import RateLimit
from router.store import keys
from router.store.database import Database, Positions

log = structlog.get_logger()

WRITES = "writes"
"""The switch for every write tool. Any other is named `specialist.tool`."""
COPY_SECONDS = 2

_STAMPS = f"{keys.SWITCHES}:stamps"
_COMPLETE = f"{keys.SWITCHES}:complete"
"""Exists once this Redis has been given NATS's copy."""
_POSITIONS = TypeAdapter(Positions)
_MERGE = """
local off, stamps, complete = KEYS[1], KEYS[2], KEYS[3]
local known, from_copy, changed, changed_to = cjson.decode(ARGV[1]), ARGV[2] == '1', ARGV[3], ARGV[4] == '1'
local function stamp_of(name) return tonumber(redis.call('HGET', stamps, name) or 0) end
local function set(name, stamp, on)
  redis.call('HSET', stamps, name, string.format('%d', stamp))
  redis.call(on and 'SREM' or 'SADD', off, name)
end
for name, position in pairs(known) do
  if position[1] > stamp_of(name) then set(name, position[1], position[2]) end
end
for _, name in ipairs(redis.call('SMEMBERS', off)) do
  if stamp_of(name) == 0 then set(name, 1, false) end -- by a release that had no stamps
end
if from_copy and redis.call('EXISTS', complete) == 0 then redis.call('SET', complete, 1) end
if changed ~= '' then
  local clock = redis.call('TIME')
  set(changed, math.max(clock[1] * 1000 + math.floor(clock[2] / 1000), stamp_of(changed) + 1), changed_to)
end
return {redis.call('SMEMBERS', off), redis.call('HGETALL', stamps), redis.call('EXISTS', complete)}
"""
_STOPPED = "writes_stopped"


class Switches:
    """Without a `bus`, only what this process remembers stands behind Redis."""

    def __init__(self, database: Database, bus: Bus | None) -> None:
        self._remembered, self._bus = database.switches, bus
        self._script = database.redis.register_script(_MERGE)

    async def off(self) -> frozenset[str]:
        """Writes count as off while Redis is new and NATS cannot say what it held."""
        off, complete = await self._merge(self._remembered)
        if complete or self._bus is None:
            return off
        try:
            copy = await _read_copy(self._bus)
        except BUS_ERRORS:
            return off | {WRITES}
        return (await self._merge(copy, from_copy=True))[0]

    async def set(self, name: str, *, on: bool) -> None:
        """It needs only Redis. If NATS is away, `keep_copy` catches up."""
        await self._merge(self._remembered, changed=name, on=on)
        with suppress(*BUS_ERRORS):
            await self.keep_copy()

    async def keep_copy(self) -> None:
        """Brings Redis and NATS's copy into step. If two replicas cross, the next call puts it right."""
        await self._merge(self._remembered)
        if self._bus is not None and self._bus.client.is_connected:
            copy = await _read_copy(self._bus)
            await self._merge(copy, from_copy=True)
            if copy != self._remembered:
                await self._bus.jetstream.publish(subjects.SWITCHES, _POSITIONS.dump_json(self._remembered))

    async def _merge(
        self, known: Positions, *, from_copy: bool = False, changed: str = "", on: bool = False
    ) -> tuple[frozenset[str], bool]:
        """What is off afterwards, and whether Redis has had the copy."""
        arguments: list[str | int] = [json.dumps(known), int(from_copy), changed, int(on)]
        off, flat, complete = await self._script([keys.SWITCHES, _STAMPS, _COMPLETE], arguments)
        for name, stamp in zip(flat[::2], map(int, flat[1::2]), strict=True):
            if stamp >= self._remembered.get(name, (0, True))[0]:  # answers can overtake each other
                self._remembered[name] = (stamp, name not in off)
        return frozenset(off), bool(complete)


async def _read_copy(bus: Bus) -> Positions:
    if not bus.client.is_connected:
        raise ConnectionError("NATS is away")
    try:
        message = await bus.jetstream.get_last_msg(subjects.SWITCH_STREAM, subjects.SWITCHES)
        return _POSITIONS.validate_json(message.data or b"")
    except NotFoundError:
        return {}
    except ValidationError:
        log.error("the copy of the switches cannot be read, so it counts as writes off")
        return {WRITES: (1, False)}


class Controls:
    def __init__(self, database: Database, bus: Bus | None = None) -> None:
        """Whoever sets or enforces switches gives the `bus`, on which their copy is kept."""
        self.switches = Switches(database, bus)
        self._redis = database.redis
        self._keep_seconds = database.keep_seconds

    async def switched_off(self) -> frozenset[str]:
        return await self.switches.off()

    async def switch(self, name: str, *, on: bool) -> None:
        await self.switches.set(name, on=on)

    async def stop_writes(self, conversation_id: str) -> None:
        await self._redis.hset(keys.conversation(conversation_id), _STOPPED, 1)

    async def writes_stopped(self, conversation_id: str) -> bool:
        return bool(await self._redis.hexists(keys.conversation(conversation_id), _STOPPED))

    async def resume_writes(self, conversation_id: str) -> bool:
        """Let the conversation write again, and return whether it had been stopped."""
        return bool(await self._redis.hdel(keys.conversation(conversation_id), _STOPPED))

    async def within(self, limit: RateLimit, tool: str, customer: str) -> bool:
        """Count a call in a window that opens with its first."""
        key = f"sd:rate:{tool}:{customer if limit.per == 'customer' else ''}"
        async with self._redis.pipeline() as batch:
            count, _ = await batch.incr(key).expire(key, limit.seconds, nx=True).execute()
        return bool(count <= limit.calls)

    async def take_once(self, proposal_id: str, taker: str) -> str:
        """Who took a proposal's one attempt: `taker`, unless somebody had before."""
        earlier = await self._redis.set(f"sd:once:{proposal_id}", taker, nx=True, get=True, ex=self._keep_seconds)
        return str(earlier or taker)
