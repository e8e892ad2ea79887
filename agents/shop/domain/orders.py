"""Finding and showing orders. Every lookup names the customer, so another's order is simply not found."""

import sqlite3
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date

from . import views
from .customers import Method, payment_label, payment_methods
from .language import Language, item_name, localised
from .refusals import Code, Refusal
from .visit import Visit

_ORDERS = """
    SELECT o.*, m.kind AS method_kind, m.brand, m.last_four,
           (SELECT id FROM invoices WHERE order_id = o.id AND status = 'issued') AS invoice_id
    FROM orders o JOIN payment_methods m ON m.customer_id = o.customer_id AND m.id = o.payment_method_id
    WHERE o.customer_id = ?
"""
_UNITS = """
    SELECT u.position, u.item_id, u.price, v.product_id, v.options, v.options_zh, p.name, p.name_zh, r.kind AS claim
    FROM units u JOIN variants v ON v.id = u.item_id JOIN products p ON p.id = v.product_id
         LEFT JOIN refunds r ON r.seq = u.claimed_by
    WHERE u.order_id = ? ORDER BY u.position
"""
VARIANTS = "SELECT v.*, p.name, p.name_zh FROM variants v JOIN products p ON p.id = v.product_id"


@dataclass(frozen=True, slots=True)
class Order:
    id: str
    status: views.OrderStatus
    currency: str
    payment_method_id: str
    invoice_id: str | None
    units: list[sqlite3.Row]
    delivered_on: date | None = None

    @property
    def total(self) -> int:
        return price_of(self.units)

    def refunds_to(self, method: Method) -> bool:
        return method.id == self.payment_method_id or method.is_gift_card


def price_of(items: list[sqlite3.Row]) -> int:
    return sum(item["price"] for item in items)


def item_names(items: list[sqlite3.Row], language: Language) -> list[str]:
    """Name units or variants."""
    return [item_name(localised(row, "name", language), localised(row, "options", language), language) for row in items]


def find(visit: Visit, order_id: str) -> Order:
    row = _own(visit, order_id)
    units = visit.rows(_UNITS, order_id)
    arrived = date.fromisoformat(row["delivered_on"]) if row["delivered_on"] else None
    return Order(row["id"], row["status"], row["currency"], row["payment_method_id"], row["invoice_id"], units, arrived)


def set_status(visit: Visit, order: Order, status: views.OrderStatus) -> None:
    visit.run("UPDATE orders SET status = ? WHERE id = ?", status, order.id)


def show(visit: Visit, order_id: str) -> views.Order:
    return _view(visit, _own(visit, order_id))


def newest(visit: Visit, statuses: Collection[str], limit: int, offset: int) -> views.Orders:
    """Orders without a date come last, the latest imported first."""
    among = f"AND o.status IN ({', '.join('?' * len(statuses))})" if statuses else ""
    values = (visit.customer_id, *statuses)
    if visit.guest:
        among, values = f"{among} AND o.id = ?", (*values, visit.guest.order_id)
    rows = visit.rows(
        f"{_ORDERS} {among} ORDER BY o.placed_on DESC, o.seq DESC LIMIT ? OFFSET ?", *values, limit, offset
    )
    [(total,)] = visit.rows(f"SELECT count(*) FROM orders o WHERE o.customer_id = ? {among}", *values)
    return views.Orders(orders=[_view(visit, row) for row in rows], total=total)


def options(visit: Visit, order_id: str) -> views.Options:
    order = find(visit, order_id)
    products = {unit["item_id"]: unit["product_id"] for unit in order.units}
    others = f"{VARIANTS} WHERE v.product_id = ? AND v.id != ? AND v.available ORDER BY v.rowid"
    return views.Options(
        currency=order.currency,
        variants=[
            views.VariantOption(
                replaces=item_id,
                item_id=variant["id"],
                name=localised(variant, "name", visit.language),
                options=localised(variant, "options", visit.language),
                price=views.money(variant["price"]),
            )
            for item_id, product_id in products.items()
            for variant in visit.rows(others, product_id, item_id)
        ],
        payment_methods=[
            views.PaymentOption(
                id=method.id,
                kind=method.kind,
                label=method.label,
                current=method.id == order.payment_method_id,
                refundable=order.refunds_to(method),
            )
            for method in sorted(payment_methods(visit), key=lambda method: method.id != order.payment_method_id)
        ],
    )


def _own(visit: Visit, order_id: str) -> sqlite3.Row:
    row = visit.row(f"{_ORDERS} AND o.id = ?", visit.customer_id, order_id)
    if row is None or not visit.sees(row["id"]):
        raise Refusal(Code.order_not_found)
    return row


def _view(visit: Visit, row: sqlite3.Row) -> views.Order:
    units = visit.rows(_UNITS, row["id"])
    address = views.Address.model_validate_json(row["address"])
    tracking = _tracking(row, visit.language)
    return views.Order(
        id=row["id"],
        customer_id=visit.asker,
        status=row["status"],
        placed_on=row["placed_on"],
        currency=row["currency"],
        total=views.money(price_of(units)),
        address=address,
        address_text=address.text(),
        items=[
            views.Item(
                item_id=unit["item_id"],
                product_id=unit["product_id"],
                name=localised(unit, "name", visit.language),
                options=localised(unit, "options", visit.language),
                price=views.money(unit["price"]),
            )
            for unit in units
        ],
        tracking=tracking,
        shipments=[tracking] if tracking else [],
        payment_method_id=row["payment_method_id"],
        payment_label=payment_label(row, visit.language),
        invoice_id=row["invoice_id"],
    )


def _tracking(row: sqlite3.Row, language: Language) -> views.Tracking | None:
    if row["tracking_number"] is None:
        return None
    return views.Tracking(
        carrier=localised(row, "carrier", language) or None,
        number=row["tracking_number"],
        expected_on=row["expected_on"],
        delivered_on=row["delivered_on"],
        last_event=localised(row, "last_event", language) or None,
    )
