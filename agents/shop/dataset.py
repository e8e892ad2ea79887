"""Products, users and orders in the format of τ²-bench's retail `db.json`. Keys not named here are ignored."""

from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, model_validator

from .bodies import Id
from .files import Amount, BadFile, parse, read_text
from .views import Address, OrderStatus, PaymentKind

STATUSES: dict[str, OrderStatus] = {
    "pending": "pending",
    "pending (item modified)": "pending_modified",
    "processed": "shipped",
    "delivered": "delivered",
    "cancelled": "cancelled",
    "return requested": "return_requested",
    "exchange requested": "exchange_requested",
}
"""The shop's name for each of the format's."""


class Variant(BaseModel):
    options: dict[str, str]
    available: bool
    price: Amount


class Product(BaseModel):
    name: str
    variants: dict[Id, Variant]


class Name(BaseModel):
    first_name: str
    last_name: str


class PaymentMethod(BaseModel):
    source: PaymentKind
    brand: str | None = None
    last_four: str | None = None
    balance: Amount | None = None

    @model_validator(mode="after")
    def _fits_its_source(self) -> Self:
        if (self.source == "gift_card") != (self.balance is not None):
            raise ValueError("a gift card has a balance, and nothing else does")
        if self.source == "credit_card" and not (self.brand and self.last_four):
            raise ValueError("a credit card needs its brand and last_four")
        return self


class User(BaseModel):
    name: Name
    email: str
    address: Address
    payment_methods: dict[Id, PaymentMethod]


class Item(BaseModel):
    item_id: Id
    price: Amount


class Fulfillment(BaseModel):
    tracking_id: list[str]


class Payment(BaseModel):
    transaction_type: Literal["payment", "refund"]
    amount: Amount
    payment_method_id: Id


class Order(BaseModel):
    user_id: Id
    address: Address
    status: Literal["pending", "pending (item modified)", "processed", "delivered", "cancelled"]
    items: Annotated[list[Item], Field(min_length=1)]
    fulfillments: list[Fulfillment] = []
    payment_history: Annotated[list[Payment], Field(min_length=1)]
    cancel_reason: str | None = None

    def paid(self) -> dict[str, Decimal]:
        """By method, less its refunds."""
        net: dict[str, Decimal] = {}
        for entry in self.payment_history:
            amount = entry.amount if entry.transaction_type == "payment" else -entry.amount
            net[entry.payment_method_id] = net.get(entry.payment_method_id, 0) + amount
        return net


class DataSet(BaseModel):
    products: dict[Id, Product]
    users: Annotated[dict[Id, User], Field(min_length=1)]
    orders: dict[Id, Order]


def read_dataset(path: Path) -> DataSet:
    """Raises `BadFile`."""
    data = parse(DataSet, read_text(path), path)
    if problems := list(_inconsistencies(data)):
        raise BadFile(path, problems)
    return data


def _inconsistencies(data: DataSet) -> Iterator[str]:
    variants = Counter(item_id for product in data.products.values() for item_id in product.variants)
    yield from (f"products: the variant {item_id} is in {n} products" for item_id, n in variants.items() if n > 1)
    for order_id, order in data.orders.items():
        place, paid = f"orders.{order_id}", order.paid()
        yield from (f"{place}: no product has the item {i.item_id}" for i in order.items if i.item_id not in variants)
        if (user := data.users.get(order.user_id)) is None:
            yield f"{place}: there is no user {order.user_id}"
            continue
        yield from (
            f"{place}: {order.user_id} has no payment method {m}" for m in paid if m not in user.payment_methods
        )
        total = sum(item.price for item in order.items)
        if order.status == "pending" and sum(paid.values()) != total:  # cancelling refunds the items' prices
            yield f"{place}: its items cost {total}, but {sum(paid.values())} was paid"
