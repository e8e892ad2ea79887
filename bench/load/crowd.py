"""500 customers at once through the agent loop, each with four event streams open."""

import asyncio
import time
from contextlib import suppress
from functools import partial

import aiohttp

from bench.load import stage
from bench.load.customer import Answer, Customer, for_each, in_conversations
from bench.load.result import Result, spread
from router.testing import ScriptedModel

CUSTOMERS, STREAMS_EACH, TURNS_EACH, MODEL_SECONDS = 500, 4, 3, 0.4
_STREAMS_LAG_SECONDS = 10


async def crowd(scale: float) -> Result:
    count, result = round(CUSTOMERS * scale), Result()
    answers: list[tuple[Customer, Answer]] = []
    streams: list[tuple[Customer, aiohttp.ClientResponse]] = []

    async def follow(customer: Customer) -> None:
        streams.append((customer, await customer.follow()))

    async def talk(customer: Customer) -> None:
        for _ in range(TURNS_EACH):
            answers.append((customer, await customer.say()))

    with ScriptedModel(partial(stage.stub_answer, seconds=MODEL_SECONDS)) as model:
        async with stage.stocked_desk(count, model.environment | stage.THROUGH_THE_LOOP) as (desk, http):
            customers = await in_conversations(desk, http, count)
            await for_each(customers * STREAMS_EACH, follow)
            print(f"crowd: {len(streams):,} streams are open; {count} customers speak", flush=True)
            hearing = [asyncio.create_task(_hears_every_reply(*each)) for each in streams]
            began, cpu = time.perf_counter(), stage.cpu_seconds(desk)
            await for_each(customers, talk, at_once=count)
            print(f"crowd: the turns ended after {time.perf_counter() - began:.0f} s", flush=True)
            ended, deaf = await asyncio.wait(hearing, timeout=_STREAMS_LAG_SECONDS)
            heard = sum(task.result() for task in ended)
            for task in deaf:
                task.cancel()
            took, cpu, memory = time.perf_counter() - began, stage.cpu_seconds(desk) - cpu, stage.megabytes(desk)
            for _, stream in streams:
                stream.close()
        calls = len(model.requests)

    wrong = [answer for customer, answer in answers if not customer.was_told(answer, by_the_model=True)]
    result.require_none(wrong, "turns were not answered by the model")
    result.require(heard == len(streams), f"{len(streams) - heard} streams failed or missed a reply")
    rows = {
        "customers at once": count,
        "turns answered by the model": f"{len(answers) - len(wrong):,} of {len(answers):,}",
        "model calls": calls,
        "open streams that carried every reply": f"{heard:,} of {len(streams):,}",
        "a turn, ms (p50 / p99 / longest)": spread(answer.seconds for _, answer in answers),
        "turns a second": f"{len(answers) / took:.0f}",
        "CPU a turn, with its streams and the shop": f"{cpu / len(answers) * 1000:.1f} ms",
        "memory of the gateway and coordinator": f"{memory['desk']:.0f} MB",
    }
    result.table(("crowd", "measured"), rows.items())
    return result


async def _hears_every_reply(customer: Customer, stream: aiohttp.ClientResponse) -> bool:
    heard = 0
    with suppress(aiohttp.ClientError, TimeoutError):
        async for line in stream.content:
            if line.startswith(b'data: {"type": "finished"'):
                if customer.tracking.encode() not in line:
                    return False
                if (heard := heard + 1) == TURNS_EACH:
                    return True
    return False
