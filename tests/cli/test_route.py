import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.desk import clean_environment


@pytest.fixture(scope="module")
def home(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return tmp_path_factory.mktemp("route")


def route(home: Path, lines: bytes, *flags: str) -> subprocess.CompletedProcess[bytes]:
    environment = clean_environment() | {"XDG_CACHE_HOME": str(home / "user-cache")}
    command = [sys.executable, "-m", "router.cli", "route", *flags]
    return subprocess.run(command, input=lines, capture_output=True, cwd=home, env=environment, timeout=120)


def test_every_line_gets_one_decision(home: Path) -> None:
    cases = {
        "我的订单 SO-10086 发货了吗".encode(): ["orders"],
        b"": ["out_of_scope"],
        b"cancel SO-10088 and resend the invoice for SO-10087\r": ["orders", "invoices"],
        b"hello": ["out_of_scope"],
        b"\xff\xfe \r \x0b": ["out_of_scope"],
        b"I want to talk to a real person": ["human"],
        b"what will the weather be tomorrow": ["out_of_scope"],
    }
    decisions = [json.loads(line) for line in route(home, b"\n".join(cases), "--json").stdout.splitlines()]

    assert [decision["routes"] for decision in decisions] == list(cases.values())
    assert decisions[2] == {"routes": ["orders", "invoices"], "intents": ["cancel", "resend"], "confident": True}


def test_plain_output_leaves_only_the_users_cache_behind(home: Path) -> None:
    assert route(home, b"cancel my order SO-10088\n").stdout == b"orders: cancel\n"
    assert [path.name for path in home.iterdir()] == ["user-cache"]
    assert list((home / "user-cache/switchdesk").glob("classifier-*"))


def test_a_broken_contract_is_named_by_line(tmp_path: Path) -> None:
    (tmp_path / "contracts").mkdir()
    (tmp_path / "contracts/gifts.yaml").write_text("contract: 1\nname: gifts\nname: again\n")
    done = route(tmp_path, b"hello\n")

    assert (done.returncode, done.stdout) == (1, b"")
    assert done.stderr.decode().endswith("gifts.yaml:3: `name` is given twice\n")
    assert b"Traceback" not in done.stderr
