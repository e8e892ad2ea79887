"""The figures behind the console's overview, and the weekly report."""

import csv
import io
from datetime import UTC, datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel, Field

from router.gateway.access import Operator, UnrecordedOperator
from router.records import overview
from router.records.index import Index
from router.records.overview import Figures, Loop, Step, Totals
from router.store.levels import Board
from router.store.ratings import RatedTurn, Ratings

Window = Literal["3h", "24h", "7d", "30d"]
Weeks = Annotated[int, Query(ge=1, le=53)]
_WINDOWS: dict[Window, tuple[Step, int]] = {
    "3h": ("quarter", 12),
    "24h": ("hour", 24),
    "7d": ("day", 7),
    "30d": ("day", 30),
}


class Overview(Totals):
    time_zone: str
    step: Step
    loops: list[Loop] = Field(description="Tool sequences that the agent loop repeats: candidates for skills.")
    rated_down: list[RatedTurn] = Field(description="The latest ten.")


class Week(Figures):
    complete: bool = Field(description="False for this week, and for one that began before the oldest trace.")


class Report(BaseModel):
    time_zone: str
    weeks: list[Week] = Field(description="From Monday, the latest first. None is older than the oldest trace.")


def add_overview_routes(api: APIRouter, traces: Index, ratings: Ratings, board: Board) -> None:
    async def edges(step: Step, count: int) -> list[datetime]:
        """Days end where the budgets' days do."""
        return overview.edges(datetime.now(UTC), (await board.charter()).spending.time_zone or UTC, step, count)

    async def totals(starts: list[datetime]) -> Totals:
        found = await overview.totals(traces, starts)
        for period, (up, down) in zip(found.periods, await ratings.between(starts), strict=True):
            period.up, period.down = up, down
            found.whole.up += up
            found.whole.down += down
        return found

    @api.get("/v1/operator/overview", tags=["operators"])
    async def get_overview(_: UnrecordedOperator, window: Window = "24h") -> Overview:
        step, count = _WINDOWS[window]
        starts = await edges(step, count)
        return Overview(
            **dict(await totals(starts)),
            time_zone=str(starts[0].tzinfo),
            step=step,
            loops=await overview.repeated_loops(traces, starts[0]),
            rated_down=await ratings.latest_down(starts[0], 10),
        )

    @api.get("/v1/operator/report", tags=["operators"])
    async def get_report(_: UnrecordedOperator, weeks: Weeks = 12) -> Report:
        """Cost and success, week by week."""
        starts, oldest = await edges("week", weeks), await overview.oldest(traces)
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
