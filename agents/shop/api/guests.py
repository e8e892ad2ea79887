"""The route by which the desk learns whether an order has an email address, before it mails a guest a code."""

from fastapi import APIRouter

from ..domain import bodies, views
from ..domain.refusals import Code, Refusal
from .access import TheShop

_ORDER = """
    SELECT o.id, c.email FROM orders o JOIN customers c ON c.id = o.customer_id
    WHERE o.id IN (:typed, upper(:typed), '#' || upper(:typed), ltrim(upper(:typed), '#'))
"""

router = APIRouter(tags=["guests"])


@router.post("/guest/order")
async def find_guest_order(shop: TheShop, body: bodies.GuestOrderBody) -> views.GuestOrder:
    """An order with another address answers like one that does not exist."""
    for row in shop.database.reader.execute(_ORDER, {"typed": body.order_id}).fetchall():
        if row["email"].casefold() == body.email.casefold():
            return views.GuestOrder(order_id=row["id"], email=row["email"])
    raise Refusal(Code.order_not_found)
