"""Several replicas' budgets, votes and alerts in one real Redis."""

import asyncio
from datetime import date, timedelta
from decimal import Decimal

import pytest
from structlog.testing import capture_logs

from router.coordinator.governor import Governor
from router.core.conversation import Answer, Submission
from router.errors import BudgetSpent
from router.levels.budget import today, week_until
from router.messages import Identity, Usage
from router.store.conversations import Conversations
from router.store.leases import Ending, LeaseLost, Leases
from router.store.levels import LevelStore
from tests.deploy.servers import settings
from tests.levels.receiver import SECRET

FAILED = {"model_calls": 1, "model_failures": 1}


def replica(database, **given):
    return Governor(database, settings(model="any", budget={"tokens": 1_000, "cost": "0.25"}, **given))


async def begin(database, governor, customer="ann", conversation=None):
    conversations = Conversations(database)
    conversation = conversation or await conversations.create(customer)
    await conversations.accept(conversation, customer, Submission(actor=Identity(customer=customer), trace_id="t"))
    return await Leases(database).claim(conversation, governor.terms())


async def end(database, lease, tokens=0, cost="0"):
    usage = Usage(model_calls=1, tokens=tokens, cost=Decimal(cost))
    await Leases(database).finish(lease, Ending(Answer(usage=usage), lease.memory), [])


@pytest.mark.parametrize(
    ("scope", "others"),
    [("conversation", ["agent", "agent"]), ("customer", ["rules", "agent"]), ("day", ["rules", "rules"])],
)
@pytest.mark.parametrize(("limit", "spent"), [({"tokens": 500}, (490, "0")), ({"cost": "0.1"}, (1, "0.1"))])
async def test_a_spent_budget_drops_its_own_turns_to_rules(database, scope, others, limit, spent):
    one, other = (replica(database, spending={scope: limit}) for _ in range(2))
    first = await begin(database, one)
    assert one.admit(first)[0] == "agent"
    await end(database, first, *spent)
    levels = []
    for customer, conversation in (("ann", first.conversation_id), ("ann", None), ("bob", None)):
        lease = await begin(database, other, customer, conversation)
        levels.append(other.admit(lease)[0])
        await end(database, lease)
    assert levels == ["rules", *others]


async def test_turns_at_once_are_granted_no_more_than_is_left_and_give_back_what_they_do_not_use(database):
    replicas = [replica(database, spending={"day": {"cost": "1.10"}}) for _ in range(3)]
    leases = await asyncio.gather(*(begin(database, replicas[n % 3], f"customer-{n}") for n in range(60)))
    granted = sorted(replicas[0].admit(lease)[1].cost for lease in leases)
    assert granted == [0] * 55 + [Decimal("0.10")] + [Decimal("0.25")] * 4
    await asyncio.gather(*(end(database, lease, 7, "0.1") for lease in leases if lease.admission.grant.hold))
    day, week = await replicas[1].ledger.periods()
    assert (day.tokens, day.cost, week.cost) == (35, Decimal("0.5"), Decimal("0.5"))
    assert replicas[2].admit(await begin(database, replicas[2]))[1].cost == Decimal("0.25")


async def test_a_dead_replicas_hold_lapses_and_a_turn_is_charged_once(database):
    governor = replica(database, spending={"day": {"tokens": 1_000}})
    late = await begin(database, governor)
    assert governor.admit(await begin(database, governor, "bob"))[0] == "rules"
    await database.redis.zadd("sd:holds", {late.admission.grant.hold: 0})
    assert governor.admit(await begin(database, governor, "cy"))[0] == "agent"
    await end(database, late, 10)
    with pytest.raises(LeaseLost):
        await end(database, late, 10)
    account = await database.redis.hgetall(f"sd:spend:{today(settings().spending)}")
    assert (account["spent_tokens"], account["held_tokens"]) == ("10", "1000")


async def test_calls_after_a_turn_are_charged_even_if_the_work_fails_and_refused_once_nothing_is_left(database):
    ledger = replica(database, spending={"customer": {"tokens": 500}}).ledger
    conversation = await Conversations(database).create("ann")
    with pytest.raises(KeyError):
        async with ledger.metered(conversation, "ann") as meter:
            meter.begin_model_call(Usage(model_calls=1, tokens=490, cost=Decimal("0.0000001")))
            raise KeyError
    spent = await ledger.of_customer("ann")
    assert (spent.tokens, spent.cost, spent.percent) == (490, Decimal("0.000001"), 100)
    with pytest.raises(BudgetSpent):
        async with ledger.metered(conversation, "ann") as meter:
            meter.begin_model_call(Usage(model_calls=1, tokens=1))


@pytest.mark.parametrize(("tokens", "cost"), [(10**15, "1e9"), (10**30, "1e999999")])
async def test_an_absurd_report_is_charged_as_four_holds_and_stops_nobody_else(database, tokens, cost):
    governor = replica(database)
    await end(database, await begin(database, governor), tokens, cost)
    assert [(period.tokens, period.cost) for period in await governor.ledger.periods()] == [(4_000, 1)] * 2
    assert governor.admit(await begin(database, governor, "bob"))[0] == "agent"


async def test_each_alert_is_raised_once_among_replicas(database, receiver):
    given = {
        "spending": {"day": {"tokens": 1_000}, "week": {"cost": "0.125"}},
        "webhook": {"url": receiver.url, "secret": SECRET},
    }
    replicas, board = [replica(database, **given) for _ in range(4)], LevelStore(database, settings(**given))
    raised = []
    for tokens, cost in ((799, "0"), (1, "0"), (0, "0.1"), (190, "0")):
        await end(database, await begin(database, replicas[0]), tokens, cost)
        with capture_logs() as logs:
            await asyncio.gather(*(each.raise_alerts() for each in replicas))
        raised.append([(line["period"], line["threshold"]) for line in logs])
    assert raised == [[], [("day", 80)], [("week", 80)], [("day", 100)]]
    await asyncio.gather(*(board.outbox.deliver() for _ in range(4)))
    heard = sorted((event["period"], event["threshold"], event["cost"]) for event in receiver.events("budget.alert"))
    assert heard == [("day", 80, "0.000000"), ("day", 100, "0.100000"), ("week", 80, "0.100000")]
    assert await board.counts() == {"alerts:day": 2, "alerts:week": 1}
    lasting = [key for key in await database.redis.keys() if await database.redis.ttl(key) < 0]
    assert lasting == ["sd:level:counts"]


def test_weeks_begin_on_monday_and_days_where_the_shop_is():
    assert week_until(date(2027, 1, 1)) == [date(2026, 12, 28) + timedelta(days=n) for n in range(5)]
    east, west = (settings(spending={"time_zone": zone}).spending for zone in ("Pacific/Kiritimati", "Etc/GMT+12"))
    assert today(east) > today(west)


async def test_one_customer_cannot_lower_the_desk_and_five_on_different_replicas_do_so_once(database):
    replicas, board = [replica(database) for _ in range(3)], LevelStore(database, settings())
    for n in range(30):
        replicas[n % 3].observe(await begin(database, replicas[0]), FAILED)
        await replicas[n % 3].review()
    assert (await board.position()).automatic == "agent"
    leases = [await begin(database, replicas[0], f"customer-{n}") for n in range(5)]
    await asyncio.sleep(0.002)  # so that they began before the change, by Redis's clock
    for _ in range(2):  # the second time, they are stragglers from the level before
        for n, lease in enumerate(leases):
            replicas[n % 3].observe(lease, FAILED)
        await asyncio.gather(*(each.review() for each in replicas))
        await replicas[0].review()
        assert await board.counts() == {"moves:down": 1}
    assert replicas[2].admit(await begin(database, replicas[2], "bob"))[0] == "single_step"


async def test_votes_leave_their_window_and_the_desk_recovers(database):
    governor = replica(database, levels={"model_failures": {"customers": 2}})
    board = LevelStore(database, settings())
    for customer in ("ann", "bob"):
        governor.observe(await begin(database, governor, customer), FAILED)
    await governor.review()
    assert (await board.position()).automatic == "single_step"
    await asyncio.sleep(0.02)
    await replica(database, levels={"model_failures": {"customers": 2, "seconds": 0.01}}).review()
    assert (await board.position()).automatic == "agent"
