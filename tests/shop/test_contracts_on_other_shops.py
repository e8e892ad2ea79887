"""The bundled contracts in front of a shop that is not the demo: a stand-in that lacks most operations."""

import pkgutil
import time

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from router.cli.shop_workspace import ShopSystem
from router.cli.workspace import init_workspace
from router.contract.loading import load_contract
from router.core.form import VALUES
from router.core.tickets import is_ticket
from router.language.entities import Entities
from router.language.text import detect_language
from router.messages import Identity, Task
from router.settings.wording import Wording
from router.specialist.specialist import Specialist
from router.tools.registry import ToolEnvironment

MUG = {"item_id": "v_mug", "name": "Mug 马克杯", "options": "white", "price": "12.00"}
PARCEL = {"carrier": None, "number": "A1", "expected_on": None, "delivered_on": "2026-03-02", "last_event": None}
ORDER = {
    "id": "#1003",
    "customer_id": "c",
    "status": "delivered",
    "currency": "EUR",
    "total": "45.00",
    "items": [MUG, MUG, MUG, MUG | {"item_id": "v_cap", "name": "Cap", "options": "", "price": "9.00"}],
    "address_text": "1 Main Street",
    "tracking": PARCEL,
    "shipments": [
        PARCEL,
        PARCEL | {"carrier": "DHL", "number": "B2", "delivered_on": None, "expected_on": "2026-03-09"},
    ],
    "payment_method_id": "card",
    "payment_label": "card",
    "invoice_id": None,
}
REFUND = {"item_names": ["Mug", "Mug"], "refund": "24.00", "currency": "EUR", "payment_label": "card"}


class OtherShop:
    def __init__(self):
        self.order, self.reasons, self.specialists = dict(ORDER), "optional", {}
        self.unpaid = False

    async def serve(self, request):
        if request.path in ("/orders", "/orders/#1003"):
            return web.json_response({"orders": [self.order], "total": 1} if request.path == "/orders" else self.order)
        if request.path.endswith("/cancel/preview") and self.order["status"] == "pending" and self.unpaid:
            return web.json_response(REFUND | {"refund": "0.00", "refund_timing": "days"})
        if not request.path.endswith("/return/preview"):
            return web.json_response({"code": "unsupported"}, status=409)
        code = {("required", False): "reason_required", ("unknown", True): "invalid_request"}.get(
            (self.reasons, "reason" in await request.json())
        )
        return web.json_response({"code": code}, status=422) if code else web.json_response(REFUND)

    async def ask(self, label, first, *answers):
        """Return the summary after the last answer. One that is a dict is a form's values."""

        async def ignore(_):
            return True

        name, intent = label.split(".")
        path = self.contracts / f"{name}.yaml"
        if name not in self.specialists:
            around = ToolEnvironment(self.variables, pkgutil.resolve_name, ignore, Wording())
            file = load_contract(path)
            self.specialists[name], self.entities = Specialist(file, around, None), Entities(file.contract.entities)
        fixed = {"id": "t", "coordinator": "c", "trace_id": "x", "specialist": name, "version": "1.0.0"}
        fixed |= {"identity": Identity(customer="c"), "intent": intent, "prefer_skill": True, "level": "rules"}
        fixed |= {"language": detect_language(first, "en"), "deadline": time.time() + 60}
        summary = await self.specialists[name].answer(Task(**fixed, text=first), ignore)
        for answer in answers:
            form, text = ({VALUES: answer}, "") if isinstance(answer, dict) else ({}, answer)
            named = {m.entity: m.value for m in self.entities.find(text)}
            task = Task(
                **fixed, named=named, text=text, request=first, asked=summary.question.slot, slots=summary.slots | form
            )
            summary = await self.specialists[name].answer(task, ignore)
        return summary


@pytest.fixture(scope="module")
def contracts(tmp_path_factory):
    init_workspace(workspace := tmp_path_factory.mktemp("workspace"), ShopSystem.shopify)
    return workspace / "contracts"


@pytest.fixture
async def other(contracts):
    shop, app = OtherShop(), web.Application()
    shop.contracts = contracts
    app.router.add_route("*", "/{path:.*}", shop.serve)
    async with TestServer(app) as server:
        shop.variables = {"SHOP_URL": str(server.make_url("")).rstrip("/"), "SHOP_TOKEN": "t"}
        yield shop
        for specialist in shop.specialists.values():
            await specialist.aclose()


async def test_two_of_three_mugs_are_returned(other):
    for turns in (
        ["return two of the mugs from #1003"],
        ["I want to return 2 mugs from order 1003"],
        ["订单 #1003 的马克杯退两个"],
        ["I want to return something from #1003", "two mugs"],
        ["I want to return something from #1003", "1 and 2"],
        ["I want to return something from #1003", "Mug 马克杯 (white)\nMug 马克杯 (white) #2"],
        ["I want to return something from #1003", {"item_ids": ["v_mug", "v_mug"]}],
    ):
        [draft] = (await other.ask("after_sales.return", *turns)).drafts
        assert draft.arguments["item_ids"] == ["v_mug", "v_mug"] and "€24.00" in draft.text, turns


async def test_a_reason_is_asked_for_if_required_and_left_out_if_the_shop_keeps_none(other):
    other.reasons = "required"
    assert (
        await other.ask("after_sales.return", "return the cap from #1003")
    ).text == "What is the reason for the return?"
    [draft] = (await other.ask("after_sales.return", "return the cap from #1003", "It itches")).drafts
    assert draft.arguments["reason"] == "It itches" and "It itches" in draft.text
    other.reasons = "unknown"
    [draft] = (await other.ask("after_sales.return", "return the cap from #1003 because it itches")).drafts
    assert "€24.00" in draft.text and "itches" not in draft.text


async def test_tracking_lists_every_parcel(other):
    text = (await other.ask("orders.status", "where is #1003")).text
    assert text.endswith("2 parcels:\n• Parcel A1, delivered on 2026-03-02\n• DHL B2, expected on 2026-03-09")


async def test_what_the_shop_cannot_do_is_gathered_for_a_ticket(other):
    address = "12 Oak Street, Denver, CO 80203"
    for status, label, turns, gathered in (
        ("pending", "orders.cancel", ["cancel #1003"], "cancel order #1003"),
        ("pending", "orders.change_address", [f"send #1003 to {address}"], "12 Oak Street"),
        ("pending", "orders.change_default_address", [f"make my default address {address}"], "Denver"),
        ("pending", "orders.change_payment", ["pay #1003 another way", "by PayPal"], "PayPal"),
        ("pending", "orders.change_items", ["change the cap in #1003", "a red one"], "a red one"),
        ("delivered", "after_sales.exchange", ["exchange the cap from #1003", "a red one"], "a red one"),
        ("delivered", "after_sales.report_problem", ["the cap from #1003 is torn"], "Cap from order #1003 (damaged)"),
        ("delivered", "invoices.issue", ["company invoice for #1003", "Nordlicht GmbH", "DE136695976"], "DE136695976"),
        ("delivered", "invoices.view", ["show my invoice"], "copy of the one for order #1003"),
        ("delivered", "invoices.resend", ["resend the invoice for #1003 to a@example.com"], "a@example.com"),
        ("delivered", "invoices.change", ["fix the invoice for #1003", "the tax id", "12-3456789"], "12-3456789"),
    ):
        other.order["status"] = status
        summary = await other.ask(label, *turns)
        assert [is_ticket(draft) and gathered in draft.text for draft in summary.drafts] == [True], (label, summary)


async def test_a_partly_shipped_order_says_what_is_still_to_come(other):
    other.order |= {"status": "shipped", "shipments": [PARCEL], "unshipped": ["Cap"]}
    text = (await other.ask("orders.status", "where is #1003")).text
    assert "Not shipped yet: Cap." in text and "A1" in text and "3 × Mug" in text


async def test_a_reason_given_in_passing_is_on_the_card(other):
    for reason in ("they're chipped", "the handles are badly cracked", "they leak"):
        said = f"I'd like to send back two of the three mugs from order 1003, {reason}"
        [draft] = (await other.ask("after_sales.return", said)).drafts
        assert draft.arguments["reason"] == reason and reason in draft.text and "Return 2 × Mug from" in draft.text
    [draft] = (await other.ask("after_sales.return", "return the cap, it's from order 1003")).drafts
    assert not draft.arguments.get("reason")


async def test_cancelling_an_unpaid_order_promises_no_refund(other):
    other.order["status"], other.unpaid = "pending", True
    [draft] = (await other.ask("orders.cancel", "cancel #1003")).drafts
    assert "Nothing was charged" in draft.text and "0.00" not in draft.text
