"""The CPU of a turn with a long conversation, a large shop and many specialists, each against the usual."""

import asyncio
import json
import random
import statistics
import tempfile
import time
from pathlib import Path

from bench.load import stage
from bench.load.customer import Answer, Customer, for_each, in_conversations
from bench.load.result import Result
from router.cli.workspace import init_workspace
from router.contract.loading import contract_paths
from router.settings import starter_workspace
from router.testing import ThrowawayDesk

TURNS, ORDERS, SPECIALISTS = 1_000, 100_000, 30
BUNDLED = len(contract_paths(starter_workspace()))
AT_ONCE, USUAL_TURNS, ROUNDS, TURNS_A_ROUND, MOST = 8, 5, 3, 60, 1.5
_CUSTOMERS = 1_000
_LEARNING_SECONDS = 180


async def size(scale: float) -> Result:
    turns, orders = round(TURNS * scale), max(round(ORDERS * scale), _CUSTOMERS)
    added, each = max(round((SPECIALISTS - BUNDLED) * scale), 1), max(round(TURNS_A_ROUND * scale), USUAL_TURNS)
    result, wrong = Result(), list[Answer]()

    async def talk(customers: list[Customer], count: int, *, afresh: bool) -> float:
        """Milliseconds of CPU a turn. Both kinds start conversations, so that only the length differs."""

        async def one(customer: Customer) -> None:
            for number in range(count):
                if number % USUAL_TURNS == 0:
                    await (customer.begin() if afresh else customer.request("POST", "/v1/conversations"))
                if not customer.was_told(answer := await customer.say()):
                    wrong.append(answer)

        before = stage.cpu_seconds(desk)
        await for_each(customers, one, AT_ONCE)
        await asyncio.sleep(0.5)  # for the traces, which are written afterwards
        return (stage.cpu_seconds(desk) - before) * 1000 / (count * len(customers))

    async def usual_turn() -> float:
        return statistics.median([await talk(brief, each, afresh=True) for _ in range(ROUNDS)])

    with tempfile.TemporaryDirectory(prefix="switchdesk-size-") as scratch:
        init_workspace(workspace := Path(scratch))
        env = {"SWITCHDESK_ADMISSION__PER_MINUTE": "1000000"}
        async with stage.stocked_desk(_CUSTOMERS, env, workspace) as (desk, http):
            customers = await in_conversations(desk, http, 2 * AT_ONCE)
            brief, lengthy = customers[:AT_ONCE], customers[AT_ONCE:]
            print(f"size: {AT_ONCE} conversations grow to {turns:,} turns", flush=True)
            await talk(lengthy, turns, afresh=False)
            pairs = [
                (await talk(brief, each, afresh=True), await talk(lengthy, each, afresh=False)) for _ in range(ROUNDS)
            ]
            usual, long = (statistics.median(side) for side in zip(*pairs, strict=True))
            print(f"size: the shop grows to {orders:,} orders", flush=True)
            await asyncio.to_thread(stage.stock, desk, range(_CUSTOMERS, orders), _CUSTOMERS)
            large = await usual_turn()
            print(f"size: {added} more specialists start", flush=True)
            await _add_specialists(desk, brief[0], added)
            many = await usual_turn()

    rows = [
        (f"{turns:,} turns in the conversation", f"1 to {USUAL_TURNS}", usual, long),
        (f"{orders:,} orders", f"{_CUSTOMERS:,}", usual, large),
        (f"{added + BUNDLED} specialists", f"{BUNDLED}, in that large shop", large, many),
    ]
    result.table(
        ("size", "against", "CPU a turn, usual", "at that size", "ratio"),
        [(name, against, f"{a:.2f} ms", f"{b:.2f} ms", f"{b / a:.2f}") for name, against, a, b in rows],
    )
    result.require_none(wrong, "turns were not answered")
    for name, _, before, after in rows:
        result.require(after < before * MOST, f"with {name} a turn costs {after / before:.2f} times as much")
    return result


async def _add_specialists(desk: ThrowawayDesk, customer: Customer, count: int) -> None:
    """Returns when each of them has answered a message."""
    asking = {f"extra_{number}": _write_contract(desk.workspace, f"extra_{number}") for number in range(count)}
    until = time.monotonic() + _LEARNING_SECONDS
    for name, text in asking.items():
        while True:
            await customer.begin()
            if f"Served by {name}" in (answer := await customer.say(text)).body.get("reply", ""):
                break
            if time.monotonic() > until:
                raise RuntimeError(f"{name} did not answer within {_LEARNING_SECONDS} seconds: {answer}")
            await asyncio.sleep(1)


def _write_contract(workspace: Path, name: str) -> str:
    """Five intents of 40 examples in made-up words. Returns one of the examples."""
    chance, intents = random.Random(name), {}
    for number in range(5):
        words = ["".join(chance.choice("bdfgklmnprstvz") + chance.choice("aeiou") for _ in range(3)) for _ in range(12)]
        examples = sorted({" ".join(chance.sample(words, 5)) for _ in range(40)})
        reply = {"en": f"Served by {name}, for {{id}}.", "zh": f"由 {name} 为 {{id}} 办理。"}
        intents[f"topic_{number}"] = {"examples": examples, "tool": "get_account", "reply": reply}
    tool = {"version": "1.0.0", "description": "The account.", "permission": "read", "returns": ["id"]}
    contract = {
        "contract": 1,
        "name": name,
        "version": "1.0.0",
        "description": "A specialist that only adds to the fleet.",
        "instructions": "Name the account.",
        "backend": {"url": "${SHOP_URL}", "headers": {"Authorization": "Bearer ${SHOP_TOKEN}"}},
        "tools": {"get_account": tool | {"http": {"method": "GET", "url": "/customer"}}},
        "intents": intents,
    }
    draft = workspace / f"{name}.yaml"
    draft.write_text(json.dumps(contract, ensure_ascii=False), "utf-8")
    draft.rename(workspace / "contracts" / draft.name)
    return examples[0]
