"""What the shop answers to reads. These models are its OpenAPI document."""

from datetime import date
from typing import Annotated, Literal

from pydantic import BaseModel, Field

Money = Annotated[str, Field(pattern=r"^\d+(\.\d{1,3})?$", examples=["129.00"])]
"""An amount with its currency's own number of decimals."""
OrderStatus = Literal[
    "pending", "pending_modified", "shipped", "delivered", "cancelled", "return_requested", "exchange_requested"
]
PaymentKind = Literal["credit_card", "gift_card", "paypal"]
ProblemKind = Literal["damaged", "wrong", "missing"]
RefundKind = Literal["cancellation", "return", "exchange", "price_difference", "payment_change", ProblemKind]
RefundStatus = Literal["refunded", "processing", "awaiting_return", "under_review"]
TitleType = Literal["personal", "company"]
VatType = Literal["ordinary", "special"]


def money(cents: int) -> str:
    """Spell an amount for the wire. Which way it moves is always another field, so there is no sign."""
    whole, fraction = divmod(abs(cents), 100)
    return f"{whole}.{fraction:02}"


class Address(BaseModel):
    """A part that is not known is an empty string."""

    address1: str
    address2: str
    city: str
    state: str
    zip: str
    country: str
    recipient: str = ""
    phone: str = ""

    def text(self) -> str:
        """One line, in the order that the address's own script is written in."""
        if any("\u4e00" <= character <= "\u9fff" for character in self.address1):
            area = self.country + ("" if self.state == self.city else self.state) + self.city
            # The street may repeat the end of the area, but 南京 is not repeated by 南京路.
            repeats = (area, self.state + self.city, self.city)
            repeated = next((each for each in repeats if each.endswith("市") and self.address1.startswith(each)), "")
            place = area + self.address1.removeprefix(repeated)
            gap = " " if place[-1:].isascii() and self.address2[:1].isascii() else ""
            place = f"{place}{gap}{self.address2}".strip()
            return " ".join(filter(None, (place, self.zip, self.recipient, self.phone)))
        region = f"{self.state} {self.zip}".strip()
        lines = (self.recipient, self.address1, self.address2, self.city, region, self.country, self.phone)
        return ", ".join(filter(None, lines))


class PaymentMethod(BaseModel):
    id: str
    kind: PaymentKind
    label: str
    balance: Money | None = Field(description="Null unless it is a gift card.")


class Customer(BaseModel):
    id: str
    name: str
    email: str
    address: Address
    address_text: str
    payment_methods: list[PaymentMethod]


class Item(BaseModel):
    """One unit: an item bought twice is listed twice."""

    item_id: str
    product_id: str
    name: str
    options: str
    price: Money


class Tracking(BaseModel):
    carrier: str | None
    number: str
    expected_on: date | None
    delivered_on: date | None
    last_event: str | None


class Order(BaseModel):
    id: str
    customer_id: str
    status: OrderStatus
    placed_on: date | None
    currency: str
    total: Money
    address: Address
    address_text: str
    items: list[Item]
    tracking: Tracking | None
    shipments: list[Tracking] = Field(default=[], description="Every parcel. `tracking` is the first of them.")
    unshipped: list[str] = Field(default=[], description="Of a partly shipped order, the name of each unit not sent.")
    payment_method_id: str
    payment_label: str
    invoice_id: str | None


class Orders(BaseModel):
    orders: list[Order]
    total: int = Field(description="How many match, whatever the limit.")


class VariantOption(BaseModel):
    replaces: str = Field(description="An item_id in the order.")
    item_id: str
    name: str
    options: str
    price: Money


class PaymentOption(BaseModel):
    id: str
    kind: PaymentKind
    label: str
    current: bool
    refundable: bool = Field(description="Whether a return may be refunded to it.")


class Options(BaseModel):
    currency: str
    variants: list[VariantOption]
    payment_methods: list[PaymentOption]


class Refund(BaseModel):
    id: str
    order_id: str
    kind: RefundKind
    status: RefundStatus
    amount: Money = Field(description="What the customer gets back: 0.00 for an exchange that costs more.")
    currency: str
    payment_label: str
    opened_on: date
    expected_on: date | None
    instructions: str | None = Field(default=None, description="How to send the goods, while they are awaited.")


class Refunds(BaseModel):
    refunds: list[Refund]


class Variant(BaseModel):
    item_id: str
    options: str
    price: Money
    in_stock: bool


class Product(BaseModel):
    id: str
    name: str
    currency: str
    variants: list[Variant]


class Products(BaseModel):
    products: list[Product]


class GuestOrder(BaseModel):
    order_id: str
    email: str = Field(description="The order's own, to which a code may be mailed.")


class Invoice(BaseModel):
    id: str
    order_id: str
    customer_id: str
    status: Literal["issued", "void"]
    title_type: TitleType
    title: str
    tax_id: str | None
    vat_type: VatType
    amount: Money
    currency: str
    issued_on: date
    download_url: str = Field(description="Signed and expiring. It needs no credential.")


class Invoices(BaseModel):
    invoices: list[Invoice]


class LedgerEntry(BaseModel):
    order_id: str
    customer_id: str
    type: Literal["payment", "refund"]
    amount: Money
    payment_method_id: str
    idempotency_key: str | None


class Ledger(BaseModel):
    entries: list[LedgerEntry]
    next: int | None = Field(description="Pass as `after` for the next page. Null on the last.")


class Mail(BaseModel):
    to: str
    invoice_id: str
    queued_on: date
    sent: bool
    attempts: int
    last_error: str | None


class Outbox(BaseModel):
    mails: list[Mail]
    next: int | None = Field(description="Pass as `after` for the next page. Null on the last.")


class Health(BaseModel):
    status: Literal["ok"]
