"""A write of two calls. This file is copied into the run's workspace, whose specialists import it."""

from typing import Any

from router import Call


async def share_paperwork(call: Call, order_id: str, email: str) -> Any:
    """Mail an order's invoice to an address, and then a copy of it."""
    sent = await call.request("POST", "/first/orders/{order_id}/invoice/resend", order_id=order_id, email=email)
    await call.request("POST", "/second/orders/{order_id}/invoice/resend", order_id=order_id, email=f"copy.{email}")
    return sent
