"""How people really talk: short answers, changes of subject, second thoughts."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.customer import proposed

TRACKING = {"SO-10086": "SF1029384756", "SO-10087": "SF1029384701", "SO-10089": "SF1029384732"}


def states(customer):
    return [proposal["state"] for turn in customer.history()["turns"] for proposal in turn["proposals"]]


@pytest.mark.parametrize(
    ("answer", "order"),
    [("10087", "SO-10087"), ("the second one", "SO-10087"), ("第二个", "SO-10087"), ("1", "SO-10089")],
)
def test_a_short_answer_goes_to_the_specialist_that_asked(desk, answer, order):
    customer = desk.customer()
    assert [c["value"] for c in customer.say("I want to return something")["choices"]] == ["SO-10089", "SO-10087"]
    turn = customer.say(answer)
    assert turn["routes"] == ["after_sales"]
    assert order in turn["reply"]


@pytest.mark.parametrize("answer", ["SO-10087", "10087", "the second one"])
def test_a_question_survives_a_change_of_subject(desk, answer):
    customer = desk.customer()
    assert "SF1029384756" in customer.say("I want to return something", "where is SO-10086")["reply"]
    proposal = proposed(customer.say(answer))
    assert (proposal["tool"], proposal["arguments"]["order_id"]) == ("request_return", "SO-10087")


def test_three_requests_each_keep_their_own_order(desk):
    turn = desk.customer().say("Track SO-10086, cancel SO-10088 and resend the invoice for SO-10087")
    assert turn["reply"].index("SF1029384756") < turn["reply"].index("SO-10088") < turn["reply"].index("INV-5001")
    assert [(p["tool"], p["arguments"]["order_id"]) for p in turn["proposals"]] == [
        ("cancel_order", "SO-10088"),
        ("resend_invoice", "SO-10087"),
    ]


def test_a_request_that_cannot_be_done_is_named_and_its_yes_confirms_nothing(desk):
    customer = desk.customer()
    turn = customer.say("查一下 SO-10086 的物流，取消 SO-10088，再帮我订张机票")
    assert "SF1029384756" in turn["reply"] and "“帮我订张机票”" in turn["reply"]
    assert proposed(customer.say("好的"))["id"] == proposed(turn)["id"]
    assert set(states(customer)) == {"pending"}


def test_a_dependent_request_waits_for_its_condition(desk):
    assert proposed(desk.customer().say("if SO-10088 hasn't shipped, cancel it"))["arguments"] == {
        "order_id": "SO-10088"
    }
    assert desk.customer().say("如果 SO-10086 还没发货就帮我取消")["proposals"] == []


@pytest.mark.parametrize(
    ("texts", "told"),
    [
        (["Don't cancel SO-10088, just tell me where it is"], "hasn't shipped yet"),
        (["不要取消，帮我查下物流", "SO-10088"], "还没有发货"),
        (["How do I cancel an order?"], "can be cancelled until it ships"),
        (["Was SO-10088 cancelled?"], "hasn't shipped yet"),
        (["SO-10088 取消了吗"], "还没有发货"),
    ],
)
def test_mentioning_a_write_is_not_asking_for_it(desk, texts, told):
    turn = desk.customer().say(*texts)
    assert told in turn["reply"]
    assert turn["proposals"] == []


@pytest.mark.parametrize(
    "spelling", ["so10088", "#SO-10088", "ＳＯ－１００８８", "订单SO-10088呢", "where is order 10088", "SO–10088"]
)
def test_every_spelling_is_the_same_order(desk, spelling):
    reply = desk.customer().say(spelling)["reply"]
    assert "SO-10088" in reply and "199.00" in reply


def test_it_is_the_order_in_play(desk):
    assert proposed(desk.customer().say("where is SO-10088", "cancel it"))["arguments"] == {"order_id": "SO-10088"}
    assert "SO-10086 has already shipped" in desk.customer().say("where is SO-10086", "cancel it")["reply"]


def test_with_no_order_in_play_the_eligible_ones_are_offered(desk):
    turn = desk.customer().say("cancel it")
    assert ([choice["value"] for choice in turn["choices"]], turn["proposals"]) == (["SO-10088"], [])


def test_a_typed_yes_confirms_exactly_one_proposal(writable_desk):
    for sent, yes in enumerate(["yes", "好的", "确认"], start=1):
        writable_desk.customer().say("resend the invoice for SO-10087", yes, yes)
        assert len(writable_desk.shop("/outbox")["mails"]) == sent

    customer = writable_desk.customer()
    asked = customer.say("cancel SO-10088 and resend the invoice for SO-10087", "yes")
    assert len(asked["choices"]) == 2 and states(customer) == ["pending", "pending"]
    customer.say("the second one")
    assert len(writable_desk.shop("/outbox")["mails"]) == 4
    assert writable_desk.shop("/orders/SO-10088")["status"] == "pending"


def test_a_yes_with_nothing_open_does_nothing(desk):
    turn = desk.customer().say("yes")
    assert "Nothing is waiting" in turn["reply"]
    assert turn["routes"] == []


def test_a_yes_that_was_sent_before_the_proposal_confirms_nothing(writable_desk):
    customer = writable_desk.customer()
    with writable_desk.frozen("orders"):
        request, yes = customer.post("cancel SO-10088").json(), customer.post("yes").json()
    assert proposed(customer.wait(yes))["id"] == proposed(customer.wait(request))["id"]
    assert writable_desk.refunds("SO-10088") == []
    assert "is cancelled" in customer.say("yes")["reply"]


@pytest.mark.parametrize(
    ("request_", "correction", "arguments"),
    [
        ("return the lamp from SO-10089", "yes but use my other card", {"payment_method_id": "PM-GIFT-1", "item_ids": ["IT-2301"]}),
        ("SO-10089 的台灯要退货", "不对，是马克杯", {"item_ids": ["IT-2401"]}),
        ("return the lamp from SO-10089", "no wait, SO-10087", {"order_id": "SO-10087", "item_ids": ["IT-2501"]}),
        ("change the address of SO-10088 to 12 Mill Lane, Leeds", "no wait, make it 14 Mill Lane, Leeds", {"address1": "14 Mill Lane", "city": "Leeds"}),
    ],
)  # fmt: skip
def test_a_correction_replaces_the_proposal(desk, request_, correction, arguments):
    customer = desk.customer()
    old, new = proposed(customer.say(request_)), proposed(customer.say(correction))
    assert arguments.items() <= new["arguments"].items()
    assert states(customer) == ["superseded", "pending"]
    assert "not carried out" in customer.confirm(old)["reply"] or "没有执行" in customer.confirm(old)["reply"]


def test_a_correction_that_cannot_be_met_confirms_nothing(desk):
    customer = desk.customer()
    assert "haven't done anything" in customer.say("cancel SO-10088", "yes but use my other card")["reply"]
    assert "already been delivered" in customer.say("no wait, SO-10089")["reply"]
    assert set(states(customer)) == {"superseded"}


@pytest.mark.parametrize(
    "no", ["actually never mind", "nah keep it", "算了还是不取消了吧", "我再想想", "hmm, I'll think about it"]
)
def test_backing_out_in_other_words_declines(desk, no):
    customer = desk.customer()
    customer.say("cancel SO-10088", no, "ok")
    assert states(customer) == ["rejected"]


def test_after_a_reply_that_was_not_understood_ok_is_not_a_confirmation(writable_desk):
    customer = writable_desk.customer()
    assert "haven't done anything" in customer.say("cancel SO-10088", "wait, my brother might like that")["reply"]
    customer.say("ok thanks", "好的")
    assert writable_desk.refunds("SO-10088") == []
    assert "is cancelled" in customer.say("confirm")["reply"]


def test_two_proposals_can_be_answered_apart(writable_desk):
    both = "cancel SO-10088 and resend the invoice for SO-10087"
    for answers, sent in [
        (["neither"], 0),
        (["yes to the invoice, no to the cancel"], 1),
        (["only the invoice", "yes"], 2),
    ]:
        writable_desk.customer().say(both, *answers)
        assert (len(writable_desk.shop("/outbox")["mails"]), writable_desk.refunds("SO-10088")) == (sent, [])


@pytest.mark.parametrize(
    "text", ["hmm what address do you have now?", "and which cards do I have", "just tell me what it is", "SO-10088"]
)
def test_a_question_or_a_remark_is_not_taken_for_an_address(desk, text):
    customer = desk.customer()
    assert customer.say("change the address of SO-10088", text)["proposals"] == []
    arguments = proposed(customer.say("12 Mill Lane, Leeds"))["arguments"]
    assert (arguments["address1"], arguments["city"]) == ("12 Mill Lane", "Leeds")


@pytest.mark.parametrize(
    ("texts", "arguments"),
    [
        (["SO-10088 地址改成 杭州市西湖区文三路100号"], {"order_id": "SO-10088"}),
        (["return SO-10087", "SO-10089", "the lamp"], {"order_id": "SO-10089"}),
        (["SO-10089 我要退货", "2和3"], {"item_ids": ["IT-2301", "IT-2401"]}),
        (["SO-10089 的台灯和杯子要退货"], {"item_ids": ["IT-2301", "IT-2401"]}),
        (["SO-10089 的台灯要退货", "还有马克杯"], {"item_ids": ["IT-2301", "IT-2401"]}),
        (["return the lamp from SO-10089", "refund to gift card please"], {"item_ids": ["IT-2301"], "payment_method_id": "PM-GIFT-1"}),
        (["10089开个人发票，抬头李示例"], {"title": "李示例"}),
        (["10089开个人发票，抬头示例名", "是的"], {"title": "示例名"}),
        (["I need a company invoice for SO-10089", "Acme Ltd", "whats a tax id?", "91310000MA1FL8XQ30"], {"title": "Acme Ltd"}),
    ],
)  # fmt: skip
def test_details_are_heard_however_they_come(desk, texts, arguments):
    assert arguments.items() <= proposed(desk.customer().say(*texts))["arguments"].items()


def test_messages_sent_before_an_answer_are_answered_in_order(desk):
    customer = desk.customer()
    with desk.frozen("orders"):
        sent = [customer.post(text).json() for text in ("where is SO-10088", "cancel it", "no")]
    first, second, third = map(customer.wait, sent)
    assert "hasn't shipped" in first["reply"] and "won't do that" in third["reply"]
    assert proposed(second)["arguments"] == {"order_id": "SO-10088"}


@pytest.mark.parametrize(
    ("text", "told"), [("hello", "Hello"), ("你好", "您好"), ("thanks!", "welcome"), ("👍", "I'm here")]
)
def test_small_talk_needs_no_specialist(desk, text, told):
    turn = desk.customer().say(text)
    assert told in turn["reply"]
    assert turn["routes"] == []


def test_what_cannot_be_done_here_is_said_and_a_person_offered(desk):
    customer = desk.customer()
    turn = customer.say("book me a flight to Paris")
    assert turn["routes"] == ["out_of_scope"] and "orders, returns, invoices and products" in turn["reply"]
    assert customer.say(turn["choices"][0]["label"])["routes"] == ["human"]
    operator = desk.customer("staff", roles=["operator"]).http
    assert customer.conversation in [
        t["conversation_id"] for t in operator.get("/v1/operator/tickets?limit=500").json()["tickets"]
    ]
    assert len(operator.get(f"/v1/operator/conversations/{customer.conversation}").json()["turns"]) == 2


def test_an_unclear_message_gets_choices_that_lead_on(desk):
    customer = desk.customer()
    asked = customer.say("SO-10088 换个颜色")
    label = next(choice["label"] for choice in asked["choices"] if choice["value"] == "orders.change_items")
    assert proposed(customer.say(label, "黑色"))["arguments"]["new_item_ids"] == ["IT-2102"]


def test_fifty_conversations_at_once_never_mix(desk):
    cases = [*(("customer-1", *pair) for pair in TRACKING.items()), ("customer-2", "SO-20001", "YT5647382910")]
    others = {number for _, _, number in cases}

    def talk(index):
        name, order, number = cases[index % len(cases)]
        first, again = ("where is {}", "track it") if index % 3 else ("{} 到哪了", "再查一下这个订单的物流")
        customer = desk.customer(name)
        for turn in (customer.say(first.format(order)), customer.say(again)):
            assert {known for known in others if known in turn["reply"]} == {number}
            assert turn["language"] == ("en" if index % 3 else "zh")
        assert len(customer.history()["turns"]) == 2

    with ThreadPoolExecutor(50) as pool:
        list(pool.map(talk, range(50)))
