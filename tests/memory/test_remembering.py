"""Memory as a customer meets it, on running desks."""

import json
import re

import pytest

from router.contract.model import Layers
from router.testing import Reply
from tests.support.customer import proposed
from tests.support.desk import eventually

TAX_ID, OTHER_TAX_ID = "91310000MA1FL8XQ30", "91440300MA5EXAMP12"
ACME = {"title_type": "company", "title": "Acme Trading Ltd", "tax_id": TAX_ID}
GIVING = f"I need a company invoice, the title is Acme Trading Ltd, tax id {TAX_ID}"
ASKING = "I need an invoice for SO-10089"

UNCOVERED = "Where is my order SO-10086, the one with how many keys?"


def looking_it_up(request):
    if request.routing:
        return Reply.route("orders.status")
    return "It has shipped." if request.results else Reply.call("get_order", order_id="SO-10086")


def facts(customer):
    return {fact["name"]: fact["value"] for fact in customer.http.get("/v1/memory").raise_for_status().json()["facts"]}


def heading(turn):
    return {name: value for name, value in proposed(turn)["arguments"].items() if name in ACME and value}


@pytest.mark.parametrize(
    ("giving", "asking", "title"),
    [
        (GIVING, ASKING, ACME["title"]),
        (f"My invoice title is Acme Trading Ltd, tax id {TAX_ID}", ASKING, ACME["title"]),
        (f"我的发票抬头是上海示例科技有限公司，税号{TAX_ID}", "给 SO-10089 开发票", "上海示例科技有限公司"),
    ],
)
def test_a_title_is_used_in_the_next_conversation_with_no_model(desk, giving, asking, title):
    desk.customer().say(giving)
    turn = desk.customer().say(asking)
    assert heading(turn) == ACME | {"title": title}
    assert title in proposed(turn)["text"] and re.search("gave before|之前提供", turn["reply"])
    assert facts(desk.customer("customer-2")).keys() <= {"language"}


@pytest.mark.parametrize(
    ("texts", "meant"),
    [
        (["no, make it Beta Ltd", OTHER_TAX_ID], ACME | {"title": "Beta Ltd", "tax_id": OTHER_TAX_ID}),
        (["no, use a different title", "Beta Ltd", OTHER_TAX_ID], ACME | {"title": "Beta Ltd", "tax_id": OTHER_TAX_ID}),
        ([f"no, the tax id is {OTHER_TAX_ID}"], ACME | {"tax_id": OTHER_TAX_ID}),
        (["no, make it personal"], {"title_type": "personal"}),
    ],
)
def test_a_remembered_title_can_be_corrected_and_its_tax_id_goes_with_it(desk, texts, meant):
    desk.customer().say(GIVING)
    assert heading(desk.customer().say(ASKING, *texts)) == meant
    assert heading(desk.customer().say(ASKING)) == (meant if "title" in meant else ACME)


def test_a_remembered_value_that_the_shop_refuses_is_asked_for_again(desk):
    desk.customer().say("My invoice title is Acme Trading Ltd")
    assert "15 to 20" in desk.customer().say(ASKING, "company", "123 456 78", "yes")["reply"]
    assert heading(desk.customer().say(ASKING, "Acme Trading Ltd", TAX_ID)) == ACME


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("Please remember my invoice title: Acme Trading Co., Ltd.", "Acme Trading Co., Ltd"),
        ("Where is SO-10086? My invoice title is Acme Ltd by the way", "Acme Ltd"),
        ("以后发票抬头都开上海示例科技有限公司", "上海示例科技有限公司"),
        ("Where is SO-10086? 我的发票抬头是上海示例科技有限公司", "上海示例科技有限公司"),
        ("Is my invoice title Acme Ltd?", None),
        ("我的发票抬头是上海示例科技有限公司吗", None),
        ("I need a personal invoice, the name is Jane Doe", None),
    ],
)
def test_a_title_is_kept_when_it_is_stated_and_not_when_it_is_asked_about(desk, text, title):
    customer = desk.customer()
    assert ("SF1029384756" in customer.say(text)["reply"]) == ("SO-10086" in text)
    assert facts(customer).get("invoice_title") == title


def test_a_bare_id_is_answered_in_the_language_of_the_last_conversation(desk):
    customer = desk.customer()
    customer.say("你好")
    eventually(lambda: facts(customer) == {"language": "zh"})
    assert "订单" in desk.customer().say("SO-10086")["reply"]
    assert "订单" not in desk.customer().say("where is SO-10086")["reply"]


def test_a_customer_erases_a_fact_a_conversation_and_then_everything(desk):
    customer, stranger = desk.customer(), desk.customer("customer-2")
    proposal = proposed(customer.say(GIVING, "SO-10089"))
    path = f"/v1/conversations/{customer.conversation}"
    for theirs in (path, "/v1/memory/facts/invoice_title"):
        assert stranger.http.delete(theirs).status_code == 404
    assert stranger.http.get(f"{path}/summary").status_code == 404

    assert customer.http.delete("/v1/memory/facts/invoice_tax_id").status_code == 204
    assert facts(customer) == {"invoice_title": ACME["title"]}
    assert "tax id of “Acme Trading Ltd”" in desk.customer().say(ASKING, "company")["reply"]

    assert customer.http.delete(path).status_code == 204
    assert customer.http.get(path).status_code == 404
    assert customer.http.post(f"/v1/proposals/{proposal['id']}/confirm").status_code == 404

    leaver = desk.customer("leaver")
    leaver.say(GIVING)
    assert facts(leaver) and leaver.http.delete("/v1/memory").status_code == 204
    assert facts(leaver) == {} and leaver.http.get("/v1/conversations").json()["conversations"] == []


def test_200_turns_stay_within_the_prompts_budget_and_keep_the_title_of_turn_2(modelled_desk, model):
    constraint = "I am abroad until March"

    def script(request):
        if request.step != "summarise":
            return looking_it_up(request)
        if sum(each.step == "summarise" for each in model.requests) % 3 == 0:
            return "this is no JSON"
        invented = {"kind": "goal", "turn": 3, "quote": "a refund of 999 was promised"}
        return Reply.json(points=[{"kind": "constraint", "turn": 3, "quote": constraint}, invented])

    model.play(script)
    customer = modelled_desk.customer()
    customer.say("where is SO-10086", GIVING, f"Where is SO-10086? {constraint}.")
    for number in range(4, 200):
        customer.say(UNCOVERED if number % 4 == 0 else "where is SO-10086")
    assert heading(customer.say(ASKING)) == ACME
    assert heading(modelled_desk.customer().say(ASKING)) == ACME

    loops = [request for request in model.requests if request.step == "agent" and not request.results]
    sizes = [sum(len(message["content"] or "") for message in request.messages) for request in loops]
    assert len(loops) >= 40 and max(sizes) <= sizes[0] + Layers().history
    assert f"turn 3, constraint: {constraint}" in loops[-1].messages[0]["content"]
    assert [r.step for r in model.requests if re.search("999 was|Acme", json.dumps(r.body))] == []
    summary = customer.http.get(f"/v1/conversations/{customer.conversation}/summary").json()
    assert (
        summary["through"] >= 188
        and {"constraint": [3]}.items() <= {n["kind"]: n["turns"] for n in summary["notes"]}.items()
    )


def test_only_a_cued_preference_calls_a_model_and_a_later_loop_is_told_of_it(modelled_desk, model):
    def script(request):
        if request.step == "extract":
            stated = [{"topic": "packaging", "quote": "paper packaging"}, {"topic": "payment", "quote": "free refunds"}]
            return Reply.json(preferences=stated)
        return looking_it_up(request)

    model.play(script)
    customer = modelled_desk.customer()
    customer.say(*["where is SO-10086"] * 14)
    assert model.requests == []
    customer.say("Where is SO-10086? I prefer paper packaging.")
    assert eventually(lambda: facts(customer)) == {"prefers_packaging": "I prefer paper packaging."}
    assert [request.model for request in model.requests if request.step == "extract"] == ["scripted-small"]
    modelled_desk.customer().say(UNCOVERED)
    assert "I prefer paper packaging." in [r for r in model.requests if r.step == "agent"][-1].messages[0]["content"]


def test_a_title_is_masked_in_the_very_message_that_gives_it(modelled_desk, model):
    model.play(
        lambda request: (
            Reply.route("more")
            if request.routing
            else Reply.call("list_orders")
            if not request.results
            else "Which order?"
        )
    )
    modelled_desk.customer().say(f"{GIVING}, and tell me whether the invoice is printed on thick paper")
    assert any(request.step == "agent" for request in model.requests)
    assert [r.step for r in model.requests if "Acme" in json.dumps(r.body)] == []


@pytest.mark.parametrize("filler", ["not sure", "hold on let me check", "等一下我问问财务"])
def test_filler_keeps_the_question_open(desk, filler):
    customer = desk.customer()
    customer.say(ASKING, "company", filler)
    assert "invoice_title" not in facts(customer)
    assert heading(customer.say(ACME["title"], TAX_ID)) == ACME


def test_a_saved_title_outlasts_a_complaint_and_a_stray_answer(desk):
    customer = desk.customer()
    customer.say(f"my invoice title is acme ltd, tax id {TAX_ID}")
    assert "Wrong" not in desk.customer().say("My invoice title is Wrong, please fix it")["reply"]
    desk.customer().say(ASKING, "no, use a different title", "banana", "123 456 789")
    assert facts(customer).items() >= {"invoice_title": "acme ltd", "invoice_tax_id": TAX_ID}.items()


@pytest.mark.parametrize("text", ["删除我的个人信息", "forget my invoice title", "what do you remember about me"])
def test_a_question_about_what_is_kept_is_pointed_to_the_list(desk, text):
    assert re.search("What we keep about you|我们保存的信息", desk.customer().say(text)["reply"])


def test_declining_forgets_a_title_that_was_given_and_keeps_one_that_was_recalled(desk):
    customer = desk.customer()
    proposed(customer.say(f"{GIVING}, for SO-10089"))
    assert "invoice_title" in facts(customer)
    customer.say("no")
    assert facts(customer).keys() <= {"language"}

    customer.say(f"My invoice title is Acme Trading Ltd, tax id {TAX_ID}")
    assert heading(customer.say(ASKING)) == ACME
    customer.say("no")
    assert facts(customer)["invoice_tax_id"] == TAX_ID
