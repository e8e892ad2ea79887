import pytest

from router.core.form import Form, FormField, FormOption
from router.gateway.forms import completed, readable_fields
from router.gateway.problems import Problem

GOODS = (FormOption(value="sku-1", label="Mug", most=3), FormOption(value="sku-2", label="Lamp"))
FORM = Form(
    id="f1",
    fields=(
        FormField(name="items", label="Items", kind="choices", options=GOODS),
        FormField(name="address.zip", label="Postcode", value="10001"),
        FormField(name="note", label="Note", required=False),
    ),
)


def test_a_filled_form_reads_as_labels_and_counts():
    values = completed(FORM, {"items": ["sku-1", "sku-2", "sku-1"]})
    assert readable_fields(FORM, values, "en") == ["Items: Mug × 2, Lamp", "Postcode: 10001"]


def test_a_field_that_is_left_out_keeps_its_value_and_an_empty_one_loses_it():
    assert completed(FORM, {}) == {"items": [], "address.zip": "10001", "note": ""}
    assert completed(FORM, {"address.zip": ""})["address.zip"] == ""


@pytest.mark.parametrize(
    ("values", "cause"), [({"zip": "1"}, "no such field"), ({"items": "sku-1"}, "a list"), ({"note": []}, "a string")]
)
def test_values_of_the_wrong_shape_are_refused_by_name(values, cause):
    with pytest.raises(Problem, match=f"values.{next(iter(values))}: .*{cause}"):
        completed(FORM, values)
