"""A real `switchdesk up`, with its own NATS, Redis and shop."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import jwt

from agents.shop import demo
from tests.support.customer import Customer

ROOT = Path(__file__).resolve().parents[2]
CLASSIFIERS = ROOT / ".pytest_cache" / "classifiers"


def clean_environment():
    unwanted = ("SWITCHDESK_", "OPENAI_", "SHOP_", "PYTHONDONTWRITEBYTECODE")
    return {name: value for name, value in os.environ.items() if not name.startswith(unwanted)}


def eventually(check, seconds=30):
    """The first true value of `check()`."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, f"still not true after {seconds} seconds"
        time.sleep(0.05)
    return value


class RunningDesk:
    def __init__(self, data_dir, workspace=None, env=None, command=None, flags=()):
        self.data_dir = Path(data_dir)
        self.env = clean_environment() | (env or {})
        self.command = command or [sys.executable, "-m", "router.cli"]
        self.flags = [*flags, *(["--workspace", str(workspace or ROOT)] if workspace or not command else [])]
        self.console = self.data_dir.with_name(f"{self.data_dir.name}.console")
        self.process = self.url = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def start(self, port=0):
        self.data_dir.mkdir(parents=True, exist_ok=True)
        if CLASSIFIERS.is_dir():  # training once is enough for a whole run
            shutil.copytree(CLASSIFIERS, self.data_dir / "cache", dirs_exist_ok=True)
        with self.console.open("w") as console:
            self.process = subprocess.Popen(
                [*self.command, "up", "--port", str(port), "--data-dir", str(self.data_dir), *self.flags],
                cwd=self.data_dir.parent,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=console,
                stderr=subprocess.STDOUT,
            )
        try:
            self.url = eventually(self._address, 90)
        except BaseException:
            self.stop()
            raise
        CLASSIFIERS.mkdir(parents=True, exist_ok=True)
        for trained in (self.data_dir / "cache").glob("*.npz"):
            if not (CLASSIFIERS / trained.name).exists():
                Path(shutil.copy(trained, CLASSIFIERS.with_name(f"{os.getpid()}.npz"))).replace(
                    CLASSIFIERS / trained.name
                )
        return self

    def stop(self):
        if self.process and self.process.poll() is None:
            self.process.send_signal(signal.SIGTERM)
            self.process.wait(60)

    @property
    def state(self):
        return json.loads((self.data_dir / "desk.json").read_text())

    @contextmanager
    def frozen(self, service):
        pid = self.state["pids"][service]
        os.kill(pid, signal.SIGSTOP)
        try:
            yield
        finally:
            os.kill(pid, signal.SIGCONT)

    def token(self, customer, **claims):
        standard = {"sub": customer, "iss": "switchdesk", "aud": "switchdesk", "exp": int(time.time()) + 3600}
        claims = {name: value for name, value in (standard | claims).items() if value is not None}
        return jwt.encode(claims, self.state["environment"]["SWITCHDESK_JWT_SECRET"])

    def customer(self, name="customer-1", **claims):
        """A client in a new conversation."""
        return Customer(self.url, self.token(name, **claims))

    def shop(self, path, customer="customer-1", **body):
        """Ask the shop itself, behind the desk's back. With a body, this writes."""
        variables = self.state["environment"]
        headers = {"Authorization": f"Bearer {variables['SHOP_TOKEN']}", "X-Customer-Id": customer}
        headers["Idempotency-Key"] = os.urandom(8).hex()
        method = "POST" if body else "GET"
        answer = httpx.request(method, variables["SHOP_URL"] + path, headers=headers, json=body or None, verify=False)
        return answer.raise_for_status().json()

    def reset(self):
        demo.reset(Path(self.state["environment"]["SHOP_DATA_DIR"]) / "shop.sqlite")

    def refunds(self, order_id):
        entries = self.shop("/ledger")["entries"]
        return [entry for entry in entries if entry["type"] == "refund" and entry["order_id"] == order_id]

    def log(self, service):
        lines = (self.data_dir / "logs" / f"{service}.log").read_text().splitlines()
        return [json.loads(line) for line in lines if line.startswith("{")]

    def _address(self):
        said = self.console.read_text()
        assert self.process.poll() is None, f"`up` exited:\n{said}"
        found = re.search(r"http://127\.0\.0\.1:\d+", said)
        return found and found[0]
