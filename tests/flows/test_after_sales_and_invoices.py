import re

import httpx
import pytest

from tests.support.customer import proposed

TAX_ID = "91310000MA1FL8XQ30"


@pytest.mark.parametrize(
    ("returning", "invoicing", "title"),
    [
        (["I want to return something", "10089", "the lamp", "yes"], ["I need an invoice for it", "company", {"title": "Acme <b>&</b> {title} Ltd", "tax_id": TAX_ID}, "confirm"], "Acme <b>&</b> {title} Ltd"),
        (["我要退货", "第一个", "台灯", "确认"], ["这单帮我开发票", "公司", "上海示例科技有限公司", f"税号是 {TAX_ID}", "好的"], "上海示例科技有限公司"),
    ],
)  # fmt: skip
def test_a_return_and_a_company_invoice_complete_over_several_turns(writable_desk, returning, invoicing, title):
    customer = writable_desk.customer()
    customer.say(*returning[:-1])
    assert writable_desk.shop("/refunds")["refunds"] == []
    assert "159.00" in customer.say(returning[-1])["reply"]
    [case] = writable_desk.shop("/refunds")["refunds"]
    assert (case["order_id"], case["kind"], case["amount"]) == ("SO-10089", "return", "159.00")

    turn = None
    for given in invoicing:
        turn = customer.submit(turn, given) if isinstance(given, dict) else customer.say(given)
    reply = turn["reply"]
    invoice = writable_desk.shop("/orders/SO-10089/invoice")
    assert (invoice["title_type"], invoice["title"], invoice["tax_id"]) == ("company", title, TAX_ID)
    assert TAX_ID in httpx.get(re.search(r"http://\S+", reply)[0]).text


@pytest.mark.parametrize(
    ("texts", "tool", "arguments"),
    [
        (["return the mug and the lamp from SO-10089"], "request_return", {"item_ids": ["IT-2301", "IT-2401"]}),
        (["return SO-10089", "T-shirt (blue, M)\nDesk lamp (white)"], "request_return", {"item_ids": ["IT-2201", "IT-2301"]}),
        (["return SO-10089", "everything except the mug"], "request_return", {"item_ids": ["IT-2201", "IT-2301"]}),
        (["return SO-10087 and refund it to my card"], "request_return", {"payment_method_id": "PM-VISA-4242"}),
        (["exchange the T-shirt in SO-10089 for size L"], "request_exchange", {"item_ids": ["IT-2201"], "new_item_ids": ["IT-2202"]}),
        (["我要换货", "SO-10089", "台灯", "灰色"], "request_exchange", {"item_ids": ["IT-2301"], "new_item_ids": ["IT-2302"]}),
        (["the mug arrived broken"], "report_problem", {"order_id": "SO-10089", "kind": "damaged", "item_ids": ["IT-2401"]}),
        (["SO-10089 少发了一件", "马克杯"], "report_problem", {"kind": "missing", "item_ids": ["IT-2401"]}),
        (["you sent the wrong item in SO-10087"], "report_problem", {"kind": "wrong", "item_ids": ["IT-2501"]}),
        (["I need an invoice", "SO-10089", "personal"], "issue_invoice", {"title_type": "personal"}),
        ([f"SO-10089 开专票，抬头上海示例科技有限公司，税号{TAX_ID}"], "issue_invoice", {"vat_type": "special", "title": "上海示例科技有限公司", "tax_id": TAX_ID}),
        (["change the title on the invoice for SO-10087", "Acme Ltd", "123", TAX_ID], "change_invoice", {"title_type": "company", "title": "Acme Ltd", "tax_id": TAX_ID}),
        (["发票税号要改一下", TAX_ID, "上海示例科技有限公司"], "change_invoice", {"order_id": "SO-10087", "title": "上海示例科技有限公司", "tax_id": TAX_ID}),
        (["resend INV-5001 to ap@example.org"], "resend_invoice", {"order_id": "SO-10087", "email": "ap@example.org"}),
    ],
)  # fmt: skip
def test_each_request_is_proposed_as_asked(desk, texts, tool, arguments):
    proposal = proposed(desk.customer().say(*texts))
    assert proposal["tool"] == tool
    assert arguments.items() <= proposal["arguments"].items()


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("show me the invoice for SO-10087", "INV-5001"),
        ("下载发票 INV-5001", "下载：http://"),
        ("show me the invoice for SO-10089", "has no invoice yet"),
        ("给 SO-10087 开发票", "已经开过发票"),
        ("where is my refund", "no refund"),
        ("return SO-10088", "hasn't shipped yet"),
        ("what's your return policy", "original payment method"),
    ],
)
def test_questions_and_refusals_propose_nothing(desk, text, told):
    turn = desk.customer().say(text)
    assert told in turn["reply"]
    assert turn["proposals"] == []


def test_confirmed_exchanges_claims_and_corrections_reach_the_shop(writable_desk):
    customer = writable_desk.customer()
    customer.say("exchange the T-shirt in SO-10089 for size L", "yes")
    claim = proposed(customer.say("My headphones arrived broken"))  # the README's example of an approval
    assert "staff's approval" in customer.say("yes")["reply"]
    assert [case["kind"] for case in writable_desk.shop("/refunds")["refunds"]] == ["exchange"]
    staff = writable_desk.customer("operator-1", roles=["operator"]).http
    staff.post(f"/v1/operator/approvals/{claim['id']}/approve?wait=45").raise_for_status()
    assert [case["kind"] for case in writable_desk.shop("/refunds")["refunds"]] == ["damaged", "exchange"]
    assert "under review" in customer.say("where is my refund")["reply"]
    customer.say("change the title on the invoice for SO-10087", "Acme Ltd", TAX_ID, "yes")
    assert writable_desk.shop("/invoices/INV-5001")["status"] == "void"
    assert writable_desk.shop("/orders/SO-10087/invoice")["title"] == "Acme Ltd"
