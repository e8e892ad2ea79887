"""Guests' tokens, codes and limits, on a bare Redis."""

from unittest.mock import Mock

import pytest
from fastapi import APIRouter

from router.core.conversation import Submission
from router.core.mail import Smtp
from router.errors import SetupError
from router.gateway.auth import Verifier, issue_guest_token
from router.gateway.problems import Problem
from router.gateway.routes.guests import add_guest_routes
from router.messages import Budget, Identity
from router.settings import Settings
from router.settings.guests import GuestSettings
from router.settings.sections import AdmissionLimits, Spending
from router.store import keys
from router.store.conversations import Conversations, NotAdmitted
from router.store.guests import GuestCodes
from router.store.levels import Ledger, LevelStore
from tests.levels.conftest import bare_redis, database  # noqa: F401

SECRET = "s" * 32


@pytest.fixture
def store(database):  # noqa: F811
    return database


@pytest.fixture
def codes(store):
    return GuestCodes(store, GuestSettings(codes_per_hour=2, tries_per_hour=4), b"key")


async def test_a_guests_token_works_only_while_guests_are_on():
    settings = Settings(jwt_secret=SECRET)
    token = issue_guest_token(settings)
    assert (await Verifier(settings, guests=True).caller(token)).customer.startswith("desk-guest:")
    with pytest.raises(Problem, match="refused"):
        await Verifier(settings).caller(token)


async def test_only_a_conversations_latest_code_works_and_only_once(codes, store):
    old = await codes.new_code(await codes.challenge("c1", "v", "#1003", "a@example.com"), "#1003")
    code = await codes.new_code(await codes.challenge("c1", "v", "#1003", "a@example.com"), "#1003")
    await codes.challenge("c2", "w", "#1004", "b@example.com")
    for key in await store.redis.keys("sd:guest:*"):
        kept = key + await store.redis.get(key)
        assert code not in kept and "example.com" not in kept
        assert 0 < await store.redis.ttl(key) <= (600 if ":code:" in key else 3600)
    assert await codes.redeem("c2", "w", code) is None
    assert [await codes.redeem("c1", "v", each) for each in (old, code, code)] == [None, "#1003", None]


@pytest.mark.parametrize("shared", [0, 1, 2], ids=["visitor", "order", "address"])
async def test_codes_and_tries_are_limited_for_each_visitor_order_and_address(codes, shared):
    def claim(n):
        own = [f"v{n}", f"200{n}", f"{n}@example.com"]
        own[shared] = ("v", "#" * n + "1003", "a@EXAMPLE.com" if n else "a@example.com")[shared]
        return f"c{n}", *own

    code = await codes.new_code(await codes.challenge(*claim(0)), "#1003")
    await codes.challenge(*claim(1))
    with pytest.raises(NotAdmitted):
        await codes.challenge(*claim(2))
    for _ in range(4):
        assert await codes.redeem(*claim(1)[:2], "0") is None
    with pytest.raises(NotAdmitted):
        await codes.redeem(*claim(0)[:2], code)


async def test_guests_and_customers_each_have_a_backlog_of_their_own(store):
    store.admission = AdmissionLimits(backlog=2)
    conversations = Conversations(store)

    async def write(customer):
        conversation = await conversations.create(customer)
        await conversations.accept(conversation, customer, Submission(actor=Identity(customer=customer), trace_id="t"))
        return conversation

    first = await write("desk-guest:1")
    with pytest.raises(NotAdmitted):
        await write("desk-guest:2")
    await write("ann")
    await write("bob")
    with pytest.raises(NotAdmitted):
        await write("cy")
    await store.redis.zrem(keys.DUE, first)
    await write("desk-guest:2")


async def test_guests_who_hold_their_whole_budget_leave_the_customers_theirs(store):
    turn = Budget()
    ledger = Ledger(store, Spending(day={"tokens": turn.tokens}, guests={"tokens": turn.tokens}), turn)
    async with ledger.metered("c1", "desk-guest:1"):
        held = [await store.run("hold", f"c-{who}", [], who, who, ledger.terms()) for who in ("desk-guest:2", "ann")]
    assert (held[0], held[1][1]) == (["", "guests"], turn.tokens)


async def test_a_guest_has_no_vote_on_the_level(store):
    levels, before = LevelStore(store, Settings()), await store.redis.dbsize()
    await levels.vote({("ratings", "desk-guest:1"): (1, True)})
    assert await store.redis.dbsize() == before
    await levels.vote({("ratings", "ann"): (1, True)})
    assert await store.redis.dbsize() > before


def test_guests_cannot_be_turned_on_without_a_mail_server():
    with pytest.raises(SetupError, match="SWITCHDESK_SMTP_URL"):
        add_guest_routes(APIRouter(), Mock(settings=Settings(jwt_secret=SECRET, guests={"enabled": True})), demo=False)


@pytest.mark.parametrize("url", ["smtp://u:hunter2@localhost?from=a@b.example", "smtps://u:hunter2@localhost", "x:y"])
def test_a_bad_mail_url_is_refused_without_its_password(url):
    with pytest.raises(SetupError) as refused:
        Smtp(url)
    assert "hunter2" not in str(refused.value)
