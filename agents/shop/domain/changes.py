"""The rules for an order that has not shipped: cancel it, or change its address, payment or items."""

from . import invoices, orders
from .bodies import AddressBody, CancelBody, PaymentBody, SwapBody
from .customers import payment_method
from .outcomes import AddressChange, Cancelled, ItemsChanged, PaymentChanged
from .payments import charge, pay_back
from .refusals import Code, Refusal
from .selection import plan_swap
from .views import OrderStatus, money
from .visit import Visit

_TOO_LATE: dict[OrderStatus, Code] = {
    "pending_modified": Code.already_modified,
    "shipped": Code.already_shipped,
    "delivered": Code.already_delivered,
    "return_requested": Code.already_delivered,
    "exchange_requested": Code.already_delivered,
    "cancelled": Code.already_cancelled,
}


def cancel(visit: Visit, order_id: str, body: CancelBody) -> Cancelled:
    order = _pending(visit, order_id)
    method = payment_method(visit, order.payment_method_id)
    visit.run("UPDATE orders SET status = 'cancelled', cancel_reason = ? WHERE id = ?", body.reason, order.id)
    invoices.void(visit, order)
    return Cancelled(
        order_id=order.id,
        item_names=orders.item_names(order.units, visit.language),
        refund=money(order.total),
        currency=order.currency,
        payment_label=method.label,
        refund_timing="immediate" if method.is_gift_card else "days",
        refund_id=pay_back(visit, order, method, order.total, "cancellation"),
    )


def change_address(visit: Visit, order_id: str, body: AddressBody) -> AddressChange:
    order, address = _pending(visit, order_id), body.address()
    visit.run("UPDATE orders SET address = ? WHERE id = ?", address.model_dump_json(), order.id)
    return AddressChange(order_id=order.id, address_text=address.text())


def change_payment(visit: Visit, order_id: str, body: PaymentBody) -> PaymentChanged:
    order = _pending(visit, order_id)
    old, new = payment_method(visit, order.payment_method_id), payment_method(visit, body.payment_method_id)
    if new.id == old.id:
        raise Refusal(Code.same_payment_method)
    charge(visit, order, new, order.total)
    refund_id = pay_back(visit, order, old, order.total, "payment_change")
    visit.run("UPDATE orders SET payment_method_id = ? WHERE id = ?", new.id, order.id)
    return PaymentChanged(
        order_id=order.id,
        total=money(order.total),
        currency=order.currency,
        payment_label=new.label,
        old_payment_label=old.label,
        refund_id=refund_id,
    )


def change_items(visit: Visit, order_id: str, body: SwapBody) -> ItemsChanged:
    """Allowed once: the order can then be neither changed nor cancelled."""
    order = _pending(visit, order_id)
    swap = plan_swap(visit, order, body)
    refund_id = None
    if swap.extra_cost > 0:
        charge(visit, order, swap.method, swap.extra_cost)
    elif swap.extra_cost < 0:
        refund_id = pay_back(visit, order, swap.method, -swap.extra_cost, "price_difference")
    for unit, variant in zip(swap.units, swap.variants, strict=True):
        visit.run(
            "UPDATE units SET item_id = ?, price = ? WHERE order_id = ? AND position = ?",
            variant["id"],
            variant["price"],
            order.id,
            unit["position"],
        )
    orders.set_status(visit, order, "pending_modified")
    invoices.follow_items(visit, order.id)
    return ItemsChanged(**swap.describe(visit.language).model_dump(), refund_id=refund_id)


def _pending(visit: Visit, order_id: str) -> orders.Order:
    order = orders.find(visit, order_id)
    if order.status != "pending":
        raise Refusal(_TOO_LATE[order.status])
    return order
