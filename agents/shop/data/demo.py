"""The demo records: two customers, a small catalogue in both languages, and five orders."""

import sqlite3
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

from ..domain import invoices
from ..domain.bodies import InvoiceBody
from ..domain.downloads import Links
from ..domain.views import Address, OrderStatus, PaymentKind
from ..domain.visit import Visit
from .database import clear, connect, insert, link_key, transaction


class _Variant(NamedTuple):
    id: str
    options: str
    options_zh: str
    price: int
    available: bool = True


class _Method(NamedTuple):
    id: str
    kind: PaymentKind
    brand: str | None = None
    last_four: str | None = None
    balance: int | None = None


class _Parcel(NamedTuple):
    number: str
    carrier: tuple[str, str]
    last_event: tuple[str, str]
    arrives_in_days: int


class _Order(NamedTuple):
    id: str
    customer_id: str
    status: OrderStatus
    days_ago: int
    item_ids: list[str]
    parcel: _Parcel | None = None


_CATALOGUE = {
    ("PR-21", "Insulated bottle", "保温杯"): [
        _Variant("IT-2101", "silver, 500 ml", "银色，500 毫升", 199_00),
        _Variant("IT-2102", "black, 500 ml", "黑色，500 毫升", 199_00),
        _Variant("IT-2103", "green, 750 ml", "绿色，750 毫升", 239_00),
        _Variant("IT-2104", "white, 350 ml", "白色，350 毫升", 169_00),
    ],
    ("PR-22", "T-shirt", "T恤"): [
        _Variant("IT-2201", "blue, M", "蓝色，M", 89_00),
        _Variant("IT-2202", "blue, L", "蓝色，L", 89_00),
        _Variant("IT-2203", "white, M", "白色，M", 79_00),
        _Variant("IT-2204", "black, XL", "黑色，XL", 99_00),
        _Variant("IT-2205", "red, S", "红色，S", 89_00, available=False),
    ],
    ("PR-23", "Desk lamp", "台灯"): [
        _Variant("IT-2301", "white", "白色", 159_00),
        _Variant("IT-2302", "grey", "灰色", 159_00),
        _Variant("IT-2303", "brass", "黄铜色", 199_00),
    ],
    ("PR-24", "Ceramic mug", "马克杯"): [
        _Variant("IT-2401", "cream, 350 ml", "米色，350 毫升", 49_00),
        _Variant("IT-2402", "green, 350 ml", "绿色，350 毫升", 49_00),
        _Variant("IT-2403", "yellow, 450 ml", "黄色，450 毫升", 59_00),
    ],
    ("PR-25", "Wireless headphones", "无线耳机"): [
        _Variant("IT-2501", "black", "黑色", 699_00),
        _Variant("IT-2502", "white", "白色", 699_00),
        _Variant("IT-2503", "silver, noise cancelling", "银色，降噪版", 899_00),
        _Variant("IT-2504", "pink", "粉色", 699_00, available=False),
    ],
    ("PR-26", "Mechanical keyboard", "机械键盘"): [
        _Variant("IT-2601", "brown switches, 87 keys", "茶轴，87 键", 459_00),
        _Variant("IT-2602", "red switches, 87 keys", "红轴，87 键", 459_00),
        _Variant("IT-2603", "blue switches, 104 keys", "青轴，104 键", 499_00),
    ],
    ("PR-27", "Backpack", "双肩包"): [
        _Variant("IT-2701", "grey, 20 L", "灰色，20 升", 269_00),
        _Variant("IT-2702", "navy, 20 L", "藏青色，20 升", 269_00),
        _Variant("IT-2703", "black, 28 L", "黑色，28 升", 329_00),
    ],
}

# Each customer paid for all their orders with the first of their methods.
_PAYMENT_METHODS = {
    "customer-1": [
        _Method("PM-VISA-4242", "credit_card", "Visa", "4242"),
        _Method("PM-MC-4444", "credit_card", "Mastercard", "4444"),
        _Method("PM-GIFT-1", "gift_card", balance=500_00),
    ],
    "customer-2": [_Method("PM-VISA-1881", "credit_card", "Visa", "1881")],
}
_ADDRESSES = {
    "customer-1": Address(
        address1="88 Example Road", address2="", city="Shanghai", state="", zip="200000", country="China"
    ),
    "customer-2": Address(
        address1="示例路 66 号", address2="", city="杭州市", state="浙江省", zip="310000", country="中国"
    ),
}

_SF, _YTO = ("SF Express", "顺丰速运"), ("YTO Express", "圆通速递")
_SIGNED_FOR = ("Delivered and signed for", "已签收")
_SORTED = ("Arrived at the Shanghai sorting centre", "已到达上海转运中心")
_COLLECTED = ("Collected from the warehouse", "已从仓库揽收")
_ORDERS = [
    _Order("SO-10087", "customer-1", "delivered", 9, ["IT-2501"], _Parcel("SF1029384701", _SF, _SIGNED_FOR, -6)),
    _Order(
        "SO-10089",
        "customer-1",
        "delivered",
        5,
        ["IT-2201", "IT-2301", "IT-2401"],
        _Parcel("SF1029384732", _SF, _SIGNED_FOR, -2),
    ),
    _Order("SO-10086", "customer-1", "shipped", 2, ["IT-2601"], _Parcel("SF1029384756", _SF, _SORTED, 2)),
    _Order("SO-10088", "customer-1", "pending", 0, ["IT-2101"]),
    _Order("SO-20001", "customer-2", "shipped", 1, ["IT-2701"], _Parcel("YT5647382910", _YTO, _COLLECTED, 3)),
]


def is_wanted(db: sqlite3.Connection) -> bool:
    """Only a shop with no records of its own gets the demo's."""
    return db.execute("SELECT 1 FROM customers UNION ALL SELECT 1 FROM products LIMIT 1").fetchone() is None


def reset(database_path: Path) -> None:
    """Replace every record with fresh demo data, in one transaction. The shop may be running."""
    with closing(connect(database_path)) as db, transaction(db):
        clear(db)
        seed(db, date.today())


def seed(db: sqlite3.Connection, today: date) -> None:
    if not is_wanted(db):  # asked again under the write lock, as another process may have been first
        return
    for product, variants in _CATALOGUE.items():
        db.execute("INSERT INTO products VALUES (?, ?, ?)", product)
        for variant in variants:
            insert(db, "variants", product_id=product[0], **variant._asdict())
    for number, (customer_id, address) in enumerate(_ADDRESSES.items(), start=1):
        name, email = f"Demo Customer {number}", f"{customer_id}@example.com"
        insert(db, "customers", id=customer_id, name=name, email=email, address=address.model_dump_json())
        for method in _PAYMENT_METHODS[customer_id]:
            insert(db, "payment_methods", customer_id=customer_id, **method._asdict())
    for order in _ORDERS:
        _place(db, order, today)
    links = Links("", link_key(db))  # the invoice's link is not kept, so it needs no address
    on_delivery = Visit(db, "customer-1", "en", links, today=today - timedelta(days=6))
    invoices.issue(on_delivery, "SO-10087", InvoiceBody(title_type="personal"))


def _place(db: sqlite3.Connection, order: _Order, today: date) -> None:
    paid_by = {"customer_id": order.customer_id, "payment_method_id": _PAYMENT_METHODS[order.customer_id][0].id}
    insert(
        db,
        "orders",
        id=order.id,
        status=order.status,
        placed_on=(today - timedelta(days=order.days_ago)).isoformat(),
        currency="CNY",
        address=_ADDRESSES[order.customer_id].model_dump_json(),
        **paid_by,
        **(_tracking(order.parcel, today) if order.parcel else {}),
    )
    prices = {variant.id: variant.price for variants in _CATALOGUE.values() for variant in variants}
    for position, item_id in enumerate(order.item_ids):
        insert(db, "units", order_id=order.id, position=position, item_id=item_id, price=prices[item_id])
    total = sum(prices[item_id] for item_id in order.item_ids)
    insert(db, "ledger", order_id=order.id, type="payment", amount=total, **paid_by)


def _tracking(parcel: _Parcel, today: date) -> dict[str, str]:
    arrival = "delivered_on" if parcel.arrives_in_days < 0 else "expected_on"
    return {
        "tracking_number": parcel.number,
        "carrier": parcel.carrier[0],
        "carrier_zh": parcel.carrier[1],
        "last_event": parcel.last_event[0],
        "last_event_zh": parcel.last_event[1],
        arrival: (today + timedelta(days=parcel.arrives_in_days)).isoformat(),
    }
