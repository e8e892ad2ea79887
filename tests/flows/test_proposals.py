"""A proposal's life, through failures."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

from tests.support.customer import proposed
from tests.support.desk import eventually


def test_a_declined_proposal_cannot_be_confirmed(desk):
    customer = desk.customer()
    proposal = proposed(customer.say("cancel SO-10088"))
    assert customer.reject(proposal)["id"] == customer.reject(proposal)["id"]
    assert "Nothing has changed" in customer.confirm(proposal)["reply"]
    assert customer.history()["proposals"] == desk.refunds("SO-10088") == []


def test_a_changed_preview_is_proposed_again_and_rival_proposals_refund_once(writable_desk):
    customer = writable_desk.customer()
    stale = proposed(customer.say("cancel SO-10088"))
    writable_desk.shop("/orders/SO-10088/payment", payment_method_id="PM-MC-4444")
    fresh = proposed(customer.confirm(stale))
    assert "4242" in stale["text"] and "4444" in fresh["text"]
    assert writable_desk.shop("/orders/SO-10088")["status"] == "pending"

    rival = writable_desk.customer()
    confirmations = [(customer, fresh), (rival, proposed(rival.say("cancel SO-10088")))]
    with ThreadPoolExecutor(2) as pool:
        replies = [turn["reply"] for turn in pool.map(lambda pair: pair[0].confirm(pair[1]), confirmations)]
    assert sorted("already been cancelled" in reply for reply in replies) == [False, True]
    assert [r["payment_method_id"] for r in writable_desk.refunds("SO-10088")] == ["PM-VISA-4242", "PM-MC-4444"]


def test_a_confirmation_outlives_the_coordinator_that_took_it(battered_desk):
    customer = battered_desk.customer()
    proposal = proposed(customer.say("cancel SO-10088"))
    with battered_desk.frozen("shop"):
        turn = customer.http.post(f"/v1/proposals/{proposal['id']}/confirm").json()
        eventually(lambda: customer.http.get(f"/v1/turns/{turn['id']}").json()["status"] == "running")
        os.kill(battered_desk.state["pids"]["desk"], signal.SIGKILL)
    eventually(lambda: battered_desk.shop("/orders/SO-10088")["status"] == "cancelled")
    assert "is cancelled" in customer.wait(turn)["reply"]
    assert len(battered_desk.refunds("SO-10088")) == 1


def test_one_silent_specialist_does_not_sink_the_other_parts(battered_desk):
    customer = battered_desk.customer()
    with battered_desk.frozen("invoices"):
        reply = customer.say("Track SO-10086 and resend the invoice for SO-10087")["reply"]
    assert "SF1029384756" in reply and "can't help with invoices just now" in reply


def test_one_trace_id_crosses_processes_and_no_log_has_the_customers_words(desk):
    turn = desk.customer().say("change the address of SO-10088 to 77 Secret Lane, Leeds")

    def events(service):
        return {line["event"] for line in desk.log(service) if line.get("trace_id") == turn["trace_id"]}

    eventually(lambda: events("desk") == {"accepted", "finished"} and events("orders") == {"answered"})
    assert not any("Secret Lane" in path.read_text() for path in (desk.data_dir / "logs").iterdir())
