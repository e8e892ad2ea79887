"""Reading refund cases."""

from typing import Any

from agents.orders import OrderId
from router import Call


async def list_refunds(call: Call, order_id: OrderId | None = None) -> Any:
    """The customer's refunds, returns, exchanges and reported problems, and how far each has got.

    Args:
        order_id: Only this order's.
    """
    if order_id:  # the list would be empty for an unknown order, which is not the same as having no refund
        await call.request("GET", "/orders/{order_id}", order_id=order_id)
    return await call.request("GET", "/refunds", order_id=order_id)
