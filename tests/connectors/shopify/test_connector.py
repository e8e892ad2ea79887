"""The connector, over HTTP, in front of a stand-in that executes Shopify's schema."""

import asyncio
import socket
from contextlib import AsyncExitStack
from urllib.parse import quote

import aiohttp
import httpx
import pytest
import uvicorn
from aiohttp.test_utils import TestServer

from agents.connectors.shopify import connector, create_app
from agents.connectors.shopify.search import ON_SALE, order_search, product_search
from agents.shop.conformance import Suite
from agents.shop.settings import SettingsError
from tests.connectors.shopify.stand_in import Store

LAMP, MUG = "100", "101"
MOVE = {"address1": "9 New Street", "city": "Denver", "state": "Colorado", "zip": "80202", "country": "USA"}
APP = {"SHOPIFY_ACCESS_TOKEN": "", "SHOPIFY_CLIENT_ID": "id", "SHOPIFY_CLIENT_SECRET": "s3"}
WRITES = {
    "Cancel": ("1001/cancel", {}),
    "SetOrderAddress": ("1001/address", MOVE),
    "OpenReturn": ("1003/return", {"item_ids": [MUG]}),
}


class Desk:
    """Calls the connector as the desk does. A restart keeps nothing but the write log's file."""

    def __init__(self, environment):
        self.environment, self.running = environment, AsyncExitStack()

    async def restart(self, **changes):
        await self.running.aclose()
        self.app = app = create_app(self.environment | changes)
        await self.running.enter_async_context(app.router.lifespan_context(app))
        headers = {"Authorization": "Bearer desk", "X-Customer-Id": "1"}
        client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://connector", headers=headers)
        self.http = await self.running.enter_async_context(client)

    async def get(self, path, customer="1", **params):
        return (await self.http.get(path, params=params, headers={"X-Customer-Id": customer})).json()

    async def post(self, path, body, key="k"):
        return (await self.http.post(f"/orders/{path}", json=body, headers={"Idempotency-Key": key})).json()


@pytest.fixture
def store():
    store = Store()
    store.add_order("#1001")
    store.ship(store.add_order("#1002"), (1, 0), delivered=True)
    store.ship(store.orders[1], (0, 3), delivered=False)
    store.ship(store.add_order("#1003"), (1, 1), delivered=True)
    store.ship(store.orders[2], (0, 2), delivered=True)
    store.add_order("#10031", customer=2)
    return store


@pytest.fixture
async def desk(store, tmp_path, monkeypatch):
    monkeypatch.setattr(connector, "JOB_WAITS", (0, 0, 0))
    async with TestServer(store.app) as server:
        shopify = {"SHOPIFY_URL": str(server.make_url("")), "SHOPIFY_ACCESS_TOKEN": "lasting"}
        desk = Desk(shopify | {"SHOP_TOKEN": "desk", "SHOP_DATA_DIR": str(tmp_path)})
        await desk.restart()
        yield desk
        await desk.running.aclose()


async def test_it_passes_the_conformance_suite(desk, store):
    store.add_product("Mug", [("Blue", "12", True)])
    server = uvicorn.Server(uvicorn.Config(desk.app, lifespan="off", log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listening:
        serving = asyncio.create_task(server.serve([listening]))
        try:
            async with aiohttp.ClientSession() as session:
                suite = Suite(session, f"http://127.0.0.1:{listening.getsockname()[1]}", "desk", "1")
                verdicts = [each async for each in suite.run(["#1001", "#1003"])]
        finally:
            server.should_exit = True
            await serving
    assert [each for each in verdicts if each[0] == "FAILED"] == []
    assert [name for name in store.operations if name in WRITES] == ["SetOrderAddress", "Cancel", "OpenReturn"]


async def test_orders_and_their_lines_are_read_past_the_first_page(desk, store):
    for number in range(2000, 2011):
        store.add_order(f"#{number}")
    store.add_order("#3000", lines=[(f"Part {at}", "1", 1) for at in range(12)])
    listed = await desk.get("/orders", customer="gid://shopify/Customer/1")
    assert (listed["total"], listed["orders"][-1]["id"], len(listed["orders"][0]["items"])) == (15, "#1001", 12)
    assert (await desk.get("/orders", customer="1 OR 2"))["total"] == 0
    assert (await desk.get("/customer"))["email"] == "customer@example.test"


async def test_a_split_order_shows_each_parcel_with_dates_in_the_stores_time_zone(desk):
    order = await desk.get("/orders/%231002")
    assert (order["status"], order["placed_on"]) == ("shipped", "2026-03-09")
    parcels = [(each["number"], each["delivered_on"], each["last_event"]) for each in order["shipments"]]
    assert parcels == [("1Z1002-1", "2026-03-09", "Delivered"), ("1Z1002-2", None, "Left the depot")]


@pytest.mark.parametrize(("currency", "price", "shown"), [("USD", "44.9", "44.90"), ("JPY", "4500", "4500")])
async def test_money_is_in_the_format_of_the_currency_that_was_paid(desk, store, currency, price, shown):
    store.add_order("#7", lines=[("Lamp", price, 1)], currency=currency)
    order = await desk.get("/orders/7")
    assert (order["currency"], order["items"][0]["price"]) == (currency, shown)


async def test_only_the_owners_order_of_exactly_that_name_is_found(desk, store):
    store.add_order("#5", customer=None)
    assert (await desk.get("/orders/1003"))["id"] == "#1003"
    for number in ("100", "10031", "5", '1003" OR name:"1001', "100*"):
        assert (await desk.get(f"/orders/{quote(number)}"))["code"] == "order_not_found"
    assert (await desk.post("10031/cancel", {}))["code"] == "order_not_found"


def test_a_customers_text_stays_text_in_a_search():
    assert order_search('1\\" OR x') == r'name:"#1\\\" OR x" OR name:"1\\\" OR x"'
    assert product_search("Mugs OR -status:draft") == f"{ON_SALE} AND mug* AND or* AND statu* AND draft*"
    assert product_search('*"') is None


async def test_products_on_sale_are_found_with_all_their_variants(desk, store):
    store.add_product("Mug", [(f"Colour {at}", "12.5", at > 0) for at in range(17)])
    store.add_product("Next year's mug", [("Default Title", "1", True)], status="DRAFT")
    for at in range(21):
        store.add_product(f"Lamp {at}", [("Default Title", "44.9", True)])
    [mug] = (await desk.get("/products", q="mugs"))["products"]
    assert len(mug["variants"]) == 17
    assert mug["variants"][0] == {"item_id": "1000", "options": "Colour 0", "price": "12.50", "in_stock": False}
    everything = (await desk.get("/products"))["products"]
    assert (len(everything), everything[-1]["variants"][0]["options"]) == (22, "")


async def test_a_cancellation_is_done_only_once_the_order_shows_it(desk, store):
    store.job_looks = 5
    assert (await desk.post("1001/cancel/preview", {}))["refund"] == "85.90"
    assert (await desk.post("1001/cancel", {}))["code"] == "outcome_unknown"
    assert not store.orders[0]["cancelledAt"]
    done = await desk.post("1001/cancel", {})
    assert (done["refund"], done["payment_label"], len(done["item_names"])) == ("85.90", "card ending in 4242", 4)
    assert store.operations.count("Cancel") == 1
    [refund] = (await desk.get("/refunds"))["refunds"]
    assert (refund["id"], refund["kind"], refund["status"]) == (done["refund_id"], "cancellation", "processing")
    assert (await desk.post("1001/cancel", {}, key="again"))["code"] == "already_cancelled"


async def test_a_job_that_ends_without_cancelling_goes_to_staff(desk, store, monkeypatch):
    store.job_works = False
    assert (await desk.post("1001/cancel", {}))["code"] == "outcome_unknown"
    monkeypatch.setattr(connector, "LOST_AFTER_SECONDS", 0)
    assert (await desk.post("1001/cancel", {}))["code"] == "unsupported"


async def test_a_cancellation_whose_refund_failed_is_not_called_done(desk, store):
    store.refund_status = "FAILURE"
    assert "not refunded" in (await desk.post("1001/cancel", {}))["detail"]
    assert (await desk.get("/refunds"))["refunds"][0]["status"] == "under_review"


async def test_an_order_that_has_left_or_is_being_packed_is_not_changed(desk, store):
    store.orders[0]["displayFulfillmentStatus"] = "IN_PROGRESS"
    for number, code in (("1001", "unsupported"), ("1002", "already_shipped"), ("1003", "already_delivered")):
        assert (await desk.post(f"{number}/cancel", {}, key=f"c{number}"))["code"] == code
        assert (await desk.post(f"{number}/address", MOVE, key=f"a{number}"))["code"] == code
    assert not set(store.operations) & set(WRITES)


async def test_a_new_address_keeps_nothing_of_the_old_place(desk, store):
    shown = await desk.post("1001/address/preview", MOVE)
    assert shown["address_text"] == "Test Customer, 9 New Street, Denver, CO 80202, United States"
    assert await desk.post("1001/address", MOVE) == shown
    assert (await desk.get("/orders/1001"))["address_text"] == shown["address_text"]


async def test_an_address_that_cannot_be_placed_goes_to_staff(desk):
    for change in ({"country": "Canada"}, {"city": None}, {"state": None}, {"state": "Nowhere"}, {"zip": None}):
        assert (await desk.post("1001/address/preview", MOVE | change))["code"] == "unsupported"


async def test_two_of_three_mugs_are_returned_from_two_parcels_and_followed_to_their_refund(desk, store):
    order, body = store.orders[2], {"item_ids": [MUG, MUG], "reason": "Too small. " * 40}
    opened = await desk.post("1003/return", body)
    assert (opened["refund"], opened["item_names"]) == ("26.40", ["Mug (Blue, Large)"] * 2)
    [made] = order["returns"]
    assert [(line["quantity"], line["returnReasonNote"][:9]) for line in made["returnLineItems"]] == [
        (1, "Too small")
    ] * 2
    [awaited] = (await desk.get("/refunds", order_id="1003"))["refunds"]
    assert (awaited["id"], awaited["status"], awaited["amount"]) == (opened["refund_id"], "awaiting_return", "26.40")
    assert (await desk.post("1003/return/preview", body))["code"] == "after_sales_open"
    assert (await desk.post("1003/return/preview", {"item_ids": [MUG] * 4}))["code"] == "item_not_in_order"

    made["status"], order["returnStatus"] = "CLOSED", "RETURNED"
    store.refund(order, "26.4", "SUCCESS", made)
    [paid] = (await desk.get("/refunds", order_id="1003"))["refunds"]
    assert (paid["kind"], paid["status"], paid["amount"]) == ("return", "refunded", "26.40")


async def test_only_what_has_arrived_can_be_returned(desk):
    assert (await desk.post("1002/return/preview", {"item_ids": [LAMP]}))["refund"] == "49.39"
    assert (await desk.post("1002/return/preview", {"item_ids": [LAMP, MUG]}))["code"] == "not_delivered"


async def test_a_long_return_is_read_past_the_first_page(desk, store):
    store.ship(store.add_order("#8", lines=[(f"Part {at}", "1", 1) for at in range(27)]), [1] * 27, delivered=True)
    assert (await desk.post("8/return", {"item_ids": [str(100 + at) for at in range(27)]}))["refund"] == "29.70"
    assert (await desk.get("/refunds", order_id="8"))["refunds"][0]["amount"] == "29.70"


@pytest.mark.parametrize("mutation", WRITES)
async def test_a_user_error_is_a_refusal_with_shopifys_own_text(desk, store, mutation):
    store.user_errors = [{"code": "INVALID", "message": "The order is locked."}]
    refusal = await desk.post(*WRITES[mutation])
    assert (refusal["code"], refusal["detail"]) == ("unsupported", "Shopify said: The order is locked.")


@pytest.mark.parametrize("mutation", WRITES)
async def test_a_write_whose_answer_was_lost_is_found_in_the_order_after_a_restart(desk, store, mutation):
    store.faults[mutation] = ["lose"]
    assert (await desk.post(*WRITES[mutation]))["code"] == "outcome_unknown"
    store.run_jobs()
    await desk.restart()
    assert "order_id" in await desk.post(*WRITES[mutation])
    assert store.operations.count(mutation) == 1


@pytest.mark.parametrize("mutation", WRITES)
async def test_a_write_that_never_arrived_is_sent_again_only_after_a_wait(desk, store, mutation, monkeypatch):
    store.faults[mutation] = ["drop"]
    for _ in range(2):
        assert (await desk.post(*WRITES[mutation]))["code"] == "outcome_unknown"
    assert store.operations.count(mutation) == 1
    monkeypatch.setattr(connector, "LOST_AFTER_SECONDS", 0)
    await desk.restart()
    assert "order_id" in await desk.post(*WRITES[mutation])
    assert store.operations.count(mutation) == 2


async def test_an_earlier_return_of_the_same_units_is_not_taken_for_a_lost_one(desk, store):
    store.ship(store.add_order("#9"), (1, 3), delivered=True)
    await desk.post("9/return", {"item_ids": [MUG]}, key="earlier")
    store.faults["OpenReturn"] = ["drop"]
    for _ in range(2):
        assert (await desk.post("9/return", {"item_ids": [MUG]}))["code"] == "outcome_unknown"


async def test_a_lost_cancellation_is_not_sent_again_once_the_order_has_shipped(desk, store, monkeypatch):
    store.faults["Cancel"] = ["drop"]
    await desk.post("1001/cancel", {})
    store.ship(store.orders[0], (1, 3), delivered=False)
    monkeypatch.setattr(connector, "LOST_AFTER_SECONDS", 0)
    assert (await desk.post("1001/cancel", {}))["code"] == "already_shipped"


async def test_an_error_inside_shopify_leaves_a_write_unknown(desk, store):
    store.faults["Cancel"] = [{"errors": [{"message": "Oops", "extensions": {"code": "INTERNAL_SERVER_ERROR"}}]}]
    assert (await desk.post("1001/cancel", {}))["code"] == "outcome_unknown"


async def test_throttling_is_waited_out_but_not_for_ever(desk, store):
    store.faults = {"OpenReturn": ["throttle"] * 2}
    assert "refund_id" in await desk.post(*WRITES["OpenReturn"])
    assert len(store.orders[2]["returns"]) == 1
    store.faults = {"Cancel": ["throttle"] * 4}
    assert (await desk.post("1001/cancel", {}, key="c"))["code"] == "shop_unavailable"
    assert "refund_id" in await desk.post("1001/cancel", {}, key="c")


async def test_a_token_is_kept_until_it_is_refused_or_about_to_expire(desk, store):
    await desk.restart(**APP)
    await desk.get("/orders/1001")
    assert store.granted == 1
    store.tokens.clear()
    store.token_seconds = 30
    assert (await desk.get("/readyz"), store.granted) == ({"status": "ok"}, 2)
    assert (await desk.get("/readyz"), store.granted) == ({"status": "ok"}, 3)


async def test_a_bad_credential_or_a_missing_scope_is_named(desk, store):
    store.scopes = ["read_orders", "read_customers"]
    assert "read_products, read_returns" in (await desk.get("/readyz"))["detail"]
    refusal = await desk.post("1001/cancel", {})
    assert (refusal["code"], "write_orders" in refusal["detail"]) == ("shop_credential", True)
    for wrong, cause in (
        ({"SHOPIFY_ACCESS_TOKEN": "wrong"}, "Invalid API key"),
        (APP | {"SHOPIFY_CLIENT_SECRET": "wrong"}, "invalid_client"),
    ):
        await desk.restart(**wrong)
        problem = await desk.get("/readyz")
        assert (problem["status"], problem["code"], cause in problem["detail"]) == (503, "shop_credential", True)


@pytest.mark.parametrize(
    ("environment", "named"),
    [
        ({}, "SHOPIFY_URL"),
        ({"SHOPIFY_URL": "http://store.example.test"}, "https://"),
        ({"SHOPIFY_URL": "store.example.test"}, "SHOPIFY_ACCESS_TOKEN"),
        ({"SHOPIFY_URL": "store.example.test", "SHOPIFY_CLIENT_ID": "id"}, "SHOPIFY_CLIENT_SECRET"),
    ],
)
def test_a_missing_setting_is_named(environment, named):
    with pytest.raises(SettingsError, match=named):
        create_app(environment)


async def test_a_partly_shipped_order_names_the_units_not_sent(desk, store):
    assert (await desk.get("/orders/%231002"))["unshipped"] == []
    line = store.orders[1]["lineItems"][0]
    line["unfulfilledQuantity"] = 1
    [name] = (await desk.get("/orders/%231002"))["unshipped"]
    assert name.startswith(line["title"])
