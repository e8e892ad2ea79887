"""The small model as the third stage of routing."""

import asyncio
import time

import pytest

from router.coordinator.model_router import ask_model
from router.dialogue.catalog import build_catalog
from router.dialogue.steps import HandOff, OutOfScope, Unsure
from router.guards.masking import Masker
from router.levels.budget import Meter
from router.messages import Budget, Exchange, IntentCard, Manifest, Text
from router.models import open_models
from router.settings import Settings
from router.testing import Reply

UNSURE = Unsure("the shiny things I collected", ("loyalty.balance",), {"card_id": "C-1"})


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
    async def run(*script, last=None):
        model.play(script)
        async with open_models(Settings()) as models:
            return await ask_model(UNSURE, last, catalog, models, Masker(), Meter(Budget()), time.time() + 20)

    return run


async def test_the_small_model_is_given_every_label_and_the_last_exchange(route, model):
    await route(Reply.route("unclear"), last=Exchange(customer="hi", desk="Hello!"))
    (request,) = model.requests
    assert (request.routing, request.model, request.tools) == (True, "scripted-small", [])
    labels = request.body["response_format"]["json_schema"]["schema"]["properties"]["intent"]["enum"]
    assert labels == ["loyalty.balance", "loyalty.redeem", "human", "out_of_scope", "unclear"]
    system, *rest = (message["content"] for message in request.messages)
    assert "loyalty.balance (how many points do I have), loyalty.redeem (Get a voucher)" in system
    assert rest == ["hi", "Hello!", UNSURE.text]


@pytest.mark.parametrize(
    "reply", [Reply.route("loyalty.redeem"), '<think>hm</think>```json\n{"intent": "loyalty.redeem"}\n```']
)
async def test_its_label_becomes_a_part_that_keeps_the_ids(route, reply):
    part = await route(reply)
    assert (part.specialist, part.intent, part.text, part.named) == ("loyalty", "redeem", UNSURE.text, UNSURE.named)
    assert not part.covered


async def test_it_can_ask_for_a_person_or_decline(route):
    assert await route(Reply.route("human")) == HandOff()
    assert await route(Reply.route("out_of_scope")) == OutOfScope(UNSURE.text)


@pytest.mark.parametrize(
    "reply",
    [Reply.route("unclear"), Reply.route("confirm"), '{"intent": ["human"]}', "Sure thing!", "", Reply.error(400)],
)
async def test_anything_else_leaves_the_step_unsure(route, reply):
    assert await route(reply) is UNSURE
