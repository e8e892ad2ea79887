"""Made-up customers, each shaped like the demo's first and each used for one conversation."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from agents.shop.data.database import connect, insert, link_key, transaction
from agents.shop.domain import invoices
from agents.shop.domain.bodies import InvoiceBody
from agents.shop.domain.downloads import Links
from agents.shop.domain.visit import Visit

_SHIPPED, _DELIVERED = "SO-10086", "SO-10089"


@dataclass(frozen=True)
class Question:
    text: str
    answers: tuple[str, ...]
    """What the reply must hold, which only the shop knows."""


def enrol(database: Path, numbers: range, orders: int, *, invoiced: bool = False) -> dict[str, list[Question]]:
    """Each has `orders` on their way, and a question about each. If `invoiced`, it asks for an invoice too."""
    asking = {}
    with closing(connect(database)) as db, transaction(db):

        def copy(table: str, where: str, value: str, **changes: object) -> None:
            rows = db.execute(f"SELECT * FROM {table} WHERE {where} = ?", (value,))
            columns = [column[0] for column in rows.description]
            for row in rows.fetchall():
                insert(db, table, **dict(zip(columns, row, strict=True)) | changes)

        def place(like: str, customer: str, serial: int) -> tuple[str, str]:
            order, tracking = f"SO-{serial}", f"SF{serial:010}"
            copy("orders", "id", like, seq=None, id=order, customer_id=customer, tracking_number=tracking)
            copy("units", "order_id", like, order_id=order)
            copy("ledger", "order_id", like, seq=None, order_id=order, customer_id=customer)
            return order, tracking

        for number in numbers:
            customer, first = f"shopper-{number}", 1_000_000 + number * 100
            copy(
                "customers", "id", "customer-1", id=customer, name=f"Shopper {number}", email=f"{customer}@example.com"
            )
            copy("payment_methods", "customer_id", "customer-1", customer_id=customer)
            more, also = "", ()
            if invoiced:
                order, _ = place(_DELIVERED, customer, first + orders)
                visit = Visit(db, customer, "en", Links("", link_key(db)))
                invoices.issue(visit, order, InvoiceBody(title_type="personal"))
                more, also = f" Also show me the invoice for {order}.", ("INV-",)
            placed = [place(_SHIPPED, customer, first + each) for each in range(orders)]
            asking[customer] = [Question(f"Where is my order {o}?{more}", (tracking, *also)) for o, tracking in placed]
    return asking
