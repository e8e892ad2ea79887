import pytest

from router.errors import BadArguments
from router.language.entities import Entities
from router.tools.validation import ArgumentChecker, object_schema, without_nulls


def taking(**parameters):
    return ArgumentChecker(object_schema(parameters), Entities({}))


def test_a_check_holds_only_for_that_tool_and_those_values():
    any_number, small = taking(points={"type": "integer"}), taking(points={"type": "integer", "maximum": 5})
    checked = any_number.checked({"points": "9"})
    assert any_number.checked(checked) is checked
    with pytest.raises(BadArguments, match="maximum"):
        small.checked(checked)
    with pytest.raises(BadArguments, match="integer"):
        any_number.checked(checked | {"points": "many"})


def test_a_default_is_repaired_and_checked_like_any_value():
    assert taking(points={"type": "integer", "default": "5"}).checked({"points": None}) == {"points": 5}
    with pytest.raises(BadArguments, match="integer"):
        taking(points={"type": "integer", "default": "many"}).checked({})


def test_a_model_is_shown_every_constraint_and_no_null():
    either = [{"type": "string"}, {"type": "integer"}]
    parameters = {
        "note": {"anyOf": [{"type": "string", "maxLength": 9}, {"type": "null"}], "default": None, "description": "D"},
        "code": {"anyOf": either, "default": None},
        "count": {"type": "integer", "default": 0},
        "order": {"type": "string"},
    }
    shown = without_nulls(object_schema(parameters))
    assert shown["required"] == ["order"]
    assert shown["properties"] == parameters | {
        "note": {"type": "string", "maxLength": 9, "description": "D"},
        "code": {"anyOf": either},
    }
