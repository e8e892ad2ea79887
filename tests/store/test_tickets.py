"""Tickets against a bare Redis."""

import asyncio

import pytest

from router.core.conversation import Submission
from router.core.tickets import Conflict, Handoff
from router.messages import Identity
from router.settings.sections import HandoffSettings, Webhook
from router.store import keys
from router.store.conversations import Conversations, Missing
from router.store.erasure import erase_conversation
from router.store.mails import Mails
from router.store.outbox import Outbox
from router.store.tickets import MAX_NOTES, Tickets
from tests.deploy.servers import settings
from tests.levels.receiver import SECRET


@pytest.fixture
def tickets(database):
    return Tickets(database, settings())


@pytest.fixture
async def conversation(database):
    return await Conversations(database).create("customer-1")


def wanted(conversation, reason="asked"):
    return Handoff(conversation_id=conversation, customer="customer-1", reason=reason)


async def write(database, conversation):
    message = Submission(text="hello", actor=Identity(customer="customer-1"), trace_id="t")
    return (await Conversations(database).accept(conversation, "customer-1", message))[0]


async def notices(database, conversation):
    conversations = Conversations(database)
    head = await conversations.head(conversation, "customer-1")
    return await conversations.notices(conversation, "customer-1", head.notices, 0)


async def test_one_ticket_is_open_and_gathers_the_reasons(tickets, conversation):
    await asyncio.gather(*(tickets.open(wanted(conversation, reason)) for reason in ["asked", "write_burst"] * 3))
    [first] = [row.ticket for row in await tickets.listed("waiting", 10)]
    assert sorted(cause.reason for cause in first.causes) == ["asked", "write_burst"]

    await tickets.close(conversation, "a")
    await tickets.open(wanted(conversation))
    [second] = [row.ticket for row in await tickets.listed("waiting", 10)]
    assert second.id != first.id and len(second.causes) == 1


async def test_of_operators_who_claim_at_once_one_has_it(database, tickets, conversation):
    claims = await asyncio.gather(*(tickets.claim(conversation, f"op-{n}") for n in range(12)), return_exceptions=True)
    [won] = [claim for claim in claims if not isinstance(claim, Conflict)]
    assert await tickets.claim(conversation, won.operator) == won
    for attempt in (tickets.close, tickets.release, lambda *given: tickets.say(*given, "hello", None)):
        with pytest.raises(Conflict):
            await attempt(conversation, "another")
    assert [notice.kind for notice in await notices(database, conversation)] == ["joined"]


async def test_a_long_talk_is_kept_whole_and_a_retry_is_said_once(database, tickets, conversation):
    await tickets.claim(conversation, "a")
    for number in [*range(120), 7]:
        await tickets.say(conversation, "a", f"第 {number} 句", f"key-{number}")
    assert [notice.text for notice in await notices(database, conversation)][1:] == [f"第 {n} 句" for n in range(120)]
    assert await database.redis.ttl(keys.events(conversation)) > 0


@pytest.mark.parametrize("limit", ["away_seconds", "reply_seconds"])
async def test_an_operator_who_is_gone_or_mute_loses_the_conversation(database, tickets, conversation, limit):
    await tickets.claim(conversation, "a")
    await tickets.say(conversation, "a", "Hello", None)
    assert (await write(database, conversation)).for_staff
    await tickets.sweep()
    assert (await tickets.latest(conversation)).state == "claimed"

    impatient = Tickets(database, settings(handoff=HandoffSettings.model_construct(**{limit: 0.01})))
    await impatient.presence.heard("a")
    await asyncio.sleep(0.03)
    await asyncio.gather(impatient.sweep(), impatient.sweep())
    assert (await tickets.latest(conversation)).state == "waiting"
    assert [notice.kind for notice in await notices(database, conversation)] == ["joined", "staff", "left"]
    assert not (await write(database, conversation)).for_staff


async def test_an_operator_who_spoke_last_may_wait_for_the_customer(database, conversation):
    tickets = Tickets(database, settings(handoff=HandoffSettings.model_construct(reply_seconds=0.01)))
    await tickets.claim(conversation, "a")
    await write(database, conversation)
    await tickets.say(conversation, "a", "Which order?", None)
    await asyncio.sleep(0.03)
    await tickets.sweep()
    assert (await tickets.latest(conversation)).state == "claimed"


@pytest.mark.parametrize("answered", [True, False])
async def test_a_colleague_owes_a_reply_only_if_one_was_due(database, tickets, conversation, answered):
    await tickets.claim(conversation, "a")
    await tickets.say(conversation, "a", "Which order?", None)
    if not answered:
        await write(database, conversation)
    await tickets.pass_on(conversation, "a", "b")
    [row] = await tickets.claimed_by("b")
    assert (row.unanswered_ms is None) == answered


@pytest.mark.parametrize(
    ("steps", "mailed", "told"),
    [
        ("ask claim", True, "looked at this and closed it"),
        ("ask claim write", True, "send it again"),
        ("ask claim say write", True, "send it again"),
        ("ask claim say", False, "answering again"),
        ("claim", False, "answering again"),
    ],
)
async def test_closing_mails_a_customer_who_still_waits(database, tickets, conversation, steps, mailed, told):
    mails = Mails(database, grace_seconds=30)
    doing = {
        "ask": lambda: tickets.open(wanted(conversation)),
        "claim": lambda: tickets.claim(conversation, "a"),
        "say": lambda: tickets.say(conversation, "a", "Hello", None),
        "write": lambda: write(database, conversation),
    }
    for step in steps.split():
        await doing[step]()
    await database.run("read", conversation, [], "customer-1", 1_000)
    await mails.leave(conversation, "customer-1", "ann@example.com")
    await tickets.close(conversation, "a")
    assert (await mails.contact(conversation)).state == ("waiting" if mailed else "ready")
    last = (await notices(database, conversation))[-1]
    assert last.kind == "left" and told in last.text


async def test_each_step_reaches_the_webhook_signed_and_without_words(database, conversation, receiver):
    webhook = Webhook(url=receiver.url, secret=SECRET)
    tickets = Tickets(database, settings(webhook=webhook))
    await write(database, conversation)
    for _ in range(2):
        await tickets.open(wanted(conversation))
    for step in (tickets.claim, tickets.claim, tickets.close, tickets.close):
        await step(conversation, "a")
    await Outbox(database, webhook).deliver()
    heard = [data for step in ("opened", "claimed", "closed") for data in receiver.events(f"ticket.{step}")]
    assert [(data["state"], data["operator"]) for data in heard] == [
        ("waiting", None),
        ("claimed", "a"),
        ("closed", "a"),
    ]
    assert len(receiver.heard) == 3 and not any(b"hello" in body for *_, body in receiver.heard)


async def test_a_note_changes_nothing_but_the_notes_which_are_bounded(database, conversation, receiver):
    tickets, redis = Tickets(database, settings(webhook=Webhook(url=receiver.url, secret=SECRET))), database.redis
    await tickets.claim(conversation, "a")
    await write(database, conversation)

    async def everything_else():
        own = await redis.hgetall(keys.conversation(conversation))
        others = {key: await redis.execute_command("DUMP", key, NEVER_DECODE=True) for key in await redis.keys()}
        del others[keys.conversation(conversation)]
        return others, {name: value for name, value in own.items() if not name.startswith(("staff_note", "once:note"))}

    before = await everything_else()
    for number in [*range(MAX_NOTES), 7]:
        await tickets.add_note(conversation, "b", f"备注 {number}", f"key-{number}")
    with pytest.raises(Conflict):
        await tickets.add_note(conversation, "b", "one too many", None)
    notes = await tickets.notes(conversation)
    assert [note.text for note in notes] == [f"备注 {number}" for number in range(MAX_NOTES)]
    assert (notes[0].operator, notes[0].after_turn, notes[0].after_notice) == ("b", 1, 1)
    assert await everything_else() == before


async def test_a_ticket_goes_with_its_conversation(database, tickets, conversation):
    await tickets.add_note(conversation, "a", "A note", "key")
    await tickets.claim(conversation, "a")
    assert await erase_conversation(database, conversation, "customer-1") == "erased"
    with pytest.raises(Missing):
        await tickets.add_note(conversation, "a", "Too late", None)
    assert await database.redis.keys("sd:tickets*") == await database.redis.keys("sd:c:*") == []
    with pytest.raises(Missing):
        await tickets.claim(conversation, "a")

    expiring = await Conversations(database).create("customer-1")
    await tickets.open(wanted(expiring))
    await database.redis.delete(keys.conversation(expiring))
    await tickets.prune()
    assert await tickets.count("waiting") == 0


async def test_pruning_reaches_every_page_of_a_long_queue(database, tickets, conversation):
    await tickets.open(wanted(conversation))
    await database.redis.zadd("sd:tickets:waiting", {keys.new_conversation_id(): n for n in range(1_200)})
    await tickets.prune()
    assert await database.redis.zrange("sd:tickets:waiting", 0, -1) == [conversation]


async def test_a_write_that_staff_must_check_cannot_be_erased_first(database, tickets, conversation):
    await database.redis.hset(keys.conversation(conversation), "state:p", "needs_person")
    await tickets.open(wanted(conversation, "outcome_unknown"))
    assert await erase_conversation(database, conversation, "customer-1") == "busy"
    await tickets.close(conversation, "a")
    assert await erase_conversation(database, conversation, "customer-1") == "erased"
