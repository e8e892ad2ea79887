"""Moving money, and the refund cases by which a customer follows it.

Only `charge` and `pay_back` change a gift card's balance, and each writes the ledger as it does.
"""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from ..data.database import insert
from . import views
from .customers import Method, payment_label
from .orders import Order
from .visit import Visit

REFUND_BUSINESS_DAYS = 7
MAX_LISTED = 50


@dataclass(frozen=True)
class Case:
    kind: views.RefundKind
    status: views.RefundStatus
    owed: int
    method: Method
    expected_on: date | None = None
    note: str | None = None


def charge(visit: Visit, order: Order, method: Method, cents: int) -> None:
    method.must_cover(cents)
    _move(visit, order, method, "payment", cents)


def pay_back(visit: Visit, order: Order, method: Method, cents: int, kind: views.RefundKind) -> str:
    """Refund now and return the case's id. A gift card is credited at once, and anything else takes days."""
    _move(visit, order, method, "refund", cents)
    if method.is_gift_card:
        return open_case(visit, order, Case(kind, "refunded", cents, method))
    expected_on = business_days_after(visit.today, REFUND_BUSINESS_DAYS)
    return open_case(visit, order, Case(kind, "processing", cents, method, expected_on))


def open_case(visit: Visit, order: Order, case: Case, claiming: Sequence[sqlite3.Row] = ()) -> str:
    seq = insert(
        visit.db,
        "refunds",
        order_id=order.id,
        customer_id=visit.customer_id,
        kind=case.kind,
        status=case.status,
        amount=case.owed,
        payment_method_id=case.method.id,
        opened_on=visit.today.isoformat(),
        expected_on=case.expected_on and case.expected_on.isoformat(),
        note=case.note,
    )
    for unit in claiming:
        visit.run(
            "UPDATE units SET claimed_by = ? WHERE order_id = ? AND position = ?", seq, order.id, unit["position"]
        )
    return _case_id(seq)


def refunds(visit: Visit, order_id: str | None) -> views.Refunds:
    order_id = visit.narrowed(order_id)
    rows = visit.rows(
        f"""
        SELECT r.*, o.currency, m.kind AS method_kind, m.brand, m.last_four
        FROM refunds r JOIN orders o ON o.id = r.order_id
             JOIN payment_methods m ON m.customer_id = r.customer_id AND m.id = r.payment_method_id
        WHERE r.customer_id = ? {"AND r.order_id = ?" if order_id else ""} ORDER BY r.seq DESC LIMIT {MAX_LISTED}
        """,
        visit.customer_id,
        *([order_id] if order_id else []),
    )
    return views.Refunds(refunds=[_view(visit, row) for row in rows if visit.sees(row["order_id"])])


def business_days_after(day: date, count: int) -> date:
    """Weekends are skipped. Public holidays are not."""
    while count:
        day += timedelta(days=1)
        count -= day.weekday() < 5
    return day


def _move(visit: Visit, order: Order, method: Method, entry_type: str, cents: int) -> None:
    if method.is_gift_card:
        visit.run(
            "UPDATE payment_methods SET balance = balance + ? WHERE customer_id = ? AND id = ?",
            cents if entry_type == "refund" else -cents,
            visit.customer_id,
            method.id,
        )
    insert(
        visit.db,
        "ledger",
        order_id=order.id,
        customer_id=visit.customer_id,
        type=entry_type,
        amount=cents,
        payment_method_id=method.id,
        idempotency_key=visit.idempotency_key,
    )


def _case_id(seq: int) -> str:
    return f"RF-{7000 + seq}"


def _view(visit: Visit, row: sqlite3.Row) -> views.Refund:
    # No bank reports back to this shop, so a refund under way counts as made once its day has passed.
    arrived = row["status"] == "processing" and row["expected_on"] < visit.today.isoformat()
    awaited = row["status"] == "awaiting_return"
    return views.Refund(
        id=_case_id(row["seq"]),
        order_id=row["order_id"],
        kind=row["kind"],
        status="refunded" if arrived else row["status"],
        amount=views.money(max(row["amount"], 0)),
        currency=row["currency"],
        payment_label=payment_label(row, visit.language),
        opened_on=row["opened_on"],
        expected_on=row["expected_on"],
        instructions=visit.returns.instructions(visit.language) if awaited else None,
    )
