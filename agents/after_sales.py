"""Reading refund cases, and opening a return."""

from typing import Any

from agents.orders import OrderId, if_known
from router import BackendStatus, BadArguments, Call


async def list_refunds(call: Call, order_id: OrderId | None = None) -> Any:
    """The customer's refunds, returns, exchanges and reported problems, and how far each has got.

    Args:
        order_id: Only this order's.
    """
    if order_id:  # the list would be empty for an unknown order, which is not the same as having no refund
        await call.request("GET", "/orders/{order_id}", order_id=order_id)
    refunds = (await call.request("GET", "/refunds", order_id=order_id))["refunds"]
    for refund in refunds:
        refund["expected"] = if_known(refund["status"] == "processing" and refund.get("expected_on"))
    newest: dict[str, Any] = next((refund for refund in refunds if refund["status"] == "awaiting_return"), {})
    return {"refunds": refunds, "to_send": newest.get("order_id"), "instructions": newest.get("instructions")}


async def preview_return(
    call: Call, order_id: str, item_ids: list[str], payment_method_id: str | None = None, reason: str | None = None
) -> Any:
    """What a return would refund. A shop that requires a reason makes the skill ask for one."""
    body = {"order_id": order_id, "item_ids": item_ids, "payment_method_id": payment_method_id}
    try:
        return await _with_reason(call, "/orders/{order_id}/return/preview", body, reason)
    except BackendStatus as error:
        if error.code == "reason_required" and not reason:
            raise BadArguments("the shop requires a reason: ask the customer for one", "reason") from error
        raise


async def request_return(
    call: Call, order_id: str, item_ids: list[str], payment_method_id: str | None = None, reason: str | None = None
) -> Any:
    """Open a return."""
    body = {"order_id": order_id, "item_ids": item_ids, "payment_method_id": payment_method_id}
    return await _with_reason(call, "/orders/{order_id}/return", body, reason)


async def _with_reason(call: Call, url: str, body: dict[str, Any], reason: str | None) -> Any:
    """A shop that keeps no reasons refuses the field as malformed, before it does anything. It is asked without."""
    body = {name: value for name, value in body.items() if value is not None}
    if reason:
        try:
            return await call.request("POST", url, **body, reason=reason) | {"reason": reason}
        except BackendStatus as error:
            if (error.status, error.code) != (422, "invalid_request"):
                raise
    return await call.request("POST", url, **body)
