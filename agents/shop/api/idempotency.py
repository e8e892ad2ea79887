"""Answering a repeated write with what the first attempt was told."""

import hashlib
import sqlite3
import time
from collections.abc import Callable
from typing import Annotated, NamedTuple, Self

from fastapi import Header, Response
from pydantic import BaseModel

from ..data.database import insert
from ..domain.refusals import PROBLEM_JSON, Code, Refusal
from ..domain.visit import Visit

KEPT_SECONDS = 30 * 24 * 3600

Key = Annotated[str, Header(alias="Idempotency-Key", min_length=1, max_length=255)]


class Answer(NamedTuple):
    status: int
    body: str

    @classmethod
    def refusing(cls, refusal: Refusal) -> Self:
        return cls(refusal.problem.status, refusal.problem.model_dump_json(exclude_none=True))

    def response(self) -> Response:
        return Response(self.body, self.status, media_type="application/json" if self.status == 200 else PROBLEM_JSON)


def once(visit: Visit, request: str, rule: Callable[[Visit], BaseModel]) -> Answer:
    """Run the rule unless this customer has used this key. Its changes and its answer commit together."""
    fingerprint = hashlib.sha256(request.encode()).digest()
    stored = visit.row(
        "SELECT * FROM answers WHERE customer_id = ? AND idempotency_key = ?", visit.asker, visit.idempotency_key
    )
    if stored is not None:
        if stored["fingerprint"] != fingerprint:
            raise Refusal(Code.idempotency_mismatch)
        return Answer(stored["status"], stored["body"])

    visit.run("SAVEPOINT rule")
    try:
        answer = Answer(200, rule(visit).model_dump_json())
    except Refusal as refusal:
        visit.run("ROLLBACK TO rule")
        answer = Answer.refusing(refusal)
    insert(
        visit.db,
        "answers",
        customer_id=visit.asker,
        idempotency_key=visit.idempotency_key,
        fingerprint=fingerprint,
        stored_at=int(time.time()),
        **answer._asdict(),
    )
    _forget_some(visit.db)
    return answer


def _forget_some(db: sqlite3.Connection) -> None:
    # A few with each write: faster than they are added, and no write pays for a long backlog.
    db.execute(
        "DELETE FROM answers WHERE rowid IN (SELECT rowid FROM answers WHERE stored_at < ? LIMIT 8)",
        (int(time.time()) - KEPT_SECONDS,),
    )
