"""`up` follows the workspace's contracts/ directory."""

import httpx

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


def test_contracts_are_followed_as_they_break_come_and_go_while_up_runs_and_while_it_is_down(tmp_path):
    """One story, since every start costs seconds. The workspace is also the working directory of `up`."""
    for directory in ("agents", "contracts"):
        (tmp_path / directory).mkdir()
    (tmp_path / "agents/__init__.py").touch()
    add(tmp_path, "bakery")
    add(tmp_path, "garage").write_text("contract: 1\nname: [garage\n")
    add(tmp_path, "cinema", handler="import no_such_module")
    with RunningDesk(tmp_path / "data", tmp_path) as desk:
        broken_ones_hold_nothing_up_and_start_when_fixed(desk)
        a_new_one_comes_breaks_and_goes(desk)
        assert serves(desk, "garage")

    for gone in ("contracts/garage.yaml", "agents/garage.py", "agents/cinema.py"):
        (tmp_path / gone).unlink()
    with desk:
        assert "garage" not in ask(desk, "garage")["routes"]
        assert "cannot import agents.cinema" in desk.console.read_text()
        assert serves(desk, "bakery")


def broken_ones_hold_nothing_up_and_start_when_fixed(desk):
    assert serves(desk, "bakery")
    eventually(lambda: "garage.yaml:3: " in desk.console.read_text())
    assert "No module named 'no_such_module'" in desk.console.read_text()

    add(desk.workspace, "garage")
    (desk.workspace / "agents/cinema.py").write_text(HANDLER)
    eventually(lambda: serves(desk, "garage") and serves(desk, "cinema"))


def a_new_one_comes_breaks_and_goes(desk):
    path = add(desk.workspace, "museum")
    eventually(lambda: serves(desk, "museum"))

    path.write_text(path.read_text().replace("instructions:", "instructoins:"))
    eventually(lambda: "museum.yaml:5: " in desk.console.read_text())
    assert serves(desk, "museum")

    path.unlink()
    eventually(lambda: "has retired" in desk.console.read_text())
    eventually(lambda: "museum" not in ask(desk, "museum")["routes"])
    assert "museum" not in desk.state["pids"]
    assert "restarting" not in desk.console.read_text()
    assert httpx.get(f"{desk.url}/readyz").status_code == 200
