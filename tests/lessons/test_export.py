from datetime import UTC, datetime

import pytest
import yaml

from router.contract.loading import load_contract
from router.errors import SetupError
from router.knowledge.passages import passages_of
from router.lessons.export import export, with_item, withdraw, without_item
from router.lessons.lesson import Lesson
from router.lessons.workspace import exported_in, exported_lessons
from router.settings import Settings

CONTRACT = """\
contract: 1
name: bakery
version: 1.0.0
description: A bakery.
tools:
  search:
    version: 1.0.0
    description: Search.
    permission: read
    knowledge: [hours.md]  # what we tell everyone
intents:
  hours:
    examples: [when does the bakery open, what are your opening hours, are you open on Sunday]
    tool: search
  hello:
    examples: [introduce the baker, who bakes here]
    reply: {en: Pat does.}
"""


def lesson(name, *questions, **teaches):
    return Lesson(id=name, revision="r", by="ann", at=datetime.now(UTC), questions=questions, **teaches)


async def test_the_workspace_loads_an_export_and_another_export_repeats_nothing(tmp_path):
    (contracts := tmp_path / "contracts").mkdir()
    (contracts / "bakery.yaml").write_text(CONTRACT)
    (contracts / "hours.md").write_text("# Opening hours\n\nWe open at seven.\n")
    settings, cache = Settings(workspace=tmp_path), tmp_path / "cache"
    answers = {"en": '=2 <b>euros</b> & "up"\n{topics}', "zh": "可以，两欧元。"}
    wrap = lesson("wrap", "Do you offer gift wrapping?", "你们提供礼品包装吗", answers=answers)
    lessons = [wrap, lesson("oven", "whose oven is this", intent="bakery.hello"), lesson("old", "a b", intent="x.y")]

    first = await export(lessons, settings, cache)
    assert list(first.still_needed) == ["old"]
    contract = load_contract(contracts / "bakery.yaml").contract
    assert "whose oven is this" in contract.intents["hello"].examples
    assert set(exported_in(tmp_path)) == {*wrap.questions, "whose oven is this"}
    faq = contract.tools["search"].knowledge[-1]
    assert [passage.text for passage in passages_of(faq.path, faq.text)] == list(answers.values())
    assert "# what we tell everyone" in (contracts / "bakery.yaml").read_text()
    assert (await export(lessons, settings, cache)).changed == []

    # An edit replaces its rows, and the rows of a lesson that has been undone stay.
    await export([wrap.model_copy(update={"answers": answers | {"en": "Free."}})], settings, cache)
    assert "euros" not in (contracts / faq.path).read_text()
    assert load_contract(contracts / "bakery.yaml").contract.intents == contract.intents

    assert exported_lessons(tmp_path) == {"oven": ["whose oven is this"], "wrap": list(wrap.questions)}
    withdraw("wrap", tmp_path)
    left = load_contract(contracts / "bakery.yaml").contract
    assert [each.path for each in left.tools["search"].knowledge] == ["hours.md"]
    assert list(exported_lessons(tmp_path)) == ["oven"] and wrap.questions[0] not in left.intents["hours"].examples
    with pytest.raises(SetupError, match="holds no lesson `wrap`"):
        withdraw("wrap", tmp_path)
    withdraw("oven", tmp_path)
    assert list(contracts.rglob("*.csv")) == []
    assert (contracts / "bakery.yaml").read_text() == f"{CONTRACT}\nmore_examples: []\n"


@pytest.mark.parametrize(
    "text",
    [
        "a:\n  b: x\n",
        "a: {b: [x]}\n",
        "a:\n  b: [\n    x,\n  ]\n",
        "a:\r\n  b:\r\n  - x  # 好\r\n",
        "a:\n  b:\n    - 'x'",
    ],
)
def test_a_file_is_added_to_and_taken_from_a_list_however_that_is_written(text):
    added = with_item(text, ("a", "b"), "t/u.csv")
    assert sorted(yaml.safe_load(added)["a"]["b"]) == ["t/u.csv", "x"]
    for gone, left in (("t/u.csv", "x"), ("x", "t/u.csv")):
        assert yaml.safe_load(without_item(added, ("a", "b"), gone))["a"]["b"] == [left]
