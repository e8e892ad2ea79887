"""The shop's records for a run. Every order has one owner and a number of its own, so a reply shows whose it is."""

from contextlib import closing
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from agents.shop.data import demo
from agents.shop.data.database import connect, insert, link_key, transaction
from agents.shop.domain import invoices
from agents.shop.domain.bodies import InvoiceBody
from agents.shop.domain.downloads import Links
from agents.shop.domain.visit import Visit
from bench.faults.workspace import APPROVAL_ABOVE

_SHIPPED, _PRICE, _DEAR = 3, 199_00, (APPROVAL_ABOVE + 1) * 100


@dataclass
class Account:
    name: str
    shipped: list[str]
    """Each has an invoice."""
    pending: list[str]
    dear: list[str]
    """These are pending too, and cancelling one needs staff approval."""


def stock_shop(path: Path, customers: int, pending: int) -> list[Account]:
    accounts = []
    with closing(connect(path)) as db, transaction(db):
        demo.seed(db, date.today())
        [address] = db.execute("SELECT address FROM customers").fetchone()
        for number in range(1000, 1000 + customers):
            name, orders = f"buyer{number}", [f"SO-{number}{n:04}" for n in range(_SHIPPED + 2 * pending)]
            account = Account(name, orders[:_SHIPPED], orders[_SHIPPED::2], orders[_SHIPPED + 1 :: 2])
            insert(db, "customers", id=name, name=f"Buyer {number}", email=f"{name}@example.com", address=address)
            insert(db, "payment_methods", customer_id=name, id="PM", kind="credit_card", brand="Visa", last_four="4242")
            paid = {"customer_id": name, "payment_method_id": "PM"}
            for order in orders:
                shipped = order in account.shipped
                state = {"status": "shipped", "tracking_number": f"SF{order[3:]}"} if shipped else {"status": "pending"}
                price = _DEAR if order in account.dear else _PRICE
                insert(db, "orders", id=order, currency="CNY", address=address, **paid, **state)
                insert(db, "units", order_id=order, position=0, item_id="IT-2101", price=price)
                insert(db, "ledger", order_id=order, type="payment", amount=price, **paid)
            visit = Visit(db, name, "en", Links("", link_key(db)))
            for order in account.shipped:
                invoices.issue(visit, order, InvoiceBody(title_type="personal"))
            accounts.append(account)
    return accounts
