import re

import pytest

from tests.shop.client import DELIVERED, INVOICED, ORDER_WRITES, PENDING, TOKEN, headers

PUBLIC = {"/healthz", "/d/{invoice_id}/{ticket}"}


def routes(shop):
    """From the OpenAPI document, so that a new route is tested without being listed here."""
    paths = shop.http.get("/openapi.json").json()["paths"]
    return [(method, path, operation) for path, methods in paths.items() for method, operation in methods.items()]


def whole(answer):
    return answer.status_code, dict(answer.headers), answer.content


@pytest.mark.parametrize("credential", ["", "Bearer", "Bearer wrong", f"Bearer {TOKEN}x", f"Basic {TOKEN}"])
def test_every_route_but_health_and_downloads_needs_the_credential(shop, credential):
    for method, path, operation in routes(shop):
        sent = {"X-Customer-Id": "customer-1"} | ({"Authorization": credential} if credential else {})
        answer = shop.http.request(method, re.sub(r"\{\w+\}", PENDING, path), headers=sent)
        assert (answer.status_code == 401) == ("security" in operation) == (path not in PUBLIC), path


def test_a_customer_must_be_named(shop):
    answer = shop.http.get("/orders", headers={"Authorization": f"Bearer {TOKEN}"})
    assert (answer.status_code, answer.json()["code"]) == (422, "invalid_request")


def test_the_customer_header_is_percent_decoded(shop):
    assert shop.read("/customer", customer="customer%2D2")["id"] == "customer-2"


def test_another_customers_order_answers_like_a_missing_one_on_every_route(shop):
    before = shop.records()
    for method, path, _ in routes(shop):
        if "{order_id}" not in path:
            continue
        action = path.removeprefix("/orders/{order_id}/").removesuffix("/preview")
        order, body = ORDER_WRITES[action] if method == "post" else (INVOICED, None)
        theirs, missing = (
            shop.get(url, "customer-2") if body is None else shop.post(url, body, "customer-2")
            for url in (path.format(order_id=order), path.format(order_id="SO-99999"))
        )
        assert theirs.json()["code"] == "order_not_found", path
        assert whole(theirs) == whole(missing), path
    assert shop.records() == before


@pytest.mark.parametrize(
    ("path", "real"),
    [("/invoices/{}", "INV-5001"), ("/invoices?order_id={}", INVOICED), ("/refunds?order_id={}", PENDING)],
)
def test_another_customers_invoices_and_refunds_answer_like_missing_ones(shop, path, real):
    shop.write(PENDING, "cancel")
    theirs = shop.get(path.format(real), "customer-2")
    assert whole(theirs) == whole(shop.get(path.format("XX-99999"), "customer-2"))
    assert whole(theirs) != whole(shop.get(path.format(real), "customer-1"))


def test_lists_hold_only_the_callers_records(shop):
    shop.write(PENDING, "cancel")
    assert [order["id"] for order in shop.read("/orders", customer="customer-2")["orders"]] == ["SO-20001"]
    assert shop.read("/refunds", customer="customer-2") == {"refunds": []}
    assert shop.read("/invoices", customer="customer-2") == {"invoices": []}


@pytest.mark.parametrize("action", ["payment", "items", "return", "exchange"])
def test_another_customers_card_is_unknown(shop, action):
    order, body = ORDER_WRITES[action]
    assert shop.refusal(order, action, **body | {"payment_method_id": "PM-VISA-1881"}) == "unknown_payment_method"


def test_a_stranger_has_no_profile_and_no_orders(shop):
    assert shop.get("/customer", "nobody").json()["code"] == "customer_not_found"
    assert shop.post("/customer/address", {"address1": "1 Road"}, "nobody").json()["code"] == "customer_not_found"
    assert shop.read("/orders", customer="nobody") == {"orders": [], "total": 0}


@pytest.mark.parametrize(
    "content",
    [
        b"{",
        b"[]",
        b"\xff\xfe\xfd",
        b'{"item_ids": []}',
        b'{"item_ids": ["IT-2301"], "payment_method": "PM-GIFT-1"}',
        rb'{"item_ids": ["\ud800"]}',
        rb'{"item_ids": ["IT-2301"], "\ud800": 1}',
    ],
)
def test_a_malformed_body_is_a_problem_document(shop, content):
    sent = headers() | {"Content-Type": "application/json"}
    answer = shop.http.post(f"/orders/{DELIVERED}/return/preview", content=content, headers=sent)
    assert (answer.status_code, answer.json()["code"]) == (422, "invalid_request")
