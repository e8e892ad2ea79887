"""More turns than the desk can answer, and one customer past the rate limit."""

import asyncio
import time
from functools import partial

from bench.load import stage
from bench.load.customer import Answer, Customer, in_conversations
from bench.load.result import Result, spread
from router.settings import Settings
from router.settings.sections import AdmissionLimits
from router.testing import ScriptedModel

ARRIVALS, A_SECOND, MODEL_SECONDS = 3_000, 300, 0.4
QUICK_SECONDS = 1
"""For the median refusal."""
_DEFAULTS = AdmissionLimits()
_DEADLINE = Settings.model_fields["turn_seconds"].default


async def overload(scale: float) -> Result:
    count, backlog, result = round(ARRIVALS * scale), round(_DEFAULTS.backlog * scale), Result()
    env = stage.THROUGH_THE_LOOP | {"SWITCHDESK_ADMISSION__BACKLOG": str(backlog)}

    async def arrive(customer: Customer) -> Answer:
        await asyncio.sleep(customer.number / A_SECOND)
        return await customer.say()

    with ScriptedModel(partial(stage.stub_answer, seconds=MODEL_SECONDS)) as model:
        async with stage.stocked_desk(count + 1, model.environment | env) as (desk, http):
            *customers, hasty = await in_conversations(desk, http, count + 1)
            before = [await hasty.say() for _ in range(3)][-1]
            print(f"overload: {count:,} customers arrive, {A_SECOND} a second", flush=True)
            began = time.perf_counter()
            flood = list(zip(customers, await asyncio.gather(*map(arrive, customers)), strict=True))
            drained = time.perf_counter() - began - count / A_SECOND
            refused = [(customer, answer) for customer, answer in flood if answer.status == 503]
            print(f"overload: {len(refused):,} were refused; some try again", flush=True)
            back = [customer for customer, _ in refused[: max(backlog // 30, 1)]]
            again = list(zip(back, await asyncio.gather(*(customer.say() for customer in back)), strict=True))
            kept = [await customer.request("GET", f"/v1/conversations/{customer.conversation}") for customer in back]
            limited, later = await _hurry(hasty)

    accepted = [(customer, answer) for customer, answer in flood if answer.status != 503]
    real = [a for customer, a in accepted if customer.was_told(a, by_the_model=True) and a.seconds <= _DEADLINE]
    unanswered = [a for customer, a in accepted if not customer.was_told(a, by_the_model=True)]
    result.require_none(unanswered, "turns were neither refused nor answered by the model")
    result.require_none([a.seconds for _, a in accepted if a.seconds > _DEADLINE], "turns outlasted the deadline")
    result.require_none([a for c, a in again if not c.was_told(a, by_the_model=True)], "turns failed afterwards")
    result.require_none([a for a in kept if len(a.body["turns"]) != 1], "refused turns were stored")
    result.require(later.status == 200, f"a customer who waited out Retry-After got {later}")
    for code, refusals in (("overloaded", [answer for _, answer in refused]), ("rate_limited", limited)):
        result.require(refusals, f"nothing was refused as {code}")
        result.require_none([a for a in refusals if a.body.get("code") != code or not a.retry_after], "odd refusals")
        slow = sum(answer.seconds > QUICK_SECONDS for answer in refusals)
        result.require(slow <= len(refusals) / 2, f"most refusals as {code} took over {QUICK_SECONDS} s")
    rows = {
        "offered": f"{count:,} turns, {A_SECOND} a second, to a backlog of {backlog}",
        "accepted, and answered by the model in time": f"{len(real):,} of {len(accepted):,}",
        "an accepted turn, ms (p50 / p99 / longest)": spread(answer.seconds for _, answer in accepted),
        "refused with 503": len(refused),
        "a 503, ms": spread(answer.seconds for _, answer in refused),
        "backlog gone after the last arrival": f"{drained:.1f} s",
        "a turn before, ms": f"{before.seconds * 1000:,.0f}",
        f"{len(again)} turns at once afterwards, ms": spread(answer.seconds for _, answer in again),
        "a 429, ms": spread(answer.seconds for answer in limited),
    }
    result.table(("overload", "measured"), rows.items())
    return result


async def _hurry(customer: Customer) -> tuple[list[Answer], Answer]:
    """The refusals of a customer who never pauses, and their next answer after waiting as told."""
    answers = [await customer.say("thanks") for _ in range(_DEFAULTS.per_minute + 50)]
    await asyncio.sleep(answers[-1].retry_after or 2)
    return [answer for answer in answers if answer.status != 200], await customer.say("thanks")
