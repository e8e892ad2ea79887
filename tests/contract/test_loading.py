import copy
import re

import pytest
import yaml
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from router.contract.loading import MAX_FILE_BYTES, contract_paths, load_contract, manifest_of
from router.errors import ContractError
from router.messages import encode
from tests.contract.loyalty import LOYALTY, edited

TEXT = LOYALTY.read_text("utf-8")
EXAMPLES = "[redeem 200 points, turn my points into a voucher, spend my reward points, 兑换积分, 用积分换券]"
INSTRUCTIONS = "Help with the customer's points."


def problem(path):
    with pytest.raises(ContractError) as caught:
        load_contract(path)
    return str(caught.value)


def test_the_loyalty_contract_loads_as_written():
    contract = load_contract(LOYALTY).contract
    redeem = contract.tools["redeem_points"]
    assert (redeem.permission, redeem.idempotent, redeem.returns) == ("write", True, {"voucher": "voucher"})
    assert (redeem.http.method, redeem.http.url) == ("POST", "${LOYALTY_URL}/redemptions")
    assert redeem.confirm[0]["zh"] == "确认兑换 {points} 积分吗？"
    assert contract.intents["redeem"].slots["points"].pattern == [r"\d+"]


def test_a_manifest_says_what_writes_and_holds_no_address():
    manifest = manifest_of(load_contract(LOYALTY).contract)
    assert {name: intent.writes for name, intent in manifest.intents.items()} == {"balance": False, "redeem": True}
    assert b"LOYALTY_URL" not in encode(manifest)


def test_examples_can_be_a_file_saved_on_windows(tmp_path):
    examples = tmp_path / "redeem.txt"
    examples.write_bytes("\ufeff# a comment\r\n兑换积分\r\n\r\n #1 voucher please \r\n".encode())
    path = edited(tmp_path, EXAMPLES, "redeem.txt")
    file = load_contract(path)
    assert file.contract.intents["redeem"].examples == ["兑换积分", "#1 voucher please"]
    assert file.files == (path, examples)


def test_editors_files_are_not_contracts(tmp_path):
    (tmp_path / "contracts").mkdir()
    for name in ("b.yml", "a.yaml", ".#a.yaml", "~a.yaml", "a.yaml~", "notes.txt"):
        (tmp_path / "contracts" / name).touch()
    assert [path.name for path in contract_paths(tmp_path)] == ["a.yaml", "b.yml"]


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("contract: 1", "contract: 2", 1, "this release reads `contract: 1`"),
        ("version: 1.0.0", "version: 1.0", 3, "write three numbers"),
        ("    permission: read\n", "", 7, "tools.get_points.permission: is missing"),
        ("permission: read", "permission: admin", 10, "'read' or 'write'"),
        ("idempotent:", "idempotnet:", 17, "did you mean `idempotent`?"),
        ("  redeem_points:", "  get_points:", 13, "`get_points` is given twice"),
        ("    permission: read", "\tpermission: read", 10, "cannot start any token"),
        ("returns: [voucher]", "returns: [voucher", 22, "from line 21"),
        ("returns: [voucher]", "python: points:redeem", 13, "exactly one of `http`, `python`, `mcp` and `knowledge`"),
        ('ask: {en: "How many points?", zh: "兑换多少积分？"}', "ask: {}", 32, "give the text in `en`"),
        (EXAMPLES, "absent.txt", 29, "cannot read absent.txt: No such file"),
        (INSTRUCTIONS, "!!python/name:os.getcwd", 5, "could not determine a constructor"),
        (INSTRUCTIONS, "2026-13-45", 5, "put it in quotes"),
        (INSTRUCTIONS, "!!bool perhaps", 5, "not a valid bool"),
        (INSTRUCTIONS, "Help\x0b", 5, "U+000B"),
        (INSTRUCTIONS, r'"Help \ud83d"', 5, "half of a surrogate pair"),
        (INSTRUCTIONS, r'"Help \UFFFFFFFF"', 5, "escape"),
        (INSTRUCTIONS, "{[a, b]: c}", 5, "a key must be a plain value"),
        (INSTRUCTIONS, "{{points}}", 5, "quote a text that starts with"),
    ],
)
def test_a_broken_file_gives_file_line_and_cause(tmp_path, old, new, line, cause):
    path = edited(tmp_path, old, new)
    message = problem(path)
    assert message.startswith(f"{path}:{line}: ")
    assert cause in message


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        pytest.param(b"", "a YAML mapping", id="empty"),
        pytest.param(b"- contract", "a YAML mapping", id="list"),
        pytest.param(b"!!set {contract}", "a YAML mapping", id="set"),
        pytest.param(TEXT.encode("gbk"), "save it as UTF-8", id="gbk"),
        pytest.param(b"#" * (MAX_FILE_BYTES + 1), "larger than", id="huge"),
        pytest.param(b"a: &a [*a, *a]", "more than 50,000 values", id="endless alias"),
        pytest.param(b"a:\n" + b"- " * 2000, "nested too deeply", id="deep"),
    ],
)
def test_a_file_that_is_no_contract_says_why(tmp_path, content, cause):
    (tmp_path / "c.yaml").write_bytes(content)
    assert cause in problem(tmp_path / "c.yaml")


def test_a_missing_file_is_named(tmp_path):
    assert problem(tmp_path / "c.yaml") == f"{tmp_path / 'c.yaml'}:1: No such file or directory"


def test_every_mistake_is_reported_at_once(tmp_path):
    path = edited(tmp_path, "name: loyalty\nversion: 1.0.0", "name: Loyalty Points\nversion: one")
    assert re.findall(r"yaml:(\d+):", problem(path)) == ["2", "3"]


def loads_or_is_located(path, text):
    path.write_text(text, "utf-8")
    try:
        encode(manifest_of(load_contract(path).contract))
    except ContractError as error:
        line = re.match(rf"{re.escape(str(path))}:(\d+): \S", str(error).encode().decode())
        assert line and 1 <= int(line[1]) <= len(text.splitlines()) + 1


SPLINTERS = st.sampled_from(
    [
        *"{}[]:,'\"#|>&*!%?-\\\n\t\0",
        *("", "  ", ": ", "&a ", "*a ", "<<: ", "---\n", "null", ".nan", "0x_", "2026-02-30", r"\ud800", r"\U"),
        *(f"!!{tag} " for tag in ("int", "float", "bool", "timestamp", "binary", "set", "omap", "map", "seq")),
    ]
)


@seed(1)
@settings(max_examples=200, deadline=None, database=None)
@given(
    st.lists(st.tuples(st.sampled_from(range(len(TEXT.split(" ")))), SPLINTERS, st.booleans()), min_size=1, max_size=3)
)
def test_mutated_text_gives_a_contract_or_a_contract_error(tmp_path_factory, mutations):
    words = TEXT.split(" ")
    for index, splinter, keep in mutations:
        words[index] = splinter + words[index] * keep
    loads_or_is_located(tmp_path_factory.getbasetemp() / "text.yaml", " ".join(words))


KEYS = st.sampled_from(
    [
        *("entities", "out_of_scope", "words", "errors", "examples", "returns", "preview", "guard", "owner", "forbid"),
        *("approval", "steps", "slots", "choices", "each", "pattern", "tool", "when", "from", "en", "above", 1, None),
    ]
)
VALUES = st.recursive(
    st.sampled_from([None, True, 0, 1.5, "", "get_points", "{x}", "(", "a{99999999999}", "(?a)(?u)", "\0", "\ud800"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=3,
)


def mappings(value):
    return [value, *(found for item in value.values() for found in mappings(item))] if isinstance(value, dict) else []


DOCUMENT = yaml.safe_load(TEXT) | {"entities": {"card": {"pattern": r"C\d+", "spellings": {r"(\d+)": r"C\1"}}}}


@seed(1)
@settings(max_examples=150, deadline=None, database=None)
@given(st.data())
def test_mutated_values_give_a_contract_or_a_contract_error(tmp_path_factory, data):
    contract = copy.deepcopy(DOCUMENT)
    holder = data.draw(st.sampled_from(mappings(contract)))
    holder[data.draw(st.sampled_from(list(holder)) | KEYS)] = data.draw(VALUES)
    loads_or_is_located(tmp_path_factory.getbasetemp() / "values.yaml", yaml.safe_dump(contract, sort_keys=False))
