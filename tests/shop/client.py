"""A shop running in this process, and the calls that a desk makes to it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from uuid import uuid4

from fastapi.testclient import TestClient

from agents.shop.app import build_app
from agents.shop.settings import Settings

TOKEN = "test-credential"
PENDING, SHIPPED, INVOICED, DELIVERED = "SO-10088", "SO-10086", "SO-10087", "SO-10089"
VISA, MASTERCARD, GIFT_CARD = "PM-VISA-4242", "PM-MC-4444", "PM-GIFT-1"
COMPANY = {"title_type": "company", "title": "Example Trading Ltd", "tax_id": "91310000MA1FL0000X"}

# For each write to an order: an order of customer-1's and a body that the shop accepts.
ORDER_WRITES: dict[str, tuple[str, dict[str, Any]]] = {
    "cancel": (PENDING, {}),
    "address": (PENDING, {"address1": "1 New Street"}),
    "items": (PENDING, {"item_ids": ["IT-2101"], "new_item_ids": ["IT-2103"]}),
    "payment": (PENDING, {"payment_method_id": GIFT_CARD}),
    "return": (DELIVERED, {"item_ids": ["IT-2301"]}),
    "exchange": (DELIVERED, {"item_ids": ["IT-2201"], "new_item_ids": ["IT-2204"]}),
    "problem": (DELIVERED, {"kind": "damaged", "item_ids": ["IT-2401"]}),
    "invoice": (DELIVERED, COMPANY),
    "invoice/reissue": (INVOICED, COMPANY),
    "invoice/resend": (INVOICED, {}),
}
WRITES = {f"/orders/{order}/{action}": body for action, (order, body) in ORDER_WRITES.items()} | {
    "/customer/address": {"address1": "1 New Street"}
}


@dataclass(frozen=True)
class ShopClient:
    http: TestClient
    database: Path

    def get(self, path: str, customer: str = "customer-1", language: str = "en") -> Any:
        return self.http.get(path, headers=headers(customer) | {"Accept-Language": language})

    def post(self, path: str, body: Any, customer: str = "customer-1", key: str | None = None) -> Any:
        return self.http.post(path, json=body, headers=headers(customer) | {"Idempotency-Key": key or uuid4().hex})

    def read(self, path: str, **who: str) -> Any:
        answer = self.get(path, **who)
        assert answer.status_code == 200, answer.text
        return answer.json()

    def write(self, order: str, action: str, **body: Any) -> Any:
        answer = self.post(f"/orders/{order}/{action}", body)
        assert answer.status_code == 200, answer.text
        return answer.json()

    def refusal(self, order: str, action: str, **body: Any) -> str:
        """The code of a refusal, which the preview must share and which must change nothing."""
        before = self.records()
        preview, answer = (self.post(f"/orders/{order}/{action}{dry}", body) for dry in ("/preview", ""))
        assert 400 <= answer.status_code == answer.json()["status"] < 500, answer.text
        assert answer.headers["Content-Type"] == "application/problem+json"
        assert preview.json() == answer.json()
        assert self.records() == before
        return answer.json()["code"]

    def gift_balance(self) -> str:
        return next(m["balance"] for m in self.read("/customer")["payment_methods"] if m["id"] == GIFT_CARD)

    def movements(self, order: str) -> list[tuple[str, str, str]]:
        """The order's ledger after its first payment."""
        entries = self.read(f"/ledger?order_id={order}")["entries"]
        return [(entry["type"], entry["amount"], entry["payment_method_id"]) for entry in entries[1:]]

    def records(self) -> list[str]:
        """Every row in the database, apart from the answers kept for replay."""
        with closing(sqlite3.connect(self.database)) as db:
            return [row for row in db.iterdump() if not row.startswith('INSERT INTO "answers"')]

    def arrange(self, statement: str) -> None:
        """Set up a state that no route can reach from the demo data."""
        with closing(sqlite3.connect(self.database)) as db:
            db.executescript(statement)


def headers(customer: str = "customer-1") -> dict[str, str]:
    return {"Authorization": f"Bearer {TOKEN}", "X-Customer-Id": customer}


@contextmanager
def running_shop(directory: Path, **variables: str) -> Iterator[ShopClient]:
    environment = {"SHOP_TOKEN": TOKEN, "SHOP_DATA_DIR": str(directory), "SHOP_URL": "http://testserver"}
    settings = Settings.from_environment(environment | variables)
    with TestClient(build_app(settings)) as http:
        yield ShopClient(http, settings.database)
