"""How far an order's refunds have come.

Medusa ties a refund to a payment and not to its cause. Each refund is therefore counted towards the oldest return
that was asked for before it, then towards a cancellation, and otherwise as a difference in price.
"""

from datetime import datetime, timedelta
from decimal import Decimal

from ...shop.domain import views
from ...shop.domain.language import Language
from ..money import money
from .orders import payment_label, reference
from .records import Order

_CANCELLING = timedelta(minutes=5)
"""Medusa refunds an order first and marks it as cancelled afterwards."""


def progress(order: Order, language: Language) -> list[views.Refund]:
    found: list[views.Refund] = []
    uncounted = {refund.id: refund.amount for refund in order.refunds}
    prices = {line.id: line.unit_paid for line in order.items}

    def add(name: str, kind: views.RefundKind, status: views.RefundStatus, amount: Decimal, since: datetime) -> None:
        # The part of a refund that is still owed follows the part that was paid, and needs an id of its own.
        suffix = "-2" if any(each.id == reference(name) for each in found) else ""
        found.append(
            views.Refund(
                id=reference(name) + suffix,
                order_id=order.number,
                kind=kind,
                status=status,
                amount=money(amount, order.currency),
                currency=order.currency,
                payment_label=payment_label(language),
                opened_on=since.astimezone().date(),
                expected_on=None,
            )
        )

    def count(most: Decimal, since: datetime) -> Decimal:
        counted = Decimal(0)
        for refund in order.refunds:
            if refund.created_at >= since:
                share = min(uncounted[refund.id], most - counted)
                uncounted[refund.id] -= share
                counted += share
        return counted

    for each in sorted(order.requested_returns, key=lambda each: each.id):
        since = each.requested_at or order.created_at
        # Until the staff refund goods that are back, no money is on its way.
        waiting: views.RefundStatus = "under_review" if each.status == "received" else "awaiting_return"
        if each.exchange_id or each.claim_id:
            if each.status != "received":
                add(each.id, "exchange", waiting, Decimal(0), since)
            continue
        worth = sum((prices.get(line.item_id, Decimal(0)) * line.quantity for line in each.items), Decimal(0))
        owed = Decimal(money(worth, order.currency))
        paid = count(owed, since)
        if paid:
            add(each.id, "return", "refunded", paid, since)
        if paid < owed or (not owed and each.status != "received"):
            add(each.id, "return", waiting, owed - paid, since)
    if order.canceled_at:
        paid = count(Decimal("Infinity"), order.canceled_at - _CANCELLING) + released(order)
        if paid:
            add(order.id, "cancellation", "refunded", paid, order.canceled_at)
        if order.held > 0:
            add(order.id, "cancellation", "under_review", order.held, order.canceled_at)
    for refund in order.refunds:
        if uncounted[refund.id]:
            add(refund.id, "price_difference", "refunded", uncounted[refund.id], refund.created_at)
    return found[::-1]


def released(order: Order) -> Decimal:
    """What was reserved on a card and never taken, which a cancellation frees. A manual payment reserves nothing."""
    reserved = (each for each in order.payments if not each.captures and not each.provider_id.startswith("pp_system"))
    return sum((each.amount for each in reserved if order.canceled_at or not each.canceled_at), Decimal(0))
