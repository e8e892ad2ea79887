"""The CPU that one order-status turn costs, across every process of a real `switchdesk up`.

python -m bench.turn_cpu [--peer PYTHON]

With --peer, the interpreter of an environment that has openai-agents, the same run measures that
framework on the same question against an instant stub model, and gives the ratio.
"""

import argparse
import asyncio
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import aiohttp
import psutil

from router.infra.local.ports import free_ports
from tests.support.desk import ROOT, RunningDesk

QUESTION, ANSWER = "我的订单 SO-10086 发货了吗", "SF1029384756"


async def talk(desk: RunningDesk, turns: int, at_once: int, per_conversation: int) -> list[float]:
    latencies: list[float] = []
    headers = {"Authorization": f"Bearer {desk.token('customer-1')}"}

    async def customer(http: aiohttp.ClientSession) -> None:
        for number in range(turns // at_once):
            if number % per_conversation == 0:
                conversation = (await (await http.post("/v1/conversations")).json())["id"]
            started = time.perf_counter()
            answer = await http.post(f"/v1/conversations/{conversation}/turns?wait=30", json={"text": QUESTION})
            reply = (await answer.json())["reply"]
            latencies.append(time.perf_counter() - started)
            assert ANSWER in reply, reply

    async with aiohttp.ClientSession(desk.url, headers=headers) as http:
        await asyncio.gather(*(customer(http) for _ in range(at_once)))
    return latencies


def cpu_seconds(desk: RunningDesk) -> dict[str, float]:
    pids = desk.state["pids"] | {"supervisor": desk.process.pid}
    return {name: sum(psutil.Process(pid).cpu_times()[:2]) for name, pid in pids.items()}


def measure(desk: RunningDesk, turns: int, at_once: int, per_conversation: int) -> float:
    before = cpu_seconds(desk)
    latencies = asyncio.run(talk(desk, turns, at_once, per_conversation))
    spent = {name: (after - before[name]) * 1000 / len(latencies) for name, after in cpu_seconds(desk).items()}
    shop = spent.pop("shop")
    parts = ", ".join(
        f"{name} {ms:.2f}" for name, ms in sorted(spent.items(), key=lambda pair: -pair[1]) if ms >= 0.005
    )
    print(
        f"{at_once} at once: {sum(spent.values()):.2f} ms of CPU a turn ({parts}); the shop apart {shop:.2f}; "
        f"p50 {statistics.median(latencies) * 1000:.1f} ms"
    )
    return sum(spent.values())


def measure_peer(python: str, peers: Path, at_once: int) -> float:
    port = str(free_ports(["stub"], {})["stub"])
    with subprocess.Popen([sys.executable, peers / "stub_model.py", port, "0"]) as stub:
        try:
            time.sleep(2)
            said = subprocess.check_output([python, peers / "peer_turn.py", "openai-agents", port, "320", str(at_once)])
        finally:
            stub.terminate()
    return float(re.findall(rb"([\d.]+) ms CPU", said)[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--turns", type=int, default=3_200)
    parser.add_argument("--per-conversation", type=int, default=5, help="turns before a new conversation is started")
    parser.add_argument("--peer")
    parser.add_argument("--peers", type=Path, default=ROOT.parent / "shared" / "peers", help="the peers' scripts")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, RunningDesk(Path(scratch) / "data") as desk:
        asyncio.run(talk(desk, 320, 16, options.per_conversation))
        for at_once in (16, 1):
            own = measure(desk, options.turns // (1 if at_once > 1 else 3), at_once, options.per_conversation)
            if options.peer:
                peer = measure_peer(options.peer, options.peers, at_once)
                print(f"  openai-agents: {peer:.2f} ms; ratio {own / peer:.2f}")


if __name__ == "__main__":
    main()
