"""Replicas of a specialist share its queue and its limits, drain when told to stop, and are missed when gone."""

import re
import signal

import pytest

from tests.support.desk import eventually
from tests.support.fleet import Fleet

BAKERY, GARAGE = "when does the bakery open", "when does the garage open"
UNAVAILABLE = "Sorry, I can't help with garage just now. Please try again in a moment."


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with Fleet(tmp_path_factory.mktemp("replicas"), slots=1, flags=["--scale", "bakery=3"]) as fleet:
        yield fleet


@pytest.fixture
def fleet(running):
    yield running
    running.kill_replicas()


def send(fleet, text, count=1):
    """Returns a way to wait for the replies."""
    customers = [fleet.desk.customer(f"customer-{number}") for number in range(count)]
    turns = [(customer, customer.post(text).json()) for customer in customers]
    return lambda: [customer.wait(turn)["reply"] for customer, turn in turns]


def test_status_shows_the_replicas_and_what_waits_for_them(fleet):
    with fleet.site.holding("/bakery/hours") as held:
        replies = send(fleet, BAKERY, 5)
        eventually(lambda: held() == 3)
        status = fleet.status()
    assert re.search(r"^bakery +1\.0\.0 +serving +3 +100% +3/3 +2$", status, re.MULTILINE), status
    assert re.search(r"^COORDINATOR .*\n\w+ .* bakery", status, re.MULTILINE), status
    assert replies() == ["bakery 1.0.0 opens"] * 5


def test_a_rate_limit_counts_the_calls_of_every_replica(fleet):
    with fleet.site.holding("/bakery/price") as held:
        replies = send(fleet, "what does the bakery charge", 9)
        eventually(lambda: held() == 3)  # one slot each, so all three have made a call
    assert sorted(reply == "bakery 1.0.0 charges" for reply in replies()) == [False] * 5 + [True] * 4
    assert sum("too often" in reply for reply in replies()) == 5
    assert fleet.site.paths.count("/bakery/price") == 4


def test_a_flooded_specialist_holds_up_no_other(fleet):
    fleet.garage("1.0.0")
    fleet.await_garage("1.0.0")
    with fleet.site.holding("/garage/hours") as held:
        replies = send(fleet, GARAGE, 40)  # more than a gateway hands straight to its coordinator
        eventually(held)
        assert fleet.ask("bakery") == "bakery 1.0.0 opens"
    assert replies() == ["garage 1.0.0 opens"] * 40


def test_sigterm_finishes_the_work_in_hand_and_then_the_specialist_is_missed(fleet):
    replica = fleet.garage("1.0.0")
    fleet.await_garage("1.0.0")
    with fleet.site.holding("/garage/hours") as held:
        replies = send(fleet, GARAGE)
        eventually(held)
        replica.terminate()
        eventually(lambda: fleet.versions("garage")["1.0.0"]["state"] == "draining")
    assert replies() == ["garage 1.0.0 opens"]
    assert held() == 1
    assert replica.wait(30) == 0

    both = fleet.desk.customer().say(f"{GARAGE}? {BAKERY}?")["reply"]
    assert UNAVAILABLE in both and "bakery 1.0.0 opens" in both
    assert "garage has no live replica" in fleet.status()


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP])
def test_those_waiting_on_a_dead_or_frozen_last_replica_are_told_without_waiting_for_the_deadline(fleet, fate):
    replica = fleet.garage("1.0.0")
    fleet.await_garage("1.0.0")
    logged = len(fleet.desk.log("desk"))
    with fleet.site.holding("/garage/hours") as held:
        replies = send(fleet, GARAGE, 3)
        eventually(held)
        replica.send_signal(fate)
        assert replies() == [UNAVAILABLE] * 3
    causes = [line["cause"] for line in fleet.desk.log("desk")[logged:] if line.get("specialist") == "garage"]
    assert causes == ["it has no live replica"] * 3
    assert fleet.ask("bakery") == "bakery 1.0.0 opens"
    if fate == signal.SIGKILL:
        assert fleet.versions("garage")["1.0.0"]["backlog"] == 0
