"""The route that turns a bad trace into an eval case."""

from fastapi import APIRouter, Response

from router.gateway.access import Operator
from router.gateway.archive import Archive
from router.gateway.problems import Problem
from router.gateway.trace_routes import trace_or_problem
from router.records import traces
from router.records.as_case import MAX_TURNS, Unplayable, as_case

_EARLIER = """
    SELECT trace_id FROM rows WHERE conversation_id = ? AND json_extract(head, '$.number') BETWEEN 1 AND ?
    ORDER BY json_extract(head, '$.number') DESC LIMIT ?
"""


class _Yaml(Response):
    media_type = "application/yaml; charset=utf-8"


def add_case_routes(api: APIRouter, archive: Archive) -> None:
    @api.get("/v1/operator/traces/{id}/case", tags=["operators"], response_class=_Yaml)
    async def get_case(_: Operator, id: str) -> Response:
        """A file for `contracts/evals/`: the turn and those before it. It fails until the fault is fixed."""
        bad = await trace_or_problem(archive, id)
        rows = await archive.traces.query(_EARLIER, [bad.head.conversation_id, bad.head.number - 1, MAX_TURNS - 1])
        earlier = [trace for (each,) in reversed(rows) if (trace := await traces.find(archive.traces, each))]
        try:
            return _Yaml(as_case([*earlier, bad]))
        except Unplayable as error:
            raise Problem(422, "not_a_case", str(error)) from error
