from datetime import date

import pytest

from tests.shop.client import DELIVERED, GIFT_CARD, INVOICED, MASTERCARD, PENDING, SHIPPED, VISA


@pytest.mark.parametrize(
    ("order_id", "customer", "status", "items", "tracking", "invoice"),
    [
        ("SO-10086", "customer-1", "shipped", 1, "SF1029384756", None),
        ("SO-10087", "customer-1", "delivered", 1, "SF1029384701", "INV-5001"),
        ("SO-10088", "customer-1", "pending", 1, None, None),
        ("SO-10089", "customer-1", "delivered", 3, "SF1029384732", None),
        ("SO-20001", "customer-2", "shipped", 1, "YT5647382910", None),
    ],
)
def test_the_demo_orders_are_as_documented(shop, order_id, customer, status, items, tracking, invoice):
    order = shop.read(f"/orders/{order_id}", customer=customer)
    assert (order["customer_id"], order["status"], order["invoice_id"]) == (customer, status, invoice)
    assert len(order["items"]) == items
    assert (order["tracking"] and order["tracking"]["number"]) == tracking


def test_demo_dates_are_relative_to_the_first_start(shop):
    first_start = date.fromisoformat(shop.read(f"/orders/{PENDING}")["placed_on"])
    assert (date.today() - first_start).days in (0, 1)
    assert date.fromisoformat(shop.read(f"/orders/{SHIPPED}")["tracking"]["expected_on"]) > first_start
    assert date.fromisoformat(shop.read(f"/orders/{DELIVERED}")["tracking"]["delivered_on"]) < first_start


@pytest.mark.parametrize(
    ("query", "ids", "total"),
    [
        ("", [PENDING, SHIPPED, DELIVERED, INVOICED], 4),
        ("limit=1", [PENDING], 4),
        ("status=delivered", [DELIVERED, INVOICED], 2),
        ("status=pending,shipped", [PENDING, SHIPPED], 2),
        ("status=pending&status=shipped", [PENDING, SHIPPED], 2),
        ("status=cancelled", [], 0),
    ],
)
def test_orders_are_listed_newest_first(shop, query, ids, total):
    listed = shop.read(f"/orders?{query}")
    assert ([order["id"] for order in listed["orders"]], listed["total"]) == (ids, total)


@pytest.mark.parametrize("query", ["status=lost", "limit=0", "limit=101"])
def test_a_bad_filter_is_refused(shop, query):
    assert shop.get(f"/orders?{query}").json()["code"] == "invalid_request"


@pytest.mark.parametrize(
    ("language", "name"),
    [("zh-CN", "保温杯"), ("en;q=0.5, zh", "保温杯"), ("zh;q=0.2, en", "Insulated bottle"), ("fr", "Insulated bottle")],
)
def test_names_follow_accept_language(shop, language, name):
    assert shop.read(f"/orders/{PENDING}", language=language)["items"][0]["name"] == name


def test_options_are_the_other_variants_in_stock_and_the_methods_that_take_a_refund(shop):
    options = shop.read(f"/orders/{INVOICED}/options")
    assert [variant["item_id"] for variant in options["variants"]] == ["IT-2502", "IT-2503"]
    assert [(method["id"], method["current"], method["refundable"]) for method in options["payment_methods"]] == [
        (VISA, True, True),
        (MASTERCARD, False, False),
        (GIFT_CARD, False, True),
    ]


def test_the_ledger_pages_without_gaps_or_repeats(shop):
    pages = [shop.read("/ledger?limit=2")]
    while pages[-1]["next"]:
        pages.append(shop.read(f"/ledger?limit=2&after={pages[-1]['next']}"))
    assert [len(page["entries"]) for page in pages] == [2, 2, 1]
    assert [entry for page in pages for entry in page["entries"]] == shop.read("/ledger")["entries"]
