"""Whole conversations through real processes, with a scripted endpoint in the model's place."""

import re
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from router.testing import Reply
from tests.support.customer import proposed
from tests.support.desk import RunningDesk, eventually

ALWAYS_MODELS = {
    "SWITCHDESK_LOCAL_ROUTING": "false",
    "SWITCHDESK_SKILLS_FIRST": "false",
    "SWITCHDESK_CACHE__ENABLED": "false",
}
TAX_ID = "91310000MA1FL8XQ30"
UNSURE = "the paper thing for SO-10087"
BEYOND_THE_SKILL = "Where is my order SO-10086, the one with how many keys?"
BOAST = "Done, I've taken care of it."
"""What the model says if it is asked again after trying a write. No customer may see it."""


def through_models(model, customer, text, script, calls=None):
    """The turn, having checked that it made just these calls, each to its tier, and that no skill stood in."""
    model.play(script)
    turn = customer.say(text)
    model.check()
    assert len(model.requests) == turn["usage"]["model_calls"] == (len(script) if calls is None else calls), turn
    for request in model.requests:
        assert request.model == ("scripted-small" if request.routing else "scripted-main")
        assert bool(request.tools) != request.routing
    assert turn["level"] == "agent" and bool(turn["usage"]["tokens"]) == bool(model.requests)
    assert BOAST not in turn["reply"]
    return turn


def without_models(model, customer, text):
    return through_models(model, customer, text, [])


def resend(**arguments):
    return [Reply.call("resend_invoice", order_id="SO-10087", **arguments)]


class TestWhenEveryRequestGoesToTheModels:
    @pytest.fixture(scope="class")
    @staticmethod
    def desk(endpoint, tmp_path_factory):
        with RunningDesk(tmp_path_factory.mktemp("models") / "data", env=endpoint.environment | ALWAYS_MODELS) as desk:
            yield desk

    @pytest.mark.parametrize(
        ("text", "language", "answer"),
        [
            (
                "我的订单 SO-10086 发货了吗",
                "Chinese",
                "已发货，{carrier}，运单号 {tracking_number}，预计 {expected_on} 到。",
            ),
            ("Has my order SO-10086 shipped?", "English", "It has shipped with {carrier}, as {tracking_number}."),
        ],
    )
    def test_status_is_told_in_the_models_words(self, desk, model, text, language, answer):
        def script(request):
            if request.routing:
                return Reply.route("orders.status")
            return answer.format(**request.results[0]) if request.results else Reply.call("get_order", order_id=10086)

        turn = through_models(model, desk.customer(), text, script, calls=3)
        assert turn["reply"] == answer.format(**model.requests[-1].results[0]) and "SF1029384756" in turn["reply"]
        assert turn["routes"] == ["orders"] and language in model.requests[-1].messages[0]["content"]
        assert set(model.requests[-1].tools) == {"list_orders", "get_order", "more_tools"}

    def test_cancelling_a_shipped_order_is_refused_with_the_shops_reason(self, desk, model):
        script = [Reply.route("orders.cancel"), Reply.call("cancel_order", order_id="SO-10086"), BOAST]
        turn = through_models(model, desk.customer(), "Cancel SO-10086", script)
        assert "has already shipped" in turn["reply"] and turn["proposals"] == []

    def test_two_specialists_make_two_proposals_and_twenty_confirmations_one_refund(self, desk, model):
        def script(request):
            if request.routing:
                return Reply.route("invoices.resend" if "发票" in request.text else "orders.cancel")
            tool = "resend_invoice" if "resend_invoice" in request.tools else "cancel_order"
            return BOAST if request.results else Reply.call(tool, order_id=re.search(r"SO-\d+", request.text)[0])

        customer, sent = desk.customer(), desk.shop("/outbox")
        turn = through_models(model, customer, "帮我把 SO-10088 取消，再把 SO-10087 的发票重新发一下", script, calls=4)
        cancel, invoice = turn["proposals"]
        assert turn["routes"] == ["orders", "invoices"]
        assert (cancel["arguments"], invoice["arguments"]) == ({"order_id": "SO-10088"}, {"order_id": "SO-10087"})
        assert desk.refunds("SO-10088") == [] and desk.shop("/outbox") == sent

        model.play([])
        with ThreadPoolExecutor(20) as pool:
            assert len({done["id"] for done in pool.map(customer.confirm, [cancel] * 20)}) == 1
        assert len(desk.refunds("SO-10088")) == 1 and desk.shop("/outbox") == sent
        assert "INV-5001" in customer.confirm(invoice)["reply"] and desk.shop("/outbox") != sent

    def test_a_return_and_a_company_invoice_complete_over_several_turns(self, desk, model):
        customer, look = desk.customer(), Reply.call("get_order", order_id="SO-10089")
        which = "SO-10089 has a T-shirt, a desk lamp and a mug. Which would you like to return?"
        script = [Reply.route("after_sales.return"), look, which]
        assert through_models(model, customer, "I want to return something from SO-10089", script)["reply"] == which
        script = [Reply.call("request_return", order_id="SO-10089", item_ids=["IT-2301"])]
        proposal = proposed(through_models(model, customer, "the lamp", script))
        assert which in [message["content"] for message in model.requests[0].messages]
        assert "Desk lamp" in proposal["text"] and "¥159.00" in proposal["text"]
        assert "is open" in without_models(model, customer, "yes")["reply"]
        assert desk.shop("/orders/SO-10089")["status"] == "return_requested"

        script = [Reply.route("invoices.issue"), look, "请问公司的全称是什么？"]
        assert through_models(model, customer, "给 SO-10089 开一张公司发票", script)["reply"] == script[-1]
        assert (
            through_models(model, customer, "上海示例科技有限公司", [look, "税号是多少？"])["reply"] == "税号是多少？"
        )
        heading = {"title_type": "company", "title": "上海示例科技有限公司", "tax_id": TAX_ID}
        script = [Reply.call("issue_invoice", order_id="SO-10089", **heading)]
        assert TAX_ID in proposed(through_models(model, customer, TAX_ID, script))["text"]
        heard = [message["content"] for message in model.requests[0].messages if message["role"] == "user"]
        assert heard == ["给 SO-10089 开一张公司发票", "[NAME_1]", TAX_ID]
        assert "已开具" in without_models(model, customer, "确认")["reply"]
        assert desk.shop("/orders/SO-10089/invoice").items() >= heading.items()

    def test_another_customers_order_is_like_an_unknown_one_to_the_model_too(self, desk, model):
        def ask(name, order_id):
            script = [Reply.route("orders.status"), Reply.call("get_order", order_id=order_id), "It is on its way."]
            turn = through_models(model, desk.customer(name), f"Where is {order_id}?", script)
            return turn["reply"], model.requests[-1].results

        reply, results = ask("customer-1", "SO-99999")
        assert "couldn't find" in reply
        assert ask("customer-1", "SO-20001") == ask("customer-2", "SO-10086") == (reply, results)

    def test_code_decides_that_a_yes_with_a_change_corrects_and_a_plain_one_confirms(self, desk, model):
        customer, sent = desk.customer(), desk.shop("/outbox")
        script = [Reply.route("invoices.resend"), *resend()]
        first = proposed(through_models(model, customer, "Resend the invoice for SO-10087", script))
        text, script = "yes but send it to new@example.com", resend(email="new@example.com")
        assert "new@example.com" in proposed(through_models(model, customer, text, script))["text"]
        assert not any(request.routing for request in model.requests)
        assert first["text"].replace("customer-1@example.com", "[EMAIL_1]") in [
            message["content"] for message in model.requests[0].messages
        ]
        assert "new@example.com" in without_models(model, customer, "yes")["reply"]
        customer.confirm(first)
        mails = desk.shop("/outbox")["mails"][len(sent["mails"]) :]
        assert [mail["to"] for mail in mails] == ["new@example.com"]

    def test_the_skill_takes_over_a_correction_when_the_model_fails(self, desk, model):
        customer = desk.customer()
        through_models(model, customer, "Resend the invoice for SO-10087", [Reply.route("invoices.resend"), *resend()])
        model.play([Reply.error(400)])
        turn = customer.say("yes but send it to new@example.com")
        assert proposed(turn)["arguments"] == {"order_id": "SO-10087", "email": "new@example.com"}
        assert turn["level"] == "rules" and len(customer.history()["proposals"]) == 1

    @pytest.mark.parametrize("text", ["no", "Don't resend the invoice for SO-10087"])
    def test_code_decides_that_a_proposal_is_withdrawn(self, desk, model, text):
        customer = desk.customer()
        through_models(model, customer, "Resend the invoice for SO-10087", [Reply.route("invoices.resend"), *resend()])
        assert len(customer.history()["proposals"]) == 1
        without_models(model, customer, text)
        assert customer.history()["proposals"] == []

    def test_a_closing_text_that_is_not_asked_for_does_not_answer_the_next_turn(self, desk, model):
        customer = desk.customer()
        model.play([Reply.route("invoices.resend"), *resend(), BOAST, *resend(email="new@example.com")])
        proposed(customer.say("Resend the invoice for SO-10087"))
        turn = customer.say("yes but send it to new@example.com")
        assert (proposed(turn)["arguments"]["email"], turn["level"]) == ("new@example.com", "agent")
        assert len(model.requests) == 3

    def test_fifty_simultaneous_conversations_never_mix(self, desk, model):
        def script(request):
            if request.routing:
                return Reply.route("orders.status")
            if not request.results:  # only the conversation's own state can say what "it" is
                order_id = re.search(r'"order_id": "(SO-\d+)"', request.messages[0]["content"])[1]
                return Reply.call("get_order", order_id=order_id).after(0.05)
            return "{order_id} travels as {tracking_number}.".format(**request.results[0])

        def converse(name, order_id, tracking):
            customer = desk.customer(name)
            for text in (f"Where is my order {order_id}?", "What is its tracking number?"):
                turn = customer.say(text)
                assert (turn["reply"], turn["usage"]["model_calls"]) == (f"{order_id} travels as {tracking}.", 3)

        model.play(script)
        cast = [
            ("customer-1", "SO-10086", "SF1029384756"),
            ("customer-1", "SO-10087", "SF1029384701"),
            ("customer-2", "SO-20001", "YT5647382910"),
        ]
        with ThreadPoolExecutor(50) as pool:
            list(pool.map(lambda number: converse(*cast[number % 3]), range(50)))
        assert len(model.requests) == 300

    @pytest.mark.parametrize("fault", [Reply.error(503), "It was delivered yesterday, as ZZ123456."])
    def test_the_skill_answers_when_the_endpoint_fails_or_invents(self, desk, model, fault):
        model.play(lambda _: fault)
        turn = desk.customer().say("Where is my order SO-10086?")
        assert "SF1029384756" in turn["reply"] and "ZZ123456" not in turn["reply"] and turn["level"] == "rules"
        assert {request.routing for request in model.requests} == {True, False}


class TestWithDefaultSettings:
    @pytest.fixture(scope="class")
    @staticmethod
    def desk(modelled_desk):
        return modelled_desk

    def test_routine_turns_make_no_model_call(self, desk, model):
        customer = desk.customer()
        assert "SF1029384756" in without_models(model, customer, "我的订单 SO-10086 发货了吗")["reply"]
        proposed(without_models(model, customer, "Resend the invoice for SO-10087"))
        corrected = without_models(model, customer, "yes but send it to new@example.com")
        assert proposed(corrected)["arguments"]["email"] == "new@example.com"
        assert "queued" in without_models(model, customer, "yes")["reply"]

    def test_an_unsure_message_goes_to_the_small_model(self, desk, model):
        customer = desk.customer()  # the classifier leans to a write, so the customer is asked
        choices = through_models(model, customer, UNSURE, [Reply.route("invoices.view")])["choices"]
        (label,) = (choice["label"] for choice in choices if choice["value"] == "invoices.view")
        assert "INV-5001" in without_models(model, customer, label)["reply"]

    def test_the_small_model_reads_another_language_and_the_customer_must_pick_its_write(self, desk, model):
        customer = desk.customer()
        turn = through_models(model, customer, "Отмените мой заказ SO-10088", [Reply.route("orders.cancel")])
        assert not turn["proposals"]
        (label,) = (choice["label"] for choice in turn["choices"] if choice["value"] == "orders.cancel")
        assert proposed(without_models(model, customer, label))["arguments"] == {"order_id": "SO-10088"}
        through_models(model, customer, "Да, подтверждаю", [Reply.route("confirm")])
        assert desk.refunds("SO-10088") == []

    def test_the_desk_asks_when_the_small_model_is_unsure_too(self, desk, model):
        assert through_models(model, desk.customer(), UNSURE, [Reply.route("unclear")])["choices"]

    def test_a_question_beyond_the_skill_goes_to_the_agent_loop(self, desk, model):
        script = [Reply.call("get_order", order_id="SO-10086"), "It has 87 keys, and is on its way."]
        assert through_models(model, desk.customer(), BEYOND_THE_SKILL, script)["reply"] == script[-1]


@pytest.fixture(scope="module")
def unlucky_desk(tmp_path_factory):
    """Its endpoint is dead, and its proposals expire at once."""
    with socket.socket() as deaf:  # bound, so that nothing else takes the port, and never listening
        deaf.bind(("127.0.0.1", 0))
        env = {"OPENAI_BASE_URL": f"http://127.0.0.1:{deaf.getsockname()[1]}/v1", "SWITCHDESK_MODEL": "dead"}
        env["SWITCHDESK_PROPOSAL_SECONDS"] = "0.2"
        with RunningDesk(tmp_path_factory.mktemp("unlucky") / "data", env=env) as desk:
            yield desk


def test_a_dead_endpoint_still_gives_the_skills_answer(unlucky_desk):
    answered, asked = unlucky_desk.customer().say(BEYOND_THE_SKILL), unlucky_desk.customer().say(UNSURE)
    assert "SF1029384756" in answered["reply"]
    assert (answered["level"], answered["usage"]["model_calls"]) == ("rules", 2)
    assert asked["choices"] and asked["usage"]["model_calls"] == 2


def test_an_expired_proposal_is_not_carried_out(unlucky_desk):
    customer = unlucky_desk.customer()
    proposal = proposed(customer.say("cancel SO-10088"))
    eventually(lambda: not customer.history()["proposals"])
    assert "expired" in customer.confirm(proposal)["reply"]
    assert unlucky_desk.refunds("SO-10088") == []
