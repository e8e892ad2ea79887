"""The small model as the second reader."""

import asyncio
import time
from dataclasses import replace

import pytest

from router.coordinator.model_router import ask_model
from router.dialogue.acts import Inform, Retract
from router.dialogue.catalog import build_catalog
from router.dialogue.second_reading import Reading, acts_for, after_atypical
from router.dialogue.state import Frame, Memory, Part, Situation
from router.dialogue.steps import HandOff, OutOfScope, Unsure
from router.guards.masking import Masker
from router.levels.budget import Meter
from router.messages import Budget, Exchange, IntentCard, Manifest, Text
from router.models import open_models
from router.settings import Settings
from router.settings.wording import Wording
from router.testing import Reply

UNSURE = Unsure("the shiny things I collected", ("loyalty.redeem",), {"card_id": "C-1"}, "loyalty", "loyalty.redeem")


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    intents = {
        "balance": IntentCard(examples=("how many points do I have", "我有多少积分")),
        "redeem": IntentCard(examples=("redeem my points", "兑换积分"), title=Text(en="Get a voucher"), writes=True),
    }
    manifest = Manifest(name="loyalty", version="1.0.0", description="Loyalty points.", intents=intents)
    return asyncio.run(build_catalog([manifest], tmp_path_factory.mktemp("cache")))


@pytest.fixture
def route(model, catalog):
    async def run(*script, last=None, step=UNSURE):
        model.play(script)
        async with open_models(Settings()) as models:
            return await ask_model(step, last, catalog, models, Masker(), Meter(Budget()), time.time() + 20)

    return run


async def test_the_small_model_is_given_the_best_labels_their_examples_and_the_last_exchange(route, model):
    await route(Reply.route("unclear"), last=Exchange(customer="hi", desk="Hello!"))
    (request,) = model.requests
    assert (request.routing, request.model, request.tools) == (True, "scripted-small", [])
    labels = request.body["response_format"]["json_schema"]["schema"]["properties"]["intent"]["enum"]
    assert labels == ["loyalty.redeem", "more", "unclear"]
    system, *rest = (message["content"] for message in request.messages)
    assert 'loyalty.redeem: "redeem my points"' in system and "loyalty.balance" not in system
    assert rest == ["hi", "Hello!", UNSURE.text]


@pytest.mark.parametrize(
    "reply", [Reply.route("loyalty.redeem"), '<think>hm</think>```json\n{"intent": "loyalty.redeem"}\n```']
)
async def test_its_label_becomes_a_part_that_keeps_the_ids(route, reply):
    part = await route(reply)
    assert (part.specialist, part.intent, part.text, part.named) == ("loyalty", "redeem", UNSURE.text, UNSURE.named)
    assert part.covered


async def test_it_can_ask_for_a_person_or_decline(route):
    assert await route(Reply.route("human")) == HandOff()
    lookup = replace(UNSURE, best="loyalty.balance")
    assert await route(Reply.route("out_of_scope"), step=lookup) == OutOfScope(UNSURE.text)


async def test_the_customer_is_asked_when_the_readers_disagree_about_a_write(route):
    assert (await route(Reply.route("loyalty.balance"))).candidates == ("loyalty.redeem", "loyalty.balance")
    lookup = replace(UNSURE, best="loyalty.balance")
    assert (await route(Reply.route("loyalty.redeem"), step=lookup)).candidates == ("loyalty.balance", "loyalty.redeem")
    assert isinstance(await route(Reply.route("loyalty.redeem"), step=replace(UNSURE, second_thought=True)), Unsure)


async def test_a_request_for_more_is_left_to_the_agent_loop(route):
    part = await route(Reply.route("more"))
    assert (part.specialist, part.intent) == ("loyalty", None)


@pytest.mark.parametrize(
    ("text", "words", "kept"),
    [
        ("what a day, spend my points", "spend my points", True),
        ("what a day, spend my points", "spend 900 points", False),
        ("spend my points, just 200", "spend my points", False),
        ("spend my points, but not today", "spend my points", False),
    ],
)
async def test_its_words_count_only_if_they_are_the_customers_and_lose_nothing(route, text, words, kept):
    part = await route(Reply.json(intent="loyalty.redeem", words=words), step=replace(UNSURE, text=text))
    assert (part.text, part.request) == ((words, text) if kept else (text, ""))


def test_it_cannot_overrule_a_sure_intent(catalog):
    part = Part(
        text="my hoard?", specialist="loyalty", intent="balance", covered=False, candidates=("loyalty.balance",)
    )
    assert after_atypical(part, None, catalog).covered
    assert after_atypical(part, Reading("loyalty.balance"), catalog).covered
    assert not after_atypical(part, Reading("more"), catalog).covered
    assert after_atypical(part, Reading("loyalty.redeem"), catalog).candidates == ("loyalty.balance", "loyalty.redeem")


def test_an_open_question_can_be_answered_or_dropped_and_nothing_else(catalog):
    frame = Frame(kind="slot", text="How many?", part=Part(text="", specialist="loyalty"), asked_in=1)
    now = Situation(Memory(questions=(frame,)), catalog, Wording(), number=2)
    assert acts_for(UNSURE, now) == {"answer": Inform(frame, UNSURE.text), "retraction": Retract(frame)}
    assert acts_for(UNSURE, replace(now, number=3)) == {}


@pytest.mark.parametrize(
    "reply",
    [Reply.route("unclear"), Reply.route("confirm"), '{"intent": ["human"]}', "Sure thing!", "", Reply.error(400)],
)
async def test_anything_else_leaves_the_step_unsure(route, reply):
    assert await route(reply) is UNSURE
