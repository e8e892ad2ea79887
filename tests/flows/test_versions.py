"""Two versions of a specialist side by side, and one giving way to another."""

import pytest

from tests.support.customer import proposed
from tests.support.desk import eventually
from tests.support.fleet import Fleet, Visitors, replace_one_by_one

HOURS = "when does the garage open"


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with Fleet(tmp_path_factory.mktemp("versions"), slots=2) as fleet:
        yield fleet


@pytest.fixture
def fleet(running):
    running.site.writes.clear()
    yield running
    running.site.delays.clear()
    for replica in running.replicas:  # a killed one would count as live in the next test's first seconds
        stop(replica)


def stop(replica):
    replica.terminate()
    assert replica.wait(30) == 0


def test_new_conversations_are_shared_out_and_each_stays_on_its_version(fleet):
    fleet.garage("1.0.0")
    fleet.await_garage("1.0.0")
    earlier = [fleet.desk.customer() for _ in range(8)]
    assert {customer.say(HOURS)["reply"] for customer in earlier} == {"garage 1.0.0 opens"}

    trial = fleet.garage("1.1.0", traffic=60)
    fleet.await_garage("1.1.0")
    status = fleet.versions("garage")
    assert (status["1.1.0"]["traffic"], status["1.0.0"]["traffic"]) == (60, 40)
    assert {customer.say(HOURS)["reply"] for customer in earlier} == {"garage 1.0.0 opens"}
    later = {customer: customer.say(HOURS)["reply"] for customer in (fleet.desk.customer() for _ in range(20))}
    assert set(later.values()) == {"garage 1.0.0 opens", "garage 1.1.0 opens"}
    assert {customer: customer.say(HOURS)["reply"] for customer in later} == later

    stop(trial)
    assert {customer.say(HOURS)["reply"] for customer in later} == {"garage 1.0.0 opens"}


def test_a_proposal_is_executed_only_by_a_version_whose_tool_has_the_same_major(fleet):
    first = fleet.garage("2.0.0")
    fleet.await_garage("2.0.0")
    customers = [fleet.desk.customer() for _ in range(3)]
    proposals = [proposed(customer.say("book the garage")) for customer in customers]
    compatible = fleet.garage("2.1.0", book_version="1.1.0")
    fleet.garage("3.0.0", book_version="2.0.0")
    fleet.await_garage("3.0.0")

    assert customers[0].confirm(proposals[0])["reply"] == "garage 2.0.0 booked"
    stop(first)
    assert customers[1].confirm(proposals[1])["reply"] == "garage 2.1.0 booked"
    stop(compatible)
    assert "has expired, and nothing was changed" in customers[2].confirm(proposals[2])["reply"]
    assert fleet.site.writes == [proposals[0]["id"], proposals[1]["id"]]


def test_what_is_queued_for_a_draining_version_moves_without_waiting_for_its_slowest_task(fleet):
    old = fleet.garage("4.0.0")
    fleet.await_garage("4.0.0")
    with fleet.site.holding("/garage/price") as held:
        slow = [(c, c.post("what does the garage charge").json()) for c in (fleet.desk.customer() for _ in range(2))]
        eventually(lambda: held() == 2)
        waiting = fleet.desk.customer()
        queued = waiting.post(HOURS).json()
        fleet.garage("4.1.0")
        old.terminate()
        assert waiting.wait(queued)["reply"] == "garage 4.1.0 opens"
    assert [customer.wait(turn)["reply"] for customer, turn in slow] == ["garage 4.0.0 charges"] * 2
    assert old.wait(30) == 0


def test_a_rolling_upgrade_under_load_fails_no_turn_and_repeats_no_write(fleet):
    old = [fleet.garage("5.0.0") for _ in range(2)]
    fleet.await_garage("5.0.0")
    fleet.site.delays.update({"/garage/hours": 0.2, "/garage/bookings": 0.2})

    with Visitors(fleet, 10) as visitors:

        def more_bookings():
            before = visitors.bookings().total()
            eventually(lambda: visitors.bookings().total() >= before + 5 or visitors.failures)

        more_bookings()
        replace_one_by_one(fleet, old, "5.1.0", more_bookings)
        more_bookings()

    assert visitors.failures == []
    assert set(visitors.bookings()) == {"5.0.0", "5.1.0"}
    assert sorted(fleet.site.writes) == sorted(visitors.confirmed)
