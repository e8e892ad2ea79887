"""A desk whose servers or services fail without dying says so, and comes back with nobody's help."""

import os
import resource
import signal
import socket
import subprocess
from contextlib import contextmanager, suppress

import httpx
import pytest
import redis

from tests.support.customer import proposed
from tests.support.desk import RunningDesk, eventually
from tests.support.wallet import wallet_workspace

IMPATIENT = {"SWITCHDESK_HUNG_SECONDS": "3"}
BACKEND = "from fastapi import FastAPI\n\n\ndef create():\n    return FastAPI()\n"


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    root = wallet_workspace(tmp_path_factory.mktemp("wallet"))
    (root / "bank.py").write_text(BACKEND)
    (root / "switchdesk.toml").write_text('[backends.bank]\napp = "bank:create"\n')
    return root


@pytest.fixture(scope="module")
def wallet(workspace):
    with RunningDesk(workspace / "data", workspace, IMPATIENT) as running:
        yield running


@pytest.fixture
def store(wallet):
    with redis.Redis.from_url(wallet.environment["SWITCHDESK_REDIS_URL"], protocol=2) as client:
        yield client


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if (
        os.geteuid()
        or subprocess.run(["mount", "-t", "tmpfs", "-o", "size=60m", "tmpfs", disk], check=False).returncode
    ):
        pytest.skip("mounting a small file system needs root")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def complaint(desk):
    """Empty when it is ready."""
    return httpx.get(f"{desk.url}/readyz", timeout=60, verify=False).json().get("detail", "")


def pays_out(desk, name):
    eventually(lambda: not complaint(desk), 60)
    customer = desk.customer(name)
    proposal = eventually(lambda: customer.say("pay out 5")["proposals"])[0]
    eventually(lambda: "Paid 5" in customer.confirm(proposal)["reply"])
    return (desk.workspace / name).read_text().split() == ["5"]


def switch(desk, name, *, on):
    with desk.customer("staff", roles=["operator"]).http as http:
        return http.put(f"/v1/operator/switches/{name}", json={"on": on})


def switched_off(desk):
    with desk.customer("staff", roles=["operator"]).http as http:
        return {name for name, on in http.get("/v1/operator/switches").json()["switches"].items() if not on}


@contextmanager
def frozen(*pids):
    for pid in pids:
        os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        for pid in pids:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGCONT)


def test_a_redis_that_is_out_of_memory_is_reported_until_it_has_room(wallet, store):
    store.config_set("maxmemory", 1)
    try:
        assert complaint(wallet) == "Redis is out of memory."
    finally:
        store.config_set("maxmemory", 0)
    assert pays_out(wallet, "after-memory")


def test_a_redis_that_is_a_replica_is_reported_until_it_is_promoted(wallet, store):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        store.replicaof(*silent.getsockname())
        try:
            assert complaint(wallet) == "Redis is a replica, and takes no writes."
        finally:
            store.replicaof("NO", "ONE")
    assert pays_out(wallet, "after-replica")


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="another process's limits can be set only on Linux")
def test_a_nats_that_cannot_write_is_reported_and_restarted(wallet):
    pid = wallet.state["pids"]["nats"]
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, 0))

    eventually(lambda: "NATS cannot store records" in complaint(wallet), 10)
    eventually(lambda: wallet.state["pids"].get("nats", pid) != pid)
    assert pays_out(wallet, "after-limit")


@pytest.mark.parametrize("names", [("wallet", "bank", "desk", "redis"), ("nats",)], ids=" ".join)
def test_children_that_hang_are_restarted_and_no_others(wallet, names):
    before = wallet.state["pids"]

    def replaced():
        return {name for name, pid in wallet.state["pids"].items() if pid != before[name]}

    with frozen(*(before[name] for name in names)):
        eventually(lambda: replaced() >= set(names))

    assert pays_out(wallet, f"after-{names[0]}")
    assert replaced() == set(names)
    assert f"{names[0]} has hung for 3 s, and is killed." in wallet.console.read_text()


def test_switches_stay_as_they_were_when_redis_is_emptied(wallet, store):
    for name, on in [("wallet.get_balance", False), ("wallet.get_balance", True), ("writes", False)]:
        switch(wallet, name, on=on).raise_for_status()
    try:
        store.flushall()
        assert switched_off(wallet) == {"writes"}

        with frozen(pid := wallet.state["pids"]["desk"]):  # so that no process remembers them
            store.flushall()
            os.kill(pid, signal.SIGKILL)
        wallet.recover()
        assert wallet.customer("emptied").say("pay out 6")["proposals"] == []
        assert switched_off(wallet) == {"writes"}
    finally:
        switch(wallet, "writes", on=True)
    assert pays_out(wallet, "after-emptying")


def test_a_switch_works_while_nats_is_down_and_is_recorded_afterwards(workspace, tmp_path):
    with RunningDesk(tmp_path / "data", workspace) as desk:
        customer, pids = desk.customer("outage"), desk.state["pids"]
        proposal = proposed(customer.say("pay out 5"))
        with frozen(desk.process.pid):  # or `up` would start NATS again at once
            os.kill(pids["nats"], signal.SIGKILL)
            answer = switch(desk, "writes", on=False)
            os.kill(pids["desk"], signal.SIGKILL)
        assert (answer.status_code, answer.json().get("switches", {}).get("writes")) == (200, False)

        desk.recover()
        assert "can't do that here at the moment" in customer.confirm(proposal)["reply"]
        with desk.customer("auditor", roles=["operator"]).http as http:
            query = {"action": "set_switch", "outcome": "ok"}
            [record] = eventually(lambda: http.get("/v1/operator/audit", params=query).json()["records"])
        assert (record["actor"], record["details"]) == ("staff", {"name": "writes", "on": "false"})


def test_a_desk_starts_on_a_small_disk_and_outlives_its_being_full(workspace, small_disk):
    with RunningDesk(small_disk / "data", workspace, IMPATIENT) as desk:
        assert 2 <= int(desk.environment["SWITCHDESK_TRACE_MEGABYTES"]) <= 32
        assert pays_out(desk, "before-full")
        nats = desk.state["pids"]["nats"]

        with suppress(OSError), (small_disk / "filler").open("wb", buffering=0) as filler:
            while True:
                filler.write(bytes(2**20))
        eventually(lambda: "NATS cannot store records" in complaint(desk), 20)
        assert desk.state["pids"]["nats"] == nats
        (small_disk / "filler").unlink()

        assert pays_out(desk, "after-full")
        with desk.customer("auditor", roles=["operator"]).http as http:
            query = {"action": "write", "outcome": "ok"}
            eventually(lambda: len(http.get("/v1/operator/audit", params=query).json()["records"]) == 2)
