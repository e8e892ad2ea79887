"""What a customer is owed, for orders that the recordings do not hold."""

import random
from decimal import Decimal

import pytest

from agents.connectors.medusa import refunds, returns
from agents.connectors.medusa.records import Order, Progress
from agents.shop.domain.bodies import ReturnBody


def day(number):
    return f"2026-03-{number:02}T12:00:00Z"


def order(*, paid_back=(), asked=(), captured=True, provider="pp_stripe_stripe", currency="eur", cancelled=None):
    """Three delivered cups that cost 100 together. `paid_back` holds (day, amount), and `asked` (day, units)."""
    line = {"id": "cup", "title": "Cup", "quantity": 3, "total": 100}
    line |= dict.fromkeys(("product_id", "product_title", "variant_title"))
    line |= {"return_received_total": 0, "return_dismissed_total": 0}
    line["detail"] = dict.fromkeys(Progress.model_fields, 0) | {"delivered_quantity": 3}
    payment = {"provider_id": provider, "amount": 100, "canceled_at": None, "captures": [{"amount": 100}] * captured}
    payment["refunds"] = [
        {"id": f"ref_{at}", "created_at": day(on), "amount": amount} for at, (on, amount) in enumerate(paid_back)
    ]
    opened = [
        {"id": f"return_{at}", "status": "received", "metadata": None, "requested_at": day(on)}
        | {"items": [{"item_id": "cup", "quantity": units}]}
        for at, (on, units) in enumerate(asked)
    ]
    return Order(
        id="order_1",
        display_id=1,
        status="canceled" if cancelled else "pending",
        email=None,
        customer_id=None,
        currency_code=currency,
        created_at=day(1),
        canceled_at=cancelled and day(cancelled),
        total=100,
        credit_line_total=0,
        items=[line],
        fulfillments=[],
        payment_collections=[{"payments": [payment]}],
        returns=opened,
    )


def progress(record):
    return [(each.kind, each.status, each.amount) for each in refunds.progress(record, "en")]


@pytest.mark.parametrize(
    ("record", "refund"),
    [
        (order(), "66.67"),
        (order(currency="jpy"), "67"),
        (order(currency="kwd"), "66.667"),
        (order(paid_back=[(2, 60)]), "40.00"),
    ],
)
def test_a_return_is_worth_its_share_of_what_the_shop_still_holds(record, refund):
    assert returns.preview(record, ReturnBody(item_ids=["cup", "cup"]), "en").refund == refund


def test_an_earlier_refund_does_not_pay_for_a_return():
    assert progress(order(paid_back=[(2, 40)], asked=[(3, 1)])) == [
        ("price_difference", "refunded", "40.00"),
        ("return", "under_review", "33.33"),
    ]


def test_a_cancellation_is_refunded_only_if_money_went_back():
    assert progress(order(cancelled=2)) == [("cancellation", "under_review", "100.00")]
    assert progress(order(cancelled=2, captured=False)) == [("cancellation", "refunded", "100.00")]
    assert progress(order(cancelled=2, captured=False, provider="pp_system_default")) == []


def test_what_shows_as_refunded_is_what_medusa_refunded():
    chance = random.Random(0)
    for _ in range(200):
        paid_back = [(chance.randint(2, 9), chance.randint(1, 30)) for _ in range(chance.randint(0, 3))]
        asked = [(chance.randint(2, 9), 1) for _ in range(chance.randint(0, 3))]
        shown = progress(order(paid_back=paid_back, asked=asked, cancelled=chance.choice([None, 5])))
        refunded = sum(Decimal(amount) for _, status, amount in shown if status == "refunded")
        assert refunded == sum(amount for _, amount in paid_back)
