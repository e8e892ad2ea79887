import pytest

from router.lessons.lesson import Teaching
from router.lessons.store import LessonCopy, LessonStore, NotStored

WRAPPING = Teaching(questions=["Do you offer gift wrapping?"], answers={"en": "Yes."})


async def test_a_stale_edit_a_stale_undo_and_one_lesson_too_many_are_refused(database):
    store = LessonStore(database, most=1)
    first = await store.put("wrap", "", WRAPPING, "ann")
    second = await store.put("wrap", first.revision, WRAPPING, "bob")
    for attempt, cause in (
        (store.put("wrap", first.revision, WRAPPING, "ann"), "changed"),
        (store.put("wrap", "", WRAPPING, "ann"), "changed"),
        (store.remove("wrap", first.revision), "changed"),
        (store.put("other", "", WRAPPING, "ann"), "full"),
        (store.put("other", first.revision, WRAPPING, "ann"), "gone"),
    ):
        with pytest.raises(NotStored, match=cause):
            await attempt
    assert await store.all() == [second]
    assert await database.redis.ttl("sd:lessons") == -1


async def test_a_copy_follows_the_store_and_passes_over_a_later_format(database, classroom):
    store, catalog = LessonStore(database), classroom.catalog
    copy = LessonCopy(store)
    assert await copy.current(catalog) is None
    await database.redis.hset("sd:lessons", "later", '{"format": 2}')
    await store.put("wrap", "", WRAPPING, "ann")
    syllabus = await copy.current(catalog)
    assert classroom.reactions("gift wrapping?", syllabus)[0].value == "Yes."
    assert await copy.current(catalog) is syllabus
    await database.redis.flushall()
    assert await copy.current(catalog) is None
