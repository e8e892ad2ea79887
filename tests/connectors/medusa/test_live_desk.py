"""A new workspace in front of a real Medusa, with its connector killed in the middle of a return."""

import os
import signal
import subprocess
import sys
from contextlib import closing

import pytest

from tests.connectors.medusa.wire import Wire
from tests.support.customer import proposed
from tests.support.desk import RunningDesk, eventually

CALLS = {"begin": "/admin/returns", "items": "/request-items", "confirm": "/request"}


@pytest.fixture(scope="module")
def wire(merchant):
    with closing(Wire(merchant.url)) as forwarding:
        yield forwarding


@pytest.fixture(scope="module")
def live_desk(merchant, wire, tmp_path_factory):
    root = tmp_path_factory.mktemp("medusa")
    subprocess.run([sys.executable, "-m", "router.cli", "init", root / "desk", "--shop", "medusa"], check=True)
    env = {"MEDUSA_URL": wire.url, "MEDUSA_API_KEY": merchant.key, "SWITCHDESK_READ_ONLY": "false"}
    with RunningDesk(root / "data", root / "desk", env) as running:
        yield running


def return_with_a_kill(desk, wire, merchant, moment, call):
    """Confirm a return of two teacups. Give the desk's last word on it, and the returns that Medusa then holds."""
    desk.recover()
    buyer = merchant.customer()
    order = merchant.order(buyer, Teapot=1, Teacup=3)
    merchant.ship(order, tracking="AB1", delivered=True)
    customer, killed = desk.customer(buyer["id"]), []

    def kill(method, path):
        if killed or method != "POST" or not path.endswith(CALLS[call]):
            return None
        killed.append(desk.state["pids"]["shop"])
        os.kill(killed[0], signal.SIGKILL)
        return 503, {}

    proposal = proposed(customer.say(f"I want to return items from order #{order['display_id']}", "two teacups"))
    setattr(wire, moment, kill)
    told = customer.confirm(proposal)["reply"]
    if "have no result yet" in told:
        told = eventually(lambda: customer.history()["notices"], 90)[0]["text"]
    assert killed
    return told, [(each["status"], [line["quantity"] for line in each["items"]]) for each in merchant.returns(order)]


@pytest.mark.parametrize(
    ("moment", "call"),
    [("after", "begin"), ("before", "items"), ("after", "items"), ("before", "confirm"), ("after", "confirm")],
)
def test_a_killed_connector_leaves_one_return_and_the_customer_is_told(live_desk, wire, merchant, moment, call):
    """Killed after a call, it never reads Medusa's answer. Killed before one, it has recorded the last answer."""
    told, held = return_with_a_kill(live_desk, wire, merchant, moment, call)
    assert held == [("requested", [2])]
    assert "is open for" in told and "€25.00" in told


def test_a_return_refused_after_the_restart_leaves_none(live_desk, wire, merchant, monkeypatch):
    paused = 400, {"message": "Returns are paused"}
    monkeypatch.setattr(
        wire, "before", lambda method, path: paused if method == "POST" and path.endswith(CALLS["confirm"]) else None
    )
    told, held = return_with_a_kill(live_desk, wire, merchant, "after", "items")
    assert held == []
    assert "can't do that here" in told


def test_it_passes_the_conformance_suite(live_desk, merchant):
    live_desk.recover()
    buyer = merchant.customer()
    pending, delivered = (merchant.order(buyer, Teacup=2) for _ in range(2))
    merchant.ship(delivered, tracking="AB1", delivered=True)
    flags = [f"--write=#{order['display_id']}" for order in (pending, delivered)]
    flags += ["--customer", buyer["id"], "--workspace", live_desk.workspace, "--data-dir", live_desk.data_dir]
    checked = subprocess.run([*live_desk.command, "shop", "check", *flags], env=live_desk.env, check=False)
    assert checked.returncode == 0
    assert (merchant.read(pending["id"])["status"], len(merchant.returns(delivered))) == ("canceled", 1)
