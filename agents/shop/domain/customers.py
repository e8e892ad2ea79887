"""A customer's profile and payment methods."""

import sqlite3
from dataclasses import dataclass

from . import views
from .bodies import AddressBody
from .language import Language
from .outcomes import CustomerAddressChange
from .refusals import Code, Refusal
from .visit import Visit

_METHODS = "SELECT *, kind AS method_kind FROM payment_methods WHERE customer_id = ?"


@dataclass(frozen=True, slots=True)
class Method:
    id: str
    kind: views.PaymentKind
    label: str
    balance: int | None

    @property
    def is_gift_card(self) -> bool:
        return self.kind == "gift_card"

    def must_cover(self, cents: int) -> None:
        if self.balance is not None and self.balance < cents:
            raise Refusal(Code.insufficient_balance)


def payment_label(row: sqlite3.Row, language: Language) -> str:
    chinese = language == "zh"
    if row["method_kind"] == "gift_card":
        return "礼品卡" if chinese else "Gift card"
    if row["method_kind"] == "paypal":
        return "PayPal"
    brand, last_four = row["brand"], row["last_four"]
    return f"{brand} 卡（尾号 {last_four}）" if chinese else f"{brand} card ending {last_four}"


def payment_methods(visit: Visit) -> list[Method]:
    """A guest has only the one that their order was paid with."""
    if visit.guest:
        own = "id = (SELECT payment_method_id FROM orders WHERE id = ?)"
        rows = visit.rows(f"{_METHODS} AND {own}", visit.customer_id, visit.guest.order_id)
    else:
        rows = visit.rows(f"{_METHODS} ORDER BY rowid", visit.customer_id)
    return [_method(row, visit.language) for row in rows]


def payment_method(visit: Visit, method_id: str) -> Method:
    for method in payment_methods(visit):
        if method.id == method_id:
            return method
    raise Refusal(Code.unknown_payment_method)


def _method(row: sqlite3.Row, language: Language) -> Method:
    return Method(row["id"], row["method_kind"], payment_label(row, language), row["balance"])


def profile(visit: Visit) -> views.Customer:
    row = visit.row("SELECT * FROM customers WHERE id = ?", visit.customer_id)
    if row is None:
        raise Refusal(Code.customer_not_found)
    # A guest sees their order's address, and not the account's.
    order = visit.row("SELECT address FROM orders WHERE id = ?", visit.guest.order_id) if visit.guest else None
    address = views.Address.model_validate_json((order or row)["address"])
    return views.Customer(
        id=visit.asker,
        name=row["name"],
        email=row["email"],
        address=address,
        address_text=address.text(),
        payment_methods=[
            views.PaymentMethod(
                id=method.id,
                kind=method.kind,
                label=method.label,
                balance=None if method.balance is None or visit.guest else views.money(method.balance),
            )
            for method in payment_methods(visit)
        ],
    )


def change_address(visit: Visit, body: AddressBody) -> CustomerAddressChange:
    """Set the default address. Orders already placed keep theirs."""
    if visit.guest:
        raise Refusal(Code.customer_not_found)
    customer, address = profile(visit), body.address()
    visit.run("UPDATE customers SET address = ? WHERE id = ?", address.model_dump_json(), customer.id)
    return CustomerAddressChange(address_text=address.text())
