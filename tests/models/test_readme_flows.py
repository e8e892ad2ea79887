"""The README's flows under models that are of no help: down, hanging, and real but tiny."""

import os
import socket

import pytest

from router.testing import Reply, ScriptedModel
from tests.support.customer import proposed
from tests.support.desk import RunningDesk

ALWAYS_MODELS = {"SWITCHDESK_LOCAL_ROUTING": "false", "SWITCHDESK_SKILLS_FIRST": "false"}
REAL_URL = os.environ.get("TEST_MODEL_URL")
REAL_MODEL = os.environ.get("TEST_MODEL", "HuggingFaceTB/SmolLM2-135M-Instruct")
TITLE, TAX_ID = "Harbour Lane Trading Ltd", "91310000MA1FL8XQ30"


def walk_through_the_readme(desk):
    """The turns, each checked against the shop itself."""
    turns = []

    def say(customer, text):
        turns.append(turn := customer.say(text))
        print(f"{turn['level']}, {turn['usage']['model_calls']} model calls: {text} -> {turn['reply']!r}")
        return turn

    for text in ("我的订单 SO-10086 发货了吗", "Where is SO-10086?", "Where is my order SO-10086, and is it heavy?"):
        assert "SF1029384756" in say(desk.customer(), text)["reply"]

    customer, sent = desk.customer(), len(desk.shop("/outbox")["mails"])
    cancel, resend = say(customer, "Cancel SO-10088 and resend the invoice for SO-10087")["proposals"]
    assert (cancel["tool"], cancel["arguments"]["order_id"]) == ("cancel_order", "SO-10088")
    assert (resend["tool"], resend["arguments"]["order_id"]) == ("resend_invoice", "SO-10087")
    assert desk.refunds("SO-10088") == [] and len(desk.shop("/outbox")["mails"]) == sent
    customer.confirm(cancel)
    customer.confirm(resend)
    assert len(desk.refunds("SO-10088")) == 1 and len(desk.shop("/outbox")["mails"]) == sent + 1

    customer = desk.customer()
    assert proposed(say(customer, "Return the lamp from SO-10089"))["arguments"]["item_ids"] == ["IT-2301"]
    assert desk.shop("/orders/SO-10089")["status"] == "delivered"
    say(customer, "yes")
    assert desk.shop("/orders/SO-10089")["status"] == "return_requested"
    say(customer, "I need a company invoice for it")
    say(customer, TITLE)
    assert proposed(say(customer, TAX_ID))["tool"] == "issue_invoice"
    say(customer, "yes")
    assert desk.shop("/orders/SO-10089/invoice").items() >= {"title": TITLE, "tax_id": TAX_ID}.items()
    return turns


def failures_of(desk, model):
    entries = [entry for log in (desk.data_dir / "logs").glob("*.log") for entry in desk.log(log.stem)]
    return [entry["cause"] for entry in entries if entry.get("model") == model and "cause" in entry]


def test_they_complete_when_one_endpoint_is_down_and_the_other_hangs(tmp_path):
    with socket.socket() as deaf, ScriptedModel(lambda _: Reply("too late").after(3_600)) as hanging:
        deaf.bind(("127.0.0.1", 0))  # so that nothing else takes the port; it never listens
        env = ALWAYS_MODELS | {
            "OPENAI_BASE_URL": hanging.url,
            "SWITCHDESK_MODEL_SMALL": "down",
            "SWITCHDESK_MODEL_MAIN": "hanging",
            "SWITCHDESK_MODEL_SECONDS": "0.3",
            "SWITCHDESK_MODELS__BREAKER_SECONDS": "3600",
            "SWITCHDESK_MODELS__PROFILES__DOWN__BASE_URL": f"http://127.0.0.1:{deaf.getsockname()[1]}/v1",
            "SWITCHDESK_MODELS__STEPS__ROUTE__FALLBACK": "hanging",
            "SWITCHDESK_MODELS__STEPS__AGENT__FALLBACK": "down",
        }
        with RunningDesk(tmp_path / "data", env=env) as desk:
            turns = walk_through_the_readme(desk)
            assert "ConnectionRefusedError" in failures_of(desk, "down")
            assert "TimeoutError" in failures_of(desk, "hanging")
            assert turns[0]["level"] == "rules" and turns[0]["usage"]["model_calls"] > 0
            assert turns[2]["usage"]["model_calls"] == 0, "a silent endpoint is still being waited for"


@pytest.mark.skipif(not REAL_URL, reason="needs a real model: set TEST_MODEL_URL, as bench/README.md shows")
@pytest.mark.parametrize("settings", [{}, ALWAYS_MODELS], ids=["defaults", "always_models"])
def test_they_complete_with_a_real_model(tmp_path, settings):
    env = {"OPENAI_BASE_URL": REAL_URL, "SWITCHDESK_MODEL": REAL_MODEL, **settings}
    # A tiny model rambles until it is cut off, which on a CPU takes longer than a turn.
    env |= {f"SWITCHDESK_MODELS__STEPS__{step}__ANSWER_TOKENS": "48" for step in ("ROUTE", "AGENT")}
    with RunningDesk(tmp_path / "data", env=env) as desk:
        calls = sum(turn["usage"]["model_calls"] for turn in walk_through_the_readme(desk))
        failed = failures_of(desk, REAL_MODEL)
    print(f"{calls} model calls; failed: {failed}")
    assert calls and set(failed) <= {"TimeoutError"}, "the desk did not reach the model"
    if calls == len(failed):
        pytest.skip("the flows completed, but the model was too slow on this machine to finish any answer")
