"""Audit records of what had to be done while the trail was away. They wait in Redis, so a restart loses none."""

import structlog

from router.records.audit import AuditRecord, Trail
from router.store.database import STORE_ERRORS, Database

log = structlog.get_logger()

_WAITING = "sd:audit:late"
_MAX_WAITING = 10_000
_AT_ONCE = 100


class LateRecords:
    def __init__(self, database: Database, trail: Trail) -> None:
        self._redis, self._keep_seconds, self._trail = database.redis, database.keep_seconds, trail

    async def add(self, record: AuditRecord) -> None:
        """It is logged too. If Redis does not take it, it waits in this process's memory."""
        line = record.model_dump_json()
        log.error("an audit record is delayed", record=line)
        try:
            async with self._redis.pipeline() as batch:
                batch.rpush(_WAITING, line).ltrim(_WAITING, -_MAX_WAITING, -1).expire(_WAITING, self._keep_seconds)
                await batch.execute()
        except STORE_ERRORS:
            self._trail.add(record)

    async def send(self) -> None:
        """In order. Replicas may all call this, since the stream drops a repeat."""
        for line in await self._redis.lrange(_WAITING, 0, _AT_ONCE - 1):
            await self._trail.append(AuditRecord.model_validate_json(line))
            await self._redis.lrem(_WAITING, 1, line)
