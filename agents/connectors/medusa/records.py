"""The parts of Medusa's order that the connector reads. Amounts are in whole units of the currency."""

from datetime import datetime
from decimal import Decimal

from pydantic import BaseModel

ORDER_FIELDS = ",".join(
    (
        "id,display_id,status,email,customer_id,currency_code,created_at,canceled_at,total,credit_line_total",
        "*items,*shipping_address,*returns,*returns.items,returns.exchange_id,returns.claim_id",
        "fulfillments.provider_id,fulfillments.labels.tracking_number",
        *(
            f"payment_collections.payments.{field}"
            for field in [
                "provider_id",
                "amount",
                "canceled_at",
                "captures.amount",
                "refunds.amount",
                "refunds.created_at",
            ]
        ),
    )
)


class Address(BaseModel):
    first_name: str | None = None
    last_name: str | None = None
    company: str | None = None
    address_1: str | None = None
    address_2: str | None = None
    city: str | None = None
    province: str | None = None
    postal_code: str | None = None
    country_code: str | None = None
    phone: str | None = None


class Progress(BaseModel):
    shipped_quantity: int
    delivered_quantity: int
    return_requested_quantity: int
    return_received_quantity: int
    return_dismissed_quantity: int


class Line(BaseModel):
    id: str
    title: str
    product_id: str | None
    product_title: str | None
    variant_title: str | None
    quantity: int
    total: Decimal
    return_received_total: Decimal
    return_dismissed_total: Decimal
    detail: Progress

    @property
    def taken_back(self) -> Decimal:
        """What Medusa has taken off the totals for units that came back."""
        return self.return_received_total + self.return_dismissed_total

    @property
    def unit_paid(self) -> Decimal:
        """The price of one unit, with its tax and less its share of any discount."""
        return (self.total + self.taken_back) / (self.quantity or 1)

    @property
    def kept(self) -> int:
        """How many units belong to no return."""
        units = self.detail
        back = units.return_requested_quantity + units.return_received_quantity + units.return_dismissed_quantity
        return self.quantity - back


class Label(BaseModel):
    tracking_number: str


class Fulfillment(BaseModel):
    provider_id: str | None
    shipped_at: datetime | None
    delivered_at: datetime | None
    canceled_at: datetime | None
    labels: list[Label]


class Capture(BaseModel):
    amount: Decimal


class Refund(BaseModel):
    id: str
    amount: Decimal
    created_at: datetime


class Payment(BaseModel):
    provider_id: str
    amount: Decimal
    canceled_at: datetime | None
    captures: list[Capture]
    refunds: list[Refund]


class PaymentCollection(BaseModel):
    payments: list[Payment]


class ReturnLine(BaseModel):
    item_id: str
    quantity: int


class Return(BaseModel):
    id: str
    status: str
    requested_at: datetime | None
    exchange_id: str | None = None
    claim_id: str | None = None
    items: list[ReturnLine]


class Order(BaseModel):
    id: str
    display_id: int
    status: str
    email: str | None
    customer_id: str | None
    currency_code: str
    created_at: datetime
    canceled_at: datetime | None
    total: Decimal
    credit_line_total: Decimal
    items: list[Line]
    shipping_address: Address | None = None
    fulfillments: list[Fulfillment]
    payment_collections: list[PaymentCollection]
    returns: list[Return]

    @property
    def number(self) -> str:
        return f"#{self.display_id}"

    @property
    def currency(self) -> str:
        return self.currency_code.upper()

    @property
    def parcels(self) -> list[Fulfillment]:
        return [parcel for parcel in self.fulfillments if parcel.canceled_at is None]

    @property
    def payments(self) -> list[Payment]:
        return [payment for collection in self.payment_collections for payment in collection.payments]

    @property
    def requested_returns(self) -> list[Return]:
        """Every return but those that are drafts or were cancelled."""
        return [each for each in self.returns if each.requested_at and each.status != "canceled"]

    @property
    def refunds(self) -> list[Refund]:
        return sorted((each for payment in self.payments for each in payment.refunds), key=lambda each: each.created_at)

    @property
    def held(self) -> Decimal:
        """The money that the shop has taken and not given back."""
        captured = sum((each.amount for payment in self.payments for each in payment.captures), Decimal(0))
        return captured - sum(each.amount for each in self.refunds)
