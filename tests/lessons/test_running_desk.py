"""Lessons on a real desk: what they leave alone, and what is recorded of them."""

import asyncio

import pytest
from typer.testing import CliRunner

from router.cli.main import app
from router.contract.loading import contract_paths, load_contract
from router.replay.running import replay
from router.settings import Settings
from tests.support.customer import proposed
from tests.support.desk import ROOT, eventually
from tests.support.traces import trace_of

LESSONS = "/v1/operator/lessons"
ANSWER = "We do, for {topics} <b>5</b> yuan. Write to gifts@example.com."
TAUGHT = {
    "wrap": {"questions": ["Do you offer gift wrapping?"], "answers": {"en": ANSWER}},
    "words": {"questions": ["the lamp", "Acme Trading Ltd"], "answers": {"en": "Swallowed."}},
    "consent": {"questions": ["yes cancel it"], "intent": "orders.list"},
    "yeet": {"questions": ["yeet SO-10086"], "intent": "orders.cancel"},
}


@pytest.fixture(scope="module")
def staff(desk):
    with desk.customer("teacher", roles=["operator"]).http as http:
        for name, lesson in TAUGHT.items():
            http.put(f"{LESSONS}/{name}", json={"lesson": lesson, "accept_warnings": True}).raise_for_status()
        eventually(lambda: desk.customer().say("yeet SO-10088")["proposals"])
        yield http
        for each in http.get(LESSONS).json()["lessons"]:
            http.delete(f"{LESSONS}/{each['id']}", params={"revision": each["revision"]}).raise_for_status()
        eventually(lambda: desk.customer().say("Do you offer gift wrapping?")["reply"] != ANSWER)


def test_a_lesson_only_proposes_and_takes_no_consent(writable_desk, staff):
    customer = writable_desk.customer()
    proposed(customer.say("yeet SO-10088"))
    assert customer.say("Do you offer gift wrapping?")["reply"] == ANSWER
    proposed(customer.say("yes cancel it"))  # the last reply did not show it, so it is shown again
    assert writable_desk.refunds("SO-10088") == []
    customer.say("yes cancel it")
    assert len(writable_desk.refunds("SO-10088")) == 1


def test_an_open_question_keeps_its_answer_and_outlives_an_aside(desk, staff):
    customer = desk.customer()
    assert customer.say("I want to return something from SO-10089")["choices"]
    assert ANSWER in customer.say("Do you offer gift wrapping?")["reply"]
    assert "lamp" in proposed(customer.say("the lamp"))["text"].lower()
    customer = desk.customer()
    customer.say("I need a company invoice for SO-10089")
    assert "Swallowed" not in customer.say("Acme Trading Ltd")["reply"]


@pytest.mark.parametrize(("text", "lesson"), [("is gift wrapping available", "wrap"), ("yeet SO-10088", "yeet")])
def test_a_trace_names_the_lesson_and_replays_without_the_store(desk, staff, classroom, text, lesson):
    trace = trace_of(desk, desk.customer().say(text))
    route = next(span for span in trace.spans if span.kind == "route")
    assert route.attributes["stage"] == "lesson" and f'"lesson":"{lesson}"' in route.output
    files = [load_contract(path) for path in contract_paths(ROOT)]
    again = asyncio.run(replay(trace, Settings(workspace=ROOT), files, classroom.catalog))
    assert (again.impossible, again.departures, again.unrecorded) == ("", (), ())


def test_a_collision_is_refused_until_it_is_accepted_and_the_trail_holds_no_question(staff):
    lesson = {"questions": ["Are you open on Sunday?"], "answers": {"en": "Ask zed@example.com."}}
    assert staff.put(f"{LESSONS}/zoo", json={"lesson": lesson}).json()["code"] == "lesson_collides"
    query = {"action": "teach_lesson", "actor": "teacher"}

    def records():
        found = staff.get("/v1/operator/audit", params=query).json()["records"]
        return found if found and found[0]["outcome"] == "refused" else None

    assert [each["details"] for each in eventually(records)[:2]] == [
        {"id": "zoo", "answer_en": "Ask [EMAIL].", "code": "lesson_collides"},
        {"id": "yeet", "intent": "orders.cancel", "accept_warnings": "true"},
    ]


def test_each_kind_of_miss_is_listed_until_its_conversation_is_erased(desk, staff):
    customer = desk.customer("customer-2")
    expected = {
        "Do you deliver to Antarctica by drone?": "no_passage",
        "Tell me a joke about penguins": "out_of_scope",
        "What are your opening hours?": "rated_down",
    }
    turn = customer.say(*expected)
    customer.http.put(f"/v1/turns/{turn['id']}/rating", json={"rating": "down"}).raise_for_status()

    def listed():
        gaps = staff.get("/v1/operator/gaps", params={"limit": 500}).json()["gaps"]
        causes = {each["text"]: gap["causes"] for gap in gaps for each in gap["variants"]}
        return [text for text, cause in expected.items() if cause in causes.get(text, ())]

    eventually(lambda: listed() == list(expected))
    customer.http.delete(f"/v1/conversations/{customer.conversation}").raise_for_status()
    eventually(lambda: listed() == [])  # traces are erased in the background


def test_the_command_lists_them(desk, staff):
    options = ["--url", desk.url, "--token", desk.token("teacher", roles=["operator"])]
    assert "orders.cancel  yeet {order_id}" in CliRunner().invoke(app, ["lessons", *options]).output


def test_with_a_model_a_lesson_does_the_same_and_costs_no_call(modelled_desk, model):
    with modelled_desk.customer("teacher", roles=["operator"]).http as http:
        revisions = {
            name: http.put(f"{LESSONS}/{name}", json={"lesson": TAUGHT[name]}).raise_for_status().json()["revision"]
            for name in ("yeet", "wrap")
        }
        try:
            model.play(lambda _: "I don't know.")
            eventually(lambda: modelled_desk.customer().say("Do you offer gift wrapping?")["reply"] == ANSWER)
            turns = [modelled_desk.customer().say(text) for text in ("is gift wrapping available", "yeet SO-10088")]
            assert turns[0]["reply"] == ANSWER and "SO-10088" in proposed(turns[1])["text"]
            assert [trace_of(modelled_desk, turn).head.usage.model_calls for turn in turns] == [0, 0]
        finally:
            for name, revision in revisions.items():
                http.delete(f"{LESSONS}/{name}", params={"revision": revision}).raise_for_status()
        eventually(lambda: modelled_desk.customer().say("Do you offer gift wrapping?")["reply"] != ANSWER)
