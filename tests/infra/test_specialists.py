"""`up` follows the workspace's contracts/ directory."""

import httpx
import pytest

from tests.support.desk import RunningDesk, eventually

CONTRACT = """\
contract: 1
name: {name}
version: 1.0.0
description: Says when the {name} opens.
instructions: Answer briefly.
tools:
  get_hours:
    version: 1.0.0
    permission: read
    python: agents.{name}:get_hours
intents:
  hours:
    examples: [when does the {name} open, {name} opening hours, is the {name} open today, {name} closing time]
    tool: get_hours
    reply: {{en: "The {name} opens at {{opens}}.", zh: "{{opens}} 开门。"}}
"""
HANDLER = '''\
def get_hours() -> dict[str, str]:
    """The opening hours."""
    return {"opens": "nine"}
'''


def add(workspace, name, handler=HANDLER):
    (workspace / "agents" / f"{name}.py").write_text(handler)
    path = workspace / "contracts" / f"{name}.yaml"
    path.write_text(CONTRACT.format(name=name))
    return path


def ask(desk, name):
    return desk.customer().say(f"when does the {name} open")


def serves(desk, name):
    return ask(desk, name)["reply"] == f"The {name} opens at nine."


@pytest.fixture
def workspace(tmp_path):
    """It is also the working directory of `up`."""
    for directory in ("agents", "contracts"):
        (tmp_path / directory).mkdir()
    (tmp_path / "agents/__init__.py").touch()
    add(tmp_path, "bakery")
    return tmp_path


def test_files_are_followed_as_they_come_break_and_go(workspace):
    with RunningDesk(workspace / "data", workspace) as desk:
        path = add(workspace, "garage")
        eventually(lambda: serves(desk, "garage"))

        path.write_text(path.read_text().replace("instructions:", "instructoins:"))
        eventually(lambda: "garage.yaml:5: " in desk.console.read_text())
        assert serves(desk, "garage")

        path.unlink()
        eventually(lambda: "has retired" in desk.console.read_text())
        eventually(lambda: "garage" not in ask(desk, "garage")["routes"])
        assert "garage" not in desk.state["pids"]
        assert "restarting" not in desk.console.read_text()
        assert httpx.get(f"{desk.url}/readyz").status_code == 200


def test_broken_contracts_hold_nothing_up_and_start_when_fixed(workspace):
    add(workspace, "garage").write_text("contract: 1\nname: [garage\n")
    add(workspace, "cinema", handler="import no_such_module")
    with RunningDesk(workspace / "data", workspace) as desk:
        assert serves(desk, "bakery")
        eventually(lambda: "garage.yaml:3: " in desk.console.read_text())
        assert "No module named 'no_such_module'" in desk.console.read_text()

        add(workspace, "garage")
        (workspace / "agents/cinema.py").write_text(HANDLER)
        eventually(lambda: serves(desk, "garage") and serves(desk, "cinema"))


def test_what_went_or_broke_while_up_was_down_is_settled_at_the_next_start(workspace):
    removed = add(workspace, "garage")
    add(workspace, "cinema")
    with RunningDesk(workspace / "data", workspace) as desk:
        assert serves(desk, "garage")
    for path in (removed, workspace / "agents/garage.py", workspace / "agents/cinema.py"):
        path.unlink()

    with desk:
        assert "garage" not in ask(desk, "garage")["routes"]
        assert "cannot import agents.cinema" in desk.console.read_text()
        assert serves(desk, "bakery")
