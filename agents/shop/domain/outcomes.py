"""What each write answers. A preview is the same answer less the ids and links that only a real write makes."""

from typing import Literal

from pydantic import BaseModel, Field

from .views import Money, ProblemKind, TitleType, VatType


class Refundable(BaseModel):
    order_id: str
    item_names: list[str]
    refund: Money
    currency: str
    payment_label: str


class ReturnPreview(Refundable):
    instructions: str | None = Field(default=None, description="How to send the goods.")


class ReturnOpened(ReturnPreview):
    refund_id: str


class CancelPreview(Refundable):
    refund_timing: Literal["immediate", "days"]


class Cancelled(CancelPreview):
    refund_id: str


class ProblemPreview(Refundable):
    kind: ProblemKind


class ProblemOpened(ProblemPreview):
    refund_id: str


class CustomerAddressChange(BaseModel):
    address_text: str


class AddressChange(BaseModel):
    order_id: str
    address_text: str


class ItemChange(BaseModel):
    order_id: str
    item_names: list[str]
    new_item_names: list[str]
    difference: Money = Field(description="Absolute: `direction` says who pays.")
    direction: Literal["charge", "refund", "none"]
    currency: str
    payment_label: str


class ItemsChanged(ItemChange):
    refund_id: str | None = Field(default=None, description="Of the difference, if it goes back.")


class ExchangeOpened(ItemChange):
    refund_id: str


class PaymentChange(BaseModel):
    order_id: str
    total: Money
    currency: str
    payment_label: str
    old_payment_label: str


class PaymentChanged(PaymentChange):
    refund_id: str | None = Field(default=None, description="Of what goes back to the old method.")


class InvoicePreview(BaseModel):
    order_id: str
    title_type: TitleType
    title: str
    tax_id: str | None
    vat_type: VatType
    amount: Money
    currency: str


class InvoiceIssued(InvoicePreview):
    invoice_id: str
    download_url: str


class ReissuePreview(InvoicePreview):
    old_invoice_id: str


class InvoiceReissued(ReissuePreview):
    invoice_id: str
    download_url: str


class InvoiceResent(BaseModel):
    order_id: str
    invoice_id: str
    email: str
