"""`switchdesk shop check`: whether a backend behaves as the contracts expect, judged only by its answers over HTTP."""

import asyncio
import os
import sys
import tomllib
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TypeVar
from urllib.parse import quote
from uuid import uuid4

import aiohttp
import typer
from pydantic import BaseModel, ValidationError
from typer import Option
from yarl import URL

from .domain import outcomes, views

M = TypeVar("M", bound=BaseModel)

STRANGER = "switchdesk-check-stranger"


class Failed(Exception):
    """The backend does not behave as the contracts expect."""


class Skipped(Exception):
    """The check does not apply to this backend or this customer."""


def expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise Failed(otherwise)


@dataclass(frozen=True)
class Answer:
    request: str
    status: int
    body: Any

    @property
    def code(self) -> str:
        return str(self.body.get("code", "")) if isinstance(self.body, dict) else ""

    def __str__(self) -> str:
        detail = self.body.get("detail") if isinstance(self.body, dict) else None
        return f"{self.request} answered {self.status} {self.code}".strip() + (f": {detail!r:.300}" if detail else "")

    def read(self, shape: type[M]) -> M:
        if self.code == "unsupported":
            raise Skipped("the shop has no such operation")
        expect(self.status == 200, str(self))
        try:
            return shape.model_validate(self.body)
        except ValidationError as error:
            fault = error.errors()[0]
            raise Failed(f"{self.request}: {'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None

    def if_served(self) -> "Answer":
        if self.status in (404, 405) and not self.code.endswith("_not_found"):
            raise Skipped("the backend lacks this optional route")
        return self

    def expect_status(self, *statuses: int) -> None:
        expect(self.status in statuses, f"{self}, where {' or '.join(map(str, statuses))} was expected")


def _path(order_id: str, rest: str = "") -> str:
    return f"/orders/{quote(order_id, safe='')}{rest}"


class Suite:
    def __init__(self, session: aiohttp.ClientSession, url: str, token: str, customer: str | None) -> None:
        self._session, self._url, self._token, self._customer = session, url.rstrip("/"), token, customer

    async def run(self, writable: Sequence[str] = ()) -> AsyncIterator[tuple[str, str, str]]:
        """Yield each check's verdict, name and reason. Only the orders in `writable` are previewed or changed."""
        checks: dict[str, Callable[[], Awaitable[None]]] = {
            "the backend is ready": self._ready,
            "a wrong credential is refused": self._credential,
            "products are listed and found": self._products,
            "the customer is known": self._profile,
            "listed orders are the customer's, and read the same alone": self._listing,
            "orders are paged and filtered": self._paging,
            "an order number is matched exactly": self._exact,
            "another customer sees none of it": self._ownership,
            "an order's options are listed": self._options,
            "refunds are listed": partial(self._list, "/refunds", views.Refunds),
            "invoices are listed": partial(self._list, "/invoices", views.Invoices),
            "a guest needs the order's email, and sees that order alone": self._guest,
        }
        for order_id in writable:
            checks[f"{order_id}: its address is changed once"] = partial(self._address, order_id)
            checks[f"{order_id}: one unit is returned once"] = partial(self._return, order_id)
            checks[f"{order_id}: it is cancelled once"] = partial(self._cancel, order_id)
        for name, run in checks.items():
            try:
                await run()
                yield "ok", name, ""
            except Skipped as why:
                yield "skipped", name, str(why)
            except Failed as why:
                yield "FAILED", name, str(why)

    async def _ask(self, path: str, body: Any = None, who: str | None = None, **headers: str) -> Answer:
        method = "GET" if body is None else "POST"
        sent = {"Authorization": f"Bearer {self._token}", "X-Customer-Id": quote(who or self._customer or STRANGER)}
        sent |= {name.replace("_", "-"): value for name, value in headers.items()}
        url = URL(self._url + path, encoded=True)
        async with self._session.request(method, url, json=body, headers=sent, allow_redirects=False) as answer:
            try:
                return Answer(f"{method} {path}", answer.status, await answer.json(content_type=None))
            except ValueError:
                return Answer(f"{method} {path}", answer.status, None)

    async def _own(self, path: str, shape: type[M]) -> M:
        if self._customer is None:
            raise Skipped("give --customer")
        return (await self._ask(path)).read(shape)

    async def _orders(self) -> list[views.Order]:
        if orders := (await self._own("/orders", views.Orders)).orders:
            return orders
        raise Skipped("this customer has no orders")

    async def _list(self, path: str, shape: type[BaseModel]) -> None:
        await self._own(path, shape)

    async def _ready(self) -> None:
        (await self._ask("/readyz")).if_served().expect_status(200)

    async def _credential(self) -> None:
        (await self._ask("/orders", Authorization=f"Bearer {uuid4().hex}")).expect_status(401, 403)

    async def _products(self) -> None:
        products = (await self._ask("/products")).if_served().read(views.Products).products
        if not products:
            raise Skipped("the shop lists no products")
        found = (await self._ask(f"/products?q={quote(products[0].name, safe='')}")).read(views.Products).products
        expect(products[0].id in {each.id for each in found}, "a product is not found by its own name")

    async def _profile(self) -> None:
        expect((await self._own("/customer", views.Customer)).id == self._customer, "`id` is not X-Customer-Id")

    async def _listing(self) -> None:
        orders = await self._orders()
        expect(all(order.customer_id == self._customer for order in orders), "`customer_id` is not X-Customer-Id")
        for order in orders[:5]:
            alone = await self._own(_path(order.id), views.Order)
            same = (alone.id, alone.status, alone.total) == (order.id, order.status, order.total)
            expect(same, f"{order.id} reads differently alone")

    async def _paging(self) -> None:
        ids = [order.id for order in await self._orders()]
        page = await self._own("/orders?limit=1&offset=1", views.Orders)
        expect([order.id for order in page.orders] == ids[1:2], "`limit` and `offset` do not give the second order")
        expect(page.total >= len(ids), "`total` does not count every order")
        for status in ("pending", "delivered"):
            found = await self._own(f"/orders?status={status}", views.Orders)
            expect(all(order.status == status for order in found.orders), "`status` does not filter")

    async def _exact(self) -> None:
        order_id = (await self._orders())[0].id
        for near in (order_id[:-1], f"{order_id}0", f"{order_id}*"):
            if (answer := await self._ask(_path(near or "0"))).status != 404:
                expect(answer.read(views.Order).id == near, f"asking for {near} gives another order")

    async def _ownership(self) -> None:
        order_id = (await self._orders())[0].id
        for rest in ("", "/options"):
            (await self._ask(_path(order_id, rest), who=STRANGER)).expect_status(404)
        for path, field in (("/orders", "orders"), (f"/refunds?order_id={quote(order_id, safe='')}", "refunds")):
            answer = await self._ask(path, who=STRANGER)
            shown = answer.status == 200 and isinstance(answer.body, dict) and answer.body.get(field)
            expect(not shown, f"GET {path} shows a stranger someone's {field}")

    async def _options(self) -> None:
        await self._own(_path((await self._orders())[0].id, "/options"), views.Options)

    async def _guest(self) -> None:
        mine, *others = await self._orders()
        wrong = await self._ask("/guest/order", {"order_id": mine.id, "email": "nobody@example.invalid"})
        wrong.if_served().expect_status(404)
        as_guest = partial(self._ask, who=STRANGER, X_Guest_Order=quote(mine.id, safe=""))
        seen = (await as_guest("/orders")).read(views.Orders).orders
        expect([(each.id, each.customer_id) for each in seen] == [(mine.id, STRANGER)], "the guest's list is wrong")
        for other in others[:1]:
            (await as_guest(_path(other.id))).expect_status(404)

    async def _in_state(self, order_id: str, status: views.OrderStatus) -> views.Order:
        order = await self._own(_path(order_id), views.Order)
        if order.status != status:
            raise Skipped(f"it is {order.status}")
        return order

    async def _write(
        self, order: views.Order, action: str, body: dict[str, Any], other: dict[str, Any], shape: type[BaseModel]
    ) -> views.Order:
        """Preview and write `body`, repeat its key with it and with `other`, and give the order as it then is."""
        path, key = _path(order.id, f"/{action}"), uuid4().hex
        preview = (await self._ask(f"{path}/preview", body)).read(shape)
        (await self._ask(path, body, STRANGER, Idempotency_Key=uuid4().hex)).expect_status(404)
        expect(await self._own(_path(order.id), views.Order) == order, "a preview or a stranger changed the order")
        first = await self._ask(path, body, Idempotency_Key=key)
        expect(first.read(shape) == preview, "the write's answer differs from its preview")
        expect(await self._ask(path, body, Idempotency_Key=key) == first, "a repeated key gets another answer")
        (await self._ask(path, other, Idempotency_Key=key)).expect_status(409, 422)
        return await self._own(_path(order.id), views.Order)

    async def _address(self, order_id: str) -> None:
        order = await self._in_state(order_id, "pending")
        body = order.address.model_dump() | {"address1": "1 Conformance Street"}
        after = await self._write(order, "address", body, body | {"address1": "2 Other Street"}, outcomes.AddressChange)
        expect(after.address.address1 == body["address1"], "the order does not show the new address")

    async def _return(self, order_id: str) -> None:
        order = await self._in_state(order_id, "delivered")
        body: dict[str, Any] = {"item_ids": [order.items[0].item_id]}
        if (await self._ask(_path(order.id, "/return/preview"), body)).code == "reason_required":
            body["reason"] = "A conformance check"
        refunds = f"/refunds?order_id={quote(order.id, safe='')}"
        before = len((await self._own(refunds, views.Refunds)).refunds)
        await self._write(order, "return", body, body | {"item_ids": ["another"]}, outcomes.ReturnPreview)
        opened = len((await self._own(refunds, views.Refunds)).refunds) - before
        expect(opened == 1, f"{opened} returns were opened")

    async def _cancel(self, order_id: str) -> None:
        order = await self._in_state(order_id, "pending")
        after = await self._write(order, "cancel", {}, {"reason": "ordered by mistake"}, outcomes.CancelPreview)
        expect(after.status == "cancelled", f"the order is {after.status}")
        (await self._ask(_path(order.id, "/cancel"), {}, Idempotency_Key=uuid4().hex)).expect_status(409)


def check(
    customer: Annotated[
        str | None, Option(help="The shop's id for a customer with orders.", show_default="the first demo customer")
    ] = None,
    write: Annotated[
        list[str] | None,
        Option(help="A test order to really change: readdress and cancel it, or return one unit. May be repeated."),
    ] = None,
) -> None:
    """Check that the backend behaves as the contracts expect. It only reads, unless --write names an order."""
    if not (url := os.environ.get("SHOP_URL")):
        sys.exit("No backend is running. Run `switchdesk up` first, or set SHOP_URL and SHOP_TOKEN.")
    customer = customer or _demo_customer()
    if write and not customer:
        sys.exit("--write needs --customer, the owner of that order.")
    try:
        counts = asyncio.run(_report(url, os.environ.get("SHOP_TOKEN", ""), customer, write or []))
    except (aiohttp.ClientError, TimeoutError) as error:
        sys.exit(f"The backend at SHOP_URL did not answer ({type(error).__name__}). Is `switchdesk up` running?")
    print(f"{counts['ok']} passed, {counts['FAILED']} failed, {counts['skipped']} skipped.")
    if not write:
        print("Nothing was changed. To check writes too, name a test order with --write.")
    raise typer.Exit(1 if counts["FAILED"] else 0)


async def _report(url: str, token: str, customer: str | None, writable: list[str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=60)) as session:
        async for verdict, name, why in Suite(session, url, token, customer).run(writable):
            counts[verdict] += 1
            print(f"{verdict:<8}{name}{f': {why}' if why else ''}", flush=True)
    return counts


def _demo_customer() -> str | None:
    with suppress(OSError, LookupError):
        settings = Path(os.environ["SWITCHDESK_WORKSPACE"], "switchdesk.toml").read_text("utf-8-sig")
        return str(tomllib.loads(settings)["demo_customers"][0]["id"])
    return None
