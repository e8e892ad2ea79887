import pytest

from tests.shop.client import DELIVERED, GIFT_CARD, MASTERCARD, ORDER_WRITES, PENDING, SHIPPED


def only_case(shop):
    [case] = shop.read(f"/refunds?order_id={DELIVERED}")["refunds"]
    return case["kind"], case["status"], case["amount"]


@pytest.mark.parametrize(("method", "label"), [(None, "Visa card ending 4242"), (GIFT_CARD, "Gift card")])
def test_a_return_opens_a_case_and_moves_no_money_yet(shop, method, label):
    done = shop.write(DELIVERED, "return", item_ids=["IT-2301", "IT-2401"], payment_method_id=method)
    assert done["item_names"] == ["Desk lamp (white)", "Ceramic mug (cream, 350 ml)"]
    assert (done["refund"], done["payment_label"]) == ("208.00", label)
    assert shop.read(f"/orders/{DELIVERED}")["status"] == "return_requested"
    assert only_case(shop) == ("return", "awaiting_return", "208.00")
    assert (shop.movements(DELIVERED), shop.gift_balance()) == ([], "500.00")


def test_a_return_is_not_refunded_to_another_card(shop):
    code = shop.refusal(DELIVERED, "return", item_ids=["IT-2301"], payment_method_id=MASTERCARD)
    assert code == "refund_method_not_allowed"


@pytest.mark.parametrize("item_ids", [["IT-2101"], ["IT-2301", "IT-2301"]])
def test_only_what_was_bought_can_be_returned(shop, item_ids):
    assert shop.refusal(DELIVERED, "return", item_ids=item_ids) == "item_not_in_order"


@pytest.mark.parametrize(("new", "direction", "owed"), [("IT-2203", "refund", "10.00"), ("IT-2204", "charge", "0.00")])
def test_an_exchange_opens_a_case_for_the_difference(shop, new, direction, owed):
    done = shop.write(DELIVERED, "exchange", item_ids=["IT-2201"], new_item_ids=[new])
    assert (done["direction"], done["difference"]) == (direction, "10.00")
    assert shop.read(f"/orders/{DELIVERED}")["status"] == "exchange_requested"
    assert only_case(shop) == ("exchange", "awaiting_return", owed)
    assert shop.movements(DELIVERED) == []


@pytest.mark.parametrize("action", ["return", "exchange", "problem"])
def test_after_sales_needs_a_delivered_order(shop, action):
    body = ORDER_WRITES[action][1]
    assert shop.refusal(PENDING, action, **body) == shop.refusal(SHIPPED, action, **body) == "not_delivered"
    shop.write(PENDING, "cancel")
    assert shop.refusal(PENDING, action, **body) == "already_cancelled"


@pytest.mark.parametrize("first", ["return", "exchange"])
@pytest.mark.parametrize("second", ["return", "exchange"])
def test_an_order_takes_one_return_or_exchange(shop, first, second):
    shop.write(DELIVERED, first, **ORDER_WRITES[first][1])
    assert shop.refusal(DELIVERED, second, **ORDER_WRITES[second][1]) == "after_sales_open"


@pytest.mark.parametrize("kind", ["damaged", "wrong", "missing"])
def test_a_problem_goes_to_review_and_leaves_the_other_items_returnable(shop, kind):
    shop.write(DELIVERED, "problem", kind=kind, item_ids=["IT-2401"], note="The box was open.")
    assert only_case(shop) == (kind, "under_review", "49.00")
    assert shop.write(DELIVERED, "return", item_ids=["IT-2301"])["refund"] == "159.00"


def test_a_unit_is_never_claimed_twice(shop):
    shop.write(DELIVERED, "problem", kind="damaged", item_ids=["IT-2401"])
    assert shop.refusal(DELIVERED, "problem", kind="missing", item_ids=["IT-2401"]) == "already_reported"
    assert shop.refusal(DELIVERED, "return", item_ids=["IT-2301", "IT-2401"]) == "already_reported"
    shop.write(DELIVERED, "return", item_ids=["IT-2301"])
    assert shop.refusal(DELIVERED, "problem", kind="damaged", item_ids=["IT-2301"]) == "after_sales_open"


def test_an_item_bought_twice_is_two_units(shop):
    shop.arrange(f"INSERT INTO units (order_id, position, item_id, price) VALUES ('{DELIVERED}', 3, 'IT-2401', 4900)")
    for _ in range(2):
        shop.write(DELIVERED, "problem", kind="damaged", item_ids=["IT-2401"])
    assert shop.refusal(DELIVERED, "problem", kind="damaged", item_ids=["IT-2401"]) == "already_reported"
