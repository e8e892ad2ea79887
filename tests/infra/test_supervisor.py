import json
import os
import signal
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from urllib.parse import urlsplit

import httpx
import psutil
import pytest
import redis

from router.infra.local.ports import listen
from tests.support.customer import Customer
from tests.support.desk import RunningDesk, eventually


def tracks_an_order(customer):
    with suppress(httpx.HTTPError):
        answer = customer.post("Where is my order SO-10086?", wait=45)
        return "SF1029384756" in answer.text


def living(processes):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


@pytest.fixture(scope="module")
def battered(tmp_path_factory):
    with RunningDesk(tmp_path_factory.mktemp("battered") / "数据 dir") as running:
        yield running


@pytest.mark.parametrize("name", ["orders", "redis", "nats", "shop", "desk"])
def test_a_killed_child_is_restarted_and_the_conversation_goes_on(battered, name):
    customer = battered.customer()
    eventually(lambda: tracks_an_order(customer))
    killed = battered.state["pids"][name]

    os.kill(killed, signal.SIGKILL)

    eventually(lambda: battered.state["pids"].get(name, killed) != killed)
    eventually(lambda: tracks_an_order(customer), 60)
    assert f"{name} was ended by signal 9; restarting it" in battered.console.read_text()


def test_ctrl_c_lets_a_turn_in_hand_finish(own_desk):
    customer, shop = own_desk.customer(), own_desk.state["pids"]["shop"]
    os.kill(shop, signal.SIGSTOP)
    with ThreadPoolExecutor() as threads:
        turn = threads.submit(customer.say, "Where is my order SO-10086?")
        eventually(lambda: any(line["event"] == "accepted" for line in own_desk.log("desk")))
        own_desk.process.send_signal(signal.SIGINT)
        eventually(lambda: "Stopping" in own_desk.console.read_text())
        os.kill(shop, signal.SIGCONT)

    assert "SF1029384756" in turn.result()["reply"]
    assert own_desk.process.wait(60) == 0


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL], ids=lambda number: number.name)
def test_no_process_outlives_up(own_desk, number):
    family = psutil.Process(own_desk.process.pid).children(recursive=True)
    pids = own_desk.state["pids"]
    assert pids.keys() == {"nats", "redis", "shop", "desk", "orders", "after_sales", "invoices"}
    assert set(pids.values()) <= {process.pid for process in family}

    own_desk.process.send_signal(number)

    assert own_desk.process.wait(60) == (-number if number is signal.SIGKILL else 0)
    eventually(lambda: not living(family))
    assert "Traceback" not in own_desk.console.read_text()
    assert "did not stop in time" not in own_desk.console.read_text()


def test_a_restart_keeps_tokens_and_ports_but_gives_up_a_taken_one(own_desk):
    before, token = own_desk.state, own_desk.token("customer-1")
    own_desk.stop()
    assert own_desk.state["pids"] == {}

    with listen("127.0.0.1", before["ports"]["redis"]):
        own_desk.start()

    changed = {name for name, value in own_desk.state["environment"].items() if value != before["environment"][name]}
    assert changed == {"SWITCHDESK_REDIS_URL"}
    assert tracks_an_order(Customer(before["url"], token))


def test_servers_that_are_named_are_not_started(battered, tmp_path):
    theirs = battered.state["environment"]
    given = {name: theirs[name] for name in ("SWITCHDESK_NATS_URL", "SWITCHDESK_REDIS_URL", "SHOP_URL", "SHOP_TOKEN")}
    with RunningDesk(tmp_path / "data", env=given) as second:
        assert second.state["pids"].keys() == {"desk", "orders", "after_sales", "invoices"}
        assert tracks_an_order(second.customer())


def test_secrets_are_private_and_required(desk):
    state = desk.state
    modes = {".": 0o700, "desk.json": 0o600, "nats/nats.conf": 0o600, "redis/redis.conf": 0o600}
    assert {name: stat.S_IMODE((desk.data_dir / name).stat().st_mode) for name in modes} == modes
    command_lines = json.dumps([psutil.Process(pid).cmdline() for pid in state["pids"].values()])
    assert len(state["secrets"]) == 4
    assert not [secret for secret in state["secrets"].values() if secret in command_lines]

    address = urlsplit(state["environment"]["SWITCHDESK_REDIS_URL"])
    with pytest.raises(redis.AuthenticationError):
        redis.Redis(address.hostname, address.port, protocol=2, retry=None).ping()
    with redis.Redis.from_url(address.geturl(), protocol=2, decode_responses=True) as client:
        durability = {"appendonly": "yes", "appendfsync": "always", "save": ""}
        assert client.config_get(*durability) == durability
