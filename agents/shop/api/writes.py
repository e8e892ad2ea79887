"""The routes that change something, each with its dry run.

A preview runs the very rule that the write does, in a transaction that is rolled back.
"""

import json
from collections.abc import Callable
from typing import TypeVar

from fastapi import APIRouter, Response
from pydantic import BaseModel

from ..domain import after_sales, bodies, changes, customers, invoices, outcomes
from ..domain.visit import Visit
from .access import Caller, TheCaller
from .idempotency import Key, once

B = TypeVar("B", bound=bodies.Body)
P = TypeVar("P", bound=BaseModel)
Rule = Callable[[Visit], BaseModel]

router = APIRouter(tags=["writes"])


async def _commit(caller: Caller, key: str, target: list[str], body: bodies.Body, rule: Rule) -> Response:
    request = json.dumps([target, body.model_dump(exclude_none=True)], sort_keys=True)
    answer = await caller.shop.database.write(lambda db: once(caller.visit(db, key), request, rule))
    return answer.response()


async def _preview(caller: Caller, shape: type[P], rule: Rule) -> P:
    outcome = await caller.shop.database.write(lambda db: rule(caller.visit(db)), commit=False)
    return shape.model_validate(outcome.model_dump())


def _order_write(
    action: str, rule: Callable[[Visit, str, B], P], takes: type[B], answers: type[P], previews: type[BaseModel]
) -> None:
    async def write(caller: TheCaller, key: Key, order_id: str, body: B) -> Response:
        return await _commit(caller, key, [action, order_id], body, lambda visit: rule(visit, order_id, body))

    async def preview(caller: TheCaller, order_id: str, body: B) -> BaseModel:
        return await _preview(caller, previews, lambda visit: rule(visit, order_id, body))

    write.__annotations__["body"] = preview.__annotations__["body"] = takes  # FastAPI needs the real class
    path, name = f"/orders/{{order_id}}/{action}", f"order_{action.replace('/', '_')}"
    router.post(path, name=name, description=rule.__doc__, response_model=answers)(write)
    router.post(f"{path}/preview", name=f"preview_{name}", response_model=previews)(preview)


_order_write("cancel", changes.cancel, bodies.CancelBody, outcomes.Cancelled, outcomes.CancelPreview)
_order_write("address", changes.change_address, bodies.AddressBody, outcomes.AddressChange, outcomes.AddressChange)
_order_write("items", changes.change_items, bodies.SwapBody, outcomes.ItemsChanged, outcomes.ItemChange)
_order_write("payment", changes.change_payment, bodies.PaymentBody, outcomes.PaymentChanged, outcomes.PaymentChange)
_order_write("return", after_sales.request_return, bodies.ReturnBody, outcomes.ReturnOpened, outcomes.ReturnPreview)
_order_write("exchange", after_sales.request_exchange, bodies.SwapBody, outcomes.ExchangeOpened, outcomes.ItemChange)
_order_write("problem", after_sales.report_problem, bodies.ProblemBody, outcomes.ProblemOpened, outcomes.ProblemPreview)
_order_write("invoice", invoices.issue, bodies.InvoiceBody, outcomes.InvoiceIssued, outcomes.InvoicePreview)
_order_write("invoice/reissue", invoices.reissue, bodies.ReissueBody, outcomes.InvoiceReissued, outcomes.ReissuePreview)
_order_write("invoice/resend", invoices.resend, bodies.ResendBody, outcomes.InvoiceResent, outcomes.InvoiceResent)


@router.post("/customer/address", response_model=outcomes.CustomerAddressChange)
async def customer_address(caller: TheCaller, key: Key, body: bodies.AddressBody) -> Response:
    """Set the default address. Orders already placed keep theirs."""
    return await _commit(caller, key, ["customer/address"], body, lambda visit: customers.change_address(visit, body))


@router.post("/customer/address/preview")
async def preview_customer_address(caller: TheCaller, body: bodies.AddressBody) -> outcomes.CustomerAddressChange:
    return await _preview(caller, outcomes.CustomerAddressChange, lambda visit: customers.change_address(visit, body))
