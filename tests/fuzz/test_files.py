"""Whatever a workspace's file holds, it loads or is refused with a message, and soon."""

import copy
import os
import random
import shutil

import pytest
import yaml

from router.contract.examples import read_rows
from router.contract.loading import contract_paths, load_contract
from router.contract.runaways import runaway
from router.errors import ContractError, SetupError
from router.evals.loading import case_paths, load_cases
from router.knowledge.passages import passages_of
from tests.fuzz.effort import no_hang
from tests.support.desk import ROOT

SMALL = ROOT / "tests/contract/loyalty.yaml"
VALUES = [
    None,
    True,
    0,
    -1,
    10**30,
    1.5,
    float("nan"),
    float("inf"),
    "",
    " ",
    "\x00",
    "中",
    "{",
    "{a.b}",
    "${",
    "(",
    ".",
]
VALUES += [
    "a{99999999999999999999}",
    "(?i)a",
    "(?u)a",
    r"\9",
    r"\g<x>",
    "x" * 600,
    b"\xff",
    {1, 2},
    [],
    {},
    [[]],
    [None],
]
VALUES += [{"a": {}}, {1: 2}, {None: None}, {"above": "nan"}, {"from": "a", "fields": [1]}, ["a", "a"], "get_order"]
PIECES = [
    *"\"'[]{}:,#&*!|>%@\t\r\n\x00\x85\u2028\ufeff;",
    "- ",
    "? ",
    "<<: ",
    "&a ",
    "*a",
    "!!binary ",
    "!!set ",
    "!!int ",
]
PIECES += ["!!omap ", "!!timestamp ", "---\n", "2026-13-45", "0x", '"\\ud800"', "=", "9" * 5_000, "0x" + "f" * 5_000]
TABLES = {
    ".csv": 'text,intent\n"my points, please",balance\n兑换积分,loyalty.redeem\n',
    ".jsonl": '{"text": "my points", "intent": "balance"}\n"兑换积分"\n',
    ".txt": "# points\nmy points\n",
}


def slots_of(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from slots_of(value[key])


def mutated(data, chance):
    data = copy.deepcopy(data)
    slots = list(slots_of(data))
    holder, key = chance.choice(slots)
    other, other_key = chance.choice(slots)
    match chance.randrange(6):
        case 0:
            del holder[key]
        case 1:
            holder[key] = other[other_key]  # written as an alias, which may hold itself
        case 2 if isinstance(holder, dict):
            holder[chance.choice([other_key, None, 1, True, "中"])] = holder.pop(key)
        case _:
            holder[key] = chance.choice(VALUES)
    return yaml.dump(data, Dumper=yaml.CSafeDumper, allow_unicode=True, sort_keys=False)


def garbled(text, chance):
    for _ in range(chance.randint(1, 2)):
        at = chance.choice([chance.randrange(len(text)), text.find(": ", chance.randrange(len(text))) + 2])
        text = text[:at] + chance.choice(PIECES) + text[at + chance.choice([0, 0, 1, 9]) :]
    return text


def try_all(effort, what, originals, count, path, load):
    chance = random.Random(effort.seed)
    for original in originals:
        text = original.read_text("utf-8")
        data = yaml.load(text, yaml.CSafeLoader)
        for _ in range(count * effort.times):
            path.write_text(mutated(data, chance) if chance.random() < 0.7 else garbled(text, chance), "utf-8")
            try:
                with no_hang():
                    load(path)
            except SetupError as error:
                assert str(path) in str(error)
                effort.covered[f"{what}: refused"] += 1
            else:
                effort.covered[f"{what}: loaded"] += 1


def test_a_small_contract_with_a_mistake(effort, tmp_path):
    try_all(effort, "mutated contracts", [SMALL], 40, tmp_path / "c.yaml", load_contract)


def test_a_bundled_contract_with_a_mistake(effort, tmp_path):
    for folder in ("examples", "knowledge", "shared"):
        shutil.copytree(ROOT / "contracts" / folder, tmp_path / folder)
    try_all(effort, "mutated contracts", contract_paths(ROOT), 1, tmp_path / "c.yaml", load_contract)


def test_a_file_of_cases_with_a_mistake(effort, tmp_path):
    originals = case_paths(ROOT / "contracts/evals")[:: 1 if effort.long else 4]
    try_all(effort, "mutated case files", originals, 1, tmp_path / "c.yaml", load_cases)


@pytest.mark.parametrize("suffix", TABLES)
def test_a_garbled_example_file_gives_rows_or_names_a_cause(effort, suffix):
    chance = random.Random(effort.seed)
    for _ in range(200 * effort.times):
        effort.covered["garbled example files"] += 1
        try:
            rows = read_rows(garbled(TABLES[suffix], chance), suffix)
        except ValueError as error:
            assert str(error).startswith(("line ", "it needs a header"))
        else:
            assert all(0 < len(row.text.encode()) <= 2_000 for row in rows)


def laughs(link):
    return "x0: &a0 {k: v}\n" + "".join(f"x{n + 1}: &a{n + 1} {link.replace('@', f'*a{n}')}\n" for n in range(40))


ODD_YAML = {
    "doubling aliases": (laughs("[@, @]"), "more than 50,000 values"),
    "doubling merges": (laughs("{<<: [@, @]}"), "more than 50,000 values"),
    "an alias of itself": ("x: &a [*a]\n", "more than 50,000 values"),
    "a long text, repeated": (f"x: &a {'x' * 20_000}\ny: [{'*a,' * 1_000}]\n", "aliases"),
    "a long key, repeated": (f"x: &a {{? {'x' * 20_000} : 1}}\ny: [{'*a,' * 1_000}]\n", "aliases"),
    "a no-break space": ("tier:\xa0main\nreflect: true\n", "no-break"),
    "deep blocks": ("x:\n" + "- " * 5_000, "nested too deeply"),
    "a huge number": (f"errors:\n  ? 0x{'f' * 5_000}\n  : no\n", "put it in quotes"),
    "a huge time of day": (f"x: 1{':1' * 5_000}\n", "put it in quotes"),
    "a huge repeat": ("remember: {a: {title: {en: a}, stated: ['a{99999999999999999999}']}}\n", "regular expression"),
}


@pytest.mark.parametrize("name", ODD_YAML)
def test_odd_yaml_is_refused_with_its_cause(name, tmp_path):
    more, cause = ODD_YAML[name]
    (path := tmp_path / "c.yaml").write_text(SMALL.read_text("utf-8") + more, "utf-8")
    with no_hang(), pytest.raises(ContractError, match=cause):
        load_contract(path)


def test_examples_pasted_from_a_page_read_as_typed():
    assert [row.text for row in read_rows("```text\nmy\xa0points\n```\n", ".txt")] == ["my points"]


@pytest.mark.parametrize("space", ["\xa0", "\u3000"])
def test_a_heading_may_follow_any_space(space):
    passages = passages_of("a.md", f"# Shop\nOpen daily.\n##{space}Returns\nWithin a week.\n")
    assert [passage.source for passage in passages] == ["Shop", "Shop › Returns"]


def test_a_named_pipe_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "more.txt")
    (path := tmp_path / "c.yaml").write_text(SMALL.read_text("utf-8") + "out_of_scope: more.txt\n", "utf-8")
    with pytest.raises(ContractError, match="not a regular file"):
        load_contract(path)


PLACES = {
    "entity": lambda data, pattern: data.update(entities={"card": {"pattern": pattern}}),
    "spelling": lambda data, pattern: data.update(entities={"card": {"pattern": "a", "spellings": {pattern: "a"}}}),
    "fact": lambda data, pattern: data.update(remember={"card": {"title": {"en": "Card"}, "stated": [pattern]}}),
    "slot": lambda data, pattern: data["intents"]["redeem"]["slots"]["points"].update(pattern=pattern),
    "parameter": lambda data, pattern: data["tools"]["redeem_points"]["parameters"]["points"].update(pattern=pattern),
}


@pytest.mark.parametrize("place", PLACES)
def test_a_pattern_that_one_message_could_hang_is_refused(place, tmp_path):
    data = yaml.safe_load(SMALL.read_text("utf-8"))
    PLACES[place](data, r"card (\w+\s?)+!")
    (path := tmp_path / "c.yaml").write_text(yaml.safe_dump(data))
    with pytest.raises(ContractError, match=r"`\(\\w\+\\s\?\)\+` can take for ever"):
        load_contract(path)


@pytest.mark.parametrize(
    "pattern", [r"(a+)+", r"(?:\d*)*x", r"(?P<n>[A-Z)]+-?){2,}", r"(x|\w+?)+", r"((?:ab)+)*", r"((a+))+"]
)
def test_a_repeat_of_a_repeat_is_found(pattern):
    assert runaway(pattern)


@pytest.mark.parametrize(
    "pattern", [r"(\.\w+)+", r"(a++)+", r"(?>a+)+", r"(a+)++", r"\(a+\)+", r"[(a+)+]", r"(\d+)?", ")("]
)
def test_a_repeat_with_one_reading_is_let_be(pattern):
    assert runaway(pattern) is None
