"""The routes by which operators find and read traces."""

from fastapi import APIRouter

from router.gateway.access import Operator
from router.gateway.archive import Archive
from router.gateway.problems import Problem
from router.records import traces


def add_trace_routes(api: APIRouter, archive: Archive) -> None:
    @api.get("/v1/operator/traces/{id}", tags=["operators"])
    async def get_trace(_: Operator, id: str) -> traces.Trace:
        """It can be read within a second of its turn's end."""
        if (found := await traces.find(archive.traces, id)) is None:
            raise Problem(404, "no_such_trace", "There is no such trace. Its turn may be unfinished, or too old.")
        return found
