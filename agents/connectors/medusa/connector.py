"""What the desk can read and change in Medusa."""

from ...shop.domain import views
from ...shop.domain.bodies import AddressBody, CancelBody, ReturnBody
from ...shop.domain.language import Language
from ...shop.domain.outcomes import AddressChange, Cancelled, CancelPreview, ReturnOpened, ReturnPreview
from ...shop.domain.refusals import Code, Refusal
from ..client import UnknownOutcome
from ..connector import Connector, ShopOrder
from ..money import money
from ..write_log import Write
from . import addresses, orders, products, refunds, returns
from .admin import Admin, poll
from .records import ORDER_FIELDS, Address, Order

_TOO_LATE = {
    "cancelled": Code.already_cancelled,
    "shipped": Code.already_shipped,
    "delivered": Code.already_delivered,
    "return_requested": Code.after_sales_open,
    "exchange_requested": Code.after_sales_open,
}


class Medusa(Connector):
    def __init__(self, admin: Admin) -> None:
        self._admin = admin

    async def check(self) -> None:
        await self._admin.get("/orders", {"fields": "id", "limit": 1})

    async def order(self, number: str, language: Language) -> ShopOrder | None:
        """Medusa has no filter by number, only a search that also matches parts of numbers, postcodes and emails."""
        if not (number.isascii() and number.isdecimal()):
            return None
        async for row in self._admin.rows("orders", {"q": number, "fields": "id,display_id", "order": "display_id"}):
            if str(row["display_id"]) == number:
                return orders.show(await self._read(row["id"]), language)
            if row["display_id"] > int(number):
                break
        return None

    async def orders(self, customer_id: str, language: Language) -> list[ShopOrder]:
        rows = self._admin.rows("orders", {"customer_id": customer_id, "fields": ORDER_FIELDS, "order": "-display_id"})
        return [orders.show(Order.model_validate(row), language) async for row in rows]

    async def customer(self, customer_id: str, language: Language) -> views.Customer | None:
        page = await self._admin.get(
            "/customers", {"id": customer_id, "fields": "email,first_name,last_name,*addresses"}
        )
        found = next((each for each in page["customers"] if each["id"] == customer_id), None)
        if found is None:
            return None
        default = next((each for each in found["addresses"] if each["is_default_shipping"]), None)
        address = addresses.show(Address.model_validate(default or {}))
        return views.Customer(
            id=customer_id,
            name=" ".join(filter(None, (found["first_name"], found["last_name"]))),
            email=found["email"] or "",
            address=address,
            address_text=address.text(),
            payment_methods=[],
        )

    async def refunds(self, order: ShopOrder, language: Language) -> list[views.Refund]:
        return refunds.progress(order.source, language)

    async def products(self, query: str, limit: int, language: Language) -> list[views.Product]:
        return await products.search(self._admin, query, limit)

    async def preview_cancel(self, order: ShopOrder, body: CancelBody, language: Language) -> CancelPreview:
        record = _changeable(order)
        return CancelPreview(
            order_id=record.number,
            item_names=orders.item_names(orders.units(record), language),
            refund=money(record.held + refunds.released(record), record.currency),
            currency=record.currency,
            payment_label=orders.payment_label(language),
            refund_timing="days",
        )

    async def cancel(self, order: ShopOrder, body: CancelBody, write: Write) -> Cancelled:
        order_id: str = order.source.id
        if not write.touched:
            write.keep("preview", (await self.preview_cancel(order, body, write.language)).model_dump())

        async def call() -> bool:
            await self._admin.post(f"/orders/{order_id}/cancel", {})
            return True

        async def look() -> bool | None:
            return (await self._read(order_id)).status == "canceled" or None

        await write.step("cancel", call, lambda: poll(look))
        # Medusa cancels the order even when the payment provider declines the refund.
        if (await self._read(order_id)).held > 0:
            raise UnknownOutcome("Medusa cancelled the order but did not refund it. Refund it in Medusa's admin.")
        return Cancelled(**write.kept("preview"), refund_id=orders.reference(order_id))

    async def preview_address(self, order: ShopOrder, body: AddressBody, language: Language) -> AddressChange:
        return AddressChange(order_id=order.view.id, address_text=addresses.show(_new_address(order, body)).text())

    async def change_address(self, order: ShopOrder, body: AddressBody, write: Write) -> AddressChange:
        order_id: str = order.source.id
        if not write.touched:
            write.keep("address", _new_address(order, body).model_dump())
        address = Address.model_validate(write.kept("address"))

        async def call() -> bool:
            await self._admin.post(f"/orders/{order_id}", {"shipping_address": address.model_dump()})
            return True

        async def look() -> bool | None:
            return (await self._read(order_id)).shipping_address == address or None

        if write.touched and not write.done("address") and not await poll(look):
            # The call did not land, and the order may have been packed since.
            write.forget_steps()
            return await self.change_address(orders.show(await self._read(order_id), write.language), body, write)
        await write.step("address", call, look)
        return AddressChange(order_id=order.view.id, address_text=addresses.show(address).text())

    async def preview_return(self, order: ShopOrder, body: ReturnBody, language: Language) -> ReturnPreview:
        return returns.preview(order.source, body, language)

    async def open_return(self, order: ShopOrder, body: ReturnBody, write: Write) -> ReturnOpened:
        return await returns.Opening(self._admin, order.source, body, write).run()

    async def close(self) -> None:
        await self._admin.close()

    async def _read(self, order_id: str) -> Order:
        page = await self._admin.get("/orders", {"id": order_id, "fields": ORDER_FIELDS})
        if not page["orders"]:
            raise Refusal(Code.order_not_found)
        return Order.model_validate(page["orders"][0])


def _changeable(order: ShopOrder) -> Order:
    """Give Medusa's record of an order that can still be changed. A packed parcel has its own copy of the address."""
    record: Order = order.source
    if order.view.status in _TOO_LATE:
        raise Refusal(_TOO_LATE[order.view.status])
    if record.parcels or record.status in ("completed", "archived"):
        raise Refusal(Code.unsupported, "The order is packed or closed, so only the shop's staff can change it.")
    return record


def _new_address(order: ShopOrder, body: AddressBody) -> Address:
    old = _changeable(order).shipping_address
    if old is None:
        raise Refusal(Code.unsupported, "The order has no shipping address.")
    return addresses.replacement(old, body)
