"""An operator in a conversation on a running desk."""

import subprocess

import pytest

from tests.support.customer import proposed
from tests.support.desk import eventually


@pytest.fixture
def operator(desk):
    with desk.customer("operator-1", roles=["operator"]).http as http:
        yield http
        http.put("/v1/operator/presence", json={"on_duty": False})


def act(operator, conversation, action, **body):
    return operator.post(f"/v1/operator/conversations/{conversation}/{action}", json=body).raise_for_status().json()


def test_a_yes_to_an_operator_confirms_nothing(writable_desk, operator):
    customer = writable_desk.customer()
    proposal = proposed(customer.say("Cancel SO-10088"))
    act(operator, customer.conversation, "claim")
    act(operator, customer.conversation, "messages", text="Is it the desk lamp?")
    turn = customer.post("yes", wait=45).json()
    assert (turn["status"], turn["silent"], turn["reply"], turn["routes"]) == ("done", True, "", ["human"])
    assert customer.history()["with_staff"] and writable_desk.refunds("SO-10088") == []

    assert "is cancelled" in customer.confirm(proposal)["reply"]
    act(operator, customer.conversation, "close")


def test_nor_does_a_yes_that_crosses_the_hand_back(writable_desk, operator):
    customer = writable_desk.customer()
    proposal = proposed(customer.say("Cancel SO-10088"))
    act(operator, customer.conversation, "claim")
    act(operator, customer.conversation, "messages", text="Is that all?")
    act(operator, customer.conversation, "close")
    assert proposed(customer.say("yes"))["id"] == proposal["id"] and writable_desk.refunds("SO-10088") == []
    assert "is cancelled" in customer.say("yes")["reply"]


@pytest.mark.parametrize(("asked", "answered"), [(True, False), (True, True), (False, False)])
def test_a_message_left_unanswered_at_the_hand_back_is_asked_for_again(desk, operator, asked, answered):
    customer = desk.customer()
    customer.say("hello")
    act(operator, customer.conversation, "claim")
    if asked:
        customer.post("Where is SO-10086?", wait=45)
    if answered:
        act(operator, customer.conversation, "messages", text="On its way.")
    act(operator, customer.conversation, "close")
    assert ("send it again" in customer.history()["notices"][-1]["text"]) == (asked and not answered)
    summary = operator.get(f"/v1/operator/conversations/{customer.conversation}/ticket").json()["summary"]
    assert [(each["text"], each["to_staff"]) for each in summary["requests"]] == [("Where is SO-10086?", True)] * asked


@pytest.mark.parametrize(
    ("said", "again"),
    [(["Thanks, bye!"], False), (["好的，谢谢"], False), (["thanks, and SO-10086?"], True), (["Why?", "thanks"], True)],
)
def test_a_goodbye_is_not_asked_for_again(desk, operator, said, again):
    customer = desk.customer()
    customer.say("hello")
    act(operator, customer.conversation, "claim")
    for text in said:
        customer.post(text, wait=45)
    act(operator, customer.conversation, "close")
    assert ("\n" in customer.history()["notices"][-1]["text"]) == again


def test_a_ticket_passes_only_to_a_colleague_on_duty_and_only_staff_see_who_wrote(desk, operator):
    customer, colleague = desk.customer(), desk.customer("colleague", roles=["operator"]).http
    customer.say("hello")
    path = f"/v1/operator/conversations/{customer.conversation}"
    act(operator, customer.conversation, "claim")
    assert operator.post(f"{path}/release", json={"to": "colleague"}).json()["code"] == "not_on_duty"
    colleague.put("/v1/operator/presence", json={})
    assert operator.post(f"{path}/release", json={"to": "colleague"}).json()["operator"] == "colleague"
    assert colleague.put("/v1/operator/presence", json={"on_duty": False}).json()["unanswered"] == 1
    assert operator.post(f"{path}/messages", json={"text": "Me again."}).status_code == 409
    number = colleague.post(f"{path}/messages", json={"text": "Hello."}).json()["number"]
    assert operator.get(f"{path}/ticket").json()["written_by"] == {str(number): "colleague"}
    assert "colleague" not in str(customer.history()["notices"])
    act(colleague, customer.conversation, "close")


def test_a_note_is_read_only_with_the_ticket_and_audited_without_its_words(desk, operator):
    customer, words = desk.customer(), "Suspected of zebra smuggling"
    customer.say("hello")
    path, before = f"/v1/operator/conversations/{customer.conversation}", customer.history()
    note = act(operator, customer.conversation, "notes", text=words)
    assert operator.get(f"{path}/ticket").json()["notes"] == [note] and note["operator"] == "operator-1"
    assert customer.history() == before
    for text in (" ", "x" * 2001):
        assert operator.post(f"{path}/notes", json={"text": text}).status_code == 422
    trail = operator.get("/v1/operator/audit", params={"conversation_id": customer.conversation}).text
    assert "add_note" in trail and "zebra" not in trail


def test_a_turn_in_flight_is_still_the_bots(desk, operator):
    customer = desk.customer()
    with desk.frozen("orders"):
        turn = customer.post("Where is SO-10086?").json()
        act(operator, customer.conversation, "claim")
    assert "SF1029384756" in customer.wait(turn)["reply"]
    act(operator, customer.conversation, "close")


def test_with_nobody_on_duty_the_customer_is_told_and_the_bot_goes_on(desk, operator):
    customer = desk.customer()
    for other in operator.put("/v1/operator/presence", json={"on_duty": False}).json()["on_duty"]:
        desk.customer(other, roles=["operator"]).http.put("/v1/operator/presence", json={"on_duty": False})
    assert "None of our staff is on duty" in customer.say("hello", "I want to talk to a person")["reply"]
    assert "SF1029384756" in customer.say("Where is SO-10086?")["reply"]
    dossier = operator.get(f"/v1/operator/conversations/{customer.conversation}/ticket").json()
    assert (dossier["ticket"]["state"], dossier["facts"]) == ("waiting", {"order_id": "SO-10086"})
    assert [each["text"] for each in dossier["summary"]["requests"]] == [
        "I want to talk to a person",
        "Where is SO-10086?",
    ]

    operator.put("/v1/operator/presence", json={})
    assert "on duty" not in customer.say("I want to talk to a person")["reply"]


def test_the_terminal_chat_shows_staff_as_they_speak(desk, operator):
    command = [*desk.command, "chat", "--url", desk.url, "--token", desk.token("terminal")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=desk.env, text=True) as chat:
        own = desk.customer("terminal").http
        conversation = eventually(lambda: own.get("/v1/conversations").json()["conversations"])[0]["id"]
        act(operator, conversation, "claim")
        act(operator, conversation, "messages", text="[red]Hello[/red]\x1b[2J")
        shown = [chat.stdout.readline() for _ in range(4)]
        assert shown[2] == "Staff: [red]Hello[/red][2J\n"
        assert chat.communicate("Where is my order?\n")[0] == ""
    assert chat.returncode == 0
    act(operator, conversation, "close")
