"""`init`, `new` and `check`, called in process."""

import json
import re

import jsonschema
import pytest
import yaml

from router.cli.check import check_workspace
from router.cli.workspace import init_workspace, new_contract
from router.errors import SetupError
from tests.contract.loyalty import LOYALTY, edited


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "contracts").mkdir()
    (tmp_path / ".env").write_text("LOYALTY_URL=http://127.0.0.1:1\n")
    return tmp_path


@pytest.fixture
def check(workspace, capsys):
    """Whether it passed, and its findings."""

    def run(against=None):
        passed = check_workspace(workspace, against)
        return passed, capsys.readouterr().out.replace(f"{workspace}/", "").splitlines()[:-1]

    return run


def test_init_copies_the_starter_and_never_overwrites(tmp_path):
    (tmp_path / ".gitignore").write_text("mine")
    init_workspace(tmp_path)
    assert all((tmp_path / name).is_file() for name in ("contracts/orders.yaml", "agents/shop/data/schema.sql"))
    assert (tmp_path / ".gitignore").read_text() == "mine"

    (tmp_path / "contracts/orders.yaml").unlink()
    with pytest.raises(SetupError, match=r"switchdesk\.toml already exists"):
        init_workspace(tmp_path)
    assert not (tmp_path / "contracts/orders.yaml").exists()


@pytest.mark.parametrize("name", ["gift-wrap", "no"])
def test_a_new_contract_passes_the_check_and_the_schema_that_it_names(workspace, check, name):
    path = new_contract(name, workspace)
    text = path.read_text("utf-8")
    schema = json.loads((path.parent / re.match(r"# yaml-language-server: \$schema=(\S+)", text)[1]).read_text())
    jsonschema.Draft202012Validator(schema).validate(yaml.safe_load(text))

    passed, (warning,) = check()
    assert passed and f"{name}.yaml:11: warning: {name.upper().replace('-', '_')}_URL is not set" in warning


@pytest.mark.parametrize(
    ("name", "why"), [("../up", "A name is"), ("human", "reserved"), ("loyalty", "already called loyalty")]
)
def test_new_refuses_a_name_that_cannot_be_served(workspace, name, why):
    edited(workspace / "contracts", "", "").rename(workspace / "contracts/points.yaml")
    with pytest.raises(SetupError, match=why):
        new_contract(name, workspace)
    assert [path.name for path in (workspace / "contracts").iterdir()] == ["points.yaml"]


def test_every_file_is_reported_with_line_and_cause(workspace, check):
    edited(workspace / "contracts", "tool: get_points", "tool: get_pints").rename(workspace / "contracts/a.yaml")
    edited(workspace / "contracts", "{type: integer, minimum: 1}", "{type: int}")
    (workspace / "switchdesk.toml").write_text('name = "Desk"\nslot = 3\n')

    passed, found = check()

    assert not passed
    assert found[0] == "switchdesk.toml:2: slot: unknown key; did you mean `slots`?"
    assert found[1].startswith("contracts/a.yaml:26: intents.balance.tool:")
    assert found[2].startswith("contracts/loyalty.yaml:13: tools.redeem_points: not JSON Schema at properties.points")


def test_two_files_of_one_version_fail(workspace, check):
    edited(workspace / "contracts", "", "").rename(workspace / "contracts/copy.yaml")
    edited(workspace / "contracts", "", "")
    assert check() == (False, ["contracts/loyalty.yaml:3: version: copy.yaml is loyalty 1.0.0 too"])


def test_a_placeholder_that_names_no_entity_is_a_warning(workspace, check):
    edited(workspace / "contracts", "check my reward points", '"points for {member_id}"')

    passed, lines = check()

    assert passed
    assert lines[-1].endswith('warning: `{member_id}` in "points for {member_id}" names no entity')


def test_colliding_examples_are_a_warning(workspace, check):
    edited(workspace / "contracts", "", "")
    path = new_contract("club", workspace)
    path.write_text(path.read_text("utf-8").replace("check my club", "Please check my reward points!"), "utf-8")

    passed, (_, collision) = check()

    assert passed
    assert '"Please check my reward points!" of club.status collides with "check my reward points"' in collision
    assert collision.endswith("of loyalty.balance (loyalty.yaml:25)")


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ("minimum: 1", "minimum: 100", "`minimum` went from 1 to 100; that needs version 2.0.0 of the tool"),
        ("minimum: 1", "minimum: 1, maximum: 500", "has a new `maximum`"),
        ("idempotent: true", "idempotent: false", "idempotent: changed"),
        ("permission: read", "permission: read\n    roles: [member]", "now requires member"),
        ("  balance:", "  total:", "intents.balance: was removed; that needs version 2.0.0 of the contract"),
        ("version: 1.0.0", "version: 0.9.0", "went down"),
        ("name: loyalty", "name: rewards", "`loyalty` is gone"),
    ],
)
def test_a_breaking_change_needs_a_major_version(workspace, check, old, new, why):
    path = edited(workspace / "contracts", old, new)
    passed, (found,) = check(LOYALTY)
    assert not passed and why in found

    path.write_text(path.read_text("utf-8").replace("version: 1.0.0", "version: 2.0.0"), "utf-8")
    assert check(LOYALTY)[0] == (not old.startswith(("version", "name")))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("minimum: 1}", "minimum: 0}\n      note: {type: string, default: ''}"),
        ("returns: [voucher]", "returns: [voucher, expires]"),
        ("/redemptions", "/v2/redemptions"),
        ("my loyalty balance, ", ""),
    ],
)
def test_a_harmless_change_needs_none(workspace, check, old, new):
    edited(workspace / "contracts", old, new)
    assert check(LOYALTY) == (True, [])


def test_the_contracts_major_version_does_not_excuse_a_tool(workspace, check):
    path = edited(workspace / "contracts", "minimum: 1", "minimum: 100")
    path.write_text(path.read_text("utf-8").replace("version: 1.0.0", "version: 2.0.0", 1), "utf-8")
    passed, (found,) = check(LOYALTY)
    assert not passed and found.endswith("2.0.0 of the tool")


def test_a_python_tools_signature_is_compared(workspace, check, monkeypatch):
    monkeypatch.syspath_prepend(workspace)
    old = workspace / "old"
    (old / "contracts").mkdir(parents=True)
    for root, parameters in ((old, "year: int = 0"), (workspace, "")):
        edited(root / "contracts", 'http: {method: GET, url: "${LOYALTY_URL}/points"}', "python: points_tool:get")
        (root / "points_tool.py").write_text(f"def get({parameters}): ...\n")
    passed, (found,) = check(old)
    assert not passed and "parameters.year: is no longer accepted" in found


@pytest.mark.parametrize(
    ("evidence", "warned"),
    [("", True), ("returns: ['voucher?']", True), ("returns: [voucher]", False), ("success: {state: paid}", False)],
)
def test_a_write_whose_success_nothing_shows_is_warned_of(workspace, check, evidence, warned):
    text = LOYALTY.read_text("utf-8").replace("returns: [voucher]", evidence)
    (workspace / "contracts/loyalty.yaml").write_text(text, "utf-8")
    passed, findings = check()
    assert passed
    assert ["warning: nothing in its answer shows that `redeem_points`" in line for line in findings] == [True] * warned


def test_a_slow_expression_loads_and_is_a_warning_in_the_included_file_that_holds_it(workspace, check):
    (workspace / "contracts/shared").mkdir()
    (workspace / "contracts/shared/cards.yaml").write_text("entities:\n  card: {pattern: '(a|aa)+!'}\n")
    edited(workspace / "contracts", "tools:", "include: [shared/cards.yaml]\ntools:")
    passed, findings = check()
    assert passed
    assert any(line.startswith("contracts/shared/cards.yaml:2: warning: `(a|aa)+` is slow") for line in findings)
