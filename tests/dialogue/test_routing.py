"""From a message and a conversation's memory to requests, with no servers."""

import asyncio
import re

import pytest

from router.dialogue.catalog import build_catalog
from router.dialogue.reader import ids_listed, read
from router.dialogue.reducer import steps_for
from router.dialogue.state import Part
from router.settings.wording import Wording
from tests.support.routing import bundled_manifests, cases, small_manifests


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    return asyncio.run(build_catalog(bundled_manifests() + small_manifests(), tmp_path_factory.mktemp("classifier")))


def first_step(catalog, text):
    return steps_for(text, catalog, Wording())[0]


@pytest.mark.parametrize("case", cases(), ids=lambda case: case.text)
def test_each_request_is_found_with_its_id(catalog, case):
    assert case.understood(catalog) == case.expected


def test_a_lead_in_about_another_specialists_id_stays_out_of_the_slots(catalog):
    assert first_step(catalog, "Regarding order SO-10086, redeem 300 points").text == "redeem 300 points"


def test_an_argument_is_respelt_only_if_it_names_one_record(catalog):
    both = "SO-10001 or SO-10086"
    assert [catalog.entities.proper("order_id", value) for value in ("so-10086", both)] == ["SO-10086", both]


def test_a_lead_in_that_names_the_item_is_kept(catalog):
    step = first_step(catalog, "Regarding the lamp in SO-10089, I want to return it")
    assert (step.intent, step.named, "lamp" in step.text + step.request) == ("return", {"order_id": "SO-10089"}, True)


@pytest.mark.parametrize(
    "text",
    [
        "cancel SO-10086. Oh, cancel SO-10088 too",
        "cancel SO-10086, sorry, and track SO-10088",
        "cancel SO-10086, actually where is SO-10088?",
        "send SO-10086 to 5 Elm Street 94107, sorry, 94108",
        "SO-10086 has not arrived and SO-10088 has",
        "SO-10086不是还没发货吗，SO-10088呢",
        "是不是SO-10086和SO-10088都发货了",
    ],
)
def test_what_is_no_slip_of_an_id_loses_no_id(catalog, text):
    named = {value for step in steps_for(text, catalog, Wording()) for value in step.named.values()}
    assert named == set(re.findall(r"SO-\d+", text))


@pytest.mark.parametrize("text", ["track it first", "the ninth one", "wait a second", "it came on the 2nd", "3 lamps"])
def test_what_is_no_place_in_the_list_names_nothing(catalog, text):
    assert read(text, catalog, ["SO-1001", "SO-1002", "SO-1003"]).mentions == ()


def test_only_a_reply_with_an_id_on_several_lines_is_a_list(catalog):
    assert ids_listed("Yours:\n• INV-501 for SO-1001\n• INV-502 for SO-1002", catalog.entities) == (
        "INV-501",
        "INV-502",
    )
    assert ids_listed("SO-1001 and SO-1002 have shipped.", catalog.entities) == ()


@pytest.mark.parametrize(
    ("text", "fires"),
    [
        ("please cancel SO-10088", True),
        ("可以帮我取消SO-10088吗", True),
        ("the vase in SO-10089 arrived broken", True),
        ("我刚刚把订单取消了，还能收到赠品吗", False),
        ("我上午取消了一个订单", False),
        ("will I be charged if I cancel my order", False),
    ],
)
def test_with_a_model_a_write_skill_takes_requests_and_not_talk_of_them(catalog, text, fires):
    step = first_step(catalog, text)
    assert (isinstance(step, Part) and step.covered and catalog.writes(f"{step.specialist}.{step.intent}")) == fires


@pytest.mark.parametrize(
    ("general", "lookup"),
    [
        ("Do you do gift wrapping?", "And where is SO-10086?"),
        ("Do you engrave initials?", "Where is SO-10086?"),
        ("你们有礼品包装吗？", "SO-10086到哪了？"),
    ],
)
def test_a_question_that_is_not_understood_does_not_spoil_the_one_beside_it(catalog, general, lookup):
    for text in (f"{general} {lookup}", f"{lookup} {general}"):
        steps = steps_for(text, catalog, Wording())
        [status] = [step for step in steps if isinstance(step, Part) and step.intent == "status"]
        assert (len(steps), status.named, status.covered) == (2, {"order_id": "SO-10086"}, True)


@pytest.mark.parametrize("gap", [", ", ", and ", "? "])
def test_a_further_question_is_never_left_without_the_order_beside_it(catalog, gap):
    steps = steps_for(f"Where is my order SO-10086{gap}will the box fit through a narrow door?", catalog, Wording())
    assert steps and all(step.named == {"order_id": "SO-10086"} for step in steps)
    assert len(steps) == 1 or "?" in gap
