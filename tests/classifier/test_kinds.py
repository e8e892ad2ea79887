"""Kinds of message that the bundled examples teach. None of these sentences is itself an example."""

import asyncio

import pytest

from router.dialogue.catalog import build_catalog
from tests.support.desk import CLASSIFIERS
from tests.support.routing import bundled_manifests

REMEDIES = {"after_sales.exchange", "after_sales.return", "after_sales.report_problem"}


@pytest.fixture(scope="module")
def catalog():
    return asyncio.run(build_catalog(bundled_manifests(), CLASSIFIERS))


@pytest.mark.parametrize("text", ["the t-shirt is too small", "these are too tight", "这个颜色不喜欢", "裤子太大了"])
def test_a_bare_complaint_ranks_its_remedies_first_and_settles_on_none(catalog, text):
    guess = catalog.guess(text)
    assert (set(guess.ranked[:3]), guess.intent_sure) == (REMEDIES, False)


@pytest.mark.parametrize("text", ["I already applied for a return last week", "我上周已经申请退货了"])
def test_a_return_already_applied_for_asks_how_it_stands(catalog, text):
    guess = catalog.guess(text)
    assert (guess.label, guess.intent_sure) == ("after_sales.refund_status", True)


@pytest.mark.parametrize("text", ["I don't want the kettle any more", "保温杯不要了"])
def test_goods_no_longer_wanted_are_cancelled_or_returned(catalog, text):
    assert {"orders.cancel", "after_sales.return"} <= set(catalog.guess(text).ranked[:3])


@pytest.mark.parametrize("verb", ["was", "came", "arrived"])
def test_damage_is_a_request_and_its_absence_is_not(catalog, verb):
    damaged = [catalog.guess(f"the mug {verb} {state}") for state in ("dented", "torn", "scratched")]
    assert {(guess.label, guess.role) for guess in damaged} == {("after_sales.report_problem", None)}
    assert {catalog.guess(f"the mug {verb} {state}").role for state in ("okay", "perfect")} == {"fine"}
