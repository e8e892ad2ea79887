from itertools import islice

import httpx
import pytest

from tests.support.customer import proposed


def test_a_turn_is_accepted_at_once_and_finishes_later(desk):
    customer = desk.customer()
    with desk.frozen("orders"):
        accepted = customer.post("where is SO-10086")
        waited = customer.post("thanks", wait=0.05)
    assert (accepted.status_code, accepted.json()["status"], waited.status_code) == (202, "queued", 202)
    assert "SF1029384756" in customer.wait(accepted.json())["reply"]


def test_an_idempotency_key_gives_the_same_turn(desk):
    customer = desk.customer()
    first, again = (customer.post("hello", wait=30, key="k1").json() for _ in range(2))
    assert first == again
    assert customer.post("something else", key="k1").json()["code"] == "idempotency_mismatch"
    assert len(customer.history()["turns"]) == 1


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b'{"text": ""}', 422, "empty"),
        (b'{"text": " \\n\\u200b"}', 422, "empty"),
        (b'{"text": "%s"}' % (b"a" * 8_001), 422, "8000"),
        (b'{"text": "\\ud800"}', 422, "body.text"),
        (b'{"text": 5}', 422, "string"),
        (b'{"text": ', 422, "JSON"),
        (b'{"text": "hi", "padding": "%s"}' % (b"a" * 65_536), 413, "65,536"),
        (iter([b'{"text": "', b"a" * 70_000, b'"}']), 413, "65,536"),
    ],
    ids=range(8),
)
def test_bad_input_gets_a_problem_that_names_the_cause(desk, body, status, cause):
    customer = desk.customer()
    path = f"/v1/conversations/{customer.conversation}/turns"
    answer = customer.http.post(path, content=body, headers={"Content-Type": "application/json"})
    assert (answer.status_code, answer.headers["Content-Type"]) == (status, "application/problem+json")
    assert cause in answer.json()["detail"]
    assert customer.history()["turns"] == []


@pytest.mark.parametrize(
    "text", ["订单" * 4_000, "cancel SO-10088, " * 470, "to 1 " * 1_600, "{topics} %s \\1"], ids=range(4)
)
def test_the_longest_and_oddest_messages_are_answered(desk, text):
    turn = desk.customer().say(text)
    assert turn["text"] == text.strip()
    assert "went wrong" not in turn["reply"] and "出了点问题" not in turn["reply"]


def test_too_many_waiting_turns_are_refused_and_the_rest_finish(desk):
    customer = desk.customer()
    with desk.frozen("orders"):
        answers = [customer.post("where is SO-10086") for _ in range(21)]
    assert [answer.status_code for answer in answers] == [202] * 20 + [429]
    assert answers[-1].headers["Retry-After"]
    assert customer.wait(answers[-2].json())["number"] == 20


def test_a_turns_events_stream_in_order_and_resume(desk):
    customer = desk.customer()
    with desk.frozen("invoices"):
        turn = customer.post("Track SO-10086 and resend the invoice for SO-10087").json()
        stream, events = customer.events(f"/v1/turns/{turn['id']}/events"), []
        while not events or events[-1][1]["type"] != "text":  # the first part does not wait for the second
            events.append(next(stream))
    events += stream
    kinds = [event["type"] for _, event in events]
    assert list(dict.fromkeys(kinds)) == ["accepted", "routing", "tool", "text", "proposal", "finished"]
    assert "\n\n".join(e["text"] for _, e in events if e["type"] == "text") == events[-1][1]["turn"]["reply"]
    for skipped in (2, len(events) - 1):
        assert list(customer.events(f"/v1/turns/{turn['id']}/events", events[skipped - 1][0])) == events[skipped:]
    assert [e["type"] for _, e in customer.events(f"/v1/turns/{turn['id']}/events", events[-1][0])] == ["finished"]


def test_a_conversations_stream_follows_on_from_its_history(desk):
    customer = desk.customer()
    proposal = proposed(customer.say("cancel SO-10088"))
    path, after = f"/v1/conversations/{customer.conversation}/events", customer.history()["last_event_id"]
    customer.reject(proposal)
    events = list(islice(customer.events(path, after), 5))
    assert [number for number, _ in events] == list(range(after + 1, after + 6))
    assert {"type": "proposal_state", "proposal_id": proposal["id"], "state": "rejected"} in [e for _, e in events]
    assert [event["type"] for _, event in customer.events(path, after + 1_000)] == ["reset"]


def test_a_long_conversation_is_paged_and_old_events_end_cleanly(desk):
    customer = desk.customer("pager")
    first = customer.say("hello")
    customer.say(*["thanks"] * 169)
    numbers, page = [], customer.history()
    while True:
        numbers[:0] = [turn["number"] for turn in page["turns"]]
        if page["earlier"] is None:
            break
        page = customer.history(before=page["earlier"])
    assert numbers == list(range(1, 171))
    assert [e["type"] for _, e in customer.events(f"/v1/conversations/{customer.conversation}/events", 0)] == ["reset"]
    assert [e["turn"]["reply"] for _, e in customer.events(f"/v1/turns/{first['id']}/events")] == [first["reply"]]


def test_conversations_are_listed_latest_first_in_pages(desk):
    customers = [desk.customer("lister") for _ in range(3)]
    for customer in customers:
        customer.say("hello")
    http = customers[0].http
    first = http.get("/v1/conversations", params={"limit": 2}).json()
    rest = http.get("/v1/conversations", params={"cursor": first["next_cursor"]}).json()
    listed = [entry["id"] for entry in first["conversations"] + rest["conversations"]]
    assert listed == [customer.conversation for customer in reversed(customers)]
    assert rest["next_cursor"] is None


def test_the_openapi_document_describes_errors_as_problems(desk):
    operation = httpx.get(f"{desk.url}/openapi.json").json()["paths"]["/v1/conversations/{id}/turns"]["post"]
    assert set(operation["responses"]) == {"200", "202", "default"}
    assert "application/problem+json" in operation["responses"]["default"]["content"]
    assert operation["security"] == [{"token": []}]
