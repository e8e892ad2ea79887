"""Events that wait for the webhook. Each is delivered at least once, or given up with a log line."""

import asyncio
import base64
import hmac
import json
import random
import secrets
import time
from datetime import UTC, datetime
from typing import Any

import structlog
from pydantic import SecretStr
from redis.exceptions import WatchError

from router.messages import Values
from router.settings.sections import Webhook, signing_key
from router.store.database import Database

log = structlog.get_logger()

ATTEMPT_SECONDS = 15
DUE = "sd:webhooks"
PAUSES = (5, 30, 120, 600, 1_800, 7_200, 21_600, 43_200)
"""Seconds before each further attempt."""
_FORMAT = 1
_MAX_WAITING = 10_000
_KEEP_SECONDS = 3 * 86_400
_AT_ONCE = 16
_GONE = 410


def signature(secret: SecretStr, event_id: str, timestamp: int, body: bytes) -> str:
    digest = hmac.digest(signing_key(secret), f"{event_id}.{timestamp}.".encode() + body, "sha256")
    return f"v1,{base64.b64encode(digest).decode()}"


async def post(webhook: Webhook, event_id: str, body: bytes) -> int | str:
    """The receiver's status, or the name of what kept it from answering. A redirect is not followed."""
    import aiohttp

    assert webhook.url is not None and webhook.secret is not None
    url, timestamp = str(webhook.url.get_secret_value()), int(time.time())
    headers = {
        "content-type": "application/json",
        "webhook-id": event_id,
        "webhook-timestamp": str(timestamp),
        "webhook-signature": signature(webhook.secret, event_id, timestamp, body),
    }
    try:
        async with (
            aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=ATTEMPT_SECONDS)) as session,
            session.post(url, data=body, headers=headers, allow_redirects=False) as response,
        ):
            return response.status
    except (aiohttp.ClientError, TimeoutError) as error:
        return type(error).__name__


class Outbox:
    def __init__(self, database: Database, webhook: Webhook) -> None:
        self._database, self._redis, self._webhook = database, database.redis, webhook

    def add(self, transaction: Any, kind: str, data: Values) -> None:
        """Join the caller's Redis transaction, so that the event is queued if and only if its cause is stored."""
        for command in self.commands(kind, data):
            transaction.execute_command(*command)

    def commands(self, kind: str, data: Values) -> list[tuple[str, ...]]:
        """What queues an event, for a script to run along with its cause."""
        if self._webhook.url is None:
            return []
        event_id, now = f"msg_{secrets.token_hex(16)}", datetime.now(UTC)
        body = json.dumps({"type": kind, "timestamp": now.isoformat(), "format": _FORMAT, "data": data})
        return [
            ("HSET", _entry(event_id), "body", body),
            ("EXPIRE", _entry(event_id), str(_KEEP_SECONDS)),
            ("ZADD", DUE, str(int(now.timestamp() * 1000)), event_id),
            ("ZREMRANGEBYRANK", DUE, str(_MAX_WAITING), "-1"),
            ("EXPIRE", DUE, str(_KEEP_SECONDS)),
        ]

    async def waiting(self) -> int:
        return int(await self._redis.zcard(DUE))

    async def deliver(self) -> None:
        """Make one attempt at each event that is due. Replicas may all call this."""
        while self._webhook.url is not None:
            now = await self._database.now_ms()
            due = await self._redis.zrangebyscore(DUE, "-inf", now, start=0, num=_AT_ONCE)
            taken = [(event_id, *found) for event_id in due if (found := await self._take(event_id, now))]
            await asyncio.gather(*(self._attempt(*each) for each in taken))
            if len(due) < _AT_ONCE:
                return

    async def _take(self, event_id: str, now: int) -> tuple[str, int] | None:
        """Taking an event only puts it off, so it comes due again if this process dies."""
        async with self._redis.pipeline() as batch:
            await batch.watch(_entry(event_id))
            due, body = await batch.zscore(DUE, event_id), await batch.hget(_entry(event_id), "body")
            if due is None or due > now:
                return None
            if body is None:
                await batch.zrem(DUE, event_id)
                return None
            batch.multi()
            batch.hincrby(_entry(event_id), "attempts").zadd(DUE, {event_id: now + 2_000 * ATTEMPT_SECONDS})
            try:
                return body, (await batch.execute())[0]
            except WatchError:
                return None

    async def _attempt(self, event_id: str, body: str, attempt: int) -> None:
        answer = await post(self._webhook, event_id, body.encode())
        if not (isinstance(answer, int) and 200 <= answer < 300):
            if answer != _GONE and attempt <= len(PAUSES):
                log.warning("a webhook failed", event_id=event_id, attempt=attempt, answer=answer)
                pause_ms = int(PAUSES[attempt - 1] * random.uniform(900, 1_100))
                await self._redis.zadd(DUE, {event_id: await self._database.now_ms() + pause_ms}, xx=True)
                return
            log.error("a webhook was given up", event_id=event_id, attempt=attempt, answer=answer)
        async with self._redis.pipeline() as batch:
            await batch.zrem(DUE, event_id).delete(_entry(event_id)).execute()


def _entry(event_id: str) -> str:
    return f"{DUE}:{event_id}"
