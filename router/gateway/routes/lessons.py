"""The routes by which operators teach the desk: what it missed, trying a lesson, and the lessons themselves."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import APIRouter, Path, Query
from pydantic import BaseModel, Field

from router.dialogue.catalog import build_catalog
from router.gateway.auth import Operator
from router.gateway.problems import Problem
from router.gateway.routes import Backend
from router.language.text import tidy
from router.lessons.backlog import Gap, gaps_in, traced_misses, unsure_misses
from router.lessons.lesson import ID_PATTERN, MAX_LESSONS, Lesson, Teaching, Unteachable
from router.lessons.store import LessonStore, NotStored
from router.lessons.syllabus import rules_for, rules_of
from router.lessons.trial import Classroom, Conflict, Reaction
from router.lessons.workspace import exported_in, exported_lessons, openers_in, searches_in
from router.messages import Manifest, Strict, Text

LessonId = Annotated[str, Path(pattern=ID_PATTERN, description="Of your choosing. It goes in the audit trail.")]
_LESSONS = "/v1/operator/lessons"
_NOT_STORED = {
    "gone": (404, "no_such_lesson", "There is no such lesson. Somebody may have undone it."),
    "changed": (409, "lesson_changed", "That lesson has another revision now. Read it again before you change it."),
    "full": (409, "too_many_lessons", f"A desk holds {MAX_LESSONS} lessons. Export some, and then undo them."),
}


class IntentChoice(BaseModel):
    label: str
    title: Text | None
    writes: bool


class Lessons(BaseModel):
    lessons: list[Lesson] = Field(description="The latest first.")
    intents: list[IntentChoice] = Field(description="Those that a lesson can name.")
    exported: dict[str, list[str]] = Field(
        {}, description="The questions of each lesson in the workspace's files, by id. An undo leaves these live."
    )


class Gaps(BaseModel):
    gaps: list[Gap] = Field(description="The most frequent first.")
    total: int
    behind: bool = Field(description="The index of traces is catching up, so some may be missing.")


class Trial(Strict):
    lesson: Teaching
    replaces: str = Field("", max_length=40, description="The id of the lesson that is being edited.")
    message: str = Field("", max_length=2_000, description="Any message to try it on.")


class TrialResult(BaseModel):
    before: list[Reaction] = Field(description="What the desk does with the message now.")
    after: list[Reaction] = Field(description="What it would do with the lesson.")
    warnings: list[Conflict]
    openers: int = Field(description="So many eval cases' first messages were tried.")


class Change(Strict):
    lesson: Teaching
    revision: str = Field("", max_length=40, description="The one that is being edited. A new lesson has none.")
    accept_warnings: bool = False


class _Classrooms:
    """The first use loads the classifier, or trains it if this gateway shares no cache with a coordinator."""

    def __init__(self, backend: Backend) -> None:
        self._backend, self._lock = backend, asyncio.Lock()
        self._made: tuple[tuple[Manifest, ...], Classroom] | None = None

    async def current(self) -> Classroom:
        settings = self._backend.settings
        async with self._lock:
            if not (manifests := self._backend.directory.manifests):
                raise Problem(503, "no_specialists", "No specialist has announced itself yet.", retry_after=2)
            if self._made is None or self._made[0] != manifests:
                catalog = await build_catalog(manifests, settings.data_dir / "cache")
                self._made = manifests, await asyncio.to_thread(Classroom, catalog, settings.wording)
            return self._made[1]


@contextmanager
def _as_problems() -> Iterator[None]:
    try:
        yield
    except Unteachable as error:
        raise Problem(422, error.code, str(error)) from error
    except NotStored as error:
        raise Problem(*_NOT_STORED[error.cause]) from error


def add_lesson_routes(api: APIRouter, backend: Backend) -> None:
    store, classrooms, workspace = LessonStore(backend.database), _Classrooms(backend), backend.settings.workspace

    def tried(trial: Trial, classroom: Classroom, lessons: list[Lesson]) -> TrialResult:
        draft = rules_for(trial.replaces or "draft", classroom.admitted(trial.lesson))
        others = rules_of(each for each in lessons if each.id != trial.replaces)
        message, openers = tidy(trial.message), openers_in(workspace)
        before, after = (
            classroom.reactions(message, classroom.syllabus(rules)) if message else []
            for rules in (rules_of(lessons), [*draft, *others])
        )
        replaced = {text for each in lessons if each.id == trial.replaces for text in each.questions}
        warnings = classroom.conflicts(draft, others, openers, replaced.intersection(exported_in(workspace)))
        return TrialResult(before=before, after=after, warnings=warnings, openers=len(openers))

    @api.get(_LESSONS, tags=["operators"])
    async def list_lessons(_: Operator) -> Lessons:
        """What operators have taught."""
        intents = {
            (label := f"{manifest.name}.{name}"): IntentChoice(label=label, title=card.title, writes=card.writes)
            for manifest in backend.directory.manifests or ()
            for name, card in manifest.intents.items()
        }
        exported = await asyncio.to_thread(exported_lessons, workspace)
        return Lessons(lessons=await store.all(), intents=list(intents.values()), exported=exported)

    @api.get("/v1/operator/gaps", tags=["operators"])
    async def list_gaps(_: Operator, limit: Annotated[int, Query(ge=1, le=500)] = 100) -> Gaps:
        """What the desk could not answer or was rated down for, masked and grouped, less what lessons now cover."""
        classroom, lessons, index = await classrooms.current(), await store.all(), backend.indexes.traces
        searches = await asyncio.to_thread(searches_in, workspace)
        rated_down = set(await backend.ratings.trace_ids("down"))
        misses = [*await unsure_misses(backend.unsure), *await traced_misses(index, rated_down, searches)]
        gaps = await asyncio.to_thread(gaps_in, misses, classroom, lessons, exported_in(workspace))
        return Gaps(gaps=gaps[:limit], total=len(gaps), behind=index.behind)

    @api.post("/v1/operator/lesson-trials", tags=["operators"])
    async def try_lesson(_: Operator, trial: Trial) -> TrialResult:
        """Say what a lesson would do and what it collides with. Nothing is changed, and no specialist is asked."""
        with _as_problems():
            return await asyncio.to_thread(tried, trial, await classrooms.current(), await store.all())

    @api.put(_LESSONS + "/{id}", tags=["operators"])
    async def teach_lesson(operator: Operator, id: LessonId, change: Change) -> Lesson:
        """Teach or edit a lesson. One with warnings is refused unless they are accepted."""
        classroom = await classrooms.current()
        with _as_problems():
            teaching = await asyncio.to_thread(classroom.admitted, change.lesson)
            if not change.accept_warnings:
                trial = Trial(lesson=teaching, replaces=id)
                if warnings := (await asyncio.to_thread(tried, trial, classroom, await store.all())).warnings:
                    first = warnings[0]
                    detail = f"It changes what becomes of “{first.text}” ({first.kind} of {first.owner})."
                    raise Problem(409, "lesson_collides", f"{detail} Try it to see more, or set `accept_warnings`.")
            return await store.put(id, change.revision, teaching, operator.customer)

    @api.delete(_LESSONS + "/{id}", tags=["operators"], status_code=204)
    async def undo_lesson(
        _: Operator, id: LessonId, revision: Annotated[str, Query(min_length=1, max_length=40)]
    ) -> None:
        """Undo a lesson. What was exported stays live until `switchdesk lessons --withdraw` takes it out."""
        with _as_problems():
            await store.remove(id, revision)
