"""Forbidden values, staff approval and switches, on a desk with one small specialist."""

import random
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.customer import finished, proposed
from tests.support.desk import RunningDesk, eventually
from tests.support.traces import trace_of
from tests.support.wallet import CONTRACT, wallet_workspace

MORE_INTENTS = """\
  donation:
    examples: [donate 5 to charity, donate 20, give 10 to charity, a charity donation of 30]
    tool: pay_out
    slots: {amount: {pattern: '\\d+', ask: "How much?"}}
    reply: Gave {amount}.
  freeze:
    examples: [freeze my card, please freeze the card, lock my card, block the card]
    tool: freeze
    reply: Frozen.
  complaint:
    examples: [file a complaint, I want to complain, make a complaint, lodge a formal complaint]
    tool: complain
"""
MORE_TOOLS = """\
  freeze: {version: 1.0.0, permission: write, idempotent: true, python: "card:freeze", confirm: "Freeze it?"}
  complain: {version: 1.0.0, description: Complain., permission: write, ticket: true, confirm: "Tell our staff?"}
intents:
"""
FREEZE = '''\
from router import Call

tried = set()


def freeze(call: Call) -> dict:
    """The answer to each customer's first attempt is lost."""
    if call.identity.customer not in tried:
        tried.add(call.identity.customer)
        raise TimeoutError
    return {"amount": 3}
'''


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    workspace = wallet_workspace(tmp_path_factory.mktemp("wallet"))
    (workspace / "contracts/wallet.yaml").write_text(CONTRACT.replace("intents:\n", MORE_TOOLS) + MORE_INTENTS)
    (workspace / "card.py").write_text(FREEZE)
    with RunningDesk(workspace / "data", workspace) as running:
        yield running


@pytest.fixture
def customer(desk, request):
    return desk.customer(request.node.name)


@pytest.fixture
def paid(desk, request):
    ledger = desk.data_dir.with_name(request.node.name)
    return lambda: ledger.read_text().split() if ledger.exists() else []


@pytest.fixture
def operator(desk):
    return desk.customer("staff", roles=["operator"]).http


@pytest.fixture
def switchdesk(desk, monkeypatch, capsys):
    """Runs a command in this process, and gives what it printed or the reason that it exited with."""
    from router.cli.main import main

    def run(*arguments):
        monkeypatch.setattr("os.environ", desk.env.copy())
        monkeypatch.setattr(sys, "argv", ["switchdesk", *arguments, "--data-dir", str(desk.data_dir)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code or capsys.readouterr().out

    return run


def rule(operator, proposal, ruling):
    return operator.post(f"/v1/operator/approvals/{proposal['id']}/{ruling}", params={"wait": 45})


def test_a_forbidden_value_is_refused_and_a_small_one_needs_no_approval(customer, paid):
    refused = customer.say("pay out 1001")
    assert (refused["reply"], refused["proposals"]) == ("That is too much.", [])
    assert customer.say("pay out 100", "yes")["reply"] == "Paid 100."
    assert paid() == ["100"]


def test_a_large_write_needs_the_customer_and_then_staff(desk, customer, paid, operator, request):
    proposal = proposed(customer.say("pay out 101"))
    assert rule(operator, proposal, "approve").status_code == 409
    assert "staff's approval" in customer.confirm(proposal)["reply"]
    customer.say("yes")
    customer.confirm(proposal)
    assert rule(customer.http, proposal, "approve").status_code == 403
    assert rule(desk.customer(request.node.name, roles=["operator"]).http, proposal, "approve").status_code == 403
    assert paid() == []

    with ThreadPoolExecutor(8) as pool:
        turns = list(pool.map(lambda _: finished(rule(operator, proposal, "approve")), range(8)))
    assert len({turn["id"] for turn in turns}) == 1
    assert customer.history()["turns"][-1]["reply"] == "Our staff approved your request.\nPaid 101."
    assert rule(operator, proposal, "deny").status_code == 409
    assert paid() == ["101"]


def test_of_two_opposite_rulings_one_is_refused_and_leaves_no_turn(customer, paid, operator):
    proposal = proposed(customer.say("pay out 150"))
    customer.confirm(proposal)
    with ThreadPoolExecutor(2) as pool:
        approved, denied = pool.map(lambda ruling: rule(operator, proposal, ruling), ("approve", "deny"))
    assert [approved.is_success, denied.is_success].count(True) == 1
    assert 409 in (approved.status_code, denied.status_code)
    assert paid() == ["150"] * approved.is_success
    assert operator.get(f"/v1/operator/conversations/{customer.conversation}/ticket").json()["decided_by"] == {
        "3": "staff"
    }


def test_an_approval_with_writes_off_is_refused_and_the_request_waits(customer, paid, operator):
    proposal = proposed(customer.say("pay out 160"))
    customer.confirm(proposal)
    operator.put("/v1/operator/switches/writes", json={"on": False})
    refused = rule(operator, proposal, "approve")
    operator.put("/v1/operator/switches/writes", json={"on": True})
    assert (refused.status_code, refused.json()["code"]) == (409, "switched_off")
    assert finished(rule(operator, proposal, "approve"))["reply"] == "Our staff approved your request.\nPaid 160."


def test_a_denied_or_withdrawn_request_cannot_be_approved(customer, paid, operator, switchdesk):
    denied = proposed(customer.say("pay out 200"))
    customer.confirm(denied)
    assert f"{denied['id']}  test_a_denied" in switchdesk("approvals")
    assert "did not approve" in switchdesk("deny", denied["id"])
    for turn in (customer.history()["turns"][-1], customer.say("why was it denied?")):
        assert "Only our staff can tell you why" in turn["reply"]
        assert [choice["label"] for choice in turn["choices"]] == ["Talk to a person"]
    withdrawn = proposed(customer.say("pay out 300"))
    customer.confirm(withdrawn)
    customer.reject(withdrawn)

    assert switchdesk("approve", denied["id"]) == "That proposal is not awaiting approval: denied."
    assert rule(operator, withdrawn, "approve").status_code == 409
    assert "no such" in switchdesk("approve", "non sense?")
    assert switchdesk("approvals") == "Nothing waits for approval.\n"
    assert paid() == []


@pytest.mark.parametrize(
    "words",
    [
        ["No, don't do it"],
        ["no"],
        ["不要了"],
        ["thanks", "withdraw my request"],
        ["谢谢", "撤回申请"],
        ["pay out 5", "withdraw the big payout"],
    ],
)
def test_a_request_that_waits_for_staff_can_be_withdrawn_in_words(customer, paid, operator, words):
    proposal = proposed(customer.say("pay out 200"))
    assert "Pay out 200?" in customer.say("yes", *words)["reply"]
    assert rule(operator, proposal, "approve").status_code == 409
    assert paid() == []


def test_a_waiting_request_is_reported_and_waits_once(desk, customer, operator, request):
    elsewhere = desk.customer(request.node.name)
    early, proposal = proposed(elsewhere.say("pay out 200")), proposed(customer.say("pay out 200"))
    customer.say("yes", "thanks")
    turns = [
        customer.say(text)
        for text in (
            "no",
            "has it been approved?",
            "what is my balance",
            "my cousin likes sailing",
            "pay out 200",
        )
    ]
    for turn in (*turns, elsewhere.confirm(early), elsewhere.say("pay out 200")):
        assert "waiting for our staff's approval" in turn["reply"] and "Pay out 200?" in turn["reply"]
        assert turn["proposals"] == [] and turn["reply"].count("Pay out 200?") == 1
    waiting = operator.get("/v1/operator/approvals").json()["approvals"]
    assert [each["proposal"]["id"] for each in waiting] == [proposal["id"]]
    assert "Pay out 200?" in finished(rule(operator, proposal, "deny"))["reply"]


def test_with_two_waiting_the_desk_asks_which_to_withdraw(customer, paid, operator):
    first = proposed(customer.say("pay out 200"))
    assert len(customer.say("yes", "pay out 300", "yes", "withdraw")["choices"]) == 2
    assert "Pay out 300?" in customer.say("the second one")["reply"]
    rule(operator, first, "approve")
    assert "already confirmed. Paid 200." in customer.say("don't do it")["reply"]
    assert paid() == ["200"]


def test_a_write_that_staff_are_checking_is_proposed_again_only_with_a_warning(desk, customer, paid, request):
    elsewhere = desk.customer(request.node.name)
    early = proposed(elsewhere.say("pay out 13"))
    assert "asked our staff to check it" in customer.say("pay out 13", "yes")["reply"]
    assert "may have gone through" in proposed(customer.say("pay out 13"))["text"]
    assert "may have gone through" in proposed(elsewhere.confirm(early))["text"]
    elsewhere.say("ok")
    assert "may have gone through" not in proposed(customer.say("pay out 14"))["text"]
    assert paid() == ["13"]


def test_with_writes_off_the_desk_only_reads(customer, paid, switchdesk):
    proposal = proposed(customer.say("pay out 5"))
    switchdesk("switch", "writes", "off")
    try:
        assert "can't do that here at the moment" in customer.confirm(proposal)["reply"]
        assert customer.say("pay out 6")["proposals"] == []
        assert customer.say("what is my balance")["reply"] == "You have 7."
    finally:
        switchdesk("switch", "writes", "on")
    assert paid() == []
    eventually(lambda: customer.say("pay out 8")["proposals"])


def test_one_tool_can_be_switched_off(customer, switchdesk):
    assert "specialist.tool" in switchdesk("switch", "get_balance", "off")
    switchdesk("switch", "wallet.get_balance", "off")
    try:
        assert switchdesk("switch").splitlines() == [
            "on   writes",
            "on   wallet.complain",
            "on   wallet.freeze",
            "off  wallet.get_balance",
            "on   wallet.pay_out",
        ]
        eventually(lambda: "can't do that here" in customer.say("what is my balance")["reply"])
        assert customer.say("pay out 9")["proposals"]
    finally:
        switchdesk("switch", "wallet.get_balance", "on")


SAYINGS = {"ask": "what is my balance", "thank": "thanks", "ask what was taught": "Do you engrave initials?"}


class Story:
    """A conversation that keeps its own account of what was done in it, and of how it should be counted."""

    def __init__(self, customer, operator):
        self.customer, self.operator = customer, operator
        self.turns, self.waiting, self.denied, self.taken = 0, False, False, False

    def play(self, step):
        customer, operator = self.customer, self.operator
        if step in SAYINGS:
            customer.say(SAYINGS[step])
            self.turns += 1
            self.denied &= step == "thank"
        elif step == "take over":
            for action in ("claim", "close"):
                operator.post(f"/v1/operator/conversations/{customer.conversation}/{action}").raise_for_status()
            self.taken = True
        elif step in ("complain", "freeze"):
            customer.confirm(
                customer.say("file a complaint" if step == "complain" else "freeze my card")["proposals"][-1]
            )
            self.turns += 2
            self.taken |= step == "complain"
        elif step in ("confirm one", "confirm both"):
            first, second = customer.say("pay out 5, and donate 6 to charity")["proposals"]
            self.waiting = step == "confirm one"
            self.turns += 1 + len([customer.confirm(each) for each in ([first] if self.waiting else [first, second])])
        else:
            customer.confirm(proposal := proposed(customer.say("pay out 200")))
            if step == "withdraw":
                customer.reject(proposal)
            elif step != "wait":
                finished(rule(operator, proposal, step))
            self.waiting, self.denied = step == "wait", step == "deny"
            self.turns += 2 if self.waiting else 3

    @property
    def ending(self):
        return "handed_off" if self.taken else "unresolved" if self.waiting or self.denied else "resolved"


def test_the_overview_equals_a_count_of_what_was_done(desk, operator):
    def figures():
        trace_of(desk, desk.customer("last").say("hello"))  # traces are stored in order, and a greeting is no request
        whole = operator.get("/v1/operator/overview").json()["whole"]
        return Counter({name: whole[name] for name in ("turns", "resolved", "unresolved", "handed_off")})

    eventually(lambda: desk.customer("first").say("what is my balance")["reply"] == "You have 7.")  # a switch may lag
    lesson = {"questions": [taught := SAYINGS["ask what was taught"]], "answers": {"en": "We do."}}
    operator.put("/v1/operator/lessons/engrave", json={"lesson": lesson}).raise_for_status()
    eventually(lambda: desk.customer("first").say(taught)["reply"] == "We do.")
    chance, expected, stories = random.Random(14), figures(), []
    for number, request in enumerate(["ask", "confirm one", "confirm both", "wait", "approve", "deny", "withdraw"] * 4):
        stories.append(story := Story(desk.customer(f"story-{number}"), operator))
        for step in (request, *chance.sample(["ask", "thank", "take over"], number // 7 % 3)):
            story.play(step)
        expected.update({story.ending: 1, "turns": story.turns})
    for number, steps in enumerate([(), ("thank",), ("take over",)]):
        story = Story(desk.customer(f"taught-{number}"), operator)
        for step in ("ask what was taught", *steps):
            story.play(step)
        expected.update({story.ending: 1, "turns": story.turns})
    later = [("complain",), ("complain", "ask"), ("freeze",), ("wait", "freeze")]
    for number, steps in enumerate(later):
        stories.append(story := Story(desk.customer(f"later-{number}"), operator))
        for step in steps:
            story.play(step)
        expected.update({story.ending: 1, "turns": story.turns})
    for story in stories[-2:]:  # the reconciler finishes these
        assert eventually(lambda story=story: story.customer.history()["notices"])[0]["text"] == "Frozen."
    assert figures() == expected + Counter(turns=1)
    [receipt] = eventually(lambda: operator.get("/v1/operator/audit?action=receipt&customer=later-2").json()["records"])
    assert (receipt["actor"], receipt["details"]["amount"]) == ("desk", "3") and receipt["proposal_id"]

    erased = stories[1].customer  # one of its two cards is still open
    erased.http.delete(f"/v1/conversations/{erased.conversation}").raise_for_status()
    eventually(lambda: not operator.get("/v1/operator/traces?customer=story-1").json()["traces"])
    assert figures() == expected + Counter(turns=2)
