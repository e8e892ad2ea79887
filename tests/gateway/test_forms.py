import pytest

from router.core.form import Form, FormField, FormOption
from router.dialogue.state import QUESTION_SECONDS
from router.gateway.form_text import filled_text, form_text
from router.gateway.forms import completed
from router.gateway.problems import Problem
from tests.support.customer import proposed
from tests.support.forms import REDIRECT, plant, submitted

GOODS = (FormOption(value="sku-1", label="Mug", most=3), FormOption(value="sku-2", label="Lamp"))
FORM = Form(
    id="f1",
    fields=(
        FormField(name="items", label="Items", kind="choices", options=GOODS),
        FormField(name="new_address.zip", label="Postcode", value="10001"),
        FormField(name="note", label="Note", required=False),
    ),
)


def test_a_filled_form_reads_as_labels_and_counts():
    values = completed(FORM, {"items": ["sku-1", "sku-2", "sku-1"]})
    assert filled_text(FORM, values, "en") == "Items: Mug × 2, Lamp; Postcode: 10001"


def test_in_words_a_form_lists_what_is_filled_in_and_each_error_once():
    wrong = Form(fields=(FormField(name="zip", label="Postcode", value="1", error="Too short."), FORM.fields[2]))
    listed, how = form_text(wrong, "en", "Check this.").split("\n\n")
    assert listed == "Postcode: 1\nPostcode: Too short." and "“Postcode: …”" in how
    assert "Too short." not in form_text(wrong, "en", "Too short.")
    assert form_text(Form(fields=FORM.fields[:1]), "en", "Which?") == ""


def test_a_field_that_is_left_out_keeps_its_value_and_an_empty_one_loses_it():
    assert completed(FORM, {}) == {"items": [], "new_address.zip": "10001", "note": ""}
    assert completed(FORM, {"new_address.zip": ""})["new_address.zip"] == ""


@pytest.mark.parametrize(
    ("values", "cause"), [({"zip": "1"}, "no such field"), ({"items": "sku-1"}, "a list"), ({"note": []}, "a string")]
)
def test_values_of_the_wrong_shape_are_refused_by_name(values, cause):
    with pytest.raises(Problem, match=f"values.{next(iter(values))}: .*{cause}"):
        completed(FORM, values)


def test_a_form_is_answered_once_and_only_by_its_customer(desk):
    customer, other = desk.customer(), desk.customer("customer-2")
    form = plant(desk, customer.say("hello"), FORM)
    assert customer.history()["turns"][0]["form"] == form
    other.conversation = customer.conversation
    assert other.post_form(form, {}).status_code == 404
    assert customer.post_form({"id": "f2"}, {}).json()["code"] == "form_closed"
    for values in ({"note": "x" * 501}, {"note": 5}, {"items": ["sku-1"] * 1_001}, {"zip": "1"}):
        assert customer.post_form(form, values).json()["code"] == "invalid_request"
    assert customer.post_form(form, {"items": ["x" * 500] * 200}).status_code == 413

    values = {"items": ["sku-2"], "note": " by\u200b the door "}
    first, again = (customer.post_form(form, values, wait=45, key="k").json() for _ in range(2))
    assert first == again and first["text"] == "Items: Lamp; Postcode: 10001; Note: by the door"
    assert submitted(desk, customer.conversation, 2) == values | {"new_address.zip": "10001", "note": "by the door"}
    assert customer.post_form(form, {"note": "other"}, key="k").json()["code"] == "idempotency_mismatch"
    assert customer.post(first["text"], key="k").json()["code"] == "idempotency_mismatch"
    assert customer.post_form(form, values).json()["code"] == "form_closed"
    assert len(customer.history()["turns"]) == 2


def test_a_form_closes_when_its_question_lapses(desk):
    customer = desk.customer()
    refused = customer.post_form(plant(desk, customer.say("hello"), FORM, age=QUESTION_SECONDS), {})
    assert (refused.status_code, refused.json()["code"]) == (409, "form_closed")


def test_only_its_customer_edits_a_proposal_and_only_while_it_is_pending(desk):
    customer = desk.customer()
    proposal = proposed(customer.say(REDIRECT))
    path = f"/v1/proposals/{proposal['id']}/edit"
    assert desk.customer("customer-2").http.post(path).status_code == 404
    keyed = {"params": {"wait": 45}, "headers": {"Idempotency-Key": "k"}}
    asked = customer.http.post(path, **keyed).json()
    assert asked["text"] == "Edit" and customer.history()["proposals"] == [proposal]
    assert "62704" in proposed(customer.submit(asked, {"new_address.zip": "62704"}))["text"]
    assert customer.http.post(path).json()["code"] == "not_editable"
    assert customer.http.post(path, **keyed).json()["id"] == asked["id"]
