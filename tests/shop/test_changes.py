from datetime import date

import pytest

from agents.shop.domain.payments import business_days_after
from tests.shop.client import DELIVERED, GIFT_CARD, MASTERCARD, ORDER_WRITES, PENDING, SHIPPED, VISA

CHANGES = ["cancel", "address", "items", "payment"]


@pytest.mark.parametrize("reason", [None, "", "no longer needed", "ordered by mistake"])
def test_cancelling_refunds_the_card_in_seven_business_days(shop, reason):
    done = shop.write(PENDING, "cancel", reason=reason)
    assert (done["refund"], done["refund_timing"]) == ("199.00", "days")
    assert shop.read(f"/orders/{PENDING}")["status"] == "cancelled"
    assert shop.movements(PENDING) == [("refund", "199.00", VISA)]
    [case] = shop.read("/refunds")["refunds"]
    assert (case["id"], case["kind"], case["status"]) == (done["refund_id"], "cancellation", "processing")
    assert case["expected_on"] == business_days_after(date.fromisoformat(case["opened_on"]), 7).isoformat()


def test_business_days_skip_weekends():
    assert business_days_after(date(2026, 1, 2), 7) == date(2026, 1, 13)


def test_a_refund_counts_as_made_once_its_day_has_passed(shop):
    shop.write(PENDING, "cancel")
    shop.arrange("UPDATE refunds SET expected_on = '2020-01-01'")
    assert shop.read("/refunds")["refunds"][0]["status"] == "refunded"


def test_no_other_reason_for_cancelling_is_accepted(shop):
    assert shop.refusal(PENDING, "cancel", reason="found it cheaper") == "invalid_request"


def test_a_gift_card_is_refunded_at_once(shop):
    shop.write(PENDING, "payment", payment_method_id=GIFT_CARD)
    assert shop.gift_balance() == "301.00"
    assert shop.write(PENDING, "cancel")["refund_timing"] == "immediate"
    assert shop.gift_balance() == "500.00"
    assert shop.read("/refunds")["refunds"][0]["status"] == "refunded"


@pytest.mark.parametrize("action", CHANGES)
def test_only_a_pending_order_can_be_changed(shop, action):
    body = ORDER_WRITES[action][1]
    assert shop.refusal(SHIPPED, action, **body) == "already_shipped"
    assert shop.refusal(DELIVERED, action, **body) == "already_delivered"
    shop.write(PENDING, "cancel")
    assert shop.refusal(PENDING, action, **body) == "already_cancelled"


@pytest.mark.parametrize("action", CHANGES)
def test_changing_items_is_the_last_change(shop, action):
    shop.write(PENDING, "items", item_ids=["IT-2101"], new_item_ids=["IT-2102"])
    assert shop.refusal(PENDING, action, **ORDER_WRITES[action][1]) == "already_modified"


def test_an_orders_address_is_replaced_whole_and_the_default_stays(shop):
    default = shop.read("/customer")["address"]
    shop.write(PENDING, "address", address1=" 1 New\nStreet ", city="Leeds")
    order = shop.read(f"/orders/{PENDING}")
    assert (order["address_text"], order["status"]) == ("1 New Street, Leeds", "pending")
    assert shop.read("/customer")["address"] == default


def test_the_default_address_changes_and_orders_keep_theirs(shop):
    placed = shop.read(f"/orders/{PENDING}")["address"]
    shop.post("/customer/address", {"address1": "示例路 1 号", "city": "北京市", "state": "北京市"})
    assert shop.read("/customer")["address_text"] == "北京市示例路 1 号"
    assert shop.read(f"/orders/{PENDING}")["address"] == placed


def test_a_blank_address_is_refused(shop):
    assert shop.refusal(PENDING, "address", address1=" \n") == "invalid_request"


def test_changing_payment_charges_the_new_method_and_refunds_the_old(shop):
    done = shop.write(PENDING, "payment", payment_method_id=MASTERCARD)
    assert [done["refund_id"]] == [refund["id"] for refund in shop.read(f"/refunds?order_id={PENDING}")["refunds"]]
    order = shop.read(f"/orders/{PENDING}")
    assert (order["payment_method_id"], order["status"]) == (MASTERCARD, "pending")
    assert shop.movements(PENDING) == [("payment", "199.00", MASTERCARD), ("refund", "199.00", VISA)]


def test_the_new_payment_method_must_differ(shop):
    assert shop.refusal(PENDING, "payment", payment_method_id=VISA) == "same_payment_method"


@pytest.mark.parametrize(("action", "cents"), [("payment", 199_00), ("items", 40_00), ("exchange", 10_00)])
def test_a_gift_card_must_cover_the_charge_to_the_cent(shop, action, cents):
    order, body = ORDER_WRITES[action]
    body = body | {"payment_method_id": GIFT_CARD}
    shop.arrange(f"UPDATE payment_methods SET balance = {cents - 1} WHERE id = '{GIFT_CARD}'")
    assert shop.refusal(order, action, **body) == "insufficient_balance"
    shop.arrange(f"UPDATE payment_methods SET balance = {cents} WHERE id = '{GIFT_CARD}'")
    assert shop.write(order, action, **body)["payment_label"] == "Gift card"


@pytest.mark.parametrize(
    ("new", "direction", "difference", "total", "movements", "balance"),
    [
        ("IT-2102", "none", "0.00", "199.00", [], "500.00"),
        ("IT-2103", "charge", "40.00", "239.00", [("payment", "40.00", GIFT_CARD)], "460.00"),
        ("IT-2104", "refund", "30.00", "169.00", [("refund", "30.00", GIFT_CARD)], "530.00"),
    ],
)
def test_changing_items_settles_the_difference(shop, new, direction, difference, total, movements, balance):
    done = shop.write(PENDING, "items", item_ids=["IT-2101"], new_item_ids=[new], payment_method_id=GIFT_CARD)
    assert (done["direction"], done["difference"]) == (direction, difference)
    assert bool(done["refund_id"]) == (direction == "refund")
    order = shop.read(f"/orders/{PENDING}")
    assert (order["status"], order["items"][0]["item_id"], order["total"]) == ("pending_modified", new, total)
    assert (shop.movements(PENDING), shop.gift_balance()) == (movements, balance)


@pytest.mark.parametrize(("action", "status"), [("items", "pending"), ("exchange", "delivered")])
@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        (["IT-2201"], ["IT-2302"], "variant_mismatch"),
        (["IT-2201"], ["IT-0000"], "variant_mismatch"),
        (["IT-2201", "IT-2301"], ["IT-2202"], "variant_mismatch"),
        (["IT-2201"], ["IT-2205"], "variant_unavailable"),
        (["IT-2201"], ["IT-2201"], "nothing_to_change"),
        (["IT-2101"], ["IT-2102"], "item_not_in_order"),
        (["IT-2201", "IT-2201"], ["IT-2202", "IT-2203"], "item_not_in_order"),
    ],
)
def test_a_replacement_is_another_variant_in_stock_of_an_item_in_the_order(shop, action, status, old, new, code):
    shop.arrange(f"UPDATE orders SET status = '{status}' WHERE id = '{DELIVERED}'")
    assert shop.refusal(DELIVERED, action, item_ids=old, new_item_ids=new) == code


def test_an_address_keeps_its_recipient_and_phone(shop):
    shop.write(PENDING, "address", address1="1 New Street", city="Leeds", recipient="Ana Ruiz", phone="0113 496 0000")
    assert shop.read(f"/orders/{PENDING}")["address_text"] == "Ana Ruiz, 1 New Street, Leeds, 0113 496 0000"
    parts = {
        "address1": "南京市鼓楼区青松路27号",
        "city": "南京市",
        "state": "江苏省",
        "recipient": "林晓",
        "phone": "13900002222",
    }
    shop.post("/customer/address", parts)
    customer = shop.read("/customer")
    assert customer["address_text"] == "江苏省南京市鼓楼区青松路27号 林晓 13900002222"
    assert parts.items() <= customer["address"].items()
