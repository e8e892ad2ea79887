"""The routes by which operators find, read and replay traces."""

import asyncio
import re
import sys
from subprocess import PIPE
from typing import Annotated

import structlog
from fastapi import APIRouter, Query

from router.gateway.access import Operator
from router.gateway.archive import Archive
from router.gateway.problems import Problem
from router.infra.bus import BUS_ERRORS
from router.records import traces
from router.records.index import IndexUnavailable
from router.records.replays import Replay
from router.records.search import Found, Search, search
from router.settings import Settings
from router.store import keys

log = structlog.get_logger()

_REPLAY_SECONDS = 90


async def trace_or_problem(archive: Archive, trace_id: str) -> traces.Trace:
    try:
        found = await traces.find(archive.traces, trace_id)
    except IndexUnavailable:
        raise
    except BUS_ERRORS as error:
        raise Problem(503, "bus_unavailable", "NATS, which holds the traces, did not answer.", retry_after=2) from error
    if found is None and archive.traces.behind:
        raise Problem(503, "index_behind", "The index of traces is catching up with NATS.", retry_after=2)
    if found is None:
        raise Problem(404, "no_such_trace", _why_missing(trace_id))
    return found


def _why_missing(given: str) -> str:
    if keys.is_conversation_id(given):
        return f"That is a conversation's id, and each of its turns has a trace. The first turn's id is {given}-t1."
    if keys.split_turn_id(given) or re.fullmatch("[0-9a-f]{32}", given):
        return "There is no such trace. Its turn may be unfinished, or too old."
    return "That is not a whole id. Give all 32 characters of a trace's id, or a turn's id, which ends like -t1."


def add_trace_routes(api: APIRouter, archive: Archive) -> None:
    @api.get("/v1/operator/traces", tags=["operators"])
    async def search_traces(_: Operator, wanted: Annotated[Search, Query()]) -> Found:
        """The latest first. Every filter that is given must hold."""
        return await search(archive.traces, wanted)

    @api.get("/v1/operator/traces/{id}", tags=["operators"])
    async def get_trace(_: Operator, id: str) -> traces.Trace:
        """By its own id or its turn's. It can be read within a second of its turn's end."""
        return await trace_or_problem(archive, id)


def add_replay_route(api: APIRouter, archive: Archive, settings: Settings) -> None:
    replaying = asyncio.Lock()

    @api.post("/v1/operator/traces/{id}/replay", tags=["operators"])
    async def replay_trace(_: Operator, id: str) -> Replay:
        """Run the turn through the gateway's workspace with its recorded results. Nothing is called or changed."""
        trace = await trace_or_problem(archive, id)
        if replaying.locked():
            raise Problem(429, "replay_running", "Another replay is running.", retry_after=3)
        async with replaying:
            return await _in_a_child(trace, settings)


async def _in_a_child(trace: traces.Trace, settings: Settings) -> Replay:
    """A fresh process has today's contracts and Python, and keeps a workspace's code out of the gateway."""
    command = (sys.executable, "-P", "-m", "router.replay", settings.workspace, settings.data_dir)
    child = await asyncio.create_subprocess_exec(*map(str, command), stdin=PIPE, stdout=PIPE, stderr=PIPE)
    try:
        async with asyncio.timeout(_REPLAY_SECONDS):
            printed, errors = await child.communicate(trace.model_dump_json().encode())
    except TimeoutError:
        raise Problem(504, "replay_too_slow", f"The replay took over {_REPLAY_SECONDS} seconds.") from None
    finally:
        if child.returncode is None:
            child.kill()
    if child.returncode:
        log.error("a replay failed", cause=errors.decode(errors="replace")[-2_000:])
        raise Problem(500, "replay_failed", "The replay failed. `switchdesk trace ID --replay` shows why.")
    return Replay.model_validate_json(printed)
