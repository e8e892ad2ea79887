import json
import time

import pytest

from router.gateway.dead_letters import hindrance_of
from router.messages import DeadLetter
from tests.support.customer import proposed
from tests.support.dead_letters import LETTERS, letter_about, publish, queue_of, task


@pytest.fixture
def operator(desk):
    with desk.customer("staff-1", roles=["operator"]).http as http:
        yield http


async def dead(desk, operator, request, reported_by="orders"):
    """As a replica of another release would have reported it."""
    letter = DeadLetter(subject=queue_of(desk), reason="wire: unknown", body=json.dumps(request))
    await publish(desk, f"sd.dead.{reported_by}", letter.model_dump_json())
    return f"{LETTERS}/{letter_about(operator, request)['id']}"


async def test_a_task_that_is_still_unreadable_is_refused_again(desk, operator):
    request = task(desk, text="my words", colour="red")
    await publish(desk, queue_of(desk), json.dumps(request))
    letter = letter_about(operator, request)
    assert (letter["reported_by"], letter["type"], letter["hindrance"]) == ("orders", "task", None)
    assert "colour" in letter["reason"] and "my words" not in json.dumps(letter)

    assert operator.post(f"{LETTERS}/{letter['id']}/resend").json()["result"] == "rejected"
    again = letter_about(operator, request)
    assert again["id"] > letter["id"]
    assert [operator.delete(f"{LETTERS}/{each['id']}").status_code for each in (letter, again)] == [404, 204]


async def test_a_late_task_that_asks_for_a_write_is_answered_and_changes_nothing(desk, operator):
    request = task(desk, text="cancel SO-10088", intent="cancel", named={"order_id": "SO-10088"})
    path = await dead(desk, operator, request)
    assert operator.post(f"{path}/resend").json() == {"result": "answered", "status": "proposed"}
    assert desk.refunds("SO-10088") == []
    assert operator.post(f"{path}/resend").status_code == 404


async def test_an_execute_is_never_sent_again(desk, operator):
    proposal = proposed(desk.customer().say("Cancel my order SO-10088"))
    draft = {name: proposal[name] for name in ("tool", "arguments", "text")} | {"tool_version": "1.0.0"}
    request = task(desk, type="execute", proposal_id=proposal["id"], draft=draft, deadline=time.time() + 60)
    path = await dead(desk, operator, request)
    refusal = operator.post(f"{path}/resend")
    assert (refusal.status_code, refusal.json()["code"]) == (409, "dead_letter_write")
    assert desk.refunds("SO-10088") == []
    operator.delete(path).raise_for_status()


async def test_pages_go_back_over_gaps(desk, operator):
    requests = [task(desk) for _ in range(30)]
    letters = [DeadLetter(subject="sd.alive.x", reason="", body=json.dumps(each)) for each in requests]
    await publish(desk, "sd.dead.orders", *(letter.model_dump_json() for letter in letters))
    operator.delete(f"{LETTERS}/{letter_about(operator, requests[-1])['id'] - 1}").raise_for_status()
    first = operator.get(LETTERS).json()
    found = (first["letters"] + operator.get(LETTERS, params={"before": first["next"]}).json()["letters"])[:29]
    assert [each["trace_id"] for each in found] == [r["trace_id"] for r in requests[::-1] if r is not requests[-2]]
    for each in found:
        operator.delete(f"{LETTERS}/{each['id']}").raise_for_status()


@pytest.mark.parametrize(
    ("subject", "body", "hindrance"),
    [
        ("sd.wake", '{"conversation_id": "c1", "wire": 2}', None),
        ("sd.wake", '{"conversation_id": 7}', "unreadable"),
        ("sd.task.orders.v1_0_0", '{"type": "recheck"}', None),
        ("sd.task.orders.v1_0_0", '{"type": "task", "type": "execute"}', "write"),
        ("sd.task.orders.v1_0_0", '{"type": "refund"}', "unreadable"),
        ("sd.task.orders.v1_0_0", '{"type": "task", "text": "cut sho', "unreadable"),
        ("sd.task.invoices.v1_0_0", '{"type": "task"}', "foreign"),
        ("sd.result.orders.a.b", '{"type": "outcome"}', "stale"),
    ],
)
def test_only_what_is_known_to_read_may_go_again(subject, body, hindrance):
    assert hindrance_of(DeadLetter(subject=subject, reason="", body=body), "orders") == hindrance
