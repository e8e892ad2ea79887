from concurrent.futures import ThreadPoolExecutor

import pytest

from router.language.text import detect_language
from tests.support.customer import proposed


@pytest.mark.parametrize(
    ("text", "language"), [("我的订单 SO-10086 发货了吗", "zh"), ("Has my order SO-10086 shipped?", "en")]
)
def test_tracking_comes_in_the_customers_language_with_no_model(desk, text, language):
    turn = desk.customer().say(text)
    assert "SF1029384756" in turn["reply"]
    assert turn["language"] == detect_language(turn["reply"], None) == language
    assert (turn["routes"], turn["level"], turn["usage"]["model_calls"]) == (["orders"], "rules", 0)


@pytest.mark.parametrize(("text", "reason"), [("cancel SO-10086", "already shipped"), ("取消 SO-10086", "已经发货")])
def test_cancelling_a_shipped_order_is_refused_with_the_reason(desk, text, reason):
    turn = desk.customer().say(text)
    assert reason in turn["reply"]
    assert turn["proposals"] == []


def test_orders_are_listed_one_on_each_line(desk):
    lines = desk.customer().say("show my orders")["reply"].splitlines()
    assert [line[2:10] for line in lines[1:]] == ["SO-10088", "SO-10086", "SO-10089", "SO-10087"]


def test_two_requests_make_two_proposals_and_twenty_confirmations_one_refund(writable_desk):
    customer = writable_desk.customer()
    turn = customer.say("帮我把 SO-10088 取消，再把 SO-10087 的发票重新发一下")
    cancel, resend = turn["proposals"]
    assert turn["routes"] == ["orders", "invoices"]
    assert (cancel["tool"], cancel["arguments"]) == ("cancel_order", {"order_id": "SO-10088"})
    assert (resend["tool"], resend["arguments"]) == ("resend_invoice", {"order_id": "SO-10087"})
    assert "199.00" in cancel["text"] and cancel["text"] in turn["reply"] and resend["text"] in turn["reply"]
    assert writable_desk.shop("/orders/SO-10088")["status"] == "pending"
    assert writable_desk.shop("/outbox")["mails"] == writable_desk.refunds("SO-10088") == []

    with ThreadPoolExecutor(20) as pool:
        confirmations = list(pool.map(customer.confirm, [cancel] * 20))
    assert len({(done["id"], done["reply"]) for done in confirmations}) == 1
    assert "已取消" in confirmations[0]["reply"]
    assert [(r["amount"], r["idempotency_key"]) for r in writable_desk.refunds("SO-10088")] == [
        ("199.00", cancel["id"])
    ]
    assert writable_desk.shop("/outbox")["mails"] == []

    assert "INV-5001" in customer.confirm(resend)["reply"]
    assert [mail["invoice_id"] for mail in writable_desk.shop("/outbox")["mails"]] == ["INV-5001"]
    assert "199.00" in customer.say("退款到哪了")["reply"]


@pytest.mark.parametrize(
    ("texts", "tool", "arguments"),
    [
        (["change the address of SO-10088", "my new address is 12 Harbour Street, Leeds"], "change_order_address", {"address1": "12 Harbour Street", "city": "Leeds"}),
        (["Send SO-10088 to 9 Mill Lane, Springfield, IL 19122 instead"], "change_order_address", {"address1": "9 Mill Lane", "city": "Springfield", "state": "IL", "zip": "19122"}),
        (["把 SO-10088 的地址改成北京市朝阳区建国路88号502"], "change_order_address", {"address1": "朝阳区建国路88号502", "city": "北京市"}),
        (["change the bottle in SO-10088 to black"], "change_order_items", {"item_ids": ["IT-2101"], "new_item_ids": ["IT-2102"]}),
        (["我想修改一下订单内容", "绿色"], "change_order_items", {"item_ids": ["IT-2101"], "new_item_ids": ["IT-2103"]}),
        (["pay for SO-10088 with my gift card instead"], "change_order_payment", {"payment_method_id": "PM-GIFT-1"}),
        (["我想换个支付方式", "第一个"], "change_order_payment", {"payment_method_id": "PM-MC-4444"}),
        (["change my default address", "3 Quay Road, Bristol"], "change_default_address", {"address1": "3 Quay Road", "city": "Bristol"}),
        (["修改默认地址", "杭州市西湖区文三路100号"], "change_default_address", {"address1": "西湖区文三路100号", "city": "杭州市"}),
        (["cancel SO-10088, I ordered it by mistake"], "cancel_order", {"reason": "ordered by mistake"}),
    ],
)  # fmt: skip
def test_each_change_is_proposed_as_asked(desk, texts, tool, arguments):
    proposal = proposed(desk.customer().say(*texts))
    assert proposal["tool"] == tool
    assert arguments.items() <= proposal["arguments"].items()


def test_confirmed_changes_reach_the_shop(writable_desk):
    customer = writable_desk.customer()
    for request, told in [
        ("change the address of SO-10088 to 12 Harbour Street, Leeds", "12 Harbour Street"),
        ("pay for SO-10088 with my gift card instead", "now paid"),
        ("change the bottle in SO-10088 to green", "green"),
        ("change my default address to 3 Quay Road, Bristol", "3 Quay Road"),
    ]:
        assert told in customer.confirm(proposed(customer.say(request)))["reply"]
    order, account = writable_desk.shop("/orders/SO-10088"), writable_desk.shop("/customer")
    assert order["address_text"] == "12 Harbour Street, Leeds"
    assert (order["payment_method_id"], order["items"][0]["item_id"]) == ("PM-GIFT-1", "IT-2103")
    assert account["address_text"] == "3 Quay Road, Bristol"
    assert account["payment_methods"][2]["balance"] == "261.00"
