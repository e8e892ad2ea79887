"""The reference shop's routes, answered by a connector. Another customer's order answers like a missing one."""

from dataclasses import dataclass
from typing import Annotated, NoReturn
from urllib.parse import unquote

from fastapi import APIRouter, Depends, Header, Query, Request, Response

from ..shop.api.access import preferred_language
from ..shop.api.idempotency import Key
from ..shop.api.reads import parse_statuses
from ..shop.domain import bodies, outcomes, payments, products, views
from ..shop.domain.language import Language
from ..shop.domain.refusals import Code, Refusal
from ..shop.domain.returns_policy import ReturnsPolicy
from .connector import Connector, ShopOrder
from .writing import Writer, number_of

_UNSUPPORTED = ("items", "payment", "exchange", "problem", "invoice", "invoice/reissue", "invoice/resend")

router = APIRouter()


@dataclass(frozen=True)
class Shop:
    connector: Connector
    writer: Writer
    policy: ReturnsPolicy

    async def order(self, order_id: str, language: Language) -> ShopOrder | None:
        number = number_of(order_id)
        found = await self.connector.order(number, language) if 0 < len(number) <= 64 else None
        return found if found and number_of(found.view.id) == number else None


@dataclass(frozen=True)
class Caller:
    shop: Shop
    customer_id: str
    guest_order: str | None
    language: Language

    async def order(self, order_id: str) -> ShopOrder:
        found = await self.shop.order(order_id, self.language)
        if found is None or not self._may_see(found):
            raise Refusal(Code.order_not_found)
        return found

    async def orders(self) -> list[ShopOrder]:
        if self.guest_order is not None:
            only = await self.shop.order(self.guest_order, self.language)
            return [only] if only else []
        return list(filter(self._may_see, await self.shop.connector.orders(self.customer_id, self.language)))

    def view(self, order: ShopOrder) -> views.Order:
        return order.view.model_copy(update={"customer_id": self.customer_id})

    async def write(self, key: str, action: str, order_id: str, body: bodies.Body) -> Response:
        if self.guest_order is not None and number_of(order_id) != number_of(self.guest_order):
            raise Refusal(Code.order_not_found)
        answer = await self.shop.writer.once(
            self.customer_id, key, action, order_id, body, self.language, lambda: self.order(order_id)
        )
        return answer.response()

    def _may_see(self, order: ShopOrder) -> bool:
        if self.guest_order is not None:
            return number_of(order.view.id) == number_of(self.guest_order)
        return self.shop.connector.owns(self.customer_id, order)


async def _shop(request: Request) -> Shop:
    shop: Shop = request.app.state.shop
    return shop


async def _language(accept_language: Annotated[str, Header()] = "en") -> Language:
    return preferred_language(accept_language)


TheShop = Annotated[Shop, Depends(_shop)]
TheLanguage = Annotated[Language, Depends(_language)]


async def _caller(
    shop: TheShop,
    language: TheLanguage,
    x_customer_id: Annotated[str, Header(min_length=1, max_length=2000)],
    x_guest_order: Annotated[str | None, Header(max_length=2000)] = None,
) -> Caller:
    return Caller(shop, unquote(x_customer_id), x_guest_order and unquote(x_guest_order), language)


TheCaller = Annotated[Caller, Depends(_caller)]


@router.get("/healthz")
async def get_health() -> views.Health:
    return views.Health(status="ok")


@router.get("/readyz")
async def get_readiness(shop: TheShop) -> views.Health:
    try:
        await shop.connector.check()
    except Refusal as refusal:
        refusal.problem.status = 503
        refusal.problem.title = refusal.problem.title.removesuffix(" Nothing was changed.")
        refusal.problem.detail = refusal.problem.detail or refusal.problem.title
        raise
    return views.Health(status="ok")


@router.get("/products")
async def list_products(
    shop: TheShop, language: TheLanguage, q: Annotated[str, Query(max_length=4000)] = ""
) -> views.Products:
    limit = products.MAX_FOUND if q.strip() else products.MAX_LISTED
    return views.Products(products=(await shop.connector.products(q.strip(), limit, language))[:limit])


@router.post("/guest/order")
async def find_guest_order(shop: TheShop, body: bodies.GuestOrderBody) -> views.GuestOrder:
    found = await shop.order(body.order_id, "en")
    if found is None or found.email.strip().lower() != body.email.lower():
        raise Refusal(Code.order_not_found)
    return views.GuestOrder(order_id=found.view.id, email=found.email)


@router.get("/orders")
async def list_orders(
    caller: TheCaller,
    status: Annotated[tuple[str, ...], Query()] = (),
    limit: Annotated[int, Query(ge=1, le=100)] = 20,
    offset: Annotated[int, Query(ge=0, le=2**53)] = 0,
) -> views.Orders:
    statuses = parse_statuses(status)
    found = [order for order in await caller.orders() if not statuses or order.view.status in statuses]
    return views.Orders(orders=[caller.view(order) for order in found[offset : offset + limit]], total=len(found))


@router.get("/orders/{order_id}")
async def get_order(caller: TheCaller, order_id: str) -> views.Order:
    return caller.view(await caller.order(order_id))


@router.get("/orders/{order_id}/options")
async def get_options(caller: TheCaller, order_id: str) -> views.Options:
    """A connector swaps no items, and refunds only to the method that paid."""
    order = (await caller.order(order_id)).view
    paid_with = views.PaymentOption(
        id=order.payment_method_id, kind="credit_card", label=order.payment_label, current=True, refundable=True
    )
    return views.Options(currency=order.currency, variants=[], payment_methods=[paid_with])


@router.get("/customer")
async def get_customer(caller: TheCaller) -> views.Customer:
    guest = caller.guest_order is not None
    found = None if guest else await caller.shop.connector.customer(caller.customer_id, caller.language)
    if found is None:
        raise Refusal(Code.customer_not_found)
    return found.model_copy(update={"id": caller.customer_id})


@router.get("/refunds")
async def list_refunds(caller: TheCaller, order_id: str | None = None) -> views.Refunds:
    refunds: list[views.Refund] = []
    for order in [await caller.order(order_id)] if order_id else await caller.orders():
        refunds += await caller.shop.connector.refunds(order, caller.language)
    for refund in refunds:
        if refund.status == "awaiting_return":
            refund.instructions = refund.instructions or caller.shop.policy.instructions(caller.language)
    refunds.sort(key=lambda refund: refund.opened_on, reverse=True)
    return views.Refunds(refunds=refunds[: payments.MAX_LISTED])


@router.post("/orders/{order_id}/cancel/preview")
async def preview_cancel(caller: TheCaller, order_id: str, body: bodies.CancelBody) -> outcomes.CancelPreview:
    return await caller.shop.connector.preview_cancel(await caller.order(order_id), body, caller.language)


@router.post("/orders/{order_id}/cancel")
async def cancel(caller: TheCaller, key: Key, order_id: str, body: bodies.CancelBody) -> Response:
    return await caller.write(key, "cancel", order_id, body)


@router.post("/orders/{order_id}/address/preview")
async def preview_address(caller: TheCaller, order_id: str, body: bodies.AddressBody) -> outcomes.AddressChange:
    return await caller.shop.connector.preview_address(await caller.order(order_id), body, caller.language)


@router.post("/orders/{order_id}/address")
async def change_address(caller: TheCaller, key: Key, order_id: str, body: bodies.AddressBody) -> Response:
    return await caller.write(key, "address", order_id, body)


@router.post("/orders/{order_id}/return/preview")
async def preview_return(caller: TheCaller, order_id: str, body: bodies.ReturnBody) -> outcomes.ReturnPreview:
    return await caller.shop.writer.preview_return(await caller.order(order_id), body, caller.language)


@router.post("/orders/{order_id}/return")
async def open_return(caller: TheCaller, key: Key, order_id: str, body: bodies.ReturnBody) -> Response:
    return await caller.write(key, "return", order_id, body)


@router.get("/invoices", response_model=None)
@router.get("/invoices/{invoice_id}", response_model=None)
@router.post("/customer/address", response_model=None)
@router.post("/customer/address/preview", response_model=None)
async def refuse() -> NoReturn:
    raise Refusal(Code.unsupported)


@router.get("/orders/{order_id}/invoice", response_model=None)
async def refuse_for_order(caller: TheCaller, order_id: str) -> NoReturn:
    await caller.order(order_id)
    raise Refusal(Code.unsupported)


for _action in _UNSUPPORTED:
    for _suffix in ("", "/preview"):
        router.post(f"/orders/{{order_id}}/{_action}{_suffix}", response_model=None)(refuse_for_order)
