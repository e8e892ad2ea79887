"""One attempt to deliver an event, signed as Standard Webhooks specifies. `store/outbox.py` queues and retries."""

import base64
import hmac
import time
from typing import Self

from pydantic import AnyHttpUrl, Secret, SecretStr, field_validator, model_validator

from router.messages import Strict

ATTEMPT_SECONDS = 15


class Webhook(Strict):
    """The setting `[webhook]`. Many receivers carry a credential in their URL, so that is a secret too."""

    url: Secret[AnyHttpUrl] | None = None
    secret: SecretStr | None = None

    @field_validator("secret")
    @classmethod
    def _is_a_key(cls, secret: SecretStr | None) -> SecretStr | None:
        if secret is not None and not 24 <= len(_key(secret)) <= 64:
            raise ValueError("write whsec_ and then 24 to 64 random bytes in base64 (openssl rand -base64 32)")
        return secret

    @model_validator(mode="after")
    def _can_sign(self) -> Self:
        if self.url is not None and self.secret is None:
            raise ValueError("a `url` needs a `secret` to sign with")
        return self


def signature(secret: SecretStr, event_id: str, timestamp: int, body: bytes) -> str:
    digest = hmac.digest(_key(secret), f"{event_id}.{timestamp}.".encode() + body, "sha256")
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


def _key(secret: SecretStr) -> bytes:
    try:
        return base64.b64decode(secret.get_secret_value().strip().removeprefix("whsec_"), validate=True)
    except ValueError:
        return b""
