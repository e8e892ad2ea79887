"""Signed, expiring links to invoices. Whoever holds one can read that invoice until it expires."""

import base64
import hmac
import time
from dataclasses import dataclass, field
from urllib.parse import quote

LIFETIME_HOURS = 24


@dataclass(frozen=True)
class Links:
    base_url: str
    key: bytes = field(repr=False)

    def to(self, invoice_id: str) -> str:
        # Expiry is counted in whole hours, which keeps the link short and the same from one read to the next.
        last_hour = f"{_hour() + LIFETIME_HOURS:x}"
        return f"{self.base_url}/d/{quote(invoice_id, safe='')}/{last_hour}-{self._sign(invoice_id, last_hour)}"

    def admit(self, invoice_id: str, ticket: str) -> bool:
        last_hour, _, signature = ticket.partition("-")
        genuine = hmac.compare_digest(signature.encode(), self._sign(invoice_id, last_hour).encode())
        return genuine and _hour() <= int(last_hour, 16)

    def _sign(self, invoice_id: str, last_hour: str) -> str:
        digest = hmac.digest(self.key, f"{invoice_id}/{last_hour}".encode(), "sha256")
        return base64.b32encode(digest).decode().lower()[:20]


def _hour() -> int:
    return int(time.time()) // 3600
