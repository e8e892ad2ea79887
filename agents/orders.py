"""Reading orders. All three specialists use these; the writes are plain HTTP tools in the contracts."""

import asyncio
import re
from typing import Annotated, Any, Literal

from pydantic import Field

from router import Call

Status = Literal[
    "pending", "pending_modified", "shipped", "delivered", "cancelled", "return_requested", "exchange_requested"
]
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
    return await call.request("GET", "/orders/{order_id}", order_id=order_id)


async def get_options(call: Call, order_id: OrderId) -> Any:
    """The variants in stock that could replace an order's items, and the customer's payment methods."""
    options = await call.request("GET", "/orders/{order_id}/options", order_id=order_id)
    for variant in options["variants"]:
        variant["currency"] = options["currency"]
    for method in options["payment_methods"]:
        method["name"] = _CARD.sub("", method["label"]).strip()  # "to my card" must not pick the gift card
    return options


async def get_personal(call: Call) -> dict[str, Any]:
    """The customer's name, and the addresses of their account and latest orders."""
    customer, found = await asyncio.gather(call.request("GET", "/customer"), call.request("GET", "/orders"))
    addresses = [
        text
        for record in (customer, *found["orders"])
        for text in (record["address_text"], record["address"]["address1"], record["address"]["address2"])
    ]
    return {"customer_name": customer["name"], "address": list(dict.fromkeys(addresses))}
