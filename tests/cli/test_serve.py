import json
import signal
import subprocess
import sys

import httpx

from tests.support.customer import Customer
from tests.support.desk import clean_environment, eventually


def test_services_run_apart_and_stop_cleanly(desk, tmp_path):
    def serve(service, *flags):
        command = [sys.executable, "-m", "router.cli", "serve", service, *flags, "--data-dir", desk.data_dir]
        with (tmp_path / service).open("w") as log:
            return subprocess.Popen(command, stderr=log, cwd=tmp_path, env=clean_environment())

    def logged(service, event):
        lines = map(json.loads, (tmp_path / service).read_text().split("\n")[:-1])
        return next((line for line in lines if line["event"] == event), None)

    processes = [serve("gateway", "--port", "0"), serve("coordinator"), serve("orders")]
    try:
        url = eventually(lambda: logged("gateway", "listening"))["url"]
        eventually(lambda: logged("coordinator", "routing") and logged("orders", "serving"))
        assert "SF1029384756" in Customer(url, desk.token("customer-1")).say("Where is SO-10086?")["reply"]
        assert [httpx.get(f"{gateway}/v1/desk").json()["demo"] for gateway in (desk.url, url)] == [True, False]
    finally:
        for process in processes:
            process.send_signal(signal.SIGTERM)
        statuses = [process.wait(60) for process in processes]
    assert statuses == [0, 0, 0]


def test_an_unknown_service_lists_the_known_ones(switchdesk):
    done = switchdesk("serve", "order")

    assert done.returncode == 1
    assert "desk, gateway, coordinator, shop, after_sales, invoices, orders, products" in done.stderr
