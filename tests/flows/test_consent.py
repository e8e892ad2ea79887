"""A no is never acted on, and no request is dropped without a word."""

import json

import pytest
import redis

from tests.support.customer import proposed

BOTH = "Cancel SO-10088 and resend the invoice for SO-10087"
INVOICE = ["I need a company invoice for SO-10089", "Harbour Pine Ltd", "91330106MA2B7K9X4Q"]


def states(customer):
    return list({p["id"]: p["state"] for turn in customer.history()["turns"] for p in turn["proposals"]}.values())


@pytest.mark.parametrize(
    ("asked", "reply"),
    [
        ([BOTH], "yeah, neither"),
        ([BOTH], "ok cancel it but don't send the invoice"),
        ([BOTH, "yes"], "the first one 👎"),
        ([BOTH, "yes"], "cancel"),
        (INVOICE, "please correct the tax id"),
        (["Cancel SO-10088"], "ok 👎"),
        (["Cancel SO-10088"], "ok I need help"),
        (["取消 SO-10088"], "好的，没事了"),
        (["修改 SO-10088 的收货地址", "上海市徐汇区漕溪北路18号502室"], "确认一下地址"),
        (["SO-10088 换个颜色", "orders.change_items", "黑色"], "好的，取消订单"),
    ],
)
def test_what_is_no_plain_yes_writes_nothing(writable_desk, asked, reply):
    customer = writable_desk.customer()
    customer.say(*asked)
    assert "pending" in states(customer)
    customer.say(reply)
    assert set(states(customer)) <= {"pending", "rejected", "superseded"}


@pytest.mark.parametrize("replies", [["確認"], ["👍", "yes"], ["ya", "yes"], ["ok I need help", "ok", "confirm"]])
def test_a_plain_yes_confirms_even_after_one_that_was_not(writable_desk, replies):
    customer = writable_desk.customer()
    customer.say("Cancel SO-10088", *replies[:-1])
    assert states(customer) == ["pending"]
    customer.say(replies[-1])
    assert len(writable_desk.refunds("SO-10088")) == 1


def test_a_decline_names_what_it_was_about(desk):
    customer = desk.customer()
    cancel, resend = customer.say(BOTH)["proposals"]
    reply = customer.reject(resend)["reply"]
    assert "INV-5001" in reply and "SO-10088" not in reply
    assert "Cancel order SO-10088" in customer.say("no")["reply"]
    assert "will go back" in cancel["text"] and "will go back" not in customer.confirm(cancel)["reply"]


def test_a_no_after_the_write_is_told_that_it_is_too_late(writable_desk):
    reply = writable_desk.customer().say("Cancel SO-10088", "yes", "no, don't do it")["reply"]
    assert "already confirmed" in reply and "is cancelled" in reply


def test_a_second_claim_leaves_the_first_open(desk):
    customer = desk.customer()
    lamp = proposed(customer.say("the lamp in SO-10089 is damaged"))
    mug = proposed(customer.say("the mug is missing"))
    assert [(p["arguments"]["item_ids"], p["arguments"]["kind"]) for p in (lamp, mug)] == [
        (["IT-2301"], "damaged"),
        (["IT-2401"], "missing"),
    ]
    assert states(customer) == ["pending", "pending"]


def test_a_request_that_replaces_another_says_so(desk):
    customer = desk.customer()
    first = proposed(customer.say("return the lamp from SO-10089"))
    reply = customer.say("where is SO-10086", "return the mug from SO-10089")["reply"]
    assert "dropped the earlier request" in reply and first["text"].partition("?")[0] in reply
    assert states(customer) == ["superseded", "pending"]


@pytest.mark.parametrize("later", [{"mood": "calm"}, {"language": "ja"}, {"writes": {"novel": 1}}])
def test_a_state_that_a_later_release_stored_is_carried_on(desk, later):
    customer = desk.customer()
    customer.say("cancel SO-10088")
    with redis.from_url(desk.environment["SWITCHDESK_REDIS_URL"]) as store:
        key = f"sd:c:{customer.conversation}"
        for field, more in (("memory", later), ("out:1", {"form": {}}), ("in:1", {"photos": []})):
            store.hset(key, field, json.dumps(json.loads(store.hget(key, field)) | more))
    assert "won't do that" in customer.post("no", wait=10).json()["reply"]
    assert states(customer) == ["rejected"]
