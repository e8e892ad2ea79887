"""A Shopify store behind the reference shop's API.

Each write is one mutation, and Shopify takes no idempotency key for any of the three. One whose answer was lost is
looked for in the order. It is sent again only once it can no longer be on its way, and only if the rules still allow.
"""

import asyncio
import re
import time
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, tzinfo
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from ...shop.domain import views
from ...shop.domain.bodies import AddressBody, CancelBody, ReturnBody
from ...shop.domain.language import Language
from ...shop.domain.outcomes import AddressChange, Cancelled, CancelPreview, ReturnOpened, ReturnPreview
from ...shop.domain.refusals import Code, Refusal
from ..client import UnknownOutcome
from ..connector import Connector, ShopOrder
from ..money import money
from ..write_log import Write
from ..writing import number_of
from . import queries, records
from .addresses import address_input, address_view, new_address, same_address
from .admin import Admin, Node
from .search import order_search, product_search

MAX_ORDERS = 100
LOST_AFTER_SECONDS = 60.0
JOB_WAITS = (0.25, 0.5, 1.0, 1.0, 2.0)
"""The seconds between looks at a cancellation's job. They end within the time that the desk gives a tool."""

_READS = ("orders", "customers", "products", "returns")
_MAX_NAMESAKES = 300
_NOTE_CHARS = 255
_STEP = "mutation"
_NOT_PENDING = {
    "cancelled": Code.already_cancelled,
    "shipped": Code.already_shipped,
    "delivered": Code.already_delivered,
    "return_requested": Code.already_delivered,
}


class Shopify(Connector):
    def __init__(self, admin: Admin) -> None:
        self._admin = admin
        self._shop: Node | None = None

    async def check(self) -> None:
        """Scopes for writing are not asked for, since the desk may be read-only."""
        data = await self._admin.query(queries.SHOP)
        self._shop = data["shop"]
        held = {scope["handle"] for scope in data["currentAppInstallation"]["accessScopes"]}
        if missing := [f"read_{name}" for name in _READS if not held & {f"read_{name}", f"write_{name}"}]:
            raise Refusal(Code.shop_credential, f"The Shopify app lacks these scopes: {', '.join(missing)}.")

    async def close(self) -> None:
        await self._admin.close()

    def owns(self, customer_id: str, order: ShopOrder) -> bool:
        owner = order.source["customer"]
        return owner is not None and owner["id"] == _customer_gid(customer_id)

    async def order(self, number: str, language: Language) -> ShopOrder | None:
        """A name that two orders share, as can happen after an import, finds neither."""
        alike = await self._admin.nodes(queries.ORDER_NAMES, "orders", most=_MAX_NAMESAKES, search=order_search(number))
        exact = [each["id"] for each in alike if number_of(each["name"]) == number]
        found = await self._read(exact[0]) if len(exact) == 1 else None
        return await self._shop_order(found, language) if found else None

    async def orders(self, customer_id: str, language: Language) -> list[ShopOrder]:
        gid = _customer_gid(customer_id)
        found = await self._admin.nodes(queries.ORDERS, "customer.orders", most=MAX_ORDERS, id=gid) if gid else []
        return [await self._shop_order(each, language) for each in found]

    async def customer(self, customer_id: str, language: Language) -> views.Customer | None:
        gid = _customer_gid(customer_id)
        found = (await self._admin.query(queries.CUSTOMER, id=gid))["customer"] if gid else None
        if not found:
            return None
        address = address_view(found["defaultAddress"])
        return views.Customer(
            id=customer_id,
            name=found["displayName"],
            email=(found["defaultEmailAddress"] or {}).get("emailAddress", ""),
            address=address,
            address_text=address.text(),
            payment_methods=[],
        )

    async def products(self, query: str, limit: int, language: Language) -> list[views.Product]:
        search, currency = product_search(query), (await self._settings())["currencyCode"]
        found = await self._admin.nodes(queries.PRODUCTS, "products", most=limit, search=search) if search else []
        return [
            records.product_view(each, await self._rest(queries.VARIANTS, "product.variants", each), currency)
            for each in found
            if each["status"] == "ACTIVE"
        ]

    async def refunds(self, order: ShopOrder, language: Language) -> list[views.Refund]:
        source, zone = order.source, await self._zone()
        made = await self._admin.query(queries.REFUNDS, id=source["id"]) if source["refunds"] else None
        found = [records.refund_view(each, order.view, zone) for each in made["order"]["refunds"]] if made else []
        if source["returnStatus"] != "NO_RETURN":
            found += [await self._awaited_refund(order, each, zone) for each in await self._returns(order)]
        return [each for each in found if each]

    async def preview_cancel(self, order: ShopOrder, body: CancelBody, language: Language) -> CancelPreview:
        _require_pending(order)
        return CancelPreview(
            order_id=order.view.id,
            item_names=records.item_names(order.view.items, language),
            refund=money(records.unrefunded(order.source), order.view.currency),
            currency=order.view.currency,
            payment_label=order.view.payment_label,
            refund_timing="days",
        )

    async def cancel(self, order: ShopOrder, body: CancelBody, write: Write) -> Cancelled:
        async def send() -> str:
            note = f"Asked for by the customer: {body.reason or 'no reason given'}."
            job = (await self._admin.mutate(queries.CANCEL, id=order.source["id"], note=note))["job"]
            return str(job["id"]) if job else ""

        if _cut_short(write) and not order.source["cancelledAt"]:
            _presume_lost(write)
        if not write.touched:
            _prepare(write, (await self.preview_cancel(order, body, write.language)).model_dump())
        job = "" if _cut_short(write) else await write.step(_STEP, send)
        preview = CancelPreview(**write.kept("plan"))

        ended = not job or bool(order.source["cancelledAt"]) or await self._job_ends(job)
        now = await self._read(order.source["id"])
        if not now:
            raise UnknownOutcome("The order can no longer be read.")
        if not now["cancelledAt"]:
            if not ended or money(records.unrefunded(now), preview.currency) != preview.refund:
                raise UnknownOutcome("Shopify has not finished cancelling the order.")
            _presume_lost(write)
            raise Refusal(Code.unsupported, "Shopify's job ended without cancelling the order.")
        if records.unrefunded(now):
            raise UnknownOutcome("The order is cancelled, but Shopify has not refunded all of it.")
        return Cancelled(**preview.model_dump(), refund_id=records.short_id((now["refunds"] or [now])[-1]))

    async def preview_address(self, order: ShopOrder, body: AddressBody, language: Language) -> AddressChange:
        return AddressChange(order_id=order.view.id, address_text=address_view(_moved_to(order, body)).text())

    async def change_address(self, order: ShopOrder, body: AddressBody, write: Write) -> AddressChange:
        async def send() -> Any:
            address = address_input(write.kept("plan"))
            payload = await self._admin.mutate(queries.SET_ORDER_ADDRESS, id=order.source["id"], address=address)
            return payload["order"]["shippingAddress"]

        stored = order.source["shippingAddress"]
        if _cut_short(write) and not (stored and same_address(stored, write.kept("plan"))):
            _presume_lost(write)
        if not write.touched:
            _prepare(write, _moved_to(order, body))
        if not _cut_short(write):
            stored = await write.step(_STEP, send)
        return AddressChange(order_id=order.view.id, address_text=address_view(stored).text())

    async def preview_return(self, order: ShopOrder, body: ReturnBody, language: Language) -> ReturnPreview:
        return (await self._plan_return(order, body, language))[0]

    async def open_return(self, order: ShopOrder, body: ReturnBody, write: Write) -> ReturnOpened:
        async def send() -> str:
            note = {"returnReasonNote": body.reason[:_NOTE_CHARS]} if body.reason else {}
            units = write.kept("plan")["units"]
            lines = [{"fulfillmentLineItemId": line, "quantity": count} | note for line, count in units.items()]
            payload = await self._admin.mutate(queries.OPEN_RETURN, id=order.source["id"], lines=lines)
            return str(payload["return"]["name"])

        name = await self._find_return(order, write.kept("plan")) if _cut_short(write) else None
        if _cut_short(write) and not name:
            _presume_lost(write)
        if not write.touched:
            preview, units = await self._plan_return(order, body, write.language)
            earlier = [each["id"] for each in await self._returns(order)]
            _prepare(write, {"preview": preview.model_dump(), "units": units, "earlier": earlier})
        return ReturnOpened(**write.kept("plan")["preview"], refund_id=name or await write.step(_STEP, send))

    async def _plan_return(
        self, order: ShopOrder, body: ReturnBody, language: Language
    ) -> tuple[ReturnPreview, dict[str, int]]:
        """Also give how many units to take from each line of each parcel. Only a parcel that has arrived counts."""
        view, wanted = order.view, Counter(body.item_ids)
        if view.status == "cancelled":
            raise Refusal(Code.already_cancelled)
        if wanted - Counter(item.item_id for item in view.items):
            raise Refusal(Code.item_not_in_order)
        if body.payment_method_id not in (None, view.payment_method_id):
            raise Refusal(Code.refund_method_not_allowed)
        item_ids = {line["id"]: records.item_id(line) for line in order.source["lines"]}
        taken = []
        for line in await self._returnable_lines(order):
            item_id = item_ids[line["fulfillmentLineItem"]["lineItem"]["id"]]
            if count := min(wanted[item_id], line["quantity"]):
                wanted[item_id] -= count
                taken.append(line | {"quantity": count})
        if wanted.total():
            if view.status in ("pending", "shipped"):
                raise Refusal(Code.not_delivered)
            if order.source["returnStatus"] != "NO_RETURN":
                raise Refusal(Code.after_sales_open)
            raise Refusal(Code.unsupported, "Shopify does not list the item as returnable.")
        items = {item.item_id: item for item in view.items}
        preview = ReturnPreview(
            order_id=view.id,
            item_names=records.item_names((items[item_id] for item_id in body.item_ids), language),
            refund=money(await self._worth(order, taken), view.currency),
            currency=view.currency,
            payment_label=view.payment_label,
        )
        return preview, _units(taken)

    async def _returnable_lines(self, order: ShopOrder) -> list[Node]:
        lines = []
        for parcel in await self._admin.nodes(queries.RETURNABLE, "returnableFulfillments", id=order.source["id"]):
            if records.has_arrived(parcel["fulfillment"]):
                path = "returnableFulfillment.returnableFulfillmentLineItems"
                lines += await self._rest(queries.RETURNABLE_LINES, path, parcel)
        return lines

    async def _returns(self, order: ShopOrder) -> list[Node]:
        """Each with its `lines`, less those that belong to no parcel."""
        found = await self._admin.nodes(queries.RETURNS, "order.returns", id=order.source["id"])
        for each in found:
            lines = await self._rest(queries.RETURN_LINES, "return.returnLineItems", each)
            each["lines"] = [line for line in lines if "fulfillmentLineItem" in line]
        return found

    async def _find_return(self, order: ShopOrder, plan: Node) -> str | None:
        new = (each for each in await self._returns(order) if each["id"] not in plan["earlier"])
        return next((each["name"] for each in new if _units(each["lines"]) == plan["units"]), None)

    async def _awaited_refund(self, order: ShopOrder, opened: Node, zone: tzinfo) -> views.Refund | None:
        owed = [
            line | {"quantity": n} for line in opened["lines"] if (n := line["quantity"] - line["refundedQuantity"])
        ]
        if opened["status"] not in ("OPEN", "REQUESTED") or not owed:
            return None
        exchange = bool(opened["exchangeLineItems"]["nodes"])
        return views.Refund(
            id=opened["name"],
            order_id=order.view.id,
            kind="exchange" if exchange else "return",
            status="awaiting_return" if opened["status"] == "OPEN" else "under_review",
            amount=money(0 if exchange else await self._worth(order, owed), order.view.currency),
            currency=order.view.currency,
            payment_label=order.view.payment_label,
            opened_on=records.day(opened["createdAt"], zone),
            expected_on=None,
        )

    async def _worth(self, order: ShopOrder, lines: Iterable[Node]) -> Decimal:
        """What Shopify would refund for these units, with their discounts and tax."""
        counts: Counter[str] = Counter()
        for line in lines:
            counts[line["fulfillmentLineItem"]["lineItem"]["id"]] += line["quantity"]
        asked = [{"lineItemId": line, "quantity": count} for line, count in counts.items()]
        data = await self._admin.query(queries.SUGGESTED_REFUND, id=order.source["id"], lines=asked)
        if not data["order"]["suggestedRefund"]:
            raise Refusal(Code.unsupported, "Shopify suggests no refund for these items.")
        return records.amount(data["order"]["suggestedRefund"]["amountSet"])

    async def _job_ends(self, job_id: str) -> bool:
        """A job that Shopify no longer knows has ended."""
        for wait in JOB_WAITS:
            await asyncio.sleep(wait)
            job = (await self._admin.query(queries.JOB, id=job_id))["job"]
            if not job or job["done"]:
                return True
        return False

    async def _read(self, order_gid: str) -> Node | None:
        found: Node | None = (await self._admin.query(queries.ORDER, id=order_gid))["order"]
        return found

    async def _rest(self, document: str, path: str, parent: Node) -> list[Node]:
        """All of a connection whose first page came inside `parent`."""
        return await self._admin.nodes(document, path, start=parent[path.rpartition(".")[2]], id=parent["id"])

    async def _shop_order(self, order: Node, language: Language) -> ShopOrder:
        lines = await self._rest(queries.LINES, "order.lineItems", order)
        view = records.order_view(order, lines, await self._zone(), language)
        return ShopOrder(view, order["email"] or "", order | {"lines": lines})

    async def _settings(self) -> Node:
        self._shop = shop = self._shop or (await self._admin.query(queries.SHOP))["shop"]
        return shop

    async def _zone(self) -> tzinfo:
        try:
            return ZoneInfo((await self._settings())["ianaTimezone"])
        except ZoneInfoNotFoundError:
            return UTC


def _customer_gid(customer_id: str) -> str | None:
    number = re.fullmatch(r"(?:gid://shopify/Customer/)?([1-9][0-9]{0,18})", customer_id)
    return f"gid://shopify/Customer/{number[1]}" if number else None


def _require_pending(order: ShopOrder) -> None:
    if order.view.status != "pending":
        raise Refusal(_NOT_PENDING[order.view.status])
    if order.source["displayFulfillmentStatus"] in ("IN_PROGRESS", "PENDING_FULFILLMENT"):
        raise Refusal(Code.unsupported, "The warehouse is already preparing the order.")


def _moved_to(order: ShopOrder, body: AddressBody) -> Node:
    _require_pending(order)
    return new_address(body, order.source["shippingAddress"])


def _units(lines: Iterable[Node]) -> dict[str, int]:
    return {line["fulfillmentLineItem"]["id"]: line["quantity"] for line in lines}


def _prepare(write: Write, plan: Node) -> None:
    write.forget_steps()  # nothing was sent, so a plan from before a crash is dropped
    write.keep("plan", plan)
    write.keep("sent_at", time.time())


def _cut_short(write: Write) -> bool:
    return write.begun(_STEP) and not write.done(_STEP)


def _presume_lost(write: Write) -> None:
    """The order shows nothing of the mutation. That proves something only once it cannot still be on its way."""
    if time.time() - write.kept("sent_at") < LOST_AFTER_SECONDS:
        raise UnknownOutcome("The order does not show the change yet.")
    write.forget_steps()
