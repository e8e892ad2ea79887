"""Forbidden values, staff approval and switches, on a desk with one small specialist."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.customer import finished, proposed
from tests.support.desk import RunningDesk, eventually

CONTRACT = """\
contract: 1
name: wallet
version: 1.0.0
description: A wallet's balance and payouts.
tools:
  get_balance: {version: 1.0.0, permission: read, python: "wallet:get_balance"}
  pay_out:
    version: 1.0.0
    permission: write
    python: wallet:pay_out
    confirm: Pay out {amount}?
    approval: {amount: {above: 100}}
    forbid: [{when: {amount: {above: 1000}}, en: That is too much.}]
intents:
  balance:
    examples: [what is my balance, how much is in my wallet, show my balance, wallet balance]
    tool: get_balance
    reply: You have {balance}.
  payout:
    examples: [pay out 50, pay out 500, withdraw 20, make a payout of 5000]
    tool: pay_out
    slots: {amount: {pattern: '\\d+', ask: "How much?"}}
    reply: Paid {amount}.
"""
HANDLERS = '''\
from pathlib import Path

from router import Call


def get_balance() -> dict:
    """The balance."""
    return {"balance": 7}


def pay_out(call: Call, amount: int) -> dict:
    """Pay out."""
    with Path(__file__).with_name(call.identity.customer).open("a") as ledger:
        ledger.write(f"{amount} ")
    return {}
'''


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("wallet")
    (workspace / "contracts").mkdir()
    (workspace / "contracts/wallet.yaml").write_text(CONTRACT)
    (workspace / "wallet.py").write_text(HANDLERS)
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
    assert customer.history()["turns"][-1]["reply"] == "Paid 101."
    assert rule(operator, proposal, "deny").status_code == 409
    assert paid() == ["101"]


def test_a_denied_or_withdrawn_request_cannot_be_approved(customer, paid, operator, switchdesk):
    denied = proposed(customer.say("pay out 200"))
    customer.confirm(denied)
    assert f"{denied['id']}  test_a_denied" in switchdesk("approvals")
    assert "did not approve" in switchdesk("deny", denied["id"])
    withdrawn = proposed(customer.say("pay out 300"))
    customer.confirm(withdrawn)
    customer.reject(withdrawn)

    assert switchdesk("approve", denied["id"]) == "That proposal is not awaiting approval: denied."
    assert rule(operator, withdrawn, "approve").status_code == 409
    assert "no such" in switchdesk("approve", "non sense?")
    assert switchdesk("approvals") == "Nothing waits for approval.\n"
    assert paid() == []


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
        assert switchdesk("switch").splitlines() == ["on   writes", "off  wallet.get_balance", "on   wallet.pay_out"]
        eventually(lambda: "can't do that here" in customer.say("what is my balance")["reply"])
        assert customer.say("pay out 9")["proposals"]
    finally:
        switchdesk("switch", "wallet.get_balance", "on")
