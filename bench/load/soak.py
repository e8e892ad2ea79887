"""50,000 turns by ever new customers, whose conversations end by erasure or expiry."""

import asyncio
from collections import Counter, deque
from dataclasses import dataclass
from functools import partial
from typing import Any

from redis.asyncio import Redis

from bench.load import stage
from bench.load.customer import Answer, Customer, for_each
from bench.load.result import Result
from router.store import keys
from router.testing import ScriptedModel

CONVERSATIONS, LIVE, SAMPLES = 10_000, 500, 10
TRACKING = ("Where is my order {order}?", "我的订单 {order} 发货了吗")
OTHERS = ("show my orders", "Cancel {order}", "thanks")
FOR_THE_MODEL = "Where is my order {order}, and will the box fit through a letterbox?"
GROWTH_SHARE, GROWTH_MEGABYTES, BYTES_A_CUSTOMER = 0.05, 3, 1_024
_SERVERS = ("nats", "redis")


@dataclass(frozen=True)
class Sample:
    conversations: int
    megabytes: dict[str, float]
    redis_bytes: int


async def soak(scale: float) -> Result:
    step, most_live, result = round(CONVERSATIONS * scale / SAMPLES), round(LIVE * scale), Result()
    each = len(TRACKING) + len(OTHERS)
    live: deque[Customer] = deque()
    wrong: list[Answer] = []
    samples: list[Sample] = []
    calls = 0

    async def visit(number: int) -> None:
        customer = Customer(desk, http, number)
        await customer.begin()
        for text in (FOR_THE_MODEL if number % 10 == 0 else TRACKING[0], *TRACKING[1:], *OTHERS):
            answer = await customer.say(text)
            if not (answer.status == 200 if text in OTHERS else customer.was_told(answer)):
                wrong.append(answer)
        live.append(customer)
        if len(live) > most_live:
            await _end(live.popleft(), redis, wrong)

    with ScriptedModel(partial(stage.stub_answer, seconds=0)) as model:
        async with (
            stage.stocked_desk(step * SAMPLES, model.environment) as (desk, http),
            Redis.from_url(desk.environment["SWITCHDESK_REDIS_URL"], decode_responses=True) as redis,
        ):
            for done in range(step, step * SAMPLES + 1, step):
                await for_each(range(done - step, done), visit)
                await asyncio.sleep(0.5)
                calls += len(model.requests)
                model.requests.clear()
                used = (await redis.info("memory"))["used_memory_dataset"]
                samples.append(Sample(done, stage.megabytes(desk), used))
                print(f"soak: {done * each:,} turns; desk {samples[-1].megabytes['desk']:.0f} MB", flush=True)
            counts, sizes, lasting = await _census(redis)

    names, middle, last = list(samples[0].megabytes), samples[SAMPLES // 2], samples[-1]
    result.table(
        ("turns", *(f"{name}, MB" for name in names), "Redis's data, MB"),
        [
            (s.conversations * each, *(f"{s.megabytes[name]:.0f}" for name in names), f"{s.redis_bytes / 1e6:.1f}")
            for s in samples
        ],
    )
    result.table(
        ("left in Redis", "keys", "kB", "keys with no expiry"),
        [(f"`{kind}`", counts[kind], size // 1000, lasting[kind]) for kind, size in sizes.most_common()],
    )
    left_each = (last.redis_bytes - middle.redis_bytes) // (last.conversations - middle.conversations)
    rows = {
        "customers": last.conversations,
        "live conversations": len(live),
        "model calls": calls,
        "bytes of Redis for a live conversation": sizes["sd:c"] // len(live),
        "bytes of Redis left by an ended one": left_each,
    }
    result.table(("soak", "measured"), rows.items())
    result.require_none(wrong, "requests failed")
    result.require(calls, "no turn reached the model")
    for name in names:
        was, grew = middle.megabytes[name], last.megabytes[name] - middle.megabytes[name]
        flat = grew <= max(was * GROWTH_SHARE, GROWTH_MEGABYTES)
        result.require(flat or name in _SERVERS, f"{name} grew by {grew:.0f} MB over the last 40% of the turns")
    result.require(counts["sd:c"] == 2 * len(live), f"{counts['sd:c']} keys are left for {len(live)} conversations")
    result.require(left_each <= BYTES_A_CUSTOMER, f"Redis keeps {left_each} bytes for each ended conversation")
    result.require_none([kind for kind, count in lasting.items() if count > 10], "kinds of key pile up with no expiry")
    return result


async def _end(customer: Customer, redis: Any, wrong: list[Answer]) -> None:
    """Expiry is brought forward, but only for keys that have one: any other stays, and is found."""
    if customer.number % 2:
        answer = await customer.request("DELETE", f"/v1/conversations/{customer.conversation}")
        if answer.status != 204:
            wrong.append(answer)
        return
    index = keys.conversations_of(stage.customer_id(customer.number))
    async with redis.pipeline(transaction=False) as batch:
        for key in (keys.conversation(customer.conversation), keys.events(customer.conversation), index):
            batch.pexpire(key, 1, xx=True)
        await batch.execute()


async def _census(redis: Any) -> tuple[Counter[str], Counter[str], Counter[str]]:
    """By kind of key: how many, their bytes, and how many never expire."""
    counts, sizes, lasting = Counter[str](), Counter[str](), Counter[str]()
    found = list({key async for key in redis.scan_iter(count=1_000)})
    async with redis.pipeline(transaction=False) as batch:
        for key in found:
            batch.memory_usage(key, samples=0).ttl(key)
        replies = await batch.execute()
    for key, size, ttl in zip(found, replies[::2], replies[1::2], strict=True):
        kind = ":".join(key.split(":")[:2])
        counts[kind] += 1
        sizes[kind] += size or 0
        lasting[kind] += ttl == -1
    return counts, sizes, lasting
