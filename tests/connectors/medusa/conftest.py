"""The tests replay recordings, unless MEDUSA_TEST_URL and MEDUSA_TEST_KEY name a real Medusa to record from."""

import json
import os
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from agents.connectors.medusa import admin, create_app
from tests.connectors.medusa.merchant import Merchant
from tests.connectors.medusa.wire import Wire

RECORDINGS = Path(__file__).with_name("recordings")
URL, KEY = os.environ.get("MEDUSA_TEST_URL"), os.environ.get("MEDUSA_TEST_KEY", "sk_replayed")


@pytest.fixture(scope="session")
def merchant():
    if not URL:
        pytest.skip("It needs a real Medusa: set MEDUSA_TEST_URL and MEDUSA_TEST_KEY.")
    with closing(Merchant(URL, KEY)) as real:
        real.open()
        yield real


class Shop:
    """The connector, and the Medusa behind it. `merchant` is None in a replay, where the requests are checked."""

    def __init__(self, wire, merchant, facts, stack, data_dir):
        self.wire, self.merchant, self.facts, self._stack, self._data_dir = wire, merchant, facts, stack, data_dir
        self._new_customer = merchant and merchant.customer()
        self.customer = self.fact(lambda _: self._new_customer["id"])

    def fact(self, find):
        """Run `find` with the merchant, or give what it gave when it was recorded."""
        if self.merchant is None:
            return self.facts.pop(0)
        self.facts.append(find(self.merchant))
        return self.facts[-1]

    def order(self, state="pending", **quantities):
        def make(merchant):
            made = merchant.order(self._new_customer, **quantities)
            if state != "pending":
                merchant.ship(made, tracking=None if state == "packed" else "AB1", delivered=state == "delivered")
            lines = {line["product_title"]: line["id"] for line in made["items"]}
            return {"id": made["id"], "path": f"/orders/{made['display_id']}", "number": made["display_id"], **lines}

        return self.fact(make)

    def connect(self, key=KEY):
        environment = {"MEDUSA_URL": self.wire.url, "MEDUSA_API_KEY": key, "SHOP_TOKEN": "t" * 32}
        app = create_app({**environment, "SHOP_DATA_DIR": str(self._data_dir)})
        headers = {"Authorization": f"Bearer {'t' * 32}", "X-Customer-Id": self.customer, "Idempotency-Key": "first"}
        return self._stack.enter_context(TestClient(app, headers=headers))


@pytest.fixture
def shop(request, tmp_path, monkeypatch):
    monkeypatch.setattr(admin, "PAUSES_SECONDS", (0,))
    path = RECORDINGS / f"{request.node.name.removeprefix('test_').replace('[', '.').rstrip(']')}.jsonl"
    facts, *exchanges = [[]] if URL else map(json.loads, path.read_text("utf-8").splitlines())
    merchant = request.getfixturevalue("merchant") if URL else None
    failures = request.session.testsfailed
    with closing(Wire(URL, exchanges)) as wire, ExitStack() as stack:
        yield Shop(wire, merchant, facts, stack, tmp_path)
    if not URL:
        assert (wire.unexpected, wire.exchanges) == ([], []), "The connector's requests changed: record them again."
    elif request.session.testsfailed == failures:
        lines = (json.dumps(line, ensure_ascii=False, separators=(",", ":")) for line in (facts, *wire.exchanges))
        path.write_text("".join(f"{line}\n" for line in lines), "utf-8")
