"""Switchdesk's CPU a turn on one path."""

import argparse
import tempfile
from pathlib import Path

from bench.speed.desks import PATHS, Desk
from bench.speed.load import Load
from bench.speed.stub import running_stub

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--only", choices=PATHS, required=True)
parser.add_argument("--no-peers", action="store_true")
parser.add_argument("--rounds", type=int, default=3)
parser.add_argument("--turns", type=int, default=320)
options = parser.parse_args()
with tempfile.TemporaryDirectory() as scratch, running_stub() as stub:
    desk = Desk(options.only, stub, Path(scratch))
    with desk.up:
        desk.run(Load(80, 16, per_conversation=5))
        for each in (5, 1) * options.rounds:
            stub.play()
            result = desk.run(Load(options.turns, 16, per_conversation=each))
            turns, seen = len(result.seconds), stub.play()
            ms = {name: round(1000 * cpu / turns, 2) for name, cpu in result.cpu.items()}
            total = sum(ms.values()) - ms["shop"]
            print(
                f"{each} a conversation: {total:.2f} ms a turn", ms, {k: n / turns for k, n in seen.items()}, flush=True
            )
