"""Putting what operators do in the audit trail. The `Operator` dependency brings every route through here."""

import re
import secrets
import time
from collections import OrderedDict
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime
from typing import get_args

import structlog
from fastapi import Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from router.bus.connection import BUS_ERRORS
from router.gateway.problems import Problem
from router.guards.masking import Masker
from router.messages import Language
from router.records.audit import AuditOutcome, AuditRecord, Trail
from router.records.traces import TRACE_ID
from router.store import keys
from router.store.conversations import Conversations, Missing, Overfull
from router.store.database import STORE_ERRORS, Database

log = structlog.get_logger()


_LATE_KEY = "sd:audit:late"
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
                batch.rpush(_LATE_KEY, line).ltrim(_LATE_KEY, -_MAX_WAITING, -1).expire(_LATE_KEY, self._keep_seconds)
                await batch.execute()
        except STORE_ERRORS:
            self._trail.add(record)

    async def send(self) -> None:
        """In order. Replicas may all call this, since the stream drops a repeat."""
        for line in await self._redis.lrange(_LATE_KEY, 0, _AT_ONCE - 1):
            await self._trail.append(AuditRecord.model_validate_json(line))
            await self._redis.lrem(_LATE_KEY, 1, line)


_REREAD_SECONDS = 60
_MAX_READS = 10_000
_MAX_CHARS = 200
_URGENT = frozenset({"set_switch"})
"""Routes that must work in an outage, and are recorded afterwards."""
_KEPT = frozenset(
    {"on", "pinned", "format", "since", "until", "actor", "customer", "kind", "action", "outcome", "specialist", "tool"}
    | {"conversation", "conversation_id", "proposal_id", "trace_id", "accept_warnings"}
)
"""Of a query or a body. Anything else could be a message, a note or the words of a search."""
_CONVERSATION = re.compile(r"c[0-9a-f]{24}")
_OWN_ID = re.compile(r"c[0-9a-f]{24}(-[pt]?[0-9a-f]+)?|[0-9a-f]{32}")


def details_of(path: Mapping[str, object], *others: Mapping[str, object]) -> dict[str, str]:
    given = {name: value for other in others for name, value in other.items() if name in _KEPT} | dict(path)
    for other in others:
        given |= _taught(other.get("lesson"))
    return {name: _shown(value) for name, value in given.items() if not isinstance(value, dict | list)}


def _taught(lesson: object) -> dict[str, object]:
    """A lesson's intent and answers are the shop's words. Its questions can be a customer's, and are left out."""
    match lesson:
        case {"intent": str(intent)} if intent:
            return {"intent": intent}
        case {"answers": dict(answers)}:
            return {f"answer_{language}": answers[language] for language in get_args(Language) if language in answers}
    return {}


def _shown(value: object) -> str:
    if not isinstance(value, str):
        return "null" if value is None else str(value).lower()[:_MAX_CHARS]
    text = value[: 2 * _MAX_CHARS].encode(errors="replace").decode()
    return text if _OWN_ID.fullmatch(text) else Masker().redact(text)[:_MAX_CHARS]


class OperatorLog:
    def __init__(self, trail: Trail, late: LateRecords, conversations: Conversations) -> None:
        self._trail, self._late, self._conversations = trail, late, conversations
        self._reads = OrderedDict[int, float]()

    @asynccontextmanager
    async def recording(self, request: Request, operator: str) -> AsyncIterator[None]:
        """The block does not run unless its start is stored, or it is urgent. A poll is recorded once a minute."""
        polls = request.method == "GET" and not request.scope["route"].name.startswith("export")
        read = hash((operator, request.scope["path"], request.scope["query_string"]))
        if polls and self._reads.get(read, 0) > time.monotonic():
            yield
            return
        record = await self._start(request, operator)
        keep = self._trail.keep if await self._store_start(record) else self._late.add
        outcome: AuditOutcome = "failed"
        try:
            yield
            outcome = "ok"
            if polls:
                self._reads[read] = time.monotonic() + _REREAD_SECONDS
                self._reads.move_to_end(read)
                if len(self._reads) > _MAX_READS:
                    self._reads.popitem(last=False)
        except Problem as problem:
            outcome = "refused" if problem.document.status < 500 else "failed"
            record = record.model_copy(update={"details": record.details | {"code": problem.document.code}})
            raise
        except (Missing, Overfull, RequestValidationError, HTTPException):
            outcome = "refused"
            raise
        finally:
            await keep(record.model_copy(update={"outcome": outcome}))

    async def _store_start(self, record: AuditRecord) -> bool:
        """Whether the trail has it. If not, its outcome must wait behind it."""
        try:
            await self._trail.append(record)
        except BUS_ERRORS as error:
            if record.action in _URGENT:
                await self._late.add(record)
                return False
            log.error("an operator's action could not be recorded", action=record.action, cause=repr(error))
            detail = "The audit trail is away, so nothing was done. Check NATS, and that a coordinator has started."
            raise Problem(503, "audit_unavailable", detail, retry_after=1) from error
        return True

    async def _start(self, request: Request, operator: str) -> AuditRecord:
        body: object = None
        if request.method != "GET":
            with suppress(ValueError, RecursionError):
                body = await request.json()
        details = details_of(request.path_params, request.query_params, body if isinstance(body, dict) else {})
        target = next(map(str, request.path_params.values()), "")
        conversation_id = found[0] if (found := _CONVERSATION.match(target)) and not TRACE_ID.fullmatch(target) else ""
        customer = request.query_params.get("customer", "")[:_MAX_CHARS]
        if conversation_id:
            with suppress(Missing):
                customer = await self._conversations.owner(conversation_id)
        return AuditRecord(
            id=secrets.token_hex(12),
            at=datetime.now(UTC),
            actor=operator,
            kind="operator",
            action=request.scope["route"].name,
            outcome="started",
            customer=customer,
            details=details,
            conversation_id=conversation_id,
            proposal_id=target if keys.conversation_of_proposal(target) else "",
            trace_id=target if TRACE_ID.fullmatch(target) else "",
        )
