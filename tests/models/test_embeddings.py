"""Embeddings: masked, metered and batched."""

import math
import time
from contextlib import aclosing

import pytest

from router.errors import BudgetSpent, ModelError
from router.guards.masking import Masker
from router.levels.budget import Meter
from router.messages import Budget
from router.models.client import Models
from router.settings import Settings
from router.testing import Reply
from router.testing.server import embeddings_body


async def embed(texts, meter=None, name="vectors"):
    settings = Settings(model_embedding=name, prices={"vectors": {"input": 1, "output": 0}})
    async with aclosing(Models(settings)) as models:
        assert models.embeds == bool(name)
        return await models.embed(texts, Masker(), meter or Meter(Budget()), time.time() + 20)


async def test_they_are_off_until_a_model_is_named(model):
    with pytest.raises(ModelError, match="no embedding model"):
        await embed(["hello"], name=None)
    assert model.embedded == []


async def test_texts_go_masked_in_batches_and_come_back_in_order(model):
    model.play([], embed=lambda text: [len(text), 1])
    vectors = await embed(["write to li@example.com", "", *("x" * n for n in range(1, 69))], meter := Meter(Budget()))
    assert [len(batch) for batch in model.embedded] == [64, 6] and model.embedded[0][0] == "write to [EMAIL_1]"
    assert [vector[0] for vector in vectors[2:]] == list(range(1, 69)) and model.requests == []
    assert (meter.usage.model_calls, meter.usage.estimated) == (2, False) and meter.usage.cost > 0


async def test_the_scripted_vectors_are_near_for_texts_spelt_alike(model):
    asked, alike, other = await embed(["退货政策是什么", "退货政策是啥", "where is my parcel"])
    assert math.dist(asked, alike) < 1 < math.dist(asked, other)


async def test_a_spent_budget_sends_nothing(model):
    with pytest.raises(BudgetSpent):
        await embed(["hello"], Meter(Budget(model_calls=0)))
    assert model.embedded == []


@pytest.mark.parametrize("odd", [Reply.error(401), [], [float("nan"), 1], ["1", "2"], [1, 2, 3]])
async def test_what_is_no_vector_is_an_error_that_leaves_the_level_alone(model, odd):
    model.play([], embed=lambda text: odd if text == "odd" else [1, 0])
    with pytest.raises(ModelError):
        await embed(["fine", "odd"], meter := Meter(Budget()))
    assert not meter.health["model_failures"]


async def test_a_count_that_cannot_be_true_is_replaced_by_an_estimate(model, monkeypatch):
    def inflated(*given):
        return embeddings_body(*given) | {"usage": {"prompt_tokens": 10**15}}

    monkeypatch.setattr("router.testing.server.embeddings_body", inflated)
    await embed(["where is my parcel"], meter := Meter(Budget()))
    assert (meter.usage.tokens, meter.usage.estimated) == (5, True)
