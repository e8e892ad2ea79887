"""The routes by which operators read what happened: traces, the audit trail, unsure messages and the overview."""

import asyncio
import csv
import io
import sys
from datetime import UTC, datetime
from subprocess import PIPE
from typing import Annotated, Literal, NamedTuple, TypeVar

import structlog
from fastapi import APIRouter, Query, Response
from fastapi.responses import PlainTextResponse, StreamingResponse
from pydantic import BaseModel, Field

from router.bus.connection import BUS_ERRORS
from router.gateway.auth import Operator, UnrecordedOperator
from router.gateway.indexes import Indexes
from router.gateway.problems import Problem
from router.gateway.routes import Backend
from router.records import overview, traces
from router.records.audit_index import Filter, Page, exported, find_records
from router.records.eval_case import MAX_TURNS, NewCase, TriedCase, Unplayable, Verdict, as_case
from router.records.index import IndexUnavailable
from router.records.overview import Figures, Interval, Loop, Totals
from router.records.replays import Replay
from router.records.trace_index import Found, TraceQuery, find_traces
from router.settings import Settings
from router.store import keys
from router.store.feedback import RatedTurn, UnsureMessage

log = structlog.get_logger()


class _Job(NamedTuple):
    name: str
    module: str
    seconds: int
    command: str


_REPLAY = _Job("replay", "router.replay", 90, "trace ID --replay")
_CASE_RUN = _Job("case's run", "router.evals", 180, "case ID")
_Result = TypeVar("_Result", bound=BaseModel)
_EARLIER = """
    SELECT trace_id FROM rows WHERE conversation_id = ? AND json_extract(head, '$.number') BETWEEN 1 AND ?
    ORDER BY json_extract(head, '$.number') DESC LIMIT ?
"""


class _Yaml(Response):
    media_type = "application/yaml; charset=utf-8"


def add_trace_routes(api: APIRouter, backend: Backend) -> None:
    indexes, replaying = backend.indexes, asyncio.Lock()

    @api.get("/v1/operator/traces", tags=["operators"])
    async def search_traces(_: Operator, wanted: Annotated[TraceQuery, Query()]) -> Found:
        """The latest first. Every filter that is given must hold."""
        rated = await backend.ratings.trace_ids(wanted.rating) if wanted.rating else []
        return await find_traces(indexes.traces, wanted, rated)

    @api.get("/v1/operator/traces/{id}", tags=["operators"])
    async def get_trace(_: Operator, id: str) -> traces.Trace:
        """By its id, 8 or more characters of that, or its turn's id. It can be read a second after its turn."""
        return await _trace_or_problem(indexes, id)

    @api.post("/v1/operator/traces/{id}/replay", tags=["operators"])
    async def replay_trace(_: Operator, id: str) -> Replay:
        """Run the turn through the gateway's workspace with its recorded results. Nothing is called or changed."""
        trace = await _trace_or_problem(indexes, id)
        return await in_a_child(_REPLAY, trace, Replay)

    @api.get("/v1/operator/traces/{id}/case", tags=["operators"], response_class=_Yaml)
    async def get_case(_: Operator, id: str, reply: Verdict = "wrong") -> Response:
        """A file for `contracts/evals/`: the turn and those before it. It is not run."""
        return _Yaml((await new_case(id, reply)).file)

    @api.post("/v1/operator/traces/{id}/case", tags=["operators"])
    async def try_case(_: Operator, id: str, reply: Verdict = "wrong") -> TriedCase:
        """Make that file and run it on a throwaway desk, to see whether it reproduces the reply."""
        return await in_a_child(_CASE_RUN, await new_case(id, reply), TriedCase)

    async def new_case(trace_id: str, verdict: Verdict) -> NewCase:
        last = await _trace_or_problem(indexes, trace_id)
        rows = await indexes.traces.query(_EARLIER, [last.head.conversation_id, last.head.number - 1, MAX_TURNS - 1])
        earlier = [trace for (each,) in reversed(rows) if (trace := await traces.find(indexes.traces, each))]
        try:
            return NewCase(file=as_case([*earlier, last], verdict), verdict=verdict, trace=last)
        except Unplayable as error:
            raise Problem(422, "not_a_case", str(error)) from error

    async def in_a_child(job: _Job, given: BaseModel, shape: type[_Result]) -> _Result:
        if replaying.locked():
            raise Problem(429, "replay_running", "Another replay or case is running.", retry_after=3)
        async with replaying:
            return shape.model_validate_json(await _printed_by(job, given, backend.settings))


async def _trace_or_problem(indexes: Indexes, trace_id: str) -> traces.Trace:
    try:
        whole = await traces.ids_beginning(indexes.traces, trace_id) if traces.SHORT_ID.fullmatch(trace_id) else []
        if len(whole) > 1:
            raise Problem(409, "ambiguous_id", "Several traces' ids begin so. Give more of it.")
        found = await traces.find(indexes.traces, whole[0] if whole else trace_id)
    except IndexUnavailable:
        raise
    except BUS_ERRORS as error:
        raise Problem(503, "bus_unavailable", "NATS, which holds the traces, did not answer.", retry_after=2) from error
    if found is None and indexes.traces.behind:
        raise Problem(503, "index_behind", "The index of traces is catching up with NATS.", retry_after=2)
    if found is None:
        raise Problem(404, "no_such_trace", _why_missing(trace_id))
    return found


def _why_missing(given: str) -> str:
    if keys.is_conversation_id(given):
        return f"That is a conversation's id, and each of its turns has a trace. The first turn's id is {given}-t1."
    if keys.split_turn_id(given) or traces.SHORT_ID.fullmatch(given):
        return "There is no such trace. Its turn may be unfinished, or too old."
    return "That is not an id. Give 8 or more characters of a trace's id, or a turn's id, which ends like -t1."


async def _printed_by(job: _Job, given: BaseModel, settings: Settings) -> bytes:
    """A fresh process has today's contracts and Python, and keeps a workspace's code out of the gateway."""
    command = (sys.executable, "-P", "-m", job.module, settings.workspace, settings.data_dir)
    child = await asyncio.create_subprocess_exec(*map(str, command), stdin=PIPE, stdout=PIPE, stderr=PIPE)
    try:
        async with asyncio.timeout(job.seconds):
            printed, errors = await child.communicate(given.model_dump_json().encode())
    except TimeoutError:
        raise Problem(504, "replay_too_slow", f"The {job.name} took over {job.seconds} seconds.") from None
    finally:
        if child.returncode is None:
            child.terminate()  # it may have a desk to stop
    if child.returncode:
        log.error("a child process failed", module=job.module, cause=errors.decode(errors="replace")[-2_000:])
        raise Problem(500, "replay_failed", f"The {job.name} failed. `switchdesk {job.command}` shows why.")
    return printed


_MEDIA_TYPES = {"csv": "text/csv; charset=utf-8", "jsonl": "application/x-ndjson"}


class AuditPageQuery(Filter):
    limit: int = Field(100, ge=1, le=500)
    before: str | None = Field(None, pattern=r"^[0-9]{1,18}-[0-9]{1,18}-[0-9]{1,9}$", description="A page's `next`.")


class Export(Filter):
    format: Literal["csv", "jsonl"] = "csv"


def add_audit_routes(api: APIRouter, backend: Backend) -> None:
    index = backend.indexes.audit

    @api.get("/v1/operator/audit", tags=["operators"])
    async def search_audit(_: Operator, wanted: Annotated[AuditPageQuery, Query()]) -> Page:
        """The latest first. Each filter matches exactly."""
        return await find_records(index, wanted, wanted.limit, wanted.before)

    @api.get("/v1/operator/audit/export", tags=["operators"], response_class=StreamingResponse)
    async def export_audit(_: Operator, wanted: Annotated[Export, Query()]) -> StreamingResponse:
        """Every record that matches, the oldest first. It waits for an index that is being rebuilt."""
        try:
            await index.catch_up()
        except BUS_ERRORS as error:
            raise Problem(503, "audit_unavailable", "The audit trail cannot be read now.", retry_after=1) from error
        headers = {"Content-Disposition": f'attachment; filename="audit.{wanted.format}"', "Cache-Control": "no-store"}
        lines = exported(index, wanted, as_csv=wanted.format == "csv")
        return StreamingResponse(lines, headers=headers, media_type=_MEDIA_TYPES[wanted.format])


class UnsureMessages(BaseModel):
    messages: list[UnsureMessage]


def add_unsure_routes(api: APIRouter, backend: Backend) -> None:

    @api.get("/v1/operator/unsure", tags=["operators"])
    async def list_unsure(_: Operator, limit: Annotated[int, Query(ge=1, le=20_000)] = 100) -> UnsureMessages:
        """Messages that the local classifier was unsure of, masked, with where they ended. The latest first."""
        return UnsureMessages(messages=await backend.unsure.latest(limit))


Window = Literal["3h", "24h", "7d", "30d"]
Weeks = Annotated[int, Query(ge=1, le=53)]
_WINDOWS: dict[Window, tuple[Interval, int]] = {
    "3h": ("quarter", 12),
    "24h": ("hour", 24),
    "7d": ("day", 7),
    "30d": ("day", 30),
}


class Overview(Totals):
    time_zone: str
    step: Interval
    loops: list[Loop] = Field(description="Tool sequences that the agent loop repeats: candidates for skills.")
    rated_down: list[RatedTurn] = Field(description="The latest ten.")


class Week(Figures):
    complete: bool = Field(description="False for this week, and for one that began before the oldest trace.")


class Report(BaseModel):
    time_zone: str
    weeks: list[Week] = Field(description="From Monday, the latest first. None is older than the oldest trace.")


def add_overview_routes(api: APIRouter, backend: Backend) -> None:
    index, ratings, levels = backend.indexes.traces, backend.ratings, backend.levels

    async def edges(step: Interval, count: int) -> list[datetime]:
        """Days end where the budgets' days do."""
        return overview.edges(datetime.now(UTC), (await levels.charter()).spending.time_zone or UTC, step, count)

    async def totals(starts: list[datetime]) -> Totals:
        found = await overview.totals(index, starts)
        for period, (up, down) in zip(found.periods, await ratings.between(starts), strict=True):
            period.up, period.down = up, down
            found.whole.up += up
            found.whole.down += down
        return found

    @api.get("/v1/operator/overview", tags=["operators"])
    async def get_overview(_: UnrecordedOperator, window: Window = "24h") -> Overview:
        """The console's figures for a window of time."""
        step, count = _WINDOWS[window]
        starts = await edges(step, count)
        return Overview(
            **dict(await totals(starts)),
            time_zone=str(starts[0].tzinfo),
            step=step,
            loops=await overview.repeated_loops(index, starts[0]),
            rated_down=await ratings.latest_down(starts[0], 10),
        )

    @api.get("/v1/operator/report", tags=["operators"])
    async def get_report(_: UnrecordedOperator, weeks: Weeks = 12) -> Report:
        """Cost and success, week by week."""
        starts, oldest = await edges("week", weeks), await overview.oldest(index)
        found = [
            Week(**dict(week), complete=oldest <= week.start and end != starts[-1])
            for week, end in zip((await totals(starts)).periods, starts[1:], strict=True)
            if oldest and oldest < end
        ]
        return Report(time_zone=str(starts[0].tzinfo), weeks=found[::-1])

    @api.get("/v1/operator/report.csv", tags=["operators"], response_class=PlainTextResponse)
    async def export_report(operator: Operator, weeks: Weeks = 12) -> Response:
        """The same, for a spreadsheet."""
        headers = {"Content-Disposition": 'attachment; filename="weekly-report.csv"'}
        return Response(_as_csv(await get_report(operator, weeks)), media_type="text/csv", headers=headers)


def _as_csv(report: Report) -> str:
    text = io.StringIO()
    columns = [name for name in Figures.model_fields if name not in ("start", "outcomes")]
    writer = csv.DictWriter(text, ["week", "complete", *columns, "failed_turns"], extrasaction="ignore")
    writer.writeheader()
    for week in report.weeks:
        own = {"week": week.start.date(), "failed_turns": week.outcomes.get("failed", 0)}
        writer.writerow(week.model_dump(mode="json") | own)
    return text.getvalue()
