"""What each write takes. An optional field may be absent, null or blank, and all three mean the same."""

import re
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

from .views import Address, ProblemKind, TitleType, VatType

Id = Annotated[str, Field(min_length=1, max_length=200)]
Ids = Annotated[list[Id], Field(min_length=1, max_length=1000, description="Repeat an id for each further unit.")]
Line = Annotated[str, Field(max_length=300)]

_BLANKS = re.compile(r"[\s\x00-\x1f\x7f]+")


class Body(BaseModel):
    # A misspelt payment_method_id must not quietly fall back to the default.
    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _drop_blanks(cls, data: object) -> object:
        if not isinstance(data, dict):
            return data
        tidy = {
            name: _BLANKS.sub(" ", value).strip() if isinstance(value, str) else value for name, value in data.items()
        }
        return {name: value for name, value in tidy.items() if value not in (None, "")}


class CancelBody(Body):
    reason: Literal["no longer needed", "ordered by mistake"] | None = None


class AddressBody(Body):
    """Replaces the whole address. `address1` alone may hold all of it, as the customer typed it."""

    address1: Line
    address2: Line | None = None
    city: Line | None = None
    state: Line | None = None
    zip: Line | None = None
    country: Line | None = None
    recipient: Line | None = None
    phone: Line | None = None

    def address(self) -> Address:
        return Address(**{name: value or "" for name, value in self})


class SwapBody(Body):
    """The two lists pair up by position."""

    item_ids: Ids
    new_item_ids: Ids
    payment_method_id: Id | None = None


class PaymentBody(Body):
    payment_method_id: Id


class ReturnBody(Body):
    item_ids: Ids
    payment_method_id: Id | None = None
    reason: Annotated[str, Field(max_length=4000)] | None = None


class ProblemBody(Body):
    kind: ProblemKind
    item_ids: Ids
    note: Annotated[str, Field(max_length=4000)] | None = None


class InvoiceBody(Body):
    title_type: TitleType
    title: Line | None = None
    tax_id: Line | None = None
    vat_type: VatType | None = None


class ReissueBody(Body):
    """What is absent is kept."""

    title_type: TitleType | None = None
    title: Line | None = None
    tax_id: Line | None = None
    vat_type: VatType | None = None


class GuestOrderBody(Body):
    order_id: Id
    email: Line


class ResendBody(Body):
    email: Line | None = None
