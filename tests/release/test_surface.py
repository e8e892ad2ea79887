"""Today's code still offers what the release did, as far as that can be seen with no desk running."""

import json
import re

import pytest

from tests.release import breaks
from tests.release.versions import TODAY

# What the released docs say of the names that its docs/python.md lists. `__init__` marks a class that users build.
MEMBERS = {
    "EmbeddedSpecialist": "ask confirm",
    "Answer": "status text choices proposals output usage",
    "Proposal": "id tool arguments text expires_at needs_approval",
    "Call": "identity language idempotency_key request",
    "Refusal": "__init__",
    "Skill": "slot read finish say",
    "FactStore": "facts put erase",
    "Fact": "__init__ name label value at expires_at model_dump_json model_validate_json",
    "ScriptedModel": "__init__ __enter__ url environment embedding_environment requests embedded play check",
    "Reply": "__init__ route json call calls error raw after",
    "ModelRequest": "step model messages tools text results routing headers body",
    "ThrowawayDesk": "__init__ __enter__ token request url environment",
}
FILE_FORMATS = ("contract.schema.json", "evals.schema.json")


def documented_names(released):
    """Each row of the table in docs/python.md names one module, or else one module for each of its names."""
    page = (released.root / "docs" / "python.md").read_text("utf-8")
    for cells in re.findall(r"^\| (`router.*?) \| (.*?) \|", page, re.MULTILINE):
        modules, names = (re.findall("`(.*?)`", cell) for cell in cells)
        for module, name in zip(modules * len(names) if len(modules) == 1 else modules, names, strict=True):
            yield f"{module}:{name}"
            yield from (f"{module}:{name}.{member}" for member in MEMBERS.get(name, "").split())


@pytest.fixture(scope="module")
def described(released):
    names = list(documented_names(released))
    return released.run("describe.py", *names), TODAY.run("describe.py", *names)


@pytest.fixture
def workspace(released, tmp_path):
    return released.copy_workspace(tmp_path)


def check(code, workspace):
    return code.python("-m", "router.cli", "check", "--workspace", workspace)


def schemas(code):
    """Another test holds the files in `contracts/schemas/` to the code."""
    return {path.name: json.loads(path.read_bytes()) for path in (code.root / "contracts" / "schemas").iterdir()}


def test_the_released_workspace_passes_check(workspace):
    done = check(TODAY, workspace)
    assert done.returncode == 0 and "3 contracts, 0 errors" in done.stdout, done.stdout + done.stderr


def test_every_module_of_the_released_workspace_imports(workspace):
    """`check` and `up` import only some of them. The rest serve `switchdesk shop` and `switchdesk eval`."""
    paths = sorted(path.relative_to(workspace).with_suffix("") for path in workspace.glob("agents/**/[!_]*.py"))
    imports = "".join(f"import {'.'.join(path.parts)}; " for path in paths)
    program = f"import sys; sys.path.insert(0, {str(workspace)!r}); {imports}print(agents.__file__)"
    done = TODAY.python("-c", program)
    assert done.stdout.startswith(str(workspace)), done.stderr


def test_every_setting_and_wording_placeholder_is_accepted(released, workspace):
    every = released.run("every_setting.py")["toml"]
    (workspace / "switchdesk.toml").write_text(every)
    (workspace / "agents" / "facts.py").write_text(
        "class Store:\n"
        "    async def facts(self, customer): return []\n"
        "    async def put(self, customer, fact): ...\n"
        "    async def erase(self, customer, names): ...\n"
    )
    done = check(TODAY, workspace)
    assert done.returncode == 0, done.stdout + done.stderr

    # That shows something only while a key that the desk does not know is an error.
    unknown = every.replace("wording = {", 'wording = {unheard_of = {en = "Hello"}, ') + "never_was = 1\n"
    (workspace / "switchdesk.toml").write_text(unknown)
    done = check(TODAY, workspace)
    assert done.returncode == 1 and "unheard_of" in done.stdout and "never_was" in done.stdout, done.stdout


def test_every_command_and_flag_is_offered(described):
    old, new = (version["commands"] for version in described)
    assert "--port" in old["switchdesk up"] and "--task" in old["switchdesk shop replay"]
    assert old["switchdesk switch"]["argument 2"]["choices"] == ["on", "off"]
    assert list(breaks.in_commands(old, new)) == []


def test_every_documented_python_name_takes_the_same_calls(described):
    old, new = (version["names"] for version in described)
    assert None not in old.values() and {*MEMBERS, "run_against"} <= {name.partition(":")[2] for name in old}
    assert [line for name in old for line in breaks.in_signature(old[name], new[name], name)] == []


def test_wire_messages_are_identical(released):
    """A released service refuses a field that it does not know, so here even an addition is a break."""
    old, new = schemas(released), schemas(TODAY)
    wire = [name for name in old if name.endswith(".schema.json") and name not in FILE_FORMATS]
    assert "task.schema.json" in wire
    found = []
    for name in wire:
        before, after = (breaks.expanded(document, document) for document in (old[name], new[name]))
        added = (line.replace(" is gone", " is new") for line in breaks.in_data(after, before, name))
        found += list(breaks.in_data(before, after, name)) or added
    assert found == []


def test_every_subject_carries_the_same_messages(released):
    old, new = (
        {
            (channel["address"], message)
            for channel in schemas(code)["asyncapi.json"]["channels"].values()
            for message in channel["messages"]
        }
        for code in (released, TODAY)
    )
    assert old and old - new == set()


@pytest.mark.parametrize("name", FILE_FORMATS)
def test_a_file_format_has_only_grown(released, name):
    old, new = (breaks.expanded(document, document) for document in (schemas(released)[name], schemas(TODAY)[name]))
    assert list(breaks.in_schema(old, new, name, accepted=True)) == []
