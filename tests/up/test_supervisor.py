import json
import os
import signal
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psutil
import pytest
import redis

from router.up.plan import listen
from tests.support.customer import Customer, proposed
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


@contextmanager
def leaving_no_process(desk):
    family = psutil.Process(desk.process.pid).children(recursive=True)
    pids = desk.state["pids"]
    assert pids.keys() == {"nats", "redis", "shop", "desk", "orders", "after_sales", "invoices", "products"}
    assert set(pids.values()) <= {process.pid for process in family}
    yield
    eventually(lambda: not living(family))
    assert "Traceback" not in desk.console.read_text()
    assert "did not stop in time" not in desk.console.read_text()


@pytest.mark.parametrize("name", ["orders", "redis", "nats", "shop", "desk"])
def test_a_killed_child_is_restarted_and_the_conversation_goes_on(battered_desk, name):
    desk = battered_desk
    customer = desk.customer()
    eventually(lambda: tracks_an_order(customer))
    killed, printed = desk.state["pids"][name], len(desk.console.read_text())

    os.kill(killed, signal.SIGKILL)

    eventually(lambda: desk.state["pids"].get(name, killed) != killed)
    eventually(lambda: tracks_an_order(customer), 60)
    assert f"{name} was ended by signal 9; restarting it" in desk.console.read_text()[printed:]


def test_servers_that_are_named_are_not_started(battered_desk, tmp_path):
    theirs = battered_desk.state["environment"]
    given = {name: theirs[name] for name in ("SWITCHDESK_NATS_URL", "SWITCHDESK_REDIS_URL", "SHOP_URL", "SHOP_TOKEN")}
    with RunningDesk(tmp_path / "data", env=given) as second:
        assert second.state["pids"].keys() == {"desk", "orders", "after_sales", "invoices", "products"}
        assert tracks_an_order(second.customer())


def test_no_process_outlives_a_killed_up(battered_desk):
    with leaving_no_process(battered_desk):
        battered_desk.process.kill()
        assert battered_desk.process.wait(60) == -signal.SIGKILL


def test_up_stops_and_says_so_when_it_can_start_no_more_services(battered_desk):
    with leaving_no_process(battered_desk):
        psutil.Process(battered_desk.state["pids"]["orders"]).parent().kill()
        assert battered_desk.process.wait(60) == 1
    assert "The process from which services are started has died" in battered_desk.console.read_text()


def test_a_service_goes_by_its_own_name_and_holds_no_file_or_port_of_another(desk):
    specialist = psutil.Process(desk.state["pids"]["orders"])
    assert f"switchdesk serve {desk.workspace}/contracts/orders.yaml" in " ".join(specialist.cmdline())
    assert {Path(file.path).name for file in specialist.open_files()} == {"orders.log"}
    assert psutil.CONN_LISTEN not in {connection.status for connection in specialist.net_connections()}
    assert specialist.parent().num_threads() == 1


def test_ctrl_c_lets_a_turn_finish_and_a_restart_keeps_conversations_questions_proposals_and_lessons(battered_desk):
    desk = battered_desk
    proposing, asked, waiting = desk.customer(), desk.customer(), desk.customer()
    proposal = proposed(proposing.say("where is SO-10086", "cancel SO-10088"))
    asked.say("return SO-10089")
    operator, path = desk.token("ann", roles=["operator"]), "/v1/operator/lessons/umbrella"
    lesson = desk.request(
        operator, "PUT", path, {"lesson": {"questions": ["Can I borrow an umbrella?"], "answers": {"en": "Gladly."}}}
    )
    history, logged = proposing.history(), len(desk.log("desk"))

    with ThreadPoolExecutor() as threads, desk.frozen("shop"):
        turn = threads.submit(waiting.say, "Where is my order SO-10086?")
        eventually(lambda: any(line["event"] == "accepted" for line in desk.log("desk")[logged:]))
        desk.process.send_signal(signal.SIGINT)
        eventually(lambda: "Stopping" in desk.console.read_text())
    assert "SF1029384756" in turn.result()["reply"]
    assert desk.process.wait(60) == 0

    desk.start()
    assert proposing.history() == history
    assert desk.customer().say("Can I borrow an umbrella?")["reply"] == "Gladly."
    with Customer(desk.url, operator).http as http:
        http.delete(path, params={"revision": lesson["revision"]}).raise_for_status()
    assert "is cancelled" in proposing.confirm(proposal)["reply"]
    assert proposed(asked.say("the mug"))["arguments"]["item_ids"] == ["IT-2401"]
    assert len(desk.refunds("SO-10088")) == 1


def test_sigterm_leaves_no_process_and_a_restart_keeps_tokens_and_ports_but_gives_up_a_taken_one(battered_desk):
    desk = battered_desk
    before, token = desk.state, desk.token("customer-1")
    with leaving_no_process(desk):
        desk.process.terminate()
        assert desk.process.wait(60) == 0
    assert desk.state["pids"] == {}

    with listen("127.0.0.1", before["ports"]["redis"]):
        desk.start()

    changed = {name for name, value in desk.state["environment"].items() if value != before["environment"][name]}
    assert changed == {"SWITCHDESK_REDIS_URL"}
    assert tracks_an_order(Customer(before["url"], token))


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
