"""Events that wait for the webhook. Each is delivered at least once, or given up with a log line."""

import base64
import hmac
import json
import secrets
import time
from datetime import UTC, datetime
from typing import Any

from pydantic import SecretStr

from router.messages import Values
from router.settings.sections import Webhook, signing_key
from router.store.database import Database
from router.store.retries import Failure, RetryQueue

ATTEMPT_SECONDS = 15
DUE = "sd:webhooks"
_FORMAT = 1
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
        self._webhook = webhook
        self._queue = RetryQueue(database, DUE, "webhook", 2 * ATTEMPT_SECONDS, _AT_ONCE)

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
        return self._queue.commands(event_id, body, int(now.timestamp() * 1000))

    async def waiting(self) -> int:
        return await self._queue.waiting()

    async def deliver(self) -> None:
        """Make one attempt at each event that is due. Replicas may all call this."""
        if self._webhook.url is not None:
            await self._queue.deliver(self._attempt)

    async def _attempt(self, event_id: str, body: str) -> Failure | None:
        answer = await post(self._webhook, event_id, body.encode())
        return None if isinstance(answer, int) and 200 <= answer < 300 else Failure(answer, permanent=answer == _GONE)
