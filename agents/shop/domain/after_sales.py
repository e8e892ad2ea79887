"""The rules for a delivered order: return, exchange, or report a problem.

Each opens a case that claims its units. No money moves until the goods are back or a person has reviewed it.
"""

from . import orders
from .bodies import ProblemBody, ReturnBody, SwapBody
from .customers import payment_method
from .outcomes import ExchangeOpened, ProblemOpened, ReturnOpened
from .payments import Case, open_case
from .refusals import Code, Refusal
from .selection import pick_units, plan_swap
from .views import money
from .visit import Visit


def request_return(visit: Visit, order_id: str, body: ReturnBody) -> ReturnOpened:
    order = _returnable(visit, order_id)
    units = pick_units(order, body.item_ids)
    method = payment_method(visit, body.payment_method_id or order.payment_method_id)
    if not order.refunds_to(method):
        raise Refusal(Code.refund_method_not_allowed)
    visit.returns.admit(order.delivered_on, body.reason, visit.today)
    case = Case("return", "awaiting_return", orders.price_of(units), method, note=body.reason)
    orders.set_status(visit, order, "return_requested")
    return ReturnOpened(
        order_id=order.id,
        item_names=orders.item_names(units, visit.language),
        refund=money(case.owed),
        currency=order.currency,
        payment_label=method.label,
        refund_id=open_case(visit, order, case, claiming=units),
        instructions=visit.returns.instructions(visit.language),
    )


def request_exchange(visit: Visit, order_id: str, body: SwapBody) -> ExchangeOpened:
    order = _returnable(visit, order_id)
    swap = plan_swap(visit, order, body)
    for unit, variant in zip(swap.units, swap.variants, strict=True):
        visit.run(
            "UPDATE units SET exchanged_for = ? WHERE order_id = ? AND position = ?",
            variant["id"],
            order.id,
            unit["position"],
        )
    case = Case("exchange", "awaiting_return", -swap.extra_cost, swap.method)
    orders.set_status(visit, order, "exchange_requested")
    refund_id = open_case(visit, order, case, claiming=swap.units)
    return ExchangeOpened(**swap.describe(visit.language).model_dump(), refund_id=refund_id)


def report_problem(visit: Visit, order_id: str, body: ProblemBody) -> ProblemOpened:
    """The order keeps its status, so its other units can still be returned, exchanged or reported."""
    order = _delivered(visit, order_id)
    units = pick_units(order, body.item_ids)
    method = payment_method(visit, order.payment_method_id)
    case = Case(body.kind, "under_review", orders.price_of(units), method, note=body.note)
    return ProblemOpened(
        order_id=order.id,
        kind=body.kind,
        item_names=orders.item_names(units, visit.language),
        refund=money(case.owed),
        currency=order.currency,
        payment_label=method.label,
        refund_id=open_case(visit, order, case, claiming=units),
    )


def _delivered(visit: Visit, order_id: str) -> orders.Order:
    order = orders.find(visit, order_id)
    if order.status == "cancelled":
        raise Refusal(Code.already_cancelled)
    if order.status in ("pending", "pending_modified", "shipped"):
        raise Refusal(Code.not_delivered)
    return order


def _returnable(visit: Visit, order_id: str) -> orders.Order:
    order = _delivered(visit, order_id)
    if order.status != "delivered":
        raise Refusal(Code.after_sales_open)
    return order
