"""Examples name entities by placeholder, so routing does not depend on what a shop's ids look like."""

import asyncio

import pytest

from router.dialogue.catalog import build_catalog, examples_of
from router.messages import Entity, IntentCard, Manifest
from tests.support.routing import bundled_manifests

SHORT_NUMBER = {"order_id": Entity(pattern=r"#\d{4}", remember=True)}


def renumbered():
    return [each.model_copy(update={"entities": {**each.entities, **SHORT_NUMBER}}) for each in bundled_manifests()]


def parcels(*examples):
    intents = {"track": IntentCard(examples=examples), "pack": IntentCard(examples=("wrap it as a gift",))}
    return Manifest(name="parcels", version="1.0.0", description="x", intents=intents, tools={}, entities=SHORT_NUMBER)


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    return asyncio.run(build_catalog(renumbered(), tmp_path_factory.mktemp("classifier")))


def test_the_bundled_examples_teach_the_same_whatever_the_pattern():
    assert examples_of(renumbered()) == examples_of(bundled_manifests())


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("where is #1003", "orders.status"),
        ("#1003", "orders.status"),
        ("#1003到哪了", "orders.status"),
        ("cancel #1003", "orders.cancel"),
        ("#1003退货", "after_sales.return"),
    ],
)
def test_another_order_number_pattern_routes_surely(catalog, text, label):
    guess = catalog.guess(text)
    assert (guess.label, guess.intent_sure) == (label, True)


def test_a_literal_id_teaches_what_a_placeholder_does(tmp_path):
    literal, named = (
        asyncio.run(build_catalog([parcels(f"where is {order}", f"{order}到哪了")], tmp_path))
        for order in ("#2001", "{order_id}")
    )
    assert literal.guess("where is #1003") == named.guess("where is #1003")
    assert [named.title("parcels.track", language) for language in ("en", "zh")] == ["where is …", "…到哪了"]
