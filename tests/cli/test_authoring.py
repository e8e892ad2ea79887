"""docs/tutorial.md, followed block by block, and then the other ways to add one to the same running desk."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.contract.loyalty import LOYALTY
from tests.support.customer import proposed
from tests.support.desk import CLASSIFIERS, ROOT, RunningDesk, clean_environment, eventually

GUIDE = (ROOT / "docs" / "tutorial.md").read_text("utf-8")
BLOCKS = re.findall(r"^```\w+\n(.*?)^```$", GUIDE, re.MULTILINE | re.DOTALL)
UP, BACKEND, ADDRESS, CONTRACT, CHECK, CHAT, FIRST_TALK, ADDITION, SECOND_TALK = BLOCKS
ENV = clean_environment() | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


@contextmanager
def terminal(script, cwd, output, env=None):
    """Leaves the script's last command running, and stops it afterwards."""
    *first, last = script.strip().splitlines()
    with output.open("w") as file:
        command = ["sh", "-ec", "\n".join([*first, f"exec {last}"])]
        process = subprocess.Popen(command, cwd=cwd, env=ENV | (env or {}), stdout=file, stderr=file)
    try:
        yield process
    finally:
        process.send_signal(signal.SIGTERM)
        process.wait(60)


def printed(process, output, pattern):
    def found():
        assert process.poll() is None, output.read_text()
        return re.search(pattern, output.read_text())

    return eventually(found, 90)[0]


def run(script, cwd, stdin=""):
    done = subprocess.run(
        ["sh", "-ec", script], cwd=cwd, env=ENV, input=stdin, capture_output=True, encoding="utf-8", timeout=180
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def guide(tmp_path_factory):
    """Steps 1 and 2. Only the ports differ from the guide's."""
    home = tmp_path_factory.mktemp("guide")
    workspace = home / "my-desk"
    desk = RunningDesk(workspace / ".switchdesk")
    desk.console = home / "first"
    if CLASSIFIERS.is_dir():
        shutil.copytree(CLASSIFIERS, desk.data_dir / "cache")
    with ExitStack() as stack:
        up = stack.enter_context(terminal(f"{UP.strip()} --port 0", home, desk.console))
        desk.url = printed(up, desk.console, r"http://127\.0\.0\.1:\d+")
        backend = stack.enter_context(terminal(BACKEND.replace("8200", "0"), workspace, home / "second"))
        url = printed(backend, home / "second", r"http://127\.0\.0\.1:\d+")
        run(ADDRESS.replace("http://127.0.0.1:8200", url), workspace)
        yield SimpleNamespace(desk=desk, workspace=workspace, backend_url=url, backend_log=home / "second")


def until_routed(desk, text, name, routed=True):
    """Waits on the coordinator's log first, since each turn costs more than a look at it."""
    eventually(lambda: (name in [e for e in desk.log("desk") if e["event"] == "routing"][-1]["specialists"]) == routed)
    eventually(lambda: (desk.customer().say(text)["routes"] == [name]) == routed)


def assert_talk(guide, transcript):
    def plain(text):
        return [re.sub("V-[0-9A-F]{6}", "V-", line) for line in text.splitlines() if line and line[0] != ">"]

    typed = "\n".join(re.findall("^> (.*)", transcript, re.MULTILINE))
    assert plain(run(CHAT, guide.workspace, typed)) == plain(transcript)


def test_the_guide_gives_a_confirmed_write_then_survives_a_broken_edit_and_retires(guide):
    desk, path = guide.desk, guide.workspace / "contracts" / "loyalty.yaml"
    pids = desk.state["pids"]
    path.write_text(CONTRACT, "utf-8")
    assert run(CHECK, guide.workspace).endswith("5 contracts, 0 errors, 0 warnings\n")
    until_routed(desk, "my loyalty balance", "loyalty")
    assert_talk(guide, FIRST_TALK)
    assert guide.backend_log.read_text().count("POST /redemptions") == 1

    def overspend():
        customer = desk.customer("customer-2")
        return customer.confirm(proposed(customer.say("兑换 9000 积分")))["reply"]

    path.write_text(CONTRACT + ADDITION, "utf-8")
    eventually(lambda: overspend() == "您的积分不够。")
    assert_talk(guide, SECOND_TALK)

    path.write_text(CONTRACT.replace("permission: read", "permision: read"), "utf-8")
    eventually(lambda: "keeps serving" in desk.console.read_text())
    assert f"{path}:10: tools.get_points.permision: unknown key" in desk.console.read_text()
    assert desk.customer().say("check my reward points")["reply"] == "You have 700 points."

    path.unlink()
    until_routed(desk, "my loyalty balance", "loyalty", routed=False)
    eventually(lambda: "has retired" in desk.console.read_text())
    assert pids.items() <= desk.state["pids"].items(), "nothing was restarted"


def test_a_contract_served_from_elsewhere_needs_only_the_address_of_nats(guide, tmp_path):
    desk, path = guide.desk, Path(shutil.copy(LOYALTY, tmp_path))
    env = {"SWITCHDESK_NATS_URL": desk.state["environment"]["SWITCHDESK_NATS_URL"], "LOYALTY_URL": guide.backend_url}
    with terminal("switchdesk serve loyalty.yaml", tmp_path, tmp_path / "log", env) as serving:
        until_routed(desk, "查一下积分", "loyalty")
        customer = desk.customer("customer-3")
        assert customer.say("我想兑换积分")["reply"] == "兑换多少积分？"
        assert customer.confirm(proposed(customer.say("250")))["reply"].startswith("您的优惠券是 V-")
        assert customer.say("what's my points balance?")["reply"] == "You have 750 points."
        path.unlink()
        assert serving.wait(60) == 0
    until_routed(desk, "查一下积分", "loyalty", routed=False)


@pytest.mark.skipif(not (shutil.which("node") and shutil.which("npm")), reason="node and npm are not installed")
def test_a_specialist_in_node_needs_only_the_wire(guide, tmp_path):
    desk, example = guide.desk, tmp_path / "example"
    shutil.copytree(ROOT / "examples" / "node-specialist", example, ignore=shutil.ignore_patterns("node_modules"))
    pinned = json.loads((example / "package.json").read_text())["dependencies"].values()
    assert all(re.fullmatch(r"\d+\.\d+\.\d+", version) for version in pinned)
    run("npm install --no-package-lock --no-audit --no-fund --ignore-scripts --prefer-offline", example)
    env = {"SWITCHDESK_NATS_URL": desk.state["environment"]["SWITCHDESK_NATS_URL"]}

    with terminal("node main.js --retire", example, tmp_path / "log", env) as node:
        until_routed(desk, "do I get your newsletter", "newsletter")
        customer = desk.customer()
        turn = customer.say("Where is SO-10086? Also, please sign me up for your newsletter")
        assert turn["routes"] == ["orders", "newsletter"] and "SF1029384756" in turn["reply"]
        assert "not subscribed" in desk.customer().say("do I get your newsletter")["reply"]
        assert customer.confirm(proposed(turn))["reply"] == "You are subscribed to the newsletter."
        assert "not subscribed" in desk.customer("customer-2").say("do I get your newsletter")["reply"]
        assert proposed(customer.say("帮我退订邮件"))["text"] == "确认退订邮件吗？"
        assert customer.say("确认")["reply"] == "您目前没有订阅邮件。"

    assert node.returncode == 0, (tmp_path / "log").read_text()
    assert not [line for line in desk.log("desk") if line["event"] == "dead letter"]
    until_routed(desk, "do I get your newsletter", "newsletter", routed=False)
