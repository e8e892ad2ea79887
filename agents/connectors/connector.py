"""What a connector supplies for one shop system. The credential, ownership, keys and return policy are not its job."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from datetime import date
from typing import Any

from ..shop.domain import views
from ..shop.domain.bodies import AddressBody, CancelBody, ReturnBody
from ..shop.domain.language import Language
from ..shop.domain.outcomes import AddressChange, Cancelled, CancelPreview, ReturnOpened, ReturnPreview
from ..shop.domain.refusals import Code, Refusal
from .write_log import Write

ORIGINAL_METHOD = {"en": "original payment method", "zh": "原支付方式"}
"""The label of a payment whose card or account is not known."""


@dataclass(frozen=True)
class ShopOrder:
    """`view.customer_id` is the owner, or empty if there is none. `source` is the shop's own record."""

    view: views.Order
    email: str
    source: Any = None

    @property
    def delivered_on(self) -> date | None:
        """The day on which the last parcel arrived, from which the return window counts."""
        parcels = [*self.view.shipments, self.view.tracking]
        return max((parcel.delivered_on for parcel in parcels if parcel and parcel.delivered_on), default=None)


class Connector(ABC):
    """Whatever a connector does not override is refused as `unsupported`.

    A write makes each changing call through `write.step`. After a crash or an unknown outcome it is called again,
    with the same `write` and the order as it then stands, so it checks its rules only while `not write.touched`.
    """

    @abstractmethod
    async def check(self) -> None:
        """Refuse with `shop_credential` or `shop_unavailable` unless the shop can be used."""

    @abstractmethod
    async def order(self, number: str, language: Language) -> ShopOrder | None:
        """Anyone's order with exactly this number, which comes without its "#"."""

    @abstractmethod
    async def orders(self, customer_id: str, language: Language) -> list[ShopOrder]:
        """The customer's orders, newest first."""

    def owns(self, customer_id: str, order: ShopOrder) -> bool:
        return order.view.customer_id == customer_id

    async def customer(self, customer_id: str, language: Language) -> views.Customer | None:
        raise Refusal(Code.unsupported)

    async def refunds(self, order: ShopOrder, language: Language) -> list[views.Refund]:
        raise Refusal(Code.unsupported)

    async def products(self, query: str, limit: int, language: Language) -> list[views.Product]:
        """What is on sale and matches the query, which may be empty."""
        raise Refusal(Code.unsupported)

    async def preview_cancel(self, order: ShopOrder, body: CancelBody, language: Language) -> CancelPreview:
        raise Refusal(Code.unsupported)

    async def cancel(self, order: ShopOrder, body: CancelBody, write: Write) -> Cancelled:
        raise Refusal(Code.unsupported)

    async def preview_address(self, order: ShopOrder, body: AddressBody, language: Language) -> AddressChange:
        raise Refusal(Code.unsupported)

    async def change_address(self, order: ShopOrder, body: AddressBody, write: Write) -> AddressChange:
        raise Refusal(Code.unsupported)

    async def preview_return(self, order: ShopOrder, body: ReturnBody, language: Language) -> ReturnPreview:
        raise Refusal(Code.unsupported)

    async def open_return(self, order: ShopOrder, body: ReturnBody, write: Write) -> ReturnOpened:
        raise Refusal(Code.unsupported)

    async def close(self) -> None:  # noqa: B027 (a connector may have nothing to close)
        """Release the connections to the shop."""
