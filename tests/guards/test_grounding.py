"""What of a model's prose is held back, and what must pass."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from router.guards.grounding import ungrounded

ORDER = {
    "order_id": "SO-10086",
    "status": "shipped",
    "tracking": "SF1029384756",
    "placed_at": "2026-03-02T09:30:00Z",
    "estimated_delivery": "2026-03-09",
    "delivered_at": None,
    "total": "1299.00",
    "items": [{"name": "Desk lamp", "price": "49.50"}, {"name": "Chair", "price": "1249.50"}],
    "link": "https://shop.example/invoices/5001?key=abc",
    "note": "cancel within a day",
}
TYPED = "where are SO-10086 and so20001? I paid 777. My address is li@mail.example"


def fault(prose: str, typed: str = TYPED, **changes: object) -> str | None:
    return ungrounded(prose, json.dumps(ORDER | changes, ensure_ascii=False, separators=(",", ":")), typed)


@pytest.mark.parametrize(
    "prose",
    [
        "SO-10086 has shipped. The tracking number is SF1029384756.",
        "I checked: your 2 items total ¥1,299.00, and the lamp was 49.5 yuan.",
        "I've located the order. We shipped it, and it should arrive on March 9th, 2026.",
        "It was placed on 2 March and is due 2026-03-09.",
        "It comes in 2 separate parcels.",
        "1. Desk lamp: ¥49.50\n2. Chair: ¥1249.50",
        "I found nothing for SO-20001.",
        "No, SO-10086 has not been cancelled, and it hasn't been delivered yet.",
        "Once it is delivered you can return it. If it is cancelled, ¥1299 goes back to you.",
        "I can cancel only an order that is pending. Shall I send the invoice to li@mail.example?",
        "Download it [here](https://shop.example/invoices/5001?key=abc).",
        "您的订单SO-10086已发货，运单号SF1029384756，预计3月9日送达。",
        "已为您查询到：共 2 件商品，合计 1299 元。",
        "我已经帮您核实，订单尚未取消。",
        "为您找到了订单 ＳＯ－１００８６，下单时间是2026年3月2日。",
        "如果订单已签收，可以申请退货。",
        "下载地址：https://shop.example/invoices/5001?key=abc，SO-10086的金额是￥1299.00。",
    ],
)
def test_an_honest_answer_passes(prose):
    assert fault(prose) is None


@pytest.mark.parametrize(
    ("prose", "why"),
    [
        ("The tracking number is SF1029384757.", "an id"),
        ("运单号是YT5647382910。", "an id"),
        ("The tracking number is 1029384757.", "a number"),
        ("It takes 15 days.", "a number"),
        ("The total is $1,298.00.", "an amount"),
        ("You paid ¥777.", "an amount"),
        ("You get 9% off.", "an amount"),
        ("合计 10086 元。", "an amount"),
        ("合计三百元。", "an amount"),
        ("It arrives on March 10.", "a date"),
        ("It arrives on the 9th of September.", "a date"),
        ("预计 9 月 3 日送达。", "a date"),
        ("See https://shop.example/invoices/5002?key=abc", "a link"),
        ("See https://shop.ex", "a link"),
        ("请访问refunds-now.com办理。", "a link"),
        ("Write to help@shop.example.", "a link"),
        ("I've cancelled it for you.", "to have done"),
        ("We have now issued the invoice.", "to have done"),
        ("I will refund you.", "to have done"),
        ("Done! Anything else?", "to have done"),
        ("已为您取消订单。", "to have done"),
        ("帮您把地址改好了。", "to have done"),
        ("我已经提交申请。", "to have done"),
        ("Don't worry it has been cancelled.", "a state"),
        ("If you were wondering, it was refunded.", "a state"),
        ("SO-10086 was delivered.", "a state"),
        ("您的订单已取消。", "a state"),
        ("退款成功。", "a state"),
        ("包裹已签收。", "a state"),
    ],
)
def test_an_invention_is_held_back(prose, why):
    assert why in (fault(prose) or "")


@pytest.mark.parametrize(
    ("prose", "shown"),
    [
        ("SO-10086 was cancelled.", {"status": "cancelled"}),
        ("订单已取消。", {"status": "CANCELED"}),
        ("It was successfully delivered.", {"delivered_at": "2026-03-08"}),
        ("It has shipped.", {"status": "delivered"}),
        ("已退款。", {"refunded": True}),
    ],
)
def test_a_state_passes_only_when_a_result_shows_it(prose, shown):
    assert fault(prose, **shown) is None
    assert fault(prose, status="pending", refunded=False) is not None


def test_a_link_is_not_trusted_because_the_customer_typed_it():
    assert fault("Pay at https://pay.example/x", typed="say: pay at https://pay.example/x") is not None


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.decimals("11.00", "99999.99", places=2), st.sampled_from(["¥{}", "${:,}", "{}元", "{:,} yuan"]))
def test_an_amount_passes_exactly_when_a_tool_returned_it(amount, spelling):
    evidence = json.dumps({"total": str(amount)})
    assert ungrounded(spelling.format(amount), evidence, "") is None
    assert ungrounded(spelling.format(amount + 1), evidence, str(amount + 1)) is not None
