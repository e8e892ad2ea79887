"""The routes by which operators search and export the audit trail."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse
from pydantic import Field

from router.gateway.access import Operator
from router.gateway.problems import Problem
from router.infra.bus import BUS_ERRORS
from router.records.audit_search import Filter, Page, exported, search
from router.records.index import Index

_MEDIA_TYPES = {"csv": "text/csv; charset=utf-8", "jsonl": "application/x-ndjson"}


class Search(Filter):
    limit: int = Field(100, ge=1, le=500)
    before: str | None = Field(None, pattern=r"^[0-9]{1,18}-[0-9]{1,18}-[0-9]{1,9}$", description="A page's `next`.")


class Export(Filter):
    format: Literal["csv", "jsonl"] = "csv"


def add_audit_routes(api: APIRouter, index: Index) -> None:
    @api.get("/v1/operator/audit", tags=["operators"])
    async def search_audit(_: Operator, wanted: Annotated[Search, Query()]) -> Page:
        """The latest first. Each filter matches exactly."""
        return await search(index, wanted, wanted.limit, wanted.before)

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
