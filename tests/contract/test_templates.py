import pytest

from router.contract.model import Range, Variant
from router.contract.templates import bind, first_case, holds, lookup, render
from router.errors import ResultMismatch
from router.messages import Text

ORDER = {
    "id": "A-1",
    "status": "shipped",
    "total": "19.90",
    "count": 0,
    "tracking": None,
    "address": {"street": "1 Road", "flat": "", "city": "Leeds"},
    "items": [{"name": "lamp"}, {"name": "mug"}],
}


@pytest.mark.parametrize("typed", ["{id}", "{unknown}", "{{id}}", "{id.__class__}", "{", "${HOME}", r"\1 \g<0> %s"])
def test_a_customers_braces_stay_text(typed):
    values = ORDER | {"note": typed}
    assert render("{note} / {id}", values, "en") == f"{typed} / A-1"
    assert bind(["{note}", "re: {note}"], values) == [typed, f"re: {typed}"]


def test_a_customers_braces_are_not_filled_in_a_condition():
    assert not holds({"id": "{note}"}, ORDER | {"note": "{id}"})


@pytest.mark.parametrize(
    ("template", "language", "text"),
    [
        ("{items[].name}", "en", "lamp, mug"),
        ("{items[].name}", "zh", "lamp、mug"),
        ("{items[1].name}|{items[2].name}", "en", "mug|"),
        ("{address}", "en", "1 Road Leeds"),
        ("{count}|{tracking.number}", "en", "0|"),
        ("{status}", "zh", "已发货"),
        ("Refund ${total}?", "en", "Refund $19.90?"),
        ("{} { id } {1}", "en", "{} { id } {1}"),
    ],
)
def test_values_are_worded_for_the_language(template, language, text):
    assert render(template, ORDER, language, {"status": {"shipped": Text(en="on its way", zh="已发货")}}) == text


@pytest.mark.parametrize("path", ["absent", "address.absent", "id.__class__", "items.name", "items[].absent", "id[0]"])
def test_a_path_that_leads_nowhere_is_a_loud_error(path):
    with pytest.raises(ResultMismatch, match="a template needs"):
        render(f"{{{path}}}", ORDER, "en")


def test_each_row_can_be_a_line_and_its_braces_stay_text():
    values = {"id": "A-1", "items": [{"name": "lamp"}, {"name": "{id}"}]}
    assert render("{items}", values, "en", {"items": {"*": Text(en="- {name}")}}) == "- lamp\n- {id}"


def test_a_dot_is_the_value_itself():
    assert lookup(["a"], ".") == ["a"]


def test_a_placeholder_that_stands_alone_keeps_its_type():
    bound = bind({"n": "{count}", "names": "{items[].name}", "gone": "{absent}", "fixed": 3}, ORDER)
    assert bound == {"n": 0, "names": ["lamp", "mug"], "gone": None, "fixed": 3}


@pytest.mark.parametrize(
    ("condition", "verdict"),
    [
        ({}, True),
        ({"status": "Shipped"}, True),
        ({"status": ["pending", "shipped"]}, True),
        ({"status": "shipped", "id": "A-2"}, False),
        ({"items[].name": "mug"}, True),
        ({"tracking": None, "absent": None, "address.flat": None}, True),
        ({"count": None}, False),
        ({"total": Range(above="19.89", below="19.91")}, True),
        ({"total": Range(above="19.9")}, False),
        ({"total": Range(below="19.9")}, False),
    ],
)
def test_a_condition_holds_when_every_test_does(condition, verdict):
    assert holds(condition, ORDER) is verdict


@pytest.mark.parametrize("value", [None, "a lot", "NaN"])
@pytest.mark.parametrize("unsure", [True, False])
def test_the_caller_decides_a_range_over_what_is_no_number(value, unsure):
    assert holds({"total": Range(above=100)}, {"total": value}, unsure=unsure) is unsure


def test_the_first_case_that_holds_wins():
    cases = [Variant(en="a", when={"status": "pending"}), Variant(en="b", when={"status": "shipped"}), Variant(en="c")]
    assert first_case(cases, ORDER).en == "b"
    assert first_case(cases[:1], ORDER) is None
