"""A conversation's email address, and the mails that tell its customer of something unread.

The address is a field of the conversation, so it expires and is erased with it. `lua/prelude.lua` queues a mail in the
script that stores its cause. The queue holds only the mail's id, and reading the conversation takes it out.
"""

import hashlib
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from router.core.guests import is_guest
from router.store import keys
from router.store.conversations import Missing, admitted
from router.store.database import Database
from router.store.retries import RetryQueue

DUE = "sd:mails"
"""`lua/prelude.lua` spells this too."""
MailState = Literal["no_address", "ready", "waiting", "sent", "failed"]
AddressSource = Literal["token", "order", "left"]
_LEASE_SECONDS = 120
_AT_ONCE = 2  # each holds one of the process's few threads
_DAY_SECONDS = 86_400


@dataclass(frozen=True, slots=True)
class Contact:
    """How a conversation's customer can be reached, and how that stands."""

    customer: str
    address: str | None
    source: AddressSource | None
    unread: bool
    mail_id: str | None
    """The mail for what is unread now."""
    state: MailState
    mailed_at: datetime | None


def conversation_of(mail_id: str) -> str:
    return mail_id.partition("-")[0]


class Mails:
    def __init__(self, database: Database, grace_seconds: float) -> None:
        self._database, self._redis = database, database.redis
        self.queue = RetryQueue(database, DUE, "mail", _LEASE_SECONDS, _AT_ONCE, grace_seconds, finishes_attempts=True)

    async def contact(self, conversation_id: str) -> Contact:
        """Anyone's, so the caller checks the customer. Raises `Missing`."""
        names = "customer", "known_email", "left_email", "unread", "mail", "mail_sent", "mailed_ms"
        stored = await self._redis.hmget(keys.conversation(conversation_id), names)
        customer, known, left, unread, mail, sent, mailed_ms = stored
        if customer is None:
            raise Missing
        address, mail_id = (known if left is None else left) or None, mail and f"{conversation_id}-m{mail}"
        source: AddressSource = "left" if left else "order" if is_guest(customer) else "token"
        state: MailState = "ready" if address else "no_address"
        if mail_id and mail == sent:
            state = "sent"
        elif mail_id and address:
            state = "failed" if await self._redis.zscore(DUE, mail_id) is None else "waiting"
        mailed_at = datetime.fromtimestamp(int(mailed_ms) / 1000, UTC) if mailed_ms else None
        return Contact(customer, address, source if address else None, unread is not None, mail_id, state, mailed_at)

    async def leave(self, conversation_id: str, customer: str, address: str | None) -> None:
        """It takes the place of any other. With None, no mail is sent. Raises `Missing` and `NotAdmitted`."""
        per_minute = self._database.admission.per_minute
        if not admitted(await self._database.run("address", conversation_id, [], customer, address or "", per_minute)):
            raise Missing

    async def within_limit(self, address: str, mail_id: str, per_day: int) -> bool:
        """Count a mail against its mailbox, once however often it is tried. Dots and a `+tag` make no other mailbox."""
        local, _, domain = address.casefold().rpartition("@")
        mailbox = f"{local.partition('+')[0].replace('.', '')}@{domain}"
        key = f"sd:mailed:{hashlib.sha256(mailbox.encode()).hexdigest()[:16]}"
        return bool(await self._database.run("quota", "", [key], mail_id, per_day, _DAY_SECONDS))

    async def note_sent(self, mail_id: str) -> None:
        fields = "mail_sent", mail_id.rpartition("-m")[2], "mailed_ms", await self._database.now_ms()
        await self._database.run("amend", conversation_of(mail_id), [], *fields)

    async def note_order_address(self, conversation_id: str, order_id: str, address: str) -> None:
        """Keep where a guest's code goes. Nothing else is mailed there until the code has been entered."""
        await self._database.run("amend", conversation_id, [], f"email:{order_id}", address)

    async def order_address(self, conversation_id: str, order_id: str) -> str:
        """It is empty if none was noted."""
        return str(await self._redis.hget(keys.conversation(conversation_id), f"email:{order_id}") or "")
