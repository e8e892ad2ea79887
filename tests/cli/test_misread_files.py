"""What `check` and `doctor` say of a shop's own files and variables."""

import os
from unittest.mock import patch

import pytest

from router.cli.check import check_workspace
from router.cli.doctor import examine
from router.settings import load_settings, setting_warnings

CONTRACT = """contract: 1
name: gifts
version: 1.0.0
description: Gift wrapping.
intents:
  wrap: {examples: a.csv, reply: Sure.}
"""


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "contracts").mkdir()
    (tmp_path / "contracts/gifts.yaml").write_text(CONTRACT)
    (tmp_path / "contracts/a.csv").write_text("text\nwrap it\n")
    with patch.dict(os.environ, clear=True):
        yield tmp_path


@pytest.mark.parametrize(
    ("file", "content", "passes", "said"),
    [
        (
            "contracts/a.csv",
            "text,intent\na,wrap\nb,gift.wrap\n",
            True,
            "a.csv:3: warning: no contract is named `gift`",
        ),
        ("contracts/a.csv", "text,why\na,b\n", True, "so every row teaches `wrap`"),
        (".env", "SWITCHDESK_BUDGET_TOKENS=5", True, "did you mean SWITCHDESK_BUDGET__TOKENS?"),
        ("switchdesk.toml", "readonly = true", False, "did you mean `read_only`?"),
        ("switchdesk.toml", "[shop]\nread_only = true", False, "belongs above the first [table]"),
        (
            "contracts/gifts.yaml",
            CONTRACT + "tools:\n  find: {version: 1.0.0, description: Find., permission: read, knowledge: a.pdf}",
            False,
            "a .pdf file is not read",
        ),
    ],
)
def test_check_names_the_fault(workspace, capsys, file, content, passes, said):
    (workspace / file).write_text(content)
    assert check_workspace(workspace, None) == passes
    assert said in capsys.readouterr().out


@pytest.mark.parametrize(
    "line",
    [
        "SWITCHDESK_READONLY=true",
        "SWITCHDESK_READ_ONYL=1",
        "SWITCHDESK_READ__ONLY=yes",
        "SWITCHDESK_READ_ONLY_MODE=on",
        "SWITCH_DESK_READ_ONLY=true",
        "SWITHCDESK_READ_ONLY=true",
        "READ_ONLY=true",
        "switchdesk_read_only=true",
        "SWITCHDESK_READ_ONLY: true",
        "SWITCHDESK_READ_ONLY",
    ],
)
async def test_a_misspelt_read_only_stops_writes_and_is_warned_of(workspace, capsys, line):
    (workspace / ".env").write_text(f"# mine\n{line}\n")
    settings = load_settings(workspace)
    await examine(settings, 0)
    assert settings.read_only
    assert "did you mean SWITCHDESK_READ_ONLY=true? Writes are off" in capsys.readouterr().out


def test_other_variables_leave_writes_on(workspace):
    os.environ.update(SWITCHDESK_TOKEN="t", SWITCHDESK_SHOP__COLOUR="#112233", SWITCHDESK_PORT="tcp://10.0.0.1:80")
    os.environ.update(SWITCHDESK_GATEWAY_SERVICE_HOST="10.0.0.1", READ_ONLY="1", SWITCHDESK_READONLY="false")
    assert not load_settings(workspace).read_only
    assert setting_warnings(workspace) == [
        "SWITCHDESK_READONLY is no setting, and is ignored; did you mean SWITCHDESK_READ_ONLY?"
    ]
