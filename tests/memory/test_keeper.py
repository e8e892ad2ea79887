"""The rules of long-term memory, on a bare Redis, with the default store and with the manual's own."""

import re
from datetime import UTC, datetime, timedelta

import pytest

from router.core.conversation import Submission
from router.dialogue.history import Recap
from router.errors import SetupError
from router.memory.customers import CustomerMemory, FactsUnavailable, RedisFacts
from router.memory.facts import Fact, recall
from router.messages import FactCard, Identity, Text
from router.settings import Settings
from router.store import keys
from router.store.conversations import Conversations
from router.store.erasure import erase_conversation
from router.store.leases import Leases
from tests.support.desk import ROOT

LABEL = Text(en="A fact")
CARDS = {"title": FactCard(title=LABEL, days=2), "tax": FactCard(title=LABEL, of="title")}


@pytest.fixture(params=["redis", "own"])
def keeper(request, database, tmp_path, monkeypatch):
    if request.param == "redis":
        return CustomerMemory(Settings(), database)
    page = (ROOT / "docs/reference/python.md").read_text("utf-8")
    source = re.search(r"## Your own store.*?```python\n(.*?)```", page, re.S)[1]
    (tmp_path / "own_facts.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    return CustomerMemory(Settings(workspace=tmp_path, memory={"store": "own_facts:SqliteFacts"}), database)


async def kept(keeper, customer="c"):
    return {fact.name: fact.value for fact in await keeper.facts(customer)}


async def test_newer_beats_older_and_takes_what_belonged_to_it(keeper, database):
    now = await database.now_ms()
    await keeper.learn("c", {"title": "Acme", "tax": "A1"}, CARDS, now - 20)
    await keeper.learn("c", {"title": "Acme"}, CARDS, now - 10)
    assert await kept(keeper) == {"title": "Acme", "tax": "A1"}
    await keeper.learn("c", {"title": "Beta"}, CARDS, now)
    await keeper.learn("c", {"title": "Late", "tax": "L1"}, CARDS, now - 5)
    assert (await kept(keeper), await kept(keeper, "other")) == ({"title": "Beta"}, {})


async def test_what_is_expired_undeclared_or_a_card_number_is_not_there(keeper, database):
    now = await database.now_ms()
    await keeper.learn("c", {"title": "Acme"}, CARDS, now - 3 * 86_400_000)
    await keeper.learn("c", {"tax": "4242 4242 4242 4242", "mood": "cross"}, CARDS, now)
    assert await kept(keeper) == {}


@pytest.mark.parametrize("name", [None, "title"])
async def test_a_turn_from_before_an_erasure_cannot_undo_it(keeper, database, name):
    before = await database.now_ms()
    await keeper.learn("c", {"title": "Acme"}, CARDS, before)
    await keeper.erase("c", name)
    await keeper.learn("c", {"title": "Acme"}, CARDS, before)
    assert await kept(keeper) == {}
    await keeper.learn("c", {"title": "Beta"}, CARDS, await database.now_ms() + 1)
    assert await kept(keeper) == {"title": "Beta"}
    assert all([await database.redis.ttl(key) > 0 for key in await database.redis.keys("sd:*:c")])


async def test_a_write_that_an_erasure_overtakes_is_taken_back(database):
    class Slow(RedisFacts):
        async def put(self, customer, fact):
            await keeper.erase(customer)
            await super().put(customer, fact)

    keeper = CustomerMemory(Settings(), database, Slow(database))
    await keeper.learn("c", {"title": "Acme"}, CARDS, await database.now_ms())
    assert await kept(keeper) == {}


async def test_a_broken_store_is_named_without_its_words(database):
    class Broken(RedisFacts):
        async def facts(self, customer):
            raise ValueError("Acme Ltd")

    with pytest.raises(FactsUnavailable, match=r"^ValueError$"):
        await CustomerMemory(Settings(), database, Broken(database)).facts("c")
    with pytest.raises(SetupError, match="no method `facts`"):
        CustomerMemory(Settings(memory={"store": "builtins:object"}), database)


async def test_a_late_summary_revives_no_erased_conversation(database):
    conversation = await Conversations(database).create("c")
    assert await erase_conversation(database, conversation, "other") == "missing"
    assert await erase_conversation(database, conversation, "c") == "erased"
    await Leases(database).offer_recap(conversation, Recap(through=4))
    assert await database.redis.keys(f"*{conversation}*") == []


async def test_a_waiting_turn_or_an_unsettled_write_holds_erasure_off(database):
    conversations = Conversations(database)
    waiting, writing = await conversations.create("c"), await conversations.create("c")
    await conversations.accept(waiting, "c", Submission(text="hi", actor=Identity(customer="c"), trace_id="t"))
    assert await erase_conversation(database, waiting, "c") == "busy"
    for state, verdict in (
        ("executing", "busy"),
        ("unknown", "busy"),
        ("awaiting_approval", "busy"),
        ("done", "erased"),
    ):
        await database.redis.hset(keys.conversation(writing), "state:p", state)
        assert await erase_conversation(database, writing, "c") == verdict


def test_preferences_are_recalled_by_relevance_and_then_recency():
    now = datetime.now(UTC)
    said = {"prefers_a": ("leave parcels outside", 300), "prefers_b": ("email me", 1), "prefers_c": ("size L", 2)}
    said |= {"prefers_d": ("no plastic", 50), "title": ("Acme", 1), "tax": ("A1", 1)}
    facts = [
        Fact(name=n, label=LABEL, value=v, at=now - timedelta(days), expires_at=now) for n, (v, days) in said.items()
    ]
    assert list(recall(facts, ["title"], "where is my parcel", now)) == ["title", "prefers_a", "prefers_b", "prefers_c"]
    assert recall(facts, ["title"], None, now) == {"title": "Acme"}
