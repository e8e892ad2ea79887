"""Lessons in Redis, and the copy that each coordinator keeps so that a turn reads none from there."""

import asyncio
import secrets
from contextlib import suppress
from datetime import UTC, datetime

import structlog
from pydantic import ValidationError

from router.dialogue.catalog import Catalog
from router.lessons.lesson import MAX_LESSONS, Lesson, Teaching
from router.lessons.likeness import Phrasing
from router.lessons.syllabus import Syllabus, rules_of
from router.store.database import Database

log = structlog.get_logger()

FOLLOW_SECONDS = 1

_LESSONS = "sd:lessons"
_STAMP = "sd:lessons:stamp"
"""It is random, and not a count, so that a Redis put back to an earlier state is noticed too."""
_REPLACE = """
local lessons, stamp = KEYS[1], KEYS[2]
local id, expected, new, fresh, most = ARGV[1], ARGV[2], ARGV[3], ARGV[4], tonumber(ARGV[5])
local old = redis.call('HGET', lessons, id)
if not old and expected ~= '' then return 'gone' end
if old and cjson.decode(old).revision ~= expected then return 'changed' end
if not old and redis.call('HLEN', lessons) >= most then return 'full' end
if new == '' then redis.call('HDEL', lessons, id) else redis.call('HSET', lessons, id, new) end
redis.call('SET', stamp, fresh)
return ''
"""


class NotStored(Exception):
    def __init__(self, cause: str) -> None:
        super().__init__(cause)
        self.cause = cause
        """The lesson is `gone`, somebody has `changed` it, or the desk is `full`."""


class LessonStore:
    def __init__(self, database: Database, most: int = MAX_LESSONS) -> None:
        self._redis, self._most = database.redis, most
        self._replace = database.redis.register_script(_REPLACE)

    async def stamp(self) -> str | None:
        return await self._redis.get(_STAMP)

    async def all(self) -> list[Lesson]:
        """The latest comes first. One in a later release's format is left where it is, and not used."""
        stored, lessons = await self._redis.hvals(_LESSONS), []
        for each in stored:
            with suppress(ValidationError):
                lessons.append(Lesson.model_validate_json(each))
        if len(lessons) < len(stored):
            log.warning("some lessons cannot be read by this release", count=len(stored) - len(lessons))
        return sorted(lessons, key=lambda lesson: lesson.at, reverse=True)

    async def put(self, lesson_id: str, revision: str, teaching: Teaching, operator: str) -> Lesson:
        """`revision` is the one that is being edited, or empty for a new lesson. Raises `NotStored`."""
        lesson = Lesson(**dict(teaching), id=lesson_id, revision=_new_stamp(), by=operator, at=datetime.now(UTC))
        await self._swap(lesson_id, revision, lesson.model_dump_json())
        return lesson

    async def remove(self, lesson_id: str, revision: str) -> None:
        """Raises `NotStored`."""
        await self._swap(lesson_id, revision, "")

    async def _swap(self, lesson_id: str, revision: str, stored: str) -> None:
        if cause := await self._replace([_LESSONS, _STAMP], [lesson_id, revision, stored, _new_stamp(), self._most]):
            raise NotStored(cause)


def _new_stamp() -> str:
    return secrets.token_hex(8)


class LessonCopy:
    def __init__(self, store: LessonStore) -> None:
        self._store = store
        self._stamp: str | None = None
        self._phrasing: Phrasing | None = None
        self._syllabus: Syllabus | None = None

    async def current(self, catalog: Catalog) -> Syllabus | None:
        """It costs one read while nothing changes. With no lessons there is no syllabus."""
        stamp = await self._store.stamp()
        if self._phrasing and self._phrasing.entities is not catalog.entities:  # the contracts have changed
            self._phrasing = self._stamp = self._syllabus = None
        if stamp != self._stamp:
            if lessons := await self._store.all():
                self._phrasing = self._phrasing or await asyncio.to_thread(Phrasing, catalog)
                self._syllabus = await asyncio.to_thread(Syllabus, rules_of(lessons), self._phrasing)
            else:
                self._syllabus = None
            self._stamp = stamp
        return self._syllabus
