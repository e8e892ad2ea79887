"""What replicas buy, and what a flood on one specialist costs another, through a real `switchdesk up`.

python -m bench.scaling [--upgrades N]

It exits with status 1 if an aim is missed. With --upgrades it makes that many rolling upgrades under load instead.
"""

import argparse
import asyncio
import itertools
import signal
import statistics
import sys
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import aiohttp
import psutil

from tests.support.fleet import Fleet, Visitors, replace_one_by_one

LEAST_GAIN, MOST_RISE = 3.6, 0.2
_WARM_SECONDS = 2

Turns = list[tuple[float, float]]
"""When each began and ended."""


@asynccontextmanager
async def asking(fleet: Fleet, name: str, customers: int, pause: float = 0) -> AsyncIterator[Turns]:
    """Each customer asks again once answered. A wrong reply ends the run."""
    turns: Turns = []
    done = asyncio.Event()

    async def customer(http: aiohttp.ClientSession, number: int) -> None:
        headers = {"Authorization": f"Bearer {fleet.desk.token(f'{name}-{number}')}"}
        await asyncio.sleep(number / customers)
        conversation = (await (await http.post("/v1/conversations", headers=headers)).json())["id"]
        path, body = f"/v1/conversations/{conversation}/turns?wait=45", {"text": f"when does the {name} open"}
        while not done.is_set():
            started = time.monotonic()
            turn = await (await http.post(path, json=body, headers=headers)).json()
            assert turn.get("reply") == f"{name} 1.0.0 opens", turn
            turns.append((started, time.monotonic()))
            await asyncio.sleep(pause)

    connector = aiohttp.TCPConnector(limit=0)
    async with aiohttp.ClientSession(fleet.desk.url, connector=connector) as http, asyncio.TaskGroup() as group:
        for number in range(customers):
            group.create_task(customer(http, number))
        await asyncio.sleep(_WARM_SECONDS)
        yield turns
        done.set()


async def watch(turns: Turns, seconds: float) -> list[float]:
    """How long each turn took, of those that end in the coming seconds."""
    seen = len(turns)
    await asyncio.sleep(seconds)
    return [ended - started for started, ended in turns[seen:]]


async def throughput(fleet: Fleet, customers: int, seconds: float) -> float:
    async with asking(fleet, "garage", customers) as turns:
        return len(await watch(turns, seconds)) / seconds


async def bystander(fleet: Fleet, options: argparse.Namespace, tool_seconds: float) -> tuple[float, str]:
    """The bakery's p95, and the same in words. Its customers never outnumber its slots."""
    fleet.site.delays["/bakery/hours"] = tool_seconds
    async with asking(fleet, "bakery", options.slots, pause=0 if tool_seconds else 0.2) as turns:
        psutil.cpu_percent()
        took = await watch(turns, options.seconds)
        busy = psutil.cpu_percent()
    return p95(took), f"{p95(took) * 1000:.0f} ms ({len(took)} turns, the machine {busy:.0f}% busy)"


async def isolation(fleet: Fleet, options: argparse.Namespace) -> float:
    """The rise of the p95 with the slow tool. An instant tool shows the same delay with nothing to dwarf it."""
    tools = (options.tool_seconds, 0)
    quiet = [await bystander(fleet, options, tool) for tool in tools]
    async with asking(fleet, "garage", options.flood) as flood:
        flooded = [await bystander(fleet, options, tool) for tool in tools]
    wait = statistics.median(ended - started for started, ended in flood)
    print(f"a flood of {options.flood} customers on the garage: {len(flood)} turns, all answered, p50 {wait:.1f} s")
    for tool, (before, was), (after, became) in zip(tools, quiet, flooded, strict=True):
        print(
            f"  the bakery's p95 with a tool of {tool * 1000:.0f} ms: {was}, then {became}: {after / before - 1:+.1%}"
        )
    return flooded[0][0] / quiet[0][0] - 1


def p95(seconds: list[float]) -> float:
    return statistics.quantiles(seconds, n=20)[-1]


def scale(fleet: Fleet, options: argparse.Namespace) -> bool:
    rates = []
    for replicas in (1, 4):
        while len(fleet.replicas) < replicas:
            fleet.garage("1.0.0")
        fleet.await_garage("1.0.0")
        rates.append(asyncio.run(throughput(fleet, 12 * options.slots, options.seconds)))
        ceiling = replicas * options.slots / options.tool_seconds
        print(f"{replicas} x {options.slots} slots: {rates[-1]:.1f} turns a second; the slots allow {ceiling:.1f}")
    gain = rates[1] / rates[0]
    print(f"four replicas serve {gain:.2f} times what one does")
    rise = asyncio.run(isolation(fleet, options))
    return gain >= LEAST_GAIN and rise < MOST_RISE


def upgrade(fleet: Fleet, options: argparse.Namespace) -> bool:
    """Every other version declares its write idempotent, so that both ways of making one are crossed."""
    fleet.site.delays["/garage/bookings"] = options.tool_seconds
    replicas = [fleet.garage("1.0.0") for _ in range(3)]
    fleet.await_garage("1.0.0")
    with Visitors(fleet, 6 * options.slots) as visitors:
        for minor, idempotent in zip(range(1, options.upgrades + 1), itertools.cycle(("true", "false"))):
            time.sleep(3)
            replicas = replace_one_by_one(fleet, replicas, f"1.{minor}.0", lambda: time.sleep(1), idempotent=idempotent)
        time.sleep(3)
    writes = fleet.site.writes
    print(
        f"{options.upgrades} upgrades of 3 replicas: {len(visitors.replies)} turns, {len(visitors.failures)} failed; "
        f"p95 {p95(visitors.seconds):.1f} s, slowest {max(visitors.seconds):.1f} s\n"
        f"{len(visitors.confirmed)} confirmations, {len(writes)} writes, {len(writes) - len(set(writes))} repeated; "
        f"by version {dict(visitors.bookings())}",
        *visitors.failures[:10],
        sep="\n",
    )
    return not visitors.failures and sorted(writes) == sorted(visitors.confirmed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--slots", type=int, default=4, help="of each replica")
    parser.add_argument("--tool-seconds", type=float, default=0.5)
    parser.add_argument("--seconds", type=float, default=20, help="of each measurement")
    parser.add_argument("--flood", type=int, default=300, help="customers at once")
    parser.add_argument("--upgrades", type=int, default=0)
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the desk and the replicas are stopped
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as scratch, Fleet(Path(scratch), options.slots) as fleet:
        fleet.site.delays["/garage/hours"] = options.tool_seconds
        met = (upgrade if options.upgrades else scale)(fleet, options)
    sys.exit(0 if met else "An aim was missed.")


if __name__ == "__main__":
    main()
