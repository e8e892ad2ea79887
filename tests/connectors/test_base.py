"""What every connector gets from the base, shown on a shop that lives in memory."""

import socket
import sqlite3
from contextlib import closing
from datetime import date, timedelta
from uuid import uuid4

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as Server
from fastapi.testclient import TestClient

from agents.connectors.app import build_app
from agents.connectors.client import Client, UnknownOutcome
from agents.connectors.connector import Connector, ShopOrder
from agents.connectors.money import money
from agents.connectors.write_log import WriteLog
from agents.shop.domain import views
from agents.shop.domain.outcomes import ReturnOpened
from agents.shop.domain.refusals import Code, Refusal
from agents.shop.settings import SettingsError

STEPS = ["open", "fill", "confirm"]


class Memory(Connector):
    """A return takes three calls. `faults` holds what is raised, once, before or after one of them."""

    def __init__(self):
        self.calls, self.faults = [], {}

    def fail(self, *where):
        if fault := self.faults.pop(where, None):
            raise fault

    async def check(self):
        self.fail("check")

    async def order(self, number, language):
        """Like a real search, it finds an order by the start of its number."""
        self.fail("order")
        found = await self.orders("", language)
        return next((order for order in found if order.view.id.startswith(f"#{number}")), None)

    async def orders(self, customer_id, language):
        return [shop_order("#1003", "ann"), shop_order("#1004", "bob")]

    async def open_return(self, order, body, write):
        for name in STEPS:

            async def call(name=name):
                self.fail("before", name)
                self.calls.append(name)
                self.fail("after", name)
                return name

            async def look(name=name):
                return name if name in self.calls else None

            await write.step(name, call, look)
        return ReturnOpened(
            order_id=order.view.id, item_names=["Mug"], refund="5", currency="JPY", payment_label="card", refund_id="R"
        )


def shop_order(number, owner):
    arrived = date.today() - timedelta(10)
    view = views.Order(
        id=number,
        customer_id=owner,
        status="delivered",
        placed_on=None,
        currency="JPY",
        total="5",
        address=dict.fromkeys(views.Address.model_fields, ""),
        address_text="",
        items=[],
        tracking=views.Tracking(carrier=None, number="1", expected_on=None, delivered_on=arrived, last_event=None),
        payment_method_id="card",
        payment_label="card",
        invoice_id=None,
    )
    return ShopOrder(view, f"{owner}@example.com")


@pytest.fixture
def shop():
    return Memory()


@pytest.fixture
def start(shop, tmp_path):
    def started(**variables):
        app = build_app(shop, {"SHOP_TOKEN": "t", "SHOP_DATA_DIR": str(tmp_path)} | variables)
        return TestClient(app, headers={"Authorization": "Bearer t", "X-Customer-Id": "ann"})

    return started


def send_back(http, key=None, order="1003", headers=None, **body):
    headers = {"Idempotency-Key": key or uuid4().hex} | (headers or {})
    return http.post(f"/orders/{order}/return", json={"item_ids": ["mug"]} | body, headers=headers)


def test_only_the_callers_own_order_is_found_and_only_by_its_whole_number(start, shop):
    with start() as http:
        found = [http.get(f"/orders/{n}").status_code for n in ("1003", "%231003", "100", "1004", "%23")]
        assert found == [200, 200, 404, 404, 404]
        assert [order["id"] for order in http.get("/orders").json()["orders"]] == ["#1003"]
        assert send_back(http, order="1004").status_code == 404
        assert http.get("/orders", headers={"Authorization": "Bearer x"}).status_code == 401
    assert shop.calls == []


def test_a_guest_has_one_order(start):
    guest = {"X-Customer-Id": "guest", "X-Guest-Order": "%231004"}
    with start() as http:
        assert http.post("/guest/order", json={"order_id": "1004", "email": "ann@example.com"}).status_code == 404
        found = http.post("/guest/order", json={"order_id": "1004", "email": "BOB@example.com"})
        assert found.json() == {"order_id": "#1004", "email": "bob@example.com"}
        listed = http.get("/orders", headers=guest).json()["orders"]
        assert [(order["id"], order["customer_id"]) for order in listed] == [("#1004", "guest")]
        assert http.get("/orders/1003", headers=guest).status_code == 404
        assert [send_back(http, order=n, headers=guest).status_code for n in ("1003", "1004")] == [404, 200]


def test_what_is_not_overridden_is_unsupported(start):
    with start() as http:
        answers = [http.get(path) for path in ("/invoices", "/orders/1003/invoice", "/products")]
        answers += [http.post(f"/orders/1003/{action}/preview", json={}) for action in ("cancel", "exchange")]
        assert {(answer.status_code, answer.json()["code"]) for answer in answers} == {(409, "unsupported")}


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("when", ["before", "after"])
def test_an_interrupted_write_is_finished_once_after_a_restart(start, shop, when, step):
    shop.faults[when, step] = UnknownOutcome("cut")
    with start() as http:
        assert send_back(http, "key").json()["code"] == "outcome_unknown"
    with start() as http:
        http.get("/healthz")
        assert shop.calls == STEPS
        assert send_back(http, "key").json()["refund_id"] == "R"
        assert send_back(http, "key", reason="another").json()["code"] == "idempotency_mismatch"
    assert shop.calls == STEPS


def test_a_refusal_after_a_step_is_an_unknown_outcome_and_holds_the_order(start, shop):
    with start() as http:
        shop.faults["before", "fill"] = Refusal(Code.item_not_in_order)
        assert send_back(http, "key").status_code == 502
        shop.faults["order",] = Refusal(Code.shop_credential)
        assert send_back(http, "key").status_code == 502
        shop.faults["before", "fill"] = Refusal(Code.shop_unavailable)
        assert send_back(http, "other").json()["code"] == "shop_unavailable"
    assert shop.calls == ["open"]


@pytest.mark.parametrize(("code", "later"), [(Code.not_delivered, 409), (Code.shop_unavailable, 200)])
def test_a_first_refusal_is_kept_unless_it_may_pass(start, shop, code, later):
    shop.faults["before", "open"] = Refusal(code)
    with start() as http:
        assert send_back(http, "key").json()["code"] == code.name
        assert send_back(http, "key").status_code == later


def test_the_return_policy_is_applied(start):
    with start(SHOP_RETURN_DAYS="9") as http:
        assert send_back(http).json()["code"] == "return_window_closed"
    with start(SHOP_RETURN_DAYS="10", SHOP_RETURN_REASON="required", SHOP_RETURN_INSTRUCTIONS="Post it.") as http:
        assert send_back(http).json()["code"] == "reason_required"
        assert send_back(http, reason="Too small").json()["instructions"] == "Post it."
    with pytest.raises(SettingsError, match="SHOP_RETURN_DAYS"):
        start(SHOP_RETURN_DAYS="a month")


def test_readiness_names_the_cause(start, shop):
    shop.faults["check",] = Refusal(Code.shop_credential, "The key was refused.")
    with start() as http:
        answer = http.get("/readyz")
        assert (answer.status_code, answer.json()["detail"]) == (503, "The key was refused.")
        assert http.get("/readyz").status_code == 200


def test_an_order_id_spelt_like_the_key_does_not_wait_on_the_keys_lock(start):
    with start() as http:
        assert send_back(http, key="k", order='["ann", "k"]').status_code == 404


def test_a_write_log_of_a_later_format_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "write_log")) as db:
        db.execute("PRAGMA user_version = 2")
    with pytest.raises(SettingsError, match="format 2"):
        WriteLog(tmp_path / "write_log")


def test_money_has_its_currencys_decimals():
    assert [money(44.9, currency) for currency in ("usd", "JPY", "KWD")] == ["44.90", "45", "44.900"]


async def test_the_client_waits_out_a_429_and_never_calls_a_failed_write_harmless():
    statuses = [429, 200, 500, 500]

    async def answer(_):
        return web.json_response({}, status=statuses.pop(0), headers={"Retry-After": "0"})

    app = web.Application()
    app.router.add_route("*", "/", answer)
    async with Server(app) as server:
        client = Client(str(server.make_url("")))
        assert (await client.request("POST", "/")).status == 200
        with pytest.raises(UnknownOutcome):
            await client.request("POST", "/")
        with pytest.raises(Refusal):
            await client.request("GET", "/")
        await client.close()
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        client = Client(f"http://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(Refusal):
            await client.request("POST", "/")
        await client.close()
