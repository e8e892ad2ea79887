"""A request that only staff can carry out becomes a ticket."""

from datetime import UTC, datetime

from router.core import tickets
from router.core.tickets import Cause, TicketContext
from tests.support.customer import proposed


def test_staff_read_the_order_and_the_words_once_the_customer_confirms(desk):
    customer, words = desk.customer(), "I was charged twice for SO-10088"
    turn = customer.say(words)
    path = f"/v1/operator/conversations/{turn['conversation_id']}/ticket"
    staff = {"Authorization": f"Bearer {desk.token('operator-1', roles=['operator'])}"}
    assert proposed(turn)["ticket"] and customer.http.get(path, headers=staff).json()["ticket"] is None

    assert "Nothing has been changed" in customer.say("yes")["reply"]
    dossier = customer.http.get(path, headers=staff).json()
    assert dossier["ticket"]["causes"] == [{"reason": "request", "proposal_id": proposed(turn)["id"]}]
    [request] = dossier["requests"]
    assert (request["said"], request["proposal"]["arguments"]["order_id"]) == (words, "SO-10088")


def after(ticket):
    return TicketContext("c", "customer-1", ticket, datetime.now(UTC))


def test_a_repeated_request_changes_nothing_even_once_its_ticket_is_closed():
    cause = Cause(reason="request", proposal_id="p")
    ticket = tickets.ask(after(None), cause).ticket
    assert tickets.ask(after(ticket), cause) is None
    assert tickets.ask(after(tickets.close(after(ticket), "operator-1").ticket), cause) is None


def test_requests_are_bounded_and_leave_room_for_other_causes():
    ticket = None
    for number in range(tickets.MAX_CAUSES):
        ticket = tickets.ask(after(ticket), Cause(reason="request", proposal_id=str(number))).ticket
    assert tickets.ask(after(ticket), Cause(reason="request", proposal_id="more")) is None
    assert tickets.ask(after(ticket), Cause(reason="outcome_unknown", proposal_id="p")).events == ("updated",)
