import pytest

from router.contract.model import Slot
from router.dialogue.choices import amended
from router.language.entities import Entities
from router.messages import Choice
from router.specialist.filling.extraction import corrected_text

ITEMS = [Choice(value=name, label=name, words=(name,)) for name in ("lamp", "mug", "shirt")]


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("not the mug", ["lamp"]),
        ("keep the lamp", ["mug"]),
        ("the shirt, not the mug", ["shirt"]),
        ("drop the mug and add the shirt", ["lamp", "shirt"]),
        ("remove the lamp and the mug", []),
        ("keep only the mug", ["mug"]),
        ("the shirt too", ["lamp", "mug", "shirt"]),
    ],
)
def test_striking_an_item_out_leaves_the_others(text, left):
    assert list(amended(text, ITEMS, ["lamp", "mug"]).values) == left


@pytest.mark.parametrize(
    ("text", "value", "mended"),
    [
        ("not Elm, Oak", "12 Elm Street", "12 Oak Street"),
        ("14 instead of 12", "12 Elm Street, LS12", "14 Elm Street, LS12"),
        ("不是南京西路，是北京西路", "南京西路100号", "北京西路100号"),
        ("是200号", "南京西路100号3号楼", "南京西路200号3号楼"),
        ("14, not 12", "Flat 12, 12 Elm Street", None),
        ("14, not 1", "12 Elm Street", None),
    ],
)
def test_a_word_is_swapped_only_where_it_occurs_once(text, value, mended):
    assert corrected_text(Slot(free=True), value, text, Entities({})) == ([mended] if mended else [])
