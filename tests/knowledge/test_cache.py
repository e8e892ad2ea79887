"""What counts as the same question, for whom, and for how long."""

import time

import pytest

from router.guards.masking import Masker
from router.knowledge.cache import Cache, Scope
from router.levels.budget import Meter
from router.messages import Budget, Personal
from router.models.embedding import Embedder
from router.settings.sections import CacheSettings

ANYONE = Scope((), "en", ("1.0.0",))


class AllAlike:
    """The worst embedding there could be: whatever is kept apart here is kept apart by code."""

    embeds = True

    async def embed(self, texts, masker, meter, deadline):
        return [[0.0, 3.0] if "weather" in text else [2.0, 0.0] for text in texts]


async def find(cache, question, scope=ANYONE, *, then=None, embeds=True):
    masker = Masker([Personal(kind="name", value="Li Wei")])
    embedder = Embedder(AllAlike() if embeds else None, masker, Meter(Budget()), time.time() + 60)
    value, key = await cache.find(scope, question, embedder)
    if then:
        cache.put(key, then)
    return value


@pytest.mark.parametrize(
    ("first", "second", "shared"),
    [
        ("can I return it", "may I send it back", True),
        ("can I return it", "how is the weather", False),
        ("return it in 7 days", "send it back in ７ days", True),
        ("return it in 7 days", "return it in 70 days", False),
        ("return it in seven days", "return it in ten days", False),
        ("swap 2 for 3", "swap 3 for 2", False),
        ("七天内能退吗", "十五天内能退吗", False),
        ("cancel my order", "don’t cancel my order", False),
        ("dont cancel my order", "cancel my order", False),
        ("return it, do not exchange it", "exchange it, do not return it", False),
        ("return opened items", "return unopened items", False),
        ("can I cancel before it ships", "can I cancel after it ships", False),
        ("发货前能取消吗", "发货后能取消吗", False),
        ("card instead of voucher", "voucher instead of card", False),
        ("我要退货", "我不要退货", False),
        ("Don't cancel it.", "don't  cancel it", True),
        ("is Li Wei a member", "is Li Wei a member", False),
        ("call me on 13812345678", "call me on 13812345678", False),
    ],
)
async def test_only_a_question_that_means_the_same_and_holds_nothing_personal_is_served(first, second, shared):
    cache = Cache(CacheSettings())
    await find(cache, first, then="answer")
    assert await find(cache, second) == ("answer" if shared else None)


async def test_without_embeddings_only_the_same_words_match():
    cache = Cache(CacheSettings())
    await find(cache, "Can I return it?", then="answer", embeds=False)
    assert [await find(cache, text, embeds=False) for text in ("can i return it", "may I")] == ["answer", None]


@pytest.mark.parametrize("change", [{"roles": ("staff",)}, {"language": "zh"}, {"version": ("1.0.1",)}])
async def test_nothing_crosses_a_scope(change):
    for stored, asked in ((ANYONE, ANYONE._replace(**change)), (ANYONE._replace(**change), ANYONE)):
        cache = Cache(CacheSettings())
        await find(cache, "can I return it", stored, then="answer")
        assert [await find(cache, "can I return it", scope) for scope in (stored, asked)] == ["answer", None]


async def test_it_is_bounded_expires_and_can_be_turned_off():
    now = [0]
    cache = Cache(CacheSettings(entries=2, seconds=10), lambda: now[0])
    for now[0] in (1, 2, 3):
        await find(cache, f"question {now[0]}", then=now[0])
    assert [await find(cache, f"question {n}") for n in (1, 2, 3)] == [None, 2, 3]
    now[0] = 12
    assert [await find(cache, f"question {n}") for n in (2, 3)] == [None, 3]
    off = Cache(CacheSettings(enabled=False))
    await find(off, "question", then="answer")
    assert await find(off, "question") is None
