"""Putting a data set in the place of the shop's records."""

import sqlite3
from decimal import Decimal

from . import dataset
from .database import clear, insert, transaction

CURRENCY = "USD"


def load(db: sqlite3.Connection, data: dataset.DataSet) -> None:
    """In one transaction, so the shop may be running."""
    with transaction(db):
        clear(db)
        for product_id, product in data.products.items():
            _add_product(db, product_id, product)
        for user_id, user in data.users.items():
            _add_customer(db, user_id, user)
        for order_id, order in data.orders.items():
            _add_order(db, order_id, order)


def _add_product(db: sqlite3.Connection, product_id: str, product: dataset.Product) -> None:
    insert(db, "products", id=product_id, name=product.name)
    for item_id, variant in product.variants.items():
        insert(
            db,
            "variants",
            id=item_id,
            product_id=product_id,
            options=", ".join(f"{name} {value}" for name, value in variant.options.items()),
            price=_cents(variant.price),
            available=variant.available,
        )


def _add_customer(db: sqlite3.Connection, user_id: str, user: dataset.User) -> None:
    name = f"{user.name.first_name} {user.name.last_name}".strip()
    insert(db, "customers", id=user_id, name=name, email=user.email, address=user.address.model_dump_json())
    for method_id, method in user.payment_methods.items():
        insert(
            db,
            "payment_methods",
            customer_id=user_id,
            id=method_id,
            kind=method.source,
            brand=method.brand and method.brand[0].upper() + method.brand[1:],
            last_four=method.last_four,
            balance=None if method.balance is None else _cents(method.balance),
        )


def _add_order(db: sqlite3.Connection, order_id: str, order: dataset.Order) -> None:
    paid = order.paid()
    insert(
        db,
        "orders",
        id=order_id,
        customer_id=order.user_id,
        status=dataset.STATUSES[order.status],
        currency=CURRENCY,
        address=order.address.model_dump_json(),
        payment_method_id=max(paid, key=paid.__getitem__),
        cancel_reason=order.cancel_reason,
        tracking_number=", ".join(number for parcel in order.fulfillments for number in parcel.tracking_id) or None,
    )
    for position, item in enumerate(order.items):
        insert(db, "units", order_id=order_id, position=position, item_id=item.item_id, price=_cents(item.price))
    for entry in order.payment_history:
        insert(
            db,
            "ledger",
            order_id=order_id,
            customer_id=order.user_id,
            type=entry.transaction_type,
            amount=_cents(entry.amount),
            payment_method_id=entry.payment_method_id,
        )


def _cents(amount: Decimal) -> int:
    return int(amount * 100)
