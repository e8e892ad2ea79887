"""A customer's profile and payment methods."""

import sqlite3
from dataclasses import dataclass

from . import views
from .bodies import AddressBody
from .outcomes import CustomerAddressChange
from .refusals import Code, Refusal
from .visit import Language, Visit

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
    rows = visit.rows(f"{_METHODS} ORDER BY rowid", visit.customer_id)
    return [_method(row, visit.language) for row in rows]


def payment_method(visit: Visit, method_id: str) -> Method:
    row = visit.row(f"{_METHODS} AND id = ?", visit.customer_id, method_id)
    if row is None:
        raise Refusal(Code.unknown_payment_method)
    return _method(row, visit.language)


def _method(row: sqlite3.Row, language: Language) -> Method:
    return Method(row["id"], row["method_kind"], payment_label(row, language), row["balance"])


def profile(visit: Visit) -> views.Customer:
    row = visit.row("SELECT * FROM customers WHERE id = ?", visit.customer_id)
    if row is None:
        raise Refusal(Code.customer_not_found)
    address = views.Address.model_validate_json(row["address"])
    return views.Customer(
        id=row["id"],
        name=row["name"],
        email=row["email"],
        address=address,
        address_text=address.text(),
        payment_methods=[
            views.PaymentMethod(
                id=method.id,
                kind=method.kind,
                label=method.label,
                balance=None if method.balance is None else views.money(method.balance),
            )
            for method in payment_methods(visit)
        ],
    )


def change_address(visit: Visit, body: AddressBody) -> CustomerAddressChange:
    """Set the default address. Orders already placed keep theirs."""
    customer, address = profile(visit), body.address()
    visit.run("UPDATE customers SET address = ? WHERE id = ?", address.model_dump_json(), customer.id)
    return CustomerAddressChange(address_text=address.text())
