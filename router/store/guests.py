"""Guests' codes, the limits on them, and the demo's mailbox.

Codes, addresses and order numbers appear in keys only as keyed hashes. A request for a code leaves the same record
whether or not the order exists, and only a code that was really mailed leads to an order.
"""

import hmac
import json
import secrets
from dataclasses import astuple, dataclass

from router.core.mail import Mail
from router.settings.guests import GuestSettings
from router.store.conversations import NotAdmitted
from router.store.database import Database

_HOUR = 3_600
_DIGITS = 8
_MAILBOX = "sd:mailbox"
_MAILS_KEPT = 20


@dataclass(frozen=True, slots=True)
class Challenge:
    """One request for a code. A conversation's next request replaces it, and so voids its code."""

    id: str
    address: str
    order: str


class GuestCodes:
    def __init__(self, database: Database, settings: GuestSettings, key: bytes) -> None:
        self._redis, self._settings, self._key = database.redis, settings, key

    async def admit_visitor(self) -> None:
        await self._count("visitors", self._settings.visitors_per_hour, "desk")

    async def challenge(self, conversation_id: str, visitor: str, order_id: str, email: str) -> Challenge:
        """Raises `NotAdmitted` past a limit. `#1003` and `1003` count as one order."""
        settings, number = self._settings, "".join(filter(str.isalnum, order_id.casefold()))
        made = Challenge(secrets.token_hex(16), self._hash("address", email.casefold()), self._hash("order", number))
        await self._count("codes", settings.codes_per_hour, visitor, made.address, made.order)
        await self._count("codes", settings.visitors_per_hour, "desk")
        await self._redis.set(_challenge(conversation_id), json.dumps(astuple(made)), ex=settings.code_seconds)
        return made

    async def new_code(self, challenge: Challenge, order_id: str) -> str:
        code = f"{secrets.randbelow(10**_DIGITS):0{_DIGITS}}"
        await self._redis.set(self._code(challenge, code), order_id, ex=self._settings.code_seconds)
        return code

    async def redeem(self, conversation_id: str, visitor: str, code: str) -> str | None:
        """The order that the code opens, once. Raises `NotAdmitted` past a limit, even for the right code."""
        if not (stored := await self._redis.get(_challenge(conversation_id))):
            return None
        challenge = Challenge(*json.loads(stored))
        await self._count("tries", self._settings.tries_per_hour, visitor, challenge.address, challenge.order)
        order_id = await self._redis.getdel(self._code(challenge, code))
        return str(order_id) if order_id else None

    async def _count(self, kind: str, most: int, *subjects: str) -> None:
        """They are counted in order, so a visitor who is past their own limit uses up nobody else's."""
        for subject in subjects:
            key = f"sd:guest:{kind}:{subject}"
            async with self._redis.pipeline() as batch:
                count, _, left_ms = await batch.incr(key).expire(key, _HOUR, nx=True).pttl(key).execute()
            if count > most:
                raise NotAdmitted("rate", left_ms)

    def _code(self, challenge: Challenge, code: str) -> str:
        return f"sd:guest:code:{self._hash(challenge.id, code)}"

    def _hash(self, *parts: str) -> str:
        return hmac.digest(self._key, json.dumps(parts).encode(), "sha256").hex()


def _challenge(conversation_id: str) -> str:
    return f"sd:guest:challenge:{conversation_id}"


class Mailbox:
    """Where the demo's mail goes when there is no SMTP server. It keeps the latest few for an hour."""

    def __init__(self, database: Database) -> None:
        self._redis = database.redis

    async def send(self, mail: Mail, mail_id: str | None = None) -> None:
        async with self._redis.pipeline() as batch:
            batch.lpush(_MAILBOX, mail.model_dump_json()).ltrim(_MAILBOX, 0, _MAILS_KEPT - 1)
            await batch.expire(_MAILBOX, _HOUR).execute()

    async def latest(self) -> list[Mail]:
        return [Mail.model_validate_json(stored) for stored in await self._redis.lrange(_MAILBOX, 0, -1)]
