"""Reading orders. The specialists share these; most writes are plain HTTP tools in the contracts."""

import asyncio
import re
from typing import Annotated, Any, Literal

from pydantic import Field

from router import BackendStatus, Call

Status = Literal[
    "pending", "pending_modified", "shipped", "delivered", "cancelled", "return_requested", "exchange_requested"
]
Action = Literal["items", "exchange", "payment"]
OrderId = Annotated[str, Field(min_length=1, max_length=64)]

_MOST_ORDERS = 1_000
_CARD = re.compile(r"\bcard\b|卡", re.I)


async def list_orders(call: Call, status: list[Status] | None = None, every: bool = False) -> dict[str, Any]:
    """The customer's latest orders, newest first. Use when no order id is known.

    Args:
        status: Only orders in these states.
        every: Older ones too.
    """
    found = await call.request("GET", "/orders", status=status)
    orders = {order["id"]: order for order in found["orders"]}
    while every and len(orders) < min(found["total"], _MOST_ORDERS):
        page = await call.request("GET", "/orders", status=status, offset=len(orders))
        if not (older := {order["id"]: order for order in page["orders"] if order["id"] not in orders}):
            break  # a shop that knows no `offset` gives its first page again
        orders |= older
    for order in orders.values():
        order["item_names"] = [item["name"] for item in order["items"]]
        order["invoiced"] = bool(order.get("invoice_id"))
    return {"orders": list(orders.values()), "more": found["total"] - len(orders)}


async def get_order(call: Call, order_id: OrderId) -> Any:
    """One order: its status, tracking, items, address and payment."""
    order = await call.request("GET", "/orders/{order_id}", order_id=order_id)
    if not isinstance(order, dict):
        return order
    shipments, unshipped = order.get("shipments") or [], order.get("unshipped")
    if len(shipments) > 1 or unshipped:
        order |= {"parcels": len(shipments), "split": [_parcel(shipment) for shipment in shipments]}
    if unshipped:
        order |= {"partly_shipped": True, "unshipped_names": unshipped}
    return order


def _parcel(shipment: dict[str, Any]) -> dict[str, Any]:
    on_its_way = not shipment.get("delivered_on")
    return shipment | {
        "arrived": if_known(shipment.get("delivered_on")),
        "latest": if_known(on_its_way and shipment.get("last_event")),
        "expected": if_known(on_its_way and shipment.get("expected_on")),
    }


def if_known(value: object) -> list[object]:
    """A list of one or none, which a contract's `words` turn into a phrase or into nothing."""
    return [value] if value else []


async def name_request(
    call: Call,
    order_id: OrderId,
    item_ids: list[str] | None = None,
    new_item_ids: list[str] | None = None,
    payment_method_id: str | None = None,
) -> dict[str, Any]:
    """The names behind a request's ids. The writes call it themselves."""
    order = await call.request("GET", "/orders/{order_id}", order_id=order_id)
    rows, methods = order["items"], {order.get("payment_method_id"): order.get("payment_label")}
    if new_item_ids or (payment_method_id and not item_ids):
        options = await get_options(call, order_id)
        rows = rows + options["variants"]
        methods |= {method["id"]: method["label"] for method in options["payment_methods"]}
    names = {row["item_id"]: f"{row['name']} ({row['options']})" if row["options"] else row["name"] for row in rows}
    return {
        "customer_id": order.get("customer_id"),
        "names": [names.get(each, each) for each in item_ids or ()] or [item["name"] for item in order["items"]],
        "new_names": [names.get(each, each) for each in new_item_ids or ()],
        "payment": methods.get(payment_method_id, payment_method_id),
    }


async def get_options(call: Call, order_id: OrderId, action: Action | None = None) -> Any:
    """The variants in stock that could replace an order's items, and the customer's payment methods.

    Args:
        action: The change in view. `by_staff` then says that only staff can make it, from the customer's words.
    """
    try:
        options = await call.request("GET", "/orders/{order_id}/options", order_id=order_id)
    except BackendStatus as error:
        if error.code != "unsupported":
            raise
        order = await get_order(call, order_id)  # a return can still go back the way that it was paid
        own = {"id": order["payment_method_id"], "label": order["payment_label"], "current": True, "refundable": True}
        options = {"variants": [], "payment_methods": [own]}
    for variant in options["variants"]:
        variant["currency"] = options["currency"]
    for method in options["payment_methods"]:
        method["name"] = _CARD.sub("", method["label"]).strip()  # "to my card" must not pick the gift card
    no_choice = len(options["payment_methods"]) < 2 if action == "payment" else not options["variants"]
    options["by_staff"] = bool(action and no_choice and await _is_unsupported(call, order_id, action))
    return options


async def _is_unsupported(call: Call, order_id: str, action: Action) -> bool:
    """A dry run tells a shop that has no such operation from one that is sold out."""
    body = {"payment_method_id": "-"} if action == "payment" else {"item_ids": ["-"], "new_item_ids": ["-"]}
    try:
        await call.request("POST", f"/orders/{{order_id}}/{action}/preview", order_id=order_id, **body)
    except BackendStatus as error:
        if error.status >= 500:
            raise
        return error.code == "unsupported"
    return False


async def get_personal(call: Call) -> dict[str, Any]:
    """The customer's name, and the addresses of their account and latest orders."""
    customer, found = await asyncio.gather(call.request("GET", "/customer"), call.request("GET", "/orders"))
    addresses = [
        text
        for record in (customer, *found["orders"])
        for text in (record["address_text"], record["address"]["address1"], record["address"]["address2"])
    ]
    return {"customer_name": customer["name"], "address": list(dict.fromkeys(addresses))}
