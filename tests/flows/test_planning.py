"""Requests that depend on each other, with a scripted endpoint in the planner's place."""

import json

import pytest

from router.testing import Reply
from tests.support.customer import proposed

REQUEST = "Where is SO-10088? If it has already shipped, cancel it"
LOOK = ("orders.status", "Where is SO-10088?", False)
CANCEL = ("orders.cancel", "cancel it", True)


def plan(*steps):
    return json.dumps({"steps": [dict(zip(("intent", "words", "depends"), step, strict=True)) for step in steps]})


@pytest.fixture
def say(model, modelled_desk):
    def say(text, *plans):
        answers = iter(plans)
        model.play(lambda request: "" if request.tools else next(answers))  # a blank loop leaves it to the skill
        turn = modelled_desk.customer().say(text)
        assert next(answers, None) is None
        return turn

    return say


def test_the_revision_sees_the_result_and_drops_a_step_whose_condition_fails(say, model):
    turn = say(REQUEST, plan(LOOK, CANCEL), plan())
    planning = [request for request in model.requests if not request.tools]

    assert turn["proposals"] == [] and "haven't gone ahead with" in turn["reply"]
    assert [request.model for request in planning] == ["scripted-main"] * 2
    assert "hasn't shipped yet" in planning[1].text and "[ADDRESS_" in planning[1].text
    assert turn["usage"]["model_calls"] == len(model.requests)


def test_a_step_that_the_revision_keeps_is_only_proposed(say):
    assert proposed(say(REQUEST, plan(LOOK, CANCEL), plan(CANCEL)))["arguments"] == {"order_id": "SO-10088"}


def test_a_revision_can_add_a_lookup_but_no_write(say):
    added = plan(("invoices.issue", "", False), ("orders.list", "invented words", False))
    turn = say(REQUEST, plan(LOOK, CANCEL), added)
    assert "SO-10087" in turn["reply"] and turn["routes"] == ["orders"]


@pytest.mark.parametrize("bad", ["not JSON", plan(LOOK), plan(("orders.steal", "", False)), Reply.error(400)])
def test_a_bad_plan_leaves_the_parts_as_the_classifier_read_them(say, bad):
    assert proposed(say(REQUEST, bad, "not JSON either"))["tool"] == "cancel_order"
