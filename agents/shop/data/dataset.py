"""Reading products, users and orders in the format of τ²-bench's retail `db.json`.

Keys not named here are ignored. An error says where the file is wrong, and an amount never becomes a float.
"""

import json
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AfterValidator, BaseModel, Field, ValidationError, model_validator

from ..domain.bodies import Id
from ..domain.views import Address, OrderStatus, PaymentKind

MAX_BYTES = 64 * 1024 * 1024
_SHOWN_PROBLEMS = 10
_CENT = Decimal("0.01")

M = TypeVar("M", bound=BaseModel)
STATUSES: dict[str, OrderStatus] = {
    "pending": "pending",
    "pending (item modified)": "pending_modified",
    "processed": "shipped",
    "delivered": "delivered",
    "cancelled": "cancelled",
    "return requested": "return_requested",
    "exchange requested": "exchange_requested",
}
"""The shop's status, by the name that the file gives it."""


class BadFile(Exception):
    """The fault of whoever made the file."""

    def __init__(self, place: Path | str, problems: list[str]) -> None:
        lines = [f"{place}: {problem}" for problem in problems[:_SHOWN_PROBLEMS]]
        if problems[_SHOWN_PROBLEMS:]:
            lines.append(f"… and {len(problems) - _SHOWN_PROBLEMS} more.")
        super().__init__("\n".join(lines))


def _to_the_cent(amount: Decimal) -> Decimal:
    """A program that added floats may have written 0.30000000000000004."""
    rounded = amount.quantize(_CENT) + 0  # adding drops the sign of -0.00
    if abs(amount - rounded) > Decimal("1e-6"):
        raise ValueError("an amount has at most two decimals")
    return rounded


SignedAmount = Annotated[Decimal, Field(gt=-(10**12), lt=10**12), AfterValidator(_to_the_cent)]
Amount = Annotated[Decimal, Field(ge=0, lt=10**12), AfterValidator(_to_the_cent)]


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise BadFile(path, [f"it is over {MAX_BYTES // 2**20} MiB"])
        return content.decode("utf-16" if content.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig")
    except OSError as error:
        raise BadFile(path, [f"cannot be read: {error.strerror}"]) from error
    except UnicodeDecodeError as error:
        raise BadFile(path, [f"byte {error.start} is not text; save the file as UTF-8"]) from error


def parse(shape: type[M], text: str, place: Path | str) -> M:
    try:
        document = json.loads(text, parse_float=Decimal, object_pairs_hook=_without_repeats)
        json.dumps(document, ensure_ascii=False, default=str).encode()  # half a surrogate pair cannot be stored
        return shape.model_validate(document)
    except ValidationError as error:
        problems = [f"{'.'.join(map(str, e['loc']))}: {e['msg']}".removeprefix(": ") for e in error.errors()]
        raise BadFile(place, problems) from error
    except (ValueError, ArithmeticError, RecursionError) as error:
        raise BadFile(place, [f"not usable JSON: {error}"]) from error


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        raise ValueError(f"the key {Counter(key for key, _ in pairs).most_common(1)[0][0]!r} is given twice")
    return found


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
