import json
import os
import re
import shutil
import subprocess
import time
from contextlib import ExitStack

import httpx
import pytest

from router.bus.accounts import password_variable
from router.contract.loading import contract_paths
from router.up.servers import REDIS
from tests.deploy.compose import IMAGE, SERVICES, Compose
from tests.deploy.test_kubernetes import CONTAINERS
from tests.support.customer import Customer, proposed
from tests.support.desk import ROOT, eventually

SPECIALISTS = [path.stem for path in contract_paths(ROOT)]


@pytest.fixture(scope="module")
def compose(tmp_path_factory):
    return Compose(tmp_path_factory.mktemp("compose"))


def until_healthy(compose, service, replica=0):
    deadline = time.monotonic() + 90
    while not compose.healthy(service, replica):
        assert time.monotonic() < deadline, compose.log(service, replica)
        time.sleep(0.5)


@pytest.mark.skipif(not shutil.which("wget"), reason="wget, which NATS's health check uses, is not on PATH")
def test_the_compose_files_services_complete_a_confirmed_write(compose):
    assert not any(compose.healthy(service) for service in SERVICES)
    wanted = [(service, replica) for service in SERVICES for replica in range(3 if service == "orders" else 1)]
    started = {}
    with ExitStack() as stack:
        for service, replica in wanted:
            for needed in SERVICES[service].get("depends_on", ()):
                until_healthy(compose, needed)
            started[service, replica] = stack.enter_context(compose.start(service, replica))
        for service, replica in reversed(wanted):
            until_healthy(compose, service, replica)
        eventually(
            lambda: any(all(name in line for name in SPECIALISTS) for line in compose.log("coordinator").splitlines())
        )
        url = f"http://127.0.0.1:{compose.ports['8000']}"
        customer = Customer(url, compose.execute("gateway", "switchdesk", "token", "customer-1").stdout.strip())

        status = json.loads(compose.execute("gateway", "switchdesk", "status", "--json").stdout)
        replicas = {each["name"]: len(each["versions"][0]["replicas"]) for each in status["specialists"]}
        assert replicas == dict.fromkeys(SPECIALISTS, 1) | {"orders": 3}

        proposal = proposed(customer.say("Cancel SO-10088"))
        started["orders", 0].terminate()
        assert started["orders", 0].wait(45) == 0
        customer.confirm(proposal)

        headers = {"Authorization": f"Bearer {compose.secrets['SHOP_TOKEN']}", "X-Customer-Id": "customer-1"}
        order = httpx.get(f"http://127.0.0.1:{compose.ports['8100']}/orders/SO-10088", headers=headers, verify=False)
        assert order.json()["status"] == "cancelled"
        assert proposed(customer.say("Resend the invoice for SO-10087"))
        assert customer.http.get("/v1/desk").json()["demo"] is False

        for replica in (1, 2):
            started["orders", replica].kill()
            started["orders", replica].wait()
        assert "SF1029384756" not in customer.say("Where is SO-10086?")["reply"]
        os.utime(compose.project / "orders-1/health", (0, time.time() - 11))
        assert not compose.healthy("orders", 1)

    for service, replica in wanted:
        log = compose.log(service, replica)
        assert "violation" not in log.lower(), log
        assert not any(secret in log for secret in compose.secrets.values())


def test_a_specialist_is_given_no_secret_but_its_own_and_the_shops(compose):
    for name in SPECIALISTS:
        given = json.dumps(compose.environment(name))

        assert {key for key, secret in compose.secrets.items() if secret in given} == {
            password_variable(name),
            "SHOP_TOKEN",
        }
        assert not set(SERVICES[name]["networks"]) & set(SERVICES["redis"]["networks"])


def test_no_secret_has_a_default(compose):
    uses = re.findall(rf"\$\{{?({'|'.join(compose.secrets)})(..)", (ROOT / "docker-compose.yml").read_text())

    assert set(uses) == {(name, ":?") for name in compose.secrets}


def test_redis_persists_as_it_does_under_up(compose):
    under_up = dict(line.replace('""', "").split(" ", 1) for line in REDIS.config.splitlines())
    for command in (compose.command("redis"), CONTAINERS["redis"]["args"]):
        for setting in ("appendonly", "appendfsync", "save"):
            assert command[command.index(f"--{setting}") + 1] == under_up[setting]


def test_the_image_does_not_run_as_root():
    assert [line for line in IMAGE if line[:1] == ["USER"]] == [["USER", "10001:10001"]]


@pytest.mark.skipif(not shutil.which("docker-compose"), reason="docker-compose is not on PATH")
def test_compose_itself_reads_the_file_as_these_tests_do(compose):
    def config(*flags):
        command = [shutil.which("docker-compose"), *flags, "config", "--format", "json"]
        return subprocess.run(command, cwd=compose.project, env={}, capture_output=True, text=True)

    assert "run switchdesk credentials" in config("--env-file", os.devnull).stderr
    services = json.loads(config().stdout)["services"]
    assert services.keys() == SERVICES.keys()
    for name, service in services.items():
        assert service["command"] == compose.command(name)
        assert {key: value for key, value in service["environment"].items() if value} == compose.environment(name)
