"""An upgrade: the released code uses a desk and stops, then today's starts on the same workspace and data.

The data is written on each run, so nothing in it has had time to expire. Each test has a conversation of its own.
"""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import httpx
import pytest

from router.evals.loading import load_cases
from router.evals.running import run_against
from router.testing import ThrowawayDesk
from tests.release import breaks
from tests.release.versions import HERE, TODAY
from tests.support.desk import eventually


@dataclass
class Upgraded:
    """Today's desk, called with the tokens that the released one signed."""

    desk: ThrowawayDesk
    workspace: Path
    before: dict

    def call(self, method, path, body=None):
        token = self.before["operator" if path.startswith("/v1/operator/") else "customer"]
        return self.desk.request(token, method, path, body)

    def last_turn(self, name):
        return self.before["turns"][name][-1]

    def proposal(self, name):
        [proposal] = self.before["turns"][name][0]["proposals"]
        return proposal["id"]

    def say(self, name, text):
        path = f"/v1/conversations/{self.last_turn(name)['conversation_id']}/turns?wait=60"
        return self.call("POST", path, {"text": text})

    def shop(self, path):
        made = self.desk.environment
        headers = {"Authorization": f"Bearer {made['SHOP_TOKEN']}", "X-Customer-Id": "customer-1"}
        return httpx.get(made["SHOP_URL"] + path, headers=headers, timeout=60).raise_for_status().json()

    def refunds(self, order_id):
        return [refund["amount"] for refund in self.shop("/refunds")["refunds"] if refund["order_id"] == order_id]

    def redeemed(self, points):
        writes = map(json.loads, (self.workspace / "agents" / "redeemed.jsonl").read_text().splitlines())
        return [write for write in writes if write["points"] == points]


@pytest.fixture(scope="module")
def started(released, tmp_path_factory):
    """The desk, and what it showed before any test changed that."""
    root = tmp_path_factory.mktemp("upgrade").resolve()
    workspace = released.copy_workspace(root / "workspace")
    shutil.copy(HERE / "added" / "points.yaml", workspace / "contracts")
    shutil.copy(HERE / "added" / "points.py", workspace / "agents")
    before = released.run("write_data.py", workspace, root / "data")
    with ThrowawayDesk(workspace, {"PYTHONPATH": str(TODAY.root)}, data_dir=root / "data") as desk:
        upgraded = Upgraded(desk, workspace, before)
        yield upgraded, {path: first_answer(upgraded, path) for path in before["shown"]}


@pytest.fixture
def upgraded(started):
    return started[0]


def first_answer(upgraded, path):
    """An index that is being rebuilt answers 503 for a moment. Any other error is kept, for the test to show."""
    headers = {"Authorization": f"Bearer {upgraded.before['operator' if '/operator/' in path else 'customer']}"}

    def answered():
        response = httpx.get(upgraded.desk.url + path, headers=headers, timeout=60, verify=False)
        return response.status_code != 503 and [response.json() if response.is_success else response.text]

    return eventually(answered)[0]


def test_conversations_facts_tickets_approvals_switches_and_traces_read_as_they_did(started):
    upgraded, after = started
    for shown in (upgraded.before["shown"], after):  # facts that were given together come in no set order
        shown["/v1/memory"]["facts"].sort(key=lambda fact: fact["name"])
    assert [
        line for path, old in upgraded.before["shown"].items() for line in breaks.in_data(old, after[path], path)
    ] == []


def test_every_audit_record_is_kept(upgraded):
    old = upgraded.before["audit"]
    assert upgraded.proposal("returned") in {record["proposal_id"] for record in old}
    new = {record["id"]: record for record in upgraded.call("GET", "/v1/operator/audit?limit=500")["records"]}
    assert list(breaks.in_data({record["id"]: record for record in old}, new, "audit")) == []


def test_a_conversation_goes_on_about_the_same_order(upgraded):
    turn = upgraded.say("history", "Has it shipped?")
    assert turn["number"] == 3 and "SF1029384756" in turn["reply"]


def test_a_remembered_title_is_used(upgraded):
    conversation = upgraded.call("POST", "/v1/conversations")["id"]
    message = {"text": "I need an invoice for SO-10089"}
    [proposal] = upgraded.call("POST", f"/v1/conversations/{conversation}/turns?wait=60", message)["proposals"]
    assert {"title": "Acme Trading Ltd", "tax_id": "91310000MA1FL8XQ30"}.items() <= proposal["arguments"].items()


def test_an_open_question_takes_its_answer(upgraded):
    assert upgraded.last_turn("question")["choices"]
    [proposal] = upgraded.say("question", "the lamp")["proposals"]
    assert proposal["tool"] == "request_return"
    assert {"order_id": "SO-10089", "item_ids": ["IT-2301"]}.items() <= proposal["arguments"].items()


def test_an_open_proposal_is_confirmed_in_words(upgraded):
    assert upgraded.shop("/orders/SO-10088")["status"] == "pending"
    assert "199.00" in upgraded.say("proposal", "yes")["reply"]
    assert upgraded.shop("/orders/SO-10088")["status"] == "cancelled"


def test_an_open_proposal_is_confirmed_by_button_and_todays_code_runs_the_released_workspace(released, upgraded):
    assert upgraded.redeemed(300) == []
    upgraded.call("POST", f"/v1/proposals/{upgraded.proposal('button')}/confirm?wait=60")
    [old], [new] = upgraded.redeemed(100), upgraded.redeemed(300)
    assert (new["key"], new["caller"]) == (upgraded.proposal("button"), ["customer-1", [], "en"])
    assert Path(old["router"]).is_relative_to(released.root / "router")
    assert Path(new["router"]).is_relative_to(TODAY.root / "router")
    assert Path(new["agents"]).is_relative_to(upgraded.workspace)


def test_a_waiting_request_is_carried_out_once_staff_approve(upgraded):
    assert upgraded.redeemed(900) == []
    turn = upgraded.call("POST", f"/v1/operator/approvals/{upgraded.proposal('approval')}/approve?wait=60")
    assert "redeemed 900 points" in turn["reply"]
    assert [write["key"] for write in upgraded.redeemed(900)] == [upgraded.proposal("approval")]


def test_the_shop_keeps_a_write_and_confirming_it_again_does_not_repeat_it(upgraded):
    assert upgraded.refunds("SO-10087") == ["699.00"]
    again = upgraded.call("POST", f"/v1/proposals/{upgraded.proposal('returned')}/confirm?wait=60")
    assert again["id"] == upgraded.last_turn("returned")["id"]
    assert upgraded.refunds("SO-10087") == ["699.00"]


def test_a_waiting_ticket_is_claimed_answered_and_closed(upgraded):
    path = f"/conversations/{upgraded.last_turn('ticket')['conversation_id']}"
    [old] = upgraded.before["shown"]["/v1/operator/tickets"]["tickets"]
    upgraded.call("POST", f"/v1/operator{path}/claim")
    upgraded.call("POST", f"/v1/operator{path}/messages", {"text": "How can I help?"})
    closed = upgraded.call("POST", f"/v1/operator{path}/close")
    assert (closed["id"], closed["state"]) == (old["id"], "closed")
    assert "How can I help?" in [notice["text"] for notice in upgraded.call("GET", f"/v1{path}")["notices"]]


def test_a_tool_that_was_switched_off_stays_off_until_it_is_switched_on(upgraded):
    assert upgraded.say("facts", "resend the invoice for SO-10087")["proposals"] == []
    upgraded.call("PUT", "/v1/operator/switches/invoices.resend_invoice", {"on": True})
    [proposal] = eventually(lambda: upgraded.say("facts", "resend the invoice for SO-10087")["proposals"], 10)
    assert proposal["tool"] == "resend_invoice"


def test_a_trace_replays(upgraded):
    replay = upgraded.call("POST", f"/v1/operator/traces/{upgraded.before['turns']['history'][0]['trace_id']}/replay")
    assert (replay["impossible"], replay["unrecorded"]) == ("", []) and "SF1029384756" in replay["reply"]


def test_a_released_eval_case_is_played_from_python(upgraded):
    first = load_cases(upgraded.workspace / "contracts" / "evals" / "golden_lookups.yaml")[:1]
    assert [(result.passed, list(result.failures)) for result in run_against(upgraded.desk, first).results] == [
        (True, [])
    ]


def test_every_route_takes_and_gives_what_it_did(upgraded):
    old = upgraded.before["openapi"]
    assert "/v1/operator/audit" in old["paths"]
    assert list(breaks.in_api(old, upgraded.call("GET", "/openapi.json"))) == []
