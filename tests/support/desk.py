"""A real `switchdesk up`, with its own NATS, Redis and shop."""

import json
import os
import shutil
import signal
import time
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import httpx

from agents.shop.data import demo
from router.testing import ThrowawayDesk
from tests.support.customer import Customer

ROOT = Path(__file__).resolve().parents[2]
CLASSIFIERS = ROOT / ".pytest_cache" / "classifiers"
# One test's failures and spending must not lower a desk for the next.
UNGOVERNED = {"SWITCHDESK_LEVELS__AUTOMATIC": "false", "SWITCHDESK_ADMISSION__PER_MINUTE": "1000000"} | {
    f"SWITCHDESK_SPENDING__{scope}__{unit}": "1000000000"
    for scope in ("CONVERSATION", "CUSTOMER", "DAY")
    for unit in ("TOKENS", "COST")
}


def clean_environment():
    unwanted = ("SWITCHDESK_", "OPENAI_", "OTEL_", "SHOP_", "PYTHONDONTWRITEBYTECODE")
    return {name: value for name, value in os.environ.items() if not name.startswith(unwanted)}


def eventually(check, seconds=30):
    """The first true value of `check()`."""
    deadline, pause = time.monotonic() + seconds, 0.02
    while not (value := check()):
        assert time.monotonic() < deadline, f"still not true after {seconds} seconds"
        time.sleep(pause)
        pause = min(pause * 1.5, 0.25)  # a check is often a whole turn, and takes CPU from what it waits for
    return value


class RunningDesk(ThrowawayDesk):
    """With a `command` and no workspace, that program finds its own."""

    @cached_property
    def console(self):
        """Can be set, by a test that starts `up` itself."""
        return super().console

    def __init__(self, data_dir, workspace=None, env=None, command=None, flags=()):
        super().__init__(Path(workspace or ROOT), env, flags=flags, data_dir=Path(data_dir))
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)
        self.env = UNGOVERNED | self.env
        self.command = command or self.command
        if command and not workspace:
            self.flags = list(flags)

    def start(self, port=0):
        # Training once is enough for a whole run, but a disk that a test keeps small has no room for them all.
        if CLASSIFIERS.is_dir() and not self.data_dir.parent.is_mount():
            shutil.copytree(CLASSIFIERS, self.data_dir / "cache", dirs_exist_ok=True)
        super().start(port)
        CLASSIFIERS.mkdir(parents=True, exist_ok=True)
        for trained in (self.data_dir / "cache").glob("*.npz"):
            if not (CLASSIFIERS / trained.name).exists():
                Path(shutil.copy(trained, CLASSIFIERS.with_name(f"{os.getpid()}.npz"))).replace(
                    CLASSIFIERS / trained.name
                )

    def recover(self):
        """Returns when every part serves again, at the same address."""
        if self.process.poll() is not None:
            self.start(httpx.URL(self.url).port)
        eventually(lambda: httpx.get(f"{self.url}/readyz", timeout=60, verify=False).is_success, 60)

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

    def customer(self, name="customer-1", **claims):
        """A client in a new conversation."""
        return Customer(self.url, self.token(name, **claims))

    def shop(self, path, customer="customer-1", **body):
        """Ask the shop itself, behind the desk's back. With a body, this writes."""
        variables = self.environment
        headers = {"Authorization": f"Bearer {variables['SHOP_TOKEN']}", "X-Customer-Id": customer}
        headers["Idempotency-Key"] = os.urandom(8).hex()
        method = "POST" if body else "GET"
        answer = httpx.request(method, variables["SHOP_URL"] + path, headers=headers, json=body or None, verify=False)
        return answer.raise_for_status().json()

    def reset(self):
        demo.reset(Path(self.environment["SHOP_DATA_DIR"]) / "shop.sqlite")

    def refunds(self, order_id):
        entries = self.shop("/ledger")["entries"]
        return [entry for entry in entries if entry["type"] == "refund" and entry["order_id"] == order_id]

    def log(self, service):
        lines = (self.data_dir / "logs" / f"{service}.log").read_text().splitlines()
        return [json.loads(line) for line in lines if line.startswith("{")]
