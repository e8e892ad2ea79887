"""The routes by which a customer's records are read."""

from typing import Annotated, get_args

from fastapi import APIRouter, Query

from ..domain import customers, invoices, orders, payments, views
from ..domain.refusals import Code, Refusal
from .access import TheCaller

_STATUSES = get_args(views.OrderStatus)

router = APIRouter(tags=["reads"])


def parse_statuses(status: tuple[str, ...]) -> set[str]:
    """Read the query parameter, which may be repeated or hold commas."""
    statuses = {name.strip() for names in status for name in names.split(",")} - {""}
    if not statuses.issubset(_STATUSES):
        raise Refusal(Code.invalid_request, f"status: choose from {', '.join(_STATUSES)}")
    return statuses


@router.get("/orders/{order_id}")
async def get_order(caller: TheCaller, order_id: str) -> views.Order:
    return caller.read(lambda visit: orders.show(visit, order_id))


@router.get("/orders")
async def list_orders(
    caller: TheCaller,
    status: Annotated[tuple[str, ...], Query(description="Statuses, separated by commas. None means all.")] = (),
    limit: Annotated[int, Query(ge=1, le=100)] = 20,
    offset: Annotated[int, Query(ge=0, le=2**53, description="How many of the newest to leave out.")] = 0,
) -> views.Orders:
    """Newest first."""
    statuses = parse_statuses(status)
    return caller.read(lambda visit: orders.newest(visit, statuses, limit, offset))


@router.get("/orders/{order_id}/options")
async def get_options(caller: TheCaller, order_id: str) -> views.Options:
    """The other variants in stock, and the customer's payment methods with the order's own first."""
    return caller.read(lambda visit: orders.options(visit, order_id))


@router.get("/orders/{order_id}/invoice")
async def get_order_invoice(caller: TheCaller, order_id: str) -> views.Invoice:
    """The invoice in force."""
    return caller.read(lambda visit: invoices.of_order(visit, orders.find(visit, order_id)))


@router.get("/customer")
async def get_customer(caller: TheCaller) -> views.Customer:
    return caller.read(customers.profile)


@router.get("/refunds")
async def list_refunds(caller: TheCaller, order_id: str | None = None) -> views.Refunds:
    """The newest 50 cases, newest first."""
    return caller.read(lambda visit: payments.refunds(visit, order_id))


@router.get("/invoices")
async def list_invoices(caller: TheCaller, order_id: str | None = None) -> views.Invoices:
    """The newest 50 in force, newest first."""
    return caller.read(lambda visit: invoices.in_force(visit, order_id))


@router.get("/invoices/{invoice_id}")
async def get_invoice(caller: TheCaller, invoice_id: str) -> views.Invoice:
    """Any invoice of the customer's, void or not."""
    return caller.read(lambda visit: invoices.show(visit, invoice_id))
